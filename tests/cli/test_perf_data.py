"""The records of perf.data. No binary is at hand here, so each frame is the name of its module."""

import gzip
import random
import struct
import tarfile
from collections import Counter

import perf_file as pf
import pytest
from harness import folded, run, table, write
from perf_file import IN_KERNEL, IN_USER, KERNEL_START, ROUND, Event, Recording, halves, words

A, B = 0x10000, 0x20000


def started(*events):
    recording = Recording(*events).kernel().comm("app")
    return recording.mmap("/no/a", A, 0x1000).mmap("/no/b", B, 0x1000)


def stacks(recording, *options, **more):
    return folded("-", *options, stdin=recording.as_pipe(), **more)


def info(data, status=0):
    return table("info", "-", stdin=data, status=status)


def metrics(recording):
    return {(m["name"], m["unit"]): m["running"] for m in info(recording.as_pipe())["metrics"]}


def test_an_event_that_is_recorded_twice_is_not_added_up():
    recording = started(Event(), Event("cpu-clock:u")).sample(A, period=5)
    recording.sample(A, event=1, period=4)
    assert metrics(recording) == {("time", "ns"): 5, ("cpu-clock:u", "ns"): 4}


def test_events_overlap_also_after_many_others():
    others = [Event(f"other{number}") for number in range(40)]
    recording = started(*others, Event("cycles"), Event("cycles:u"))
    recording.sample(A, period=5, event=40).sample(A, period=4, event=41)
    assert metrics(recording) == {("cycles", "count"): 5, ("cycles:u", "count"): 4}


def test_dummy_events_overlap_nothing():
    recording = started(Event("cycles:u"), Event("dummy:HG"), Event("dummy:u"))
    assert metrics(recording.sample(A, period=5)) == {("cycles", "count"): 5}


def busy(count=50):
    recording = started()
    for time in range(1, count + 1):
        recording.sample(IN_KERNEL, KERNEL_START, IN_USER, A + time, B, time=time, period=10)
    return recording


BUSY = {"app;[b];[a];[kernel.kallsyms]": "500"}


def test_files_and_pipes_are_read_however_they_arrive(tmp_path):
    for name, data in ("file", busy().as_file()), ("pipe", busy().as_pipe()):
        plain = write(tmp_path / name, data)
        with tarfile.open(tmp_path / "all.tar", "w") as archive:
            archive.add(plain, name)
        packed = write(tmp_path / "packed.gz", gzip.compress(data))
        for path in plain, packed, tmp_path / "all.tar", "-":
            assert folded(path, stdin=data) == BUSY


@pytest.mark.parametrize("kind", [81, 83])
def test_records_may_span_compressed_records(kind):
    recording = busy().compress(kind, piece=37)
    assert stacks(recording) == folded("-", stdin=recording.as_file()) == BUSY


@pytest.mark.parametrize(
    "identity", [pf.IDENTIFIER, pf.ID, pf.ID | pf.ADDR | pf.STREAM_ID | pf.CPU]
)
def test_each_event_has_its_own_metric_and_layout(identity):
    fields = pf.IP | pf.TID | pf.TIME | identity
    recording = started(
        Event("cpu-clock/period=7/:u", fields=fields, period=7),
        Event("task-clock", fields=fields | pf.PERIOD),
        Event("cpu_core/cycles/P", pf.HARDWARE, fields=fields | pf.PERIOD | pf.CALLCHAIN),
    )
    recording.sample(A).sample(A, event=1, period=20).sample(A, B, event=2, period=300)
    assert metrics(recording) == {
        ("time", "ns"): 7,
        ("task-clock", "ns"): 20,
        ("cycles", "count"): 300,
    }
    assert stacks(recording) == {"app;[a]": "7"}
    assert stacks(recording, "--metric", "cycles") == {"app;[b];[a]": "300"}


