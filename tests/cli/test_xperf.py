"""The xperf dumper's text. No real dump was at hand: these lines follow its description."""

import gzip
import random

from harness import folded, run, table, write

HEADER = """BeginHeader
FirstReliableCSwitchEventTimeStamp, TimeStamp
 T-Start, TimeStamp, Process Name ( PID), ThreadID, StackBase, Image!Function
 ThreadName, TimeStamp, Process Name ( PID), ThreadID, ThreadName
 CSwitch, TimeStamp, New Process Name ( PID), New TID, NPri, NQnt, TmSinceLast, WaitTime, \
Old Process Name ( PID), Old TID, OPri, OQnt, OldState, Wait Reason, Swapable, InSwitchTime, CPU
 ReadyThread, TimeStamp, Process Name ( PID), ThreadID, Rdy Process Name ( PID), Rdy TID, CPU, InDPC
 SampledProfile, TimeStamp, Process Name ( PID), ThreadID, PrgrmCtr, CPU, \
ThreadStartImage!Function, Image!Function, Count, SampledProfile type
 ProfileFreq-DCStart, TimeStamp, Process Name ( PID), ThreadID, Source, New Interval, Old Interval
 Stack, TimeStamp, ThreadID, No., Address, Image!Function
EndHeader
OS Version: 10.0.19043, Trace Size: 20736KB, Events Lost: 3, Buffers lost: 0, PointerSize: 8
FirstReliableCSwitchEventTimeStamp, 50
"""
APP, IDLE = "my, app.exe ( 288)", "Idle (   0)"


def switch(time, old, new, state="Waiting", reason="WrQueue"):
    arrives, leaves = (f"{APP if tid else IDLE}, {tid}, 8, -1" for tid in (new, old))
    return f"   CSwitch, {time}, {arrives}, 1, 1, {leaves}, {state}, {reason}, NonSwap, 6, 0\n"


def sample(time, tid, function="app.exe!leaf", count=1):
    start = "app.exe!run<a, b>"
    return (
        f"SampledProfile, {time}, {APP}, {tid}, 0x1, 0, {start}, {function}, {count}, Unbatched\n"
    )


def stack(time, tid, *frames):
    return "".join(
        f"Stack, {time}, {tid}, {number}, 0x{'ffff' if 'ntos' in frame else '0000'}8001, {frame}\n"
        for number, frame in enumerate(frames, 1)
    )


def dump(*lines):
    return (HEADER + "".join(lines)).replace("\n", "\r\n").encode()


def counts(text):
    return folded("--by", "none", "--value", "count", "-", stdin=text)


WAITS = dump(
    switch(10, 0, 9, "Running", "Executive"),
    switch(100, 0, 4, "Running", "Executive"),
    switch(200, 4, 8),
    f"ReadyThread, 500, {APP}, 8, {APP}, 4, 0, \n",
    stack(500, 8, "app.exe!wake"),
    switch(520, 8, 4, "Ready", "WrPreempted"),
    stack(520, 4, "ntoskrnl.exe!SwapContext", "app.exe!wait", "app.exe!main"),
    switch(600, 4, 0, "Terminated", "WrTerminated"),
)


def test_a_wait_is_booked_to_the_stack_at_which_the_thread_resumes():
    waits = folded("--state", "ready,blocked", "--by", "tid", "-", stdin=WAITS)
    assert waits == {
        "4;main;wait;SwapContext;[blocked: WrQueue]": "300000",
        "4;main;wait;SwapContext;[ready]": "20000",
        "8;[ready]": "80000",
    }


def test_intervals_have_their_wait_reasons_and_start_where_switches_are_reliable():
    rows = table("sched intervals", "-", stdin=WAITS)
    assert [(row["tid"], row["comm"], row["then"], row["reason"]) for row in rows] == [
        (4, "my, app.exe", "blocked", "WrQueue"),
        (8, "my, app.exe", "ready", "WrPreempted"),
        (4, "my, app.exe", "exited", "WrTerminated"),
    ]
    assert table("info", "-", stdin=WAITS)["inputs"][0]["lost"] == 3
    with_buffers = WAITS.replace(b"Buffers lost: 0", b"Buffers lost: 2")
    assert table("info", "-", stdin=with_buffers)["inputs"][0]["lost"] == 2003


