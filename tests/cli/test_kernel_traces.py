"""ftrace text, trace.dat and CTF, on made-up schedules."""

import gzip
import random
import shutil
import struct
import subprocess
import tarfile

import pytest
from bench.sched_traces import PAGE, STATE_BITS, Lttng, TraceDat, ftrace_text, make_schedule
from harness import STACKMILL, folded, run, table, write

SCHEDULE = make_schedule(seed=3, cpus=3, bursts=150)
OLD_BITS = {"R": 0, "S": 1, "D": 130, "I": 1026, "R+": 2048}


def stays(*arguments, **options):
    keys = ("tid", "comm", "cpu", "start_ns", "end_ns", "reason")
    rows = table("sched intervals", *arguments, **options)
    return sorted(tuple(row[key] for key in keys) for row in rows)


def report(*arguments, **options):
    (row,) = [row for row in table("info", *arguments, **options)["inputs"] if row["format"]]
    return row


WRITERS = {
    "ftrace": lambda path, schedule: write(path, ftrace_text(schedule)),
    "trace-dat": TraceDat().write,
    "ctf": Lttng().write,
}


@pytest.mark.parametrize(
    "header",
    [
        "{:>16}-{:<7} [{:03}] d..2. {:12.6f}: ",
        "{:>16}-{:<5} [{:03}] {:12.6f}: ",
        "{:>16}-{:<5} (-----) [{:03}] d..3 {:12.6f}: ",
        "{:>16}-{:<7} (    77) [{:03}] d..2. {:12.6f}: ",
        "{:>8.8}-{:<5} {:3}d..2. {:15.9f}: ",
        "my-buffer: {:>16}-{:<5} [{:03}] {:.6f}: (+12)   ",
        "{}-{} [{}] {:.6f}: ",
    ],
)
def test_every_layout_of_text_gives_the_schedule(header):
    text = ftrace_text(SCHEDULE, header).replace("x-1 [0] 2.0: y-", "x-")
    assert stays("-", stdin=text.encode()) == sorted(SCHEDULE.stays)


@pytest.mark.parametrize(
    "writer",
    [
        WRITERS["ftrace"],
        TraceDat().write,
        TraceDat(order=">").write,
        TraceDat(state_bits=OLD_BITS).write,
        TraceDat(state_bits={**OLD_BITS, "R+": 512}).write,
        Lttng().write,
        Lttng("4.4.0", (2, 8, 0), OLD_BITS).write,
        Lttng("4.15.0", (2, 10, 5), {**OLD_BITS, "D": 258, "R+": 4096}).write,
        Lttng("4.15.0", (2, 10, 12), STATE_BITS).write,
    ],
)
def test_every_tracer_and_kernel_gives_the_schedule(tmp_path, writer):
    assert stays(writer(tmp_path / "trace", SCHEDULE)) == sorted(SCHEDULE.stays)


@pytest.mark.parametrize("name", WRITERS)
def test_records_and_losses_are_counted_and_a_loss_is_unknown_time(tmp_path, name):
    lossy = make_schedule(seed=3, cpus=1, bursts=300)
    whole = table("sched cpus", WRITERS[name](tmp_path / "whole", lossy))
    gap = lossy.events[1400].time - lossy.events[1299].time
    del lossy.events[1300:1400]
    lossy.events[1300].lost_before = 100
    path = WRITERS[name](tmp_path / "lossy", lossy)

    row = report(path)
    assert (row["format"], row["status"], row["lost"]) == (name, "ok", 100)
    assert row["records"] == len(lossy.events)
    assert table("sched cpus", path)[0]["unknown_ns"] >= whole[0]["unknown_ns"] + gap