def test_a_group_sample_weighs_what_each_counter_grew_by():
    options = dict(fields=pf.USUAL | pf.READ, read=1 | 4 | 8)
    recording = started(Event("cycles", **options), Event("instructions", **options))
    for cycles, instructions in (10, 5), (30, 5), (70, 8):
        recording.sample(A, counters=words(2, 999, cycles, 100, instructions, 101))
    assert metrics(recording) == {("cycles", "count"): 70, ("instructions", "count"): 8}
    assert info(recording.as_pipe())["inputs"][0]["used"] == 3


def test_markers_say_whose_addresses_follow():
    recording = started().kernel(0xFFFFFFFFC0000000, 0x1000, "/lib/modules/x/snd-hda.ko.xz")
    recording.sample(IN_KERNEL, 0xFFFFFFFFC0000010, A, IN_USER, KERNEL_START, A)
    recording.sample(IN_USER, A, 2**64 - 1, period=2)
    assert stacks(recording) == {"app;[a];[unknown];[unknown];[snd_hda]": "1", "app": "2"}


def test_code_that_the_kernel_made_is_named_by_its_record():
    address = 0xFFFFFFFFC0000000
    recording = started().sample(IN_KERNEL, address, time=1)
    recording.side_band(17, words(address) + halves(64, 1) + pf.padded("bpf_prog_1_f"), time=2)
    recording.sample(IN_KERNEL, address, time=3)
    assert stacks(recording) == {"app;[unknown]": "1", "app;bpf_prog_1_f": "1"}


def test_records_take_effect_at_their_time_and_not_at_their_place():
    recording = started().sample(A, time=30, period=1).add(ROUND)
    recording.sample(A, time=10, period=2).comm("new", time=20).mmap("/no/c", A, 16, time=20)
    assert stacks(recording.add(ROUND)) == {"app;[a]": "2", "new;[c]": "1"}


def test_a_child_starts_with_its_parents_name_and_a_copy_of_its_mappings():
    recording = started().fork(2, 2, 1, time=1).fork(1, 3, 1, time=1).sample(A, pid=2, time=2)
    recording.comm("child", 2, time=3).mmap("/no/c", A, 0x1000, pid=2, time=3)
    recording.sample(A, pid=2, time=4, period=2).sample(A, tid=3, time=4, period=4)
    recording.exit(2, 2, time=5).sample(A, pid=2, time=6, period=8)
    recording.fork(2, 2, 1, time=7).sample(A, pid=2, time=8, period=16).sample(A, pid=9, time=9)
    assert stacks(recording) == {"app;[a]": "21", "child;[c]": "10", ":9;[unknown]": "1"}


def test_a_living_process_keeps_its_mappings_however_many_others_exit():
    recording = started().fork(1, 2, 1, time=1).exit(1, 1, time=2)
    for pid in range(10, 5000):
        recording.fork(pid, pid, 1, time=pid).exit(pid, pid, time=pid)
    assert stacks(recording.sample(A, tid=2, time=6000)) == {"app;[a]": "1"}


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_mappings_from_two_cpus_agree_with_a_table_of_pages(seed):
    rng, pages, expected = random.Random(seed), {}, Counter()
    recording, cpus = Recording().comm("app"), [Recording(), Recording()]
    for time in range(1, 600):
        cpu, page = rng.choice(cpus), rng.randrange(1, 40)
        if rng.random() < 0.2:
            count = rng.randrange(1, 8)
            cpu.mmap(f"/no/m{time}", page << 12, count << 12, time=time)
            pages.update(dict.fromkeys(range(page, page + count), f"[m{time}]"))
        else:
            cpu.sample((page << 12) + rng.choice([0, 4095]), time=time)
            expected["app;" + pages.get(page, "[unknown]")] += 1
        # The second CPU's buffer is emptied a little after the first's.
        if time % 50 in (40, 0):
            emptied = cpus[time % 50 == 0]
            recording.add(*emptied.records, *[ROUND][: time % 50 == 0])
            emptied.records = []
    recording.add(*cpus[0].records, *cpus[1].records)
    assert stacks(recording) == {stack: str(count) for stack, count in expected.items()}