def test_stacks_find_their_samples_in_two_parts_and_out_of_turn():
    text = dump(
        f"ProfileFreq-DCStart, 0, {IDLE}, 0, 0, 1250, 1250\n",
        f'ThreadName, 1, {APP}, 8, "render, main"\n',
        sample(100, 4),
        sample(100, 8, count=2),
        stack(100, 4, "ntoskrnl.exe!0xfffff801"),
        "DiskRead, 101, whatever\nError: no symbols\n\n",
        stack(100, 8, "app.exe!map<int, int>::find", '"Unknown"!0x1234'),
        stack(100, 4, "app.exe!main"),
        stack(100, 4, "app.exe!of_another_event"),
        f"T-Start, 150, {APP}, 8, 0x0, app.exe!f<a, b>\n",
        sample(200, 8, "app.exe!only<c, d>"),
    )
    assert folded("-", stdin=text) == {
        "my, app.exe;main;[ntoskrnl.exe]": "125000",
        "render, main;[unknown];map<int, int>::find": "250000",
        "my, app.exe;only<c, d>": "125000",
    }


def test_an_interval_that_the_dump_does_not_give_is_said_to_be_assumed():
    result = run("export", "--format", "folded", "-", stdin=dump(sample(100, 4)))
    assert result.out == "my, app.exe;leaf 1000000\n" and "1 ms" in result.err


def test_a_bad_line_is_named_and_the_rest_is_kept():
    text = dump(sample(100, 4), switch(200, 4, 8)[:60])
    (row,) = table("info", "-", stdin=text, status=3)["inputs"]
    assert row["message"].startswith("line 14: columns are missing") and row["used"] == 1


def test_cuts_and_corruptions_do_not_crash(tmp_path):
    dice = random.Random(1)
    for number in range(200):
        text = bytearray(WAITS[: dice.randrange(20, 2 * len(WAITS))])
        for _ in range(3):
            text[dice.randrange(13, len(text))] = dice.choice(b",!()-9\n ")
        write(tmp_path / f"{number}.csv", text)
    rows = table("info", tmp_path, status=3)["inputs"]
    assert len(rows) == 200 and not [row for row in rows if row["status"] == "unreadable"]


def test_a_cut_stack_gives_no_false_root():
    text = dump(sample(100, 4), stack(100, 4, "app.exe!leaf", "app.exe!middle", "app.exe!main"))
    cut = gzip.compress(text, compresslevel=0)[:-15]
    assert list(folded("-", stdin=cut, status=3)) == ["my, app.exe;leaf"]


def test_a_stack_finds_its_event_however_late_it_comes():
    others = [sample(101 + time, 8, "app.exe!other") for time in range(3000)]
    text = dump(
        sample(100, 4),
        stack(100, 4, "ntoskrnl.exe!Read"),
        *others,
        stack(100, 4, "app.exe!leaf", "app.exe!main"),
    )
    assert counts(text) == {"main;leaf;Read": "1", "other": "3000"}


def test_one_user_part_serves_a_whole_stay_in_the_kernel_but_no_earlier_thread():
    text = dump(
        sample(50, 4) + stack(50, 4, "ntoskrnl.exe!Exit"),
        f"T-Start, 70, {APP}, 4, 0x0, app.exe!main\n",
        sample(100, 4) + stack(100, 4, "ntoskrnl.exe!Open"),
        sample(200, 4) + stack(200, 4, "ntoskrnl.exe!Read") + stack(200, 4, "app.exe!main"),
        sample(300, 4) + stack(300, 4, "ntoskrnl.exe!Dpc"),
        sample(400, 4) + stack(400, 4, "ntoskrnl.exe!Write", "app.exe!main"),
    )
    assert set(counts(text)) == {"Exit", "main;Open", "main;Read", "Dpc", "main;Write"}


def test_events_of_one_thread_in_one_microsecond_keep_their_own_stacks():
    text = dump(
        f"ReadyThread, 100, {APP}, 4, {APP}, 8, 0, \n" + stack(100, 4, "app.exe!wake"),
        sample(100, 4) + stack(100, 4, "app.exe!work"),
        "DiskRead, 100, whatever\n" + stack(100, 4, "ntoskrnl.exe!Read"),
    )
    assert counts(text) == {"work": "1"}