@pytest.mark.parametrize("name", ("trace-dat", "ctf"))
def test_no_wait_is_known_while_another_cpu_loses_events(tmp_path, name):
    schedule = make_schedule(seed=3, cpus=2, bursts=300)
    before, after = schedule.on(1)[100], schedule.on(1)[-100]
    after.lost_before = 1
    schedule.events = schedule.on(0) + schedule.on(1)[:101] + schedule.on(1)[-100:]
    times = [event.time for event in schedule.events]
    rows = table("sched threads", WRITERS[name](tmp_path / "trace", schedule))
    longest = max(row["blocked_ns"] + row["ready_ns"] for row in rows)
    assert 0 < longest <= max(times) - min(times) - (after.time - before.time)


@pytest.mark.parametrize("name", ("trace-dat", "ctf"))
def test_a_loss_ends_also_at_an_event_that_is_filtered(tmp_path, name):
    schedule = make_schedule(seed=3, cpus=2, bursts=300)
    filtered = [event for event in schedule.on(1) if event.name == "sched_stat_runtime"]
    filtered[1].lost_before = 1
    schedule.events = schedule.on(0) + filtered
    rows = table("sched threads", WRITERS[name](tmp_path / "trace", schedule))
    assert max(row["blocked_ns"] for row in rows) > (filtered[-1].time - filtered[0].time) / 2


def test_text_gives_the_same_bytes_for_any_number_of_jobs(tmp_path):
    path = write(tmp_path / "trace", ftrace_text(make_schedule(seed=1, cpus=4, bursts=600)))
    outputs = {run("sched", "threads", "--format", "csv", "-j", j, path).out for j in (1, 2, 5)}
    assert len(outputs) == 1


def switch(time, prev, state, next_, cpu=0):
    return (
        f"  t{prev}-{prev} [{cpu:03}] d..2. {time}: sched_switch: "
        f"prev_comm=t{prev} prev_pid={prev} "
        f"prev_prio=120 prev_state={state} ==> next_comm=t{next_} next_pid={next_} next_prio=120\n"
    )


def waking(time, tid):
    return f"  x-9 [000] d..2. {time}: sched_waking: comm=t{tid} pid={tid} prio=1 target_cpu=000\n"


@pytest.mark.parametrize(
    "stack",
    [
        "<stack trace>\n => schedule\n => nfs_wait\n => 0xffffffffc0123456\n",
        "<stack trace>\n => schedule\n => nfs_wait\n => [FTRACE TRAMPOLINE]\n",
        "<stack trace>\n => schedule+0x5d/0xe0 <ffffffff81a5e0b1>\n => nfs_wait+0x1/0x2\n => 0\n",
        "kernel_stack:    <stack trace >\n=> schedule (1008)\n"
        "=> nfs_wait (1018)\n=> ffffffffc012\n",
        "kernel_stack:    \t=> schedule\n\t=> nfs_wait\n\t=> 0xffffffffc0123456\n\n",
    ],
)
def test_a_wait_is_booked_to_the_stack_after_its_switch(stack):
    text = (
        switch("1.000000", 1, "D", 0)
        + switch("1.000001", 7, "S", 0, cpu=1)
        + f"  t1-1 [000] d..2. 1.000002: {stack}"
        + "  t1-1 [000] d..2. 1.000003: <user stack trace>\n =>  <00007f0123456789>\n"
        + waking("1.000010", 1)
    )
    waits = folded("--state", "blocked", "-", stdin=text.encode())
    assert waits["t1;[kernel.kallsyms];nfs_wait;schedule;[blocked: D]"] == "10000"


def test_the_stack_of_another_event_is_not_that_of_the_switch_before_it():
    text = (
        switch("1.000000", 1, "D", 2)
        + "  t2-2 [000] ..... 1.000001: vfs_read <-ksys_read\n"
        + "  t2-2 [000] ..... 1.000002: <stack trace>\n => vfs_read\n"
        + waking("1.000010", 1)
    )
    assert folded("--state", "blocked", "-", stdin=text.encode()) == {"t1;[blocked: D]": "10000"}


