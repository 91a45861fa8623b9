"""The shapes that `perf script` text comes in."""

import gzip
import random
from collections import Counter

import pytest
from harness import document, folded, report_on, reports, run, table

STACK = "\t          401b97 leaf+0x1f (/bin/app)\n\t          401b00 main+0x2 (/bin/app)\n"


def stacks(text, *options, **settings):
    return folded(*options, "-", stdin=text.encode("utf-8", "surrogateescape"), **settings)


def metrics(text):
    rows = table("info --show metrics", "-", stdin=text.encode())
    return {(row["name"], row["unit"]): row["running"] for row in rows}


@pytest.mark.parametrize(
    "header, labels, weight",
    (
        ("app 12 [003] 5.000001: 7 cycles: ", {"comm": "app", "tid": "12"}, 7),
        ("app 11/12 5.000000001: 7 cycles:u:", {"comm": "app", "pid": "11", "tid": "12"}, 7),
        ("app 12 5.1: cycles:", {"comm": "app", "tid": "12"}, 1),
        ("app 12 5.1: 0 cycles:", {"comm": "app", "tid": "12"}, 0),
        ("app 12 5.1: 6600000000 cycles:", {"comm": "app", "tid": "12"}, 6600000000),
        ("app 12 5.1:          7 ", {"comm": "app", "tid": "12"}, 7),
        ("app 12 cycles: ", {"comm": "app", "tid": "12"}, 1),
        ("app 12 [001] cycles: ", {"comm": "app", "tid": "12"}, 1),
        ("app    12          7 cycles: ", {"comm": "app", "tid": "12"}, 7),
        ("app 12 K     5.1: 7 cycles: ", {"comm": "app", "tid": "12"}, 7),
        ("app 5.1: 7 cycles: ", {"comm": "app"}, 7),
        ("FS Broker 59 75/76 5.1: 7 e:", {"comm": "FS Broker 59", "pid": "75", "tid": "76"}, 7),
        ("FS Broker 59 76 [000] 5.1: 7 e:", {"comm": "FS Broker 59", "tid": "76"}, 7),
        ("ksoftirqd/3 12 5.1: 7 cycles:", {"comm": "ksoftirqd/3", "tid": "12"}, 7),
        ("k:2 12 5.1: 7 cycles:", {"comm": "k:2", "tid": "12"}, 7),
        ("k/[2] 12 [000] 5.1: 7 cycles:", {"comm": "k/[2]", "tid": "12"}, 7),
        ("77 12 5.1: 7 cycles:", {"comm": "77", "tid": "12"}, 7),
        ("K 12 5.1: 7 cycles:", {"comm": "K", "tid": "12"}, 7),
        ("    2/3 [000] 5.1: 7 cycles:", {"pid": "2", "tid": "3"}, 7),
        ("             app 12 5.1: 7 cycles:", {"comm": "app", "tid": "12"}, 7),
        (":-1 -1/-1 [001] 5.1: 7 cycles:", {"comm": ":-1"}, 7),
        ("#app 12 5.1: 7 cycles:", {"comm": "#app", "tid": "12"}, 7),
        ("a;b 12 5.1: 7 cycles:", {"comm": "a;b", "tid": "12"}, 7),
        ("a\t11/12 [000] 5.1: 7 cycles:", {"comm": "a", "pid": "11", "tid": "12"}, 7),
        ("a 12 5.1: 7 block:x: 259,76 R () 5 + 8 [fio] 1.5: b", {"comm": "a", "tid": "12"}, 7),
    ),
)
def test_header_gives_thread_and_weight(header, labels, weight):
    summary = document("--by", "comm,pid,tid", "-", stdin=f"{header}\n{STACK}\n".encode() * 2)
    (bucket,) = summary["buckets"]
    assert bucket["labels"] == labels
    assert [summary["frames"]["name"][i] for i in bucket["nodes"]["frame"]] == ["main", "leaf"]
    assert bucket["nodes"]["self"]["count"] == [0, 2]
    assert bucket["nodes"]["self"]["weight"] == [0, 2 * weight]