def test_samples_carry_their_thread_and_time():
    recording = started().sample(A, tid=7, time=5 * 10**9).sample(A, time=7 * 10**9 + 1)
    text = b"app 1/7 5.000000000: 1 cpu-clock:\n\napp 1/1 7.000000001: 1 cpu-clock:\n\n"
    options = "--by", "pid,tid,time=1s"
    assert set(stacks(recording, *options)) == {
        s + ";[a]" for s in folded("-", *options, stdin=text)
    }


def test_an_idle_cpu_is_filtered():
    recording = started().sample(A).sample(IN_KERNEL, KERNEL_START, pid=0)
    assert stacks(recording) == {"app;[a]": "1"}
    assert stacks(recording, "--idle")["swapper;[kernel.kallsyms]"] == "1"


def test_a_loss_that_perf_sums_up_at_the_end_is_counted_once():
    recording = busy().side_band(2, words(100, 7), time=60).side_band(13, words(2), time=61)
    assert info(recording.side_band(13, words(7)).as_file())["inputs"][0]["lost"] == 9


def test_off_cpu_samples_are_blocked_time():
    recording = started(Event(), Event("offcpu-time", config=10)).sample(A, period=5)
    recording.exit(1, 1, time=2).sample(IN_USER, A, B, event=1, period=900, time=2**64 - 2**32)
    assert stacks(recording, "--state", "all") == {
        "app;[a]": "5",
        "app;[b];[a];[blocked: unknown]": "900",
    }


def test_off_cpu_samples_of_newer_versions_are_in_raw_data():
    recording = started(Event("offcpu-time", config=10, fields=pf.USUAL | pf.RAW))
    recording.sample(pid=5, raw=halves(1, 1) + words(900, 3, IN_USER, A, B, 0))
    assert stacks(recording, "--state", "blocked") == {"app;[b];[a];[blocked: unknown]": "900"}


def test_off_cpu_samples_do_not_repeat_the_waits_that_switches_tell():
    recording = started(Event(switches=True), Event("offcpu-time", config=10))
    assert metrics(recording.sample(A, event=1, period=900)) == {("offcpu-time", "ns"): 900}


def with_switches():
    recording = started(Event("sched:sched_switch", pf.TRACEPOINT, 300, pf.USUAL | pf.RAW))
    recording.describe_tracepoint(
        "sched:sched_switch",
        300,
        ("char prev_comm[16]", 8, 16),
        ("pid_t prev_pid", 24, 4),
        ("long prev_state", 28, 8),
        ("char next_comm[16]", 36, 16),
        ("pid_t next_pid", 52, 4),
    )
    app, other = (b"app", 1), (b"other", 2)
    for time, old, state, new in (100, other, 0, app), (130, app, 2, other), (200, other, 0, app):
        raw = struct.pack("<8x16siq16si", *old, state, *new)
        recording.sample(IN_USER, A, B, time=time, tid=old[1], period=9, raw=raw)
    return recording


def test_a_tracepoint_counts_once_whatever_its_period():
    assert metrics(with_switches())["sched:sched_switch", "samples"] == 3


def test_a_switch_tracepoint_books_the_wait_to_its_stack():
    recording = with_switches()
    for data in recording.as_file(), recording.as_pipe():
        found = folded("-", "--state", "blocked", stdin=data)
        assert found == {"app;[b];[a];[blocked: D]": "70"}