@pytest.mark.parametrize("recorders_word", (8, 4))
def test_stacks_in_trace_dat_are_named_by_its_symbols(recorders_word, tmp_path):
    path = TraceDat(stack=("schedule", "pipe_read")).write(tmp_path / "trace.dat", SCHEDULE)
    write(path, path.read_bytes()[:13] + bytes([recorders_word]) + path.read_bytes()[14:])
    assert set(folded("--state", "blocked", "--by", "none", path)) == {
        f"pipe_read;schedule;[blocked: {reason}]" for reason in "SDI"
    }


def test_shifted_letters_are_put_back():
    text = switch("1.0", 0, "S", 1) + switch("1.1", 1, "S", 2) + switch("1.2", 2, "D", 1)
    text += switch("1.3", 1, "D", 0)
    assert [stay[-1] for stay in stays("-", stdin=text.encode())] == ["R", "S", "S"]


def test_the_latency_layout_counts_microseconds():
    text = switch("@", 0, "R", 1).replace("[000] d..2. @:", "  0d..2.    5us+:")
    text += switch("@", 1, "S", 0).replace("[000] d..2. @:", "  0d..2.   25us :")
    text = "# latency: 0 us, #2/9, CPU#1 | (M:preempt VP:0, KP:0, SP:0 HP:0 #P:2)\n" + text
    assert stays("-", stdin=text.encode()) == [(1, "t1", 0, 5000, 25000, "S")]
    assert report("-", stdin=text.encode())["lost"] == 7


def test_what_atrace_and_other_events_add_is_no_damage():
    text = (
        "capturing trace... done\nTRACE:\n# tracer: nop\n"
        "# entries-in-buffer/entries-written: 4/9   #P:2\n"
        + switch("1.0", 0, "R", 1)
        + "  t1-1 [000] .... 1.1: tracing_mark_write: B|1|two\nlines\n"
        + "CPU:1 [EVENTS DROPPED]\n##### CPU 2 buffer started ####\n"
        + "  t1-1 [000] .... 1.2: sys_read(fd: 3, buf: 7ffe, count: 8)\n"
        + "  t1-1 [000] .... 1.3: vfs_read <-ksys_read\n"
        + "  t1-1 [000] .... 1.5: sys_read -> 0x8\n"
        + switch("1.6", 1, "S", 0)
    ).encode()
    row = report("-", stdin=text)
    assert (row["status"], row["used"], row["filtered"], row["lost"]) == ("ok", 4, 2, 6)
    assert table("sched threads", "-", stdin=text)[0]["syscall_ns"] == 300_000_000


@pytest.mark.parametrize("mark", ("", "##### CPU 1 buffer started ####\n"))
@pytest.mark.parametrize(
    "written, cpus, blocked", [(7, 2, 320_000), (9, 2, 20_000), (9, 3, 20_000)]
)
def test_no_wait_is_known_before_an_overwritten_cpu_begins(written, cpus, blocked, mark):
    """Thread 1 may have run on CPU 1 during its first wait. CPU 2 has no events."""
    text = (
        f"# tracer: nop\n# entries-in-buffer/entries-written: 7/{written}   #P:{cpus}\n"
        + (switch("1.000000", 1, "S", 0) + switch("1.000300", 0, "R", 1))
        + (mark + switch("1.000400", 2, "R", 3).replace("[000]", "[001]"))
        + switch("1.000500", 1, "S", 0)
        + "  t1-1 [000] ..... 1.000501: <stack trace>\n => schedule\n"
        + (switch("1.000520", 0, "R", 1) + switch("1.000600", 1, "S", 0))
    ).encode()
    row = table("sched threads", "-", stdin=text)[0]
    assert (row["tid"], row["running_ns"], row["blocked_ns"]) == (1, 280_000, blocked)
    assert folded("--state", "blocked", "-", stdin=text)["t1;schedule;[blocked: S]"] == "20000"