@pytest.mark.parametrize(
    "line, name, module",
    (
        ("\tffffffff8100 f+0x1c ([kernel.kallsyms])", "f", "[kernel.kallsyms]"),
        ("    7f00 f (/lib/m.so)", "f", "m.so"),
        ("7f00 f (/lib/m.so)", "f", "m.so"),
        ("\t7f00\tf (/lib/m.so)", "f", "m.so"),
        ("\t0 f (/lib/m.so)", "f", "m.so"),
        ("\taddress f (m)", "f", "m"),
        ("\t            7f00 f+0x10", "f", ""),
        ("\t7f00 f+0x10 (/my dir/m (1).so)", "f", "m (1).so"),
        ("\t7f00 f+0x10 (/lib/m.so (deleted))", "f", "m.so"),
        ("\t7f00 f+0x10 (/lib/m.so+0x7f00)", "f", "m.so"),
        ("\t7f00 f+0x10 (inlined)", "f", ""),
        ("\t7f00 (anonymous namespace)::f(int) (m)", "(anonymous namespace)::f(int)", "m"),
        ("\t7f00 F<int (int)>::operator()(a) const (m)", "F<int (int)>::operator()(a) const", "m"),
        ("\t7f00 P::operator->()+0x1 (m)", "P::operator->()", "m"),
        ("\t7f00 net/http.(*C).Do (m)", "net/http.(*C).Do", "m"),
        ("\t7f00 Ljava/io/P;::a->b (/tmp/perf-12.map)", "Ljava/io/P;::a->b", "[jit]"),
        ("\t7f00 JS:*f 'a' \"b\".js:3 (/x/jitted-1-2.so)", "JS:*f 'a' \"b\".js:3", "[jit]"),
        ("\t7f00 f+0x1g (m)", "f+0x1g", "m"),
        ("\t7f00 f\udcff (m)", "f\ufffd", "m"),
        ("\t7f00 [unknown] ([unknown])", "[unknown]", ""),
        ("\t7f00 [unknown] (/lib/m.so (deleted))", "[m.so]", "m.so"),
        ("\t7f00 [unknown] ([vdso])", "[vdso]", "[vdso]"),
        ("\t7f00 [unknown] (//anon)", "[anon]", "anon"),
        ("\t7f00 [unknown] (/tmp/perf-1.map)", "[jit]", "[jit]"),
        ("\t7f00  (/lib/m.so)", "[m.so]", "m.so"),
    ),
)
def test_frame_keeps_its_name(line, name, module):
    text = f"app 1 1.0: 1 cycles:\n{line}\n\n".encode("utf-8", "surrogateescape")
    assert document("-", stdin=text)["frames"] == {"name": [name], "module": [module]}


@pytest.mark.parametrize(
    "event, metric",
    (
        ("5 cpu-clock:pppH", ("time", "ns")),
        ("5 cpu-clock/period=5/", ("time", "ns")),
        ("5 task-clock:u", ("time", "ns")),
        ("cpu-clock", ("cpu-clock", "samples")),
        ("5 cycles:uppp", ("cycles", "count")),
        ("5 cpu_core/cycles/P", ("cycles", "count")),
        ("5 cpu_atom/cycles:P/", ("cycles", "count")),
        ("5 cycles/call-graph=no/u", ("cycles", "count")),
        ("5 cpu/event=0x3c,period=5/k", ("cpu/event=0x3c/", "count")),
        ("5 probe:keep", ("probe:keep", "count")),
    ),
)
def test_event_names_its_metric(event, metric):
    assert list(metrics(f"app 1 1.0: {event}:\n{STACK}\n")) == [metric]


def records(*events):
    return "".join(f"app 1 1.0: {event}:\n{STACK}\n" for event in events)


