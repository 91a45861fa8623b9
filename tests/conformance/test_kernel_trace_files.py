"""Real ftrace, trace.dat and CTF files: against their origins' figures, and the kernel's own."""

import shutil
import subprocess
from collections import Counter

import pytest
from harness import CORPUS, folded, run, table, write
from test_scheduler_truth import GUEST, MS, threads_beside_truth

# Events and switches, as grep, `trace-cmd report` and babeltrace count them. Differences:
# - babeltrace2 stops early in scp_dest, at a time that goes backwards; babeltrace 1 reads it all.
COUNTS = {
    "ftrace/ftrace_syscalls.txt": (1052, 60),
    "ftrace/trace-android-sched": (139, 82),
    "ftrace/trace-android-sched-irq": (139, 67),
    "ftrace/trace-android-sched-irq-syscall": (143, 9),
    "ftrace/trace-critical-path": (146, 28),
    "trace-dat/raw_trace.dat": (757, 755),
    "ctf/bug446190": (31556, 1052),
    "ctf/many-threads": (240644, 28325),
    "ctf/perf-taskset2": (1500, 562),
    "ctf/scp_dest": (85729, 947),
}

RECORDINGS = [
    "ftrace-plain.txt",
    "ftrace-stack-option.txt",
    "ftrace-stack-trigger.txt",
    "trace-cmd.dat",
    "trace-cmd.v6.dat",
    "trace-cmd.report.txt",
    "trace-cmd.report-noplugins.txt",
    "trace-cmd.report-ns-latency.txt",
]


@pytest.mark.parametrize("name", COUNTS)
def test_every_event_and_switch_is_read(name):
    (report,) = [row for row in table("info", CORPUS / name)["inputs"] if row["format"]]
    switches = sum(row["switches"] for row in table("sched cpus", CORPUS / name))
    assert (report["status"], report["records"], switches) == ("ok", *COUNTS[name])


@pytest.mark.parametrize(
    "name, expected",
    [
        # The values 1, 2, 64, 130 and 1024 or 2048 of prev_state, which idle threads never have.
        ("ctf/bug446190", {"S": 528, "D": 12, "X": 2}),
        ("ctf/many-threads", {"S": 5993, "D": 748, "X": 8003}),
        ("ctf/perf-taskset2", {"S": 292, "D": 40}),
    ],
)
def test_old_kernels_states_are_named(name, expected):
    """A CPU's first switch ends a stay whose start is not known, so it may be missing."""
    reasons = Counter(row["reason"] for row in table("sched intervals", CORPUS / name))
    missing = Counter(expected) - reasons
    assert sum(missing.values()) <= len(table("sched cpus", CORPUS / name))
    assert set(reasons - Counter(expected)) <= {"R", "R+", "", None}


def test_lttng_s_state_dump_names_threads():
    names = {row["tid"]: row["comm"] for row in table("sched threads", CORPUS / "ctf/bug446190")}
    expected = {338: "weston", 340: "weston-desktop-", 6: "kworker/u16:0", 482: "lttng-sessiond"}
    assert expected.items() <= names.items()


def test_shifted_letters_let_ls_exit_and_sshd_sleep():
    rows = table("sched intervals", CORPUS / "ftrace/ftrace_syscalls.txt")
    assert [row["then"] for row in rows if row["comm"] == "ls"][-1] == "exited"
    assert {row["reason"] for row in rows if row["comm"] == "sshd"} == {"S"}


def check_against_truth(path, has_wakeups=True):
    """Within the tolerances of the recordings' README."""
    for thread, truth in threads_beside_truth(path):
        assert thread["comm"] == truth["name"]
        assert abs(thread["running_ns"] - int(truth["run_ns"])) <= 20 * MS
        assert abs(thread["switches"] - int(truth["timeslices"])) <= 3
        if has_wakeups:
            assert abs(thread["ready_ns"] - int(truth["runq_wait_ns"])) <= 30 * MS
            assert thread["unknown_ns"] == 0


@pytest.mark.parametrize("name", RECORDINGS)
def test_times_agree_with_the_kernel_s(name):
    check_against_truth(GUEST / f"{name}.zst", "stack-option" not in name)


@pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")
def test_times_in_perf_s_ctf_agree_with_the_kernel_s(tmp_path):
    data = subprocess.check_output(["zstd", "-dc", GUEST / "perf-full.data.zst"])
    source = write(tmp_path / "perf.data", data)
    subprocess.run(
        ["perf", "data", "convert", "-i", source, "--to-ctf", tmp_path / "perf-full.ctf"],
        check=True,
    )
    check_against_truth(tmp_path / "perf-full.ctf")


@pytest.mark.parametrize("name", ["trace-cmd.dat", "trace-cmd.v6.dat"])
def test_a_cut_in_the_second_cpu_leaves_the_first_whole(name):
    content = subprocess.check_output(["zstd", "-dc", GUEST / f"{name}.zst"])
    whole = table("sched cpus", "-", stdin=content)
    cut = table("sched cpus", "-", stdin=content[:-20_000], status=3)
    assert all(cut[0][key] == whole[0][key] for key in ("switches", "busy_ns", "unknown_ns"))
    assert 0 < cut[1]["switches"] < whole[1]["switches"]


def test_trace_dat_equals_its_report():
    def intervals(name):
        rows = table("sched intervals", GUEST / f"trace-cmd.{name}.zst")
        return [{**row, "host": None, "file": None} for row in rows]

    # The plugin prints R for R+.
    binary = [
        {**row, "reason": (row["reason"] or "").rstrip("+") or row["reason"]}
        for row in intervals("dat")
    ]
    assert binary == intervals("report-ns-latency.txt")


@pytest.mark.parametrize("name", ["ftrace-stack-option.txt", "ftrace-stack-trigger.txt"])
def test_threads_wait_where_the_workload_makes_them(name):
    waits = folded("--state", "blocked", GUEST / f"{name}.zst")

    def longest(comm):
        return max(
            (stack for stack in waits if stack.startswith(f"{comm};")),
            key=lambda stack: int(waits[stack]),
        )

    assert ";do_nanosleep;" in longest("sleeper")
    assert any(stack.startswith("lock-a;") and ";futex_wait;" in stack for stack in waits)
    assert any(
        stack.startswith("disk-io;") and ";io_schedule" in stack and stack.endswith("[blocked: D]")
        for stack in waits
    )


def test_the_corpus_gives_the_same_bytes_for_any_number_of_jobs():
    paths = [CORPUS / name for name in COUNTS]
    assert (
        len({run("sched", "threads", "--format", "csv", "-j", j, *paths).out for j in (1, 4)}) == 1
    )