def test_switch_records_give_thread_times_from_fork_to_exit():
    recording = started(Event(switches=True)).fork(1, 2, 1, time=90).switch(2, 100)
    recording.switch(2, 130, out=True, preempted=True).switch(2, 135).switch(2, 140, out=True)
    recording.switch(2, 200).exit(1, 2, time=207)
    threads = table("sched threads", "-", stdin=recording.as_file())
    (row,) = (row for row in threads if row["tid"] == 2)
    assert (row["running_ns"], row["ready_ns"], row["blocked_ns"]) == (42, 15, 60)


def test_a_tracepoint_that_does_not_fit_its_format_is_malformed():
    (report,) = info(with_switches().sample(A, time=300).as_file(), 3)["inputs"]
    assert report["malformed"] == 1 and "does not fit its format" in report["message"]


@pytest.mark.parametrize(
    "recording, cause",
    [
        (started(Event(fields=pf.USUAL | pf.STACK_USER, stack_bytes=8192)), "dwarf"),
        (started(Event(fields=pf.USUAL | pf.BRANCH_STACK, branches=1 << 11)), "lbr"),
        (started().add(pf.record(70, words(0))), "hardware trace"),
        (started().side_band(22, words(1, 0)), "deferred"),
    ],
)
def test_what_only_perf_can_decode_is_refused_with_the_line_to_use(tmp_path, recording, cause):
    for data in recording.sample(A).as_file(), recording.as_pipe():
        path = write(tmp_path / "perf.data", data)
        message = run("top", path, status=2).err
        assert cause in message and f"perf script --show-switch-events -i {path} " in message


def test_a_cut_file_keeps_its_whole_records_and_names_the_byte():
    recording = busy()
    for data in recording.as_file(), recording.as_pipe():
        cut = data.index(recording.records[-10])
        (report,) = info(data[: cut + 20], 3)["inputs"]
        assert report["used"] == 40 and report["message"].startswith(f"byte {cut}: ")


def test_a_file_that_perf_did_not_finish_is_read_and_reported():
    data = busy().as_file(finished=False)
    assert folded("-", stdin=data, status=3) == BUSY
    assert "stopped before" in info(data, 3)["inputs"][0]["message"]


def test_a_bad_sample_costs_only_itself():
    recording = busy().sample(A, event=5).sample(A, period=2**63)
    recording.events.append(Event("dummy"))
    recording.add(pf.record(9, words(100, 0, 1, 60, 0, 1, 2**61 + 1, A), pf.USER))
    assert stacks(recording, status=3) == BUSY
    assert info(recording.as_pipe(), 3)["inputs"][0]["malformed"] == 3


def test_forks_that_multiply_mappings_are_refused_unless_the_children_exit():
    recording = started()
    for page in range(100, 4100):
        recording.mmap("/no/c", page << 12, 4096)
    for pid in range(2, 1200):
        recording.fork(pid, pid, 1, time=2 * pid).sample(A, pid=pid, time=2 * pid)
    assert "mappings than the limit" in run("top", "-", stdin=recording.as_pipe(), status=2).err

    for pid in range(2, 1200):
        recording.exit(pid, pid, time=2 * pid + 1)
    assert stacks(recording) == {"app;[a]": "1198"}


@pytest.mark.parametrize("seed", range(4))
def test_cuts_and_corruptions_are_survived_and_add_up(tmp_path, seed):
    rng = random.Random(seed)
    sources = [with_switches().as_file(), with_switches().as_pipe(), busy().as_file()]
    sources.append(busy().compress(83, 50).as_pipe())
    write(tmp_path / "whole", busy(3).as_file())
    for number in range(60):
        data = bytearray(rng.choice(sources))
        for _ in range(rng.randrange(4)):
            data[rng.randrange(8, len(data))] = rng.choice([0, 255, rng.randrange(256)])
        write(tmp_path / str(number), data[: rng.choice([None, rng.randrange(8, len(data))])])
    for report in table("info", tmp_path, status=3)["inputs"]:
        assert report["records"] == report["used"] + report["filtered"] + report["malformed"]
        assert report["status"] in ("ok", "skipped") or report["message"]