@pytest.mark.parametrize(
    "first, second, expected",
    [
        ("cpu-clock", "cpu-clock:u", {("time", "ns"): 5, ("cpu-clock:u", "ns"): 4}),
        ("cycles:k", "cycles/freq=9/", {("cycles:k", "count"): 5, ("cycles/freq=9/", "count"): 4}),
        ("cpu_core/cycles/u", "cpu_atom/cycles/u", {("cycles", "count"): 9}),
        ("cpu/cycles/u", "cpu/cycles/kp", {("cycles", "count"): 9}),
    ],
)
def test_events_are_added_only_if_they_cannot_count_the_same_work(first, second, expected):
    assert metrics(records(f"5 {first}", f"4 {second}")) == expected


def test_time_stays_time_beside_other_events_that_overlap():
    assert metrics(records("3 cpu-clock:u", "5 cycles:u", "4 cycles"))["time", "ns"] == 3


@pytest.mark.parametrize("name", ["cpu-clock-x", "task-clocks", "offcpu-time2"])
def test_an_event_that_only_starts_like_a_clock_is_none(name):
    assert metrics(records(f"3 {name}")) == {(name, "count"): 3}


def test_no_event_is_dropped_or_added_to_another():
    text = records(
        "3 task-clock", "5 cpu-clock", "7 cycles:u", "1 cycles:k", "cycles:u", "2 faults"
    )
    assert metrics(text) == {
        ("time", "ns"): 5,
        ("task-clock", "ns"): 3,
        ("cycles", "count"): 8,
        ("cycles", "samples"): 1,
        ("faults", "count"): 2,
    }
    assert stacks(text, "--metric", "cycles/samples") == {"app;main;leaf": "1"}


@pytest.mark.parametrize(
    "events, weight",
    (
        (("1 a", "1 a", "2 cycles", "3 cpu-clock"), 3),
        (("1 a", "1 a", "2 cycles"), 2),
        (("9 a", "2 b", "2 b"), 4),
        (("9 b", "5 a"), 5),
    ),
)
def test_default_metric_is_time_then_cycles_then_most_samples_then_name(events, weight):
    assert stacks(records(*events)) == {"app;main;leaf": str(weight)}


def test_default_metric_must_have_stacks_and_the_others_are_named():
    text = "app 1 1.0: 9 cpu-clock:\n\n" + records("2 faults")
    result = run("export", "--format", "folded", "-", stdin=text.encode())
    assert result.out == "app;main;leaf 2\n"
    assert "--metric also takes time" in result.err


HEADER = "app 1 1.0: 1 cycles: \n"


@pytest.mark.parametrize(
    "text",
    (
        f"{HEADER}{STACK}{HEADER}{STACK}",
        f"{HEADER}{STACK}   \n{HEADER}{STACK}".rstrip("\n"),
        f"\n\n{HEADER}{STACK}\n\n\n{HEADER}{STACK}\n",
        "# ========\n# captured on: x\n" + "# cpu 1 1.0: e:\n" * 99 + f"#\n{HEADER}{STACK}\n" * 2,
        f"\ufeff{HEADER}{STACK}\n" * 2,
        (HEADER + STACK.replace(")\n", ")\n  a.c:3\n") + "\n") * 2,
        (HEADER + STACK.replace(")\n", ")\n  app[401b97]\n") + "\n") * 2,
        f"{HEADER}\t1139 leaf+0x10\n  a.h:2 (inlined)\n\t1139 main (/bin/app)\n  ??:0\n\n" * 2,
        f"app 1 0.5: PERF_RECORD_COMM exec: app:1/1\n{HEADER}{STACK}\n" * 2,
        f"{HEADER}{STACK}\nPERF_RECORD_FINISHED_ROUND\n" * 2,
    ),
    ids=(
        "no blank lines",
        "spaces between and no last line feed",
        "more blank lines",
        "comments",
        "joined files with marks",
        "source lines",
        "source lines without debug information",
        "inlined source lines",
        "task events",
        "round events",
    ),
)
def test_records_are_told_apart(text):
    assert stacks(text) == {"app;main;leaf": "2"}