@pytest.mark.parametrize(
    "text, message",
    [
        ("what?\n", 'line 2: not an ftrace event: "what?"'),
        (switch("2.0", 1, "S", 0)[:100], "line 2: the fields of sched_switch cannot be read"),
        (switch("2000", 1, "S", 0), "line 2: the trace's clock counts"),
        ("  t-1 [000] 2.0: <stack trace>\n => sched", "line 3: the last stack trace is cut short"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_kept(text, message):
    row = report("-", stdin=(switch("1.0", 0, "R", 1) + text).encode(), status=3)
    assert row["message"].startswith(message) and (row["used"], row["malformed"]) == (1, 1)


def test_perf_text_whose_comm_looks_like_ftrace_stays_perf_text():
    text = b"burst-0 [000] 1.000000: 250000 cpu-clock: \n\t1234 spin (/a.out)\n\n"
    assert report("-", stdin=text)["format"] == "perf-script"


def test_trace_dat_is_read_from_a_compressed_pipe(tmp_path):
    packed = gzip.compress(TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes())
    assert stays("-", stdin=packed) == sorted(SCHEDULE.stays)
    assert {row["host"] for row in table("sched threads", "-", stdin=packed)} == {"box"}


def test_a_bad_page_of_trace_dat_is_damage(tmp_path):
    content = bytearray(TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes())
    content[-2 * PAGE + 10] = 0x7F
    row = report("-", stdin=bytes(content), status=3)
    assert row["status"] == "damaged" and "CPU 2, after byte" in row["message"]
    assert len(SCHEDULE.events) - 120 <= row["records"] < len(SCHEDULE.events)


def with_options(content, *options):
    """Each is a number and its data. The room comes from the padding before the first page."""
    added = b"".join(struct.pack("<HI", number, len(data)) + data for number, data in options)
    at, page = content.index(b"\0\0flyrecord"), content.index(b"\0" * PAGE)
    return content[:at] + added + content[at:page] + content[page + len(added) :]


def in_an_instance(content, cpus):
    """As `trace-cmd record -B NAME` leaves the main buffer empty."""
    content = with_options(content, (3, b"@" * 8 + b"name\0"))
    at, page = content.index(b"flyrecord"), content.index(b"\0" * PAGE)
    empty = b"flyrecord\0" + struct.pack("<QQ", PAGE, 0) * cpus
    content = content[:at] + empty + content[at:page] + content[page + len(empty) :]
    return content.replace(b"@" * 8, struct.pack("<Q", at + len(empty)), 1)


def statistics(cpu, entries=0, dropped=0):
    return 2, f"CPU: {cpu}\nentries: {entries}\ndropped events: {dropped}\n\0".encode()


def as_version_7(folder, content, compression):
    command = ["trace-cmd", "convert", "--file-version", "7", "--compression", compression]
    subprocess.run([*command, "-i", write(folder / "6", content), "-o", folder / "7"], check=True)
    return (folder / "7").read_bytes()


@pytest.mark.parametrize("order", "<>")
def test_a_cut_trace_dat_keeps_each_whole_event(tmp_path, order):
    content = TraceDat(order).write(tmp_path / "trace.dat", SCHEDULE).read_bytes()
    on_last_cpu = SCHEDULE.on(2)
    last_cpu = len(content) - (len(on_last_cpu) + 59) // 60 * PAGE
    five = 16 + sum(12 + len(event.packed(order, STATE_BITS)) for event in on_last_cpu[60:65])
    for cut, kept in [(0, 0), (9, 0), (PAGE, 60), (PAGE + five - 1, 64), (PAGE + five, 65)]:
        row = report("-", stdin=content[: last_cpu + cut], status=3)
        assert row["message"].startswith(f"byte {last_cpu + cut}: the file is cut short")
        assert row["records"] == len(SCHEDULE.events) - len(on_last_cpu) + kept
        assert row["malformed"] == 0


@pytest.mark.parametrize("commit", (0x7FFFFF0, 0xC7FFFFF0))
def test_a_cut_page_that_claims_too_much_is_read_only_to_the_cut(tmp_path, commit):
    content = TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes()[:-PAGE]
    padding = struct.pack("<QQII", 0, commit, 29 | 1 << 5, 0x7000000)
    row = report("-", stdin=content + padding, status=3)
    assert row["records"] == report("-", stdin=content, status=3)["records"] > 0


@pytest.mark.parametrize("is_instance", (False, True))
@pytest.mark.parametrize("compression", (None, "none", "zstd"))
def test_a_cut_trace_dat_keeps_its_cpus_apart(tmp_path, compression, is_instance):
    """CPU 1 has no events, and the cut is in CPU 3."""
    schedule = make_schedule(seed=3, cpus=4, bursts=150)
    schedule.events = [event for event in schedule.events if event.cpu != 1]
    content = with_options(
        TraceDat().write(tmp_path / "trace.dat", schedule).read_bytes(),
        *[(2, b"\nBuffer: name\n\n\0")] * is_instance,
        *(statistics(cpu, len(schedule.on(cpu))) for cpu in range(4)),
    )
    content = in_an_instance(content, 4) if is_instance else content
    content = as_version_7(tmp_path, content, compression) if compression else content
    whole = stays("-", stdin=content)
    assert whole == sorted(stay for stay in schedule.stays if stay[2] != 1)

    kept = stays("-", stdin=content[: -1000 if compression == "zstd" else -3 * PAGE], status=3)
    assert [stay for stay in kept if stay[2] < 3] == [stay for stay in whole if stay[2] < 3]
    assert 0 < len([stay for stay in kept if stay[2] == 3]) < len(whole) / 2
    assert {stay for stay in kept if stay[-1] != "lost"} < set(whole)


def buffer_section(content):
    """Where it starts in version 7, and the link to the options after it."""
    at = content.index(b"Linux box")
    link = content.index(struct.pack("<HI", 0, 8), at + 24) + 6
    assert content[link + 8 : link + 10] == b"\3\0"
    return link + 8, link


def test_a_trace_dat_whose_writer_was_stopped_is_cut_and_not_empty(tmp_path):
    content = TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes()
    content = bytearray(as_version_7(tmp_path, content, "zstd"))
    section, link = buffer_section(content)
    (options,) = struct.unpack_from("<Q", content, link)
    content[link : link + 8] = content[section + 8 : section + 16] = bytes(8)
    assert report("-", stdin=bytes(content[:options]), status=3)["records"] == len(SCHEDULE.events)


def test_the_section_of_an_empty_buffer_is_no_cut(tmp_path):
    content = TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes()
    content = bytearray(as_version_7(tmp_path, content, "none"))
    section, _ = buffer_section(content)
    (size,) = struct.unpack_from("<Q", content, section + 8)
    struct.pack_into("<QQQ", content, section + 8, 0, 3, size - 16)
    assert stays("-", stdin=bytes(content)) == sorted(SCHEDULE.stays)


@pytest.mark.parametrize("name", ("trace-dat", "ctf"))
def test_no_wait_is_known_while_a_thread_may_run_on_a_cpu_that_is_cut_off(tmp_path, name):
    schedule = make_schedule(seed=3, cpus=2, bursts=30)
    path = WRITERS[name](tmp_path / "trace", schedule)
    assert any(row["blocked_ns"] for row in table("sched threads", path))
    if name == "ctf":
        stream = (path / "channel0_1").read_bytes()
        write(path / "channel0_1", stream[:48] + b"\xff\xff" + stream[50:])
    else:
        write(path, path.read_bytes()[: -((len(schedule.on(1)) + 59) // 60) * PAGE])
    rows = table("sched threads", path, status=3)
    assert any(row["running_ns"] for row in rows)
    assert not any(row["blocked_ns"] or row["ready_ns"] for row in rows)


def test_events_that_a_full_buffer_dropped_are_lost(tmp_path):
    content = TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes()
    content = with_options(content, statistics(0, dropped=7), statistics(1, dropped=30))
    assert report("-", stdin=content)["lost"] == 37


def test_cycles_are_read_if_the_file_says_how_long_they_are(tmp_path):
    content = TraceDat().write(tmp_path / "trace.dat", SCHEDULE).read_bytes()
    clock, doubling = (4, b"local [x86-tsc]\0"), (14, struct.pack("<IIQ", 2, 0, 0))
    counted, converted = (with_options(content, clock, *more) for more in ([], [doubling]))
    refusal = run("info", "-", stdin=as_version_7(tmp_path, counted, "none"), status=2)
    assert "x86-tsc does not tell nanoseconds" in refusal.err
    assert stays("-", stdin=as_version_7(tmp_path, converted, "none")) == sorted(
        (*stay[:3], 2 * stay[3], 2 * stay[4], stay[5]) for stay in SCHEDULE.stays
    )


def test_a_damaged_ctf_stream_leaves_the_others_whole(tmp_path):
    stream = Lttng().write(tmp_path, SCHEDULE) / "channel0_1"
    write(stream, stream.read_bytes()[:48] + b"\xff\xff" + stream.read_bytes()[50:])
    assert report(tmp_path, status=3)["status"] == "damaged"
    assert stays(tmp_path, status=3) == sorted(stay for stay in SCHEDULE.stays if stay[2] != 1)


def test_ctf_in_an_archive_is_refused_with_the_remedy(tmp_path):
    with tarfile.open(tmp_path / "trace.tar", "w") as archive:
        archive.add(Lttng().write(tmp_path / "trace", SCHEDULE), "trace")
    assert "from a folder on disk" in run("info", tmp_path / "trace.tar", status=2).err


@pytest.mark.parametrize("name", WRITERS)
def test_cuts_and_corruptions_neither_crash_nor_let_a_library_print(tmp_path, name):
    dice = random.Random(name)
    for number in range(40):
        path = WRITERS[name](tmp_path / str(number), make_schedule(number, cpus=2, bursts=10))
        victim = dice.choice(sorted(path.iterdir())) if path.is_dir() else path
        content = bytearray(victim.read_bytes())
        places = [at for at, byte in enumerate(content) if byte]
        for at in dice.sample(places, 3):
            content[at] = dice.randrange(256)
        write(victim, content if number % 4 else content[: dice.choice(places)])

    result = run("info", "--format", "json", tmp_path, status=3)
    assert all(line.startswith("stackmill: ") for line in result.err.splitlines())
    assert result.out == run("info", "--format", "json", "-j", 1, tmp_path, status=3).out


def test_the_decoder_is_found_on_the_path_and_named_when_it_is_missing(tmp_path):
    trace = TraceDat().write(tmp_path / "trace.dat", SCHEDULE)
    alone = shutil.copy(STACKMILL, tmp_path)

    def read_with(path):
        return subprocess.run([alone, "info", trace], env={"PATH": path}, capture_output=True)

    assert read_with(STACKMILL.rpartition("/")[0]).returncode == 0
    missing = read_with(str(tmp_path))
    assert missing.returncode == 2 and b"cannot start stackmill-decoder" in missing.stderr


def test_a_cut_ctf_stream_keeps_its_whole_packets_and_the_other_streams(tmp_path):
    schedule = make_schedule(seed=5, cpus=2, bursts=600)
    trace = Lttng().write(tmp_path / "trace", schedule)
    whole, stream = report(trace)["records"], (trace / "channel0_1").read_bytes()
    packets = [at for at in range(len(stream)) if stream.startswith(stream[:4], at)]
    write(trace / "channel0_1", stream[: packets[2] + 500])
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    row = report(trace, status=3, env={"TMPDIR": str(scratch)})
    assert row["status"] == "damaged" and row["message"].startswith("channel0_1: cut short")
    assert row["records"] == whole - len(schedule.on(1)) + 2000
    assert not list(scratch.iterdir())