def test_records_without_call_chains_have_their_one_frame():
    text = (
        "             app 1 1.0: 1 cycles:      7fa68b1f2d84 f(int)+0x4 (/lib/m.so)\n"
        "  a.c:3\n"
        "             app 1 1.0: 2 cycles:  ffffffff9b201293 [unknown] ([unknown])\n"
        "             app 1 1.0: 4 cycles:      7fa68b1f2d84 g+0x4\n"
        "             app 1 1.0: 8 cycles: \n"
    )
    assert stacks(text) == {"app;f(int)": "1", "app;[unknown]": "2", "app;g": "4", "app": "8"}


def test_tracepoint_payload_is_no_frame():
    start = "   fio 2 [021] 1.7: 1 block:issue: 259,76 R 4096 () 576 + 8 (fio)"
    text = f"{start}\n{start} ffffffff8beead90 blk_start ([kernel.kallsyms])\n"
    assert stacks(text) == {"fio": "1", "fio;blk_start": "1"}


def test_simpleperf_with_its_tabs_and_tracing_data():
    text = (
        "# ========\n# cmdline : simpleperf record\n# ========\n#\n"
        "Render Thread\t70/71 [005] 9.500000: 250 cpu-clock:u:\n"
        "\t        7b2d3c\tdraw (/system/lib64/libhwui.so)\n"
        "\t        7b2d00\tunknown (unknown)\n"
        "\ttracing data:\n\t\tfield : 4\n\n"
    )
    assert stacks(text) == {"Render Thread;[unknown];draw": "250"}


def test_idle_samples_are_filtered_unless_asked_for_or_in_an_interrupt():
    idle = "swapper 0 [000] 1.0: 1 cycles:\n\t1 do_idle (k)\n\n"
    text = idle + idle.replace("\t1", "\t2 net_rx (k)\n\t3 asm_common_interrupt (k)\n\t1")
    busy = {"swapper;do_idle;asm_common_interrupt;net_rx": "1"}

    assert stacks(text) == busy
    assert reports("-", stdin=text.encode())["-"]["filtered"] == 1
    assert stacks(text, "--idle") == busy | {"swapper;do_idle": "1"}


def test_stray_line_is_named_by_its_number_in_a_file_that_workers_share():
    half = records("1 cycles") * 20_000
    result = run("top", "--jobs=4", "-", stdin=f"{half}what?\n\n{half}".encode(), status=3)
    assert 'line 80001: not the start of a perf record: "what?"' in result.err
    assert "40000 samples" in result.out


@pytest.mark.parametrize("seed", range(12))
def test_stream_that_breaks_off_gives_no_stack_with_a_wrong_root(seed):
    record = records("1 cycles")
    length = random.Random(seed).randrange(1, len(record))
    data = gzip.compress((record * 2).encode() + record[:length].encode())[:-8]
    assert folded("-", stdin=data, status=3) == {"app;main;leaf": "2"}


@pytest.mark.parametrize(
    "ending", ("app 1 1.", "app 1 1.0: 1 cyc", f"{HEADER}\t   40", HEADER + "\t1 f (/b")
)
def test_file_that_ends_inside_a_line_loses_only_that_record(ending):
    assert stacks(records("1 cycles") + ending, status=3) == {"app;main;leaf": "1"}


def test_period_without_ids_or_time_is_no_tid():
    assert stacks(f"app    5000000 cpu-clock: \n{STACK}\n") == {"app;main;leaf": "5000000"}


def test_instruction_bytes_and_source_code_are_no_frames():
    source = "|2        int main(void)\n"
    assert stacks(f"{HEADER}{STACK} insn: 48 83\n{source}") == {"app;main;leaf": "1"}
    line = "             app 1 1.0: 5 cycles:      561722606139 f+0x10 (/bin/app) insn: 48 01 c2\n"
    assert stacks((line + source) * 2) == {"app;f": "10"}


def test_one_line_record_that_is_cut_is_not_counted():
    line = "             app 1 1.0: 1 cycles:      7fa68b1f2d84 function+0x4 (/lib/m.so)\n"
    for length in (len(line) - 4, len(line) - 22, len(line) - 30):
        assert stacks(line + line[:length], status=3) == {"app;function": "1"}


def test_payload_of_many_addresses_is_read():
    text = "app 1 1.0: 1 cycles: " + "               aa x" * 400_000 + "\n"
    assert stacks(text) == {"app;x": "1"}


@pytest.mark.parametrize("line", ("\n", "# note\n"))
def test_records_are_found_after_a_long_preamble(line):
    assert stacks(line * 200_000 + records("1 cycles")) == {"app;main;leaf": "1"}


def test_text_without_events_or_times_is_refused_with_the_remedy():
    text = b"app 28497 \n\t          401230 leaf+0x1c (/opt/app)\n\n"
    assert "-F +event" in run("top", "-", stdin=text, status=2).err


def test_off_cpu_samples_are_blocked_time():
    header = "app 7 18446744069.414584: 5000 offcpu-time: \n"
    text = f"{header}\t          401230 wait (/opt/app)\n\n".encode()
    assert folded("--state", "blocked", "-", stdin=text) == {"app;wait;[blocked: unknown]": "5000"}


@pytest.mark.parametrize("seed", range(4))
def test_deep_stacks_that_share_callers_keep_their_own_frames_and_stray_lines(seed):
    rng = random.Random(seed)
    others = ["  app.c:7\n", "\t???\n"]
    callers = [[rng.randrange(9) for _ in range(40)] for _ in range(3)]
    for each in callers[1:]:
        each[rng.randrange(40)] = rng.choice(others)
    text, expected, strays = "", Counter(), 0
    for _ in range(600):
        stack = rng.choice(callers)[: rng.randrange(41)] + [rng.randrange(9)]
        lines = [f"\t{n:16x} f{n}+0x{n} (/app)\n" if n not in others else n for n in stack]
        text += "app 1 1.0: 1 cycles:\n" + "".join(lines[::-1]) + "\n"
        expected[";".join(["app", *(f"f{n}" for n in stack if n not in others)])] += 1
        strays += stack.count(others[1])

    assert stacks(text, status=(0, 3)) == {stack: str(count) for stack, count in expected.items()}
    assert report_on(text.encode(), status=(0, 3))["malformed"] == strays


def test_periods_and_times_of_any_width_are_read_anew_in_each_header():
    rng = random.Random(1)
    text, expected = "a 1 0.0: 1 cycles:\n\n", Counter({0: 1})
    for _ in range(400):
        seconds, period = (rng.randrange(10 ** rng.randint(1, digits)) for digits in (9, 12))
        fraction = rng.choice(("5", "000001", "99999999", "123456789"))
        text += f"a 1 {seconds:5}.{fraction}: {period:10} cycles: \n\n"
        expected[seconds] += period

    rows = table("info --show buckets", "--by", "time=1s", "-", stdin=text.encode())
    assert sorted(row["running"] for row in rows) == sorted(expected.values())


@pytest.mark.parametrize("length", [36, 48, 49, 79, 80, 81])
def test_headers_that_differ_in_one_column_keep_their_own_threads_and_times(length):
    rng, width = random.Random(length), length - 35
    text, expected = "a 1 0.0: 1 cycles:\n\n", Counter({("a", "0us"): 1})
    for column in range(width):
        for letter, seconds, period in ("x", 1, 1), ("y", 1, 1), ("y", 2, 1), ("y", 2, 2):
            comm = ("x" * column + letter).ljust(width, "x")
            for micros in rng.sample(range(10**6), 3):
                text += f"{comm} 1 {seconds}.{micros:06}:{period:14} cycles: \n\n"
                expected[comm, f"{seconds}{micros:06}us"] += period

    buckets = document("--by", "comm,time=1us", "-", stdin=text.encode())["buckets"]
    found = {(b["labels"]["comm"], b["labels"]["time"]): b["self"]["weight"] for b in buckets}
    assert found == expected
