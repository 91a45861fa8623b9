"""Faults of the machine: each gives a clear message and its status, and no half of an output."""

import contextlib
import errno
import os
import resource
import signal
import subprocess

import pytest
from bench.sched_traces import TraceDat, make_schedule
from builders.packing import gzipped, piped
from harness import STACKMILL, TESTS, folded, reports, run, write
from perf_file import Recording

LINE = b"main;work 1234\n"
LINES = 200_000  # more than is read in one go
MANY_STACKS = b"".join(b"main;function%d 1\n" % number for number in range(30_000))
EXPORT = ("export", "--format=folded")


@pytest.fixture(scope="module")
def fault(tmp_path_factory):
    """Gives the environment for a fault; see tests/faults/interpose.c."""
    library = tmp_path_factory.mktemp("faults") / "interpose.so"
    source = TESTS / "faults" / "interpose.c"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return lambda call, file="-", passed=0, cause=0: os.environ | {
        "LD_PRELOAD": str(library),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "FAULT": f"{call} {file} {passed} {cause}",
    }


@pytest.fixture
def out(tmp_path):
    """An earlier output, which has to stay as it is and alone in its folder."""
    path = write(tmp_path / "outputs" / "out", "earlier")
    yield path
    assert {file.name: file.read_text() for file in path.parent.iterdir()} == {"out": "earlier"}


@contextlib.contextmanager
def started(*arguments, **options):
    """Afterwards the process has ended, and has the attributes `out` and `err`."""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    with subprocess.Popen([STACKMILL, *map(str, arguments)], **pipes, **options) as process:
        try:
            yield process
            process.out, process.err = map(bytes.decode, process.communicate(timeout=120))
        finally:
            process.kill()


@contextlib.contextmanager
def stopped(*arguments, **options):
    with started(*arguments, **options) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        yield process
        process.send_signal(signal.SIGCONT)


def limited(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


@pytest.mark.parametrize("call, passed", (("write", 0), ("write", 1), ("fsync", 0), ("rename", 0)))
def test_full_disk(call, passed, fault, out):
    env = fault(call, ".stackmill-", passed, errno.ENOSPC)
    result = run(*EXPORT, "-", "-o", out, stdin=MANY_STACKS, env=env, status=2)
    assert f"cannot write {out}: No space left" in result.err


def test_limit_on_the_size_of_files(out):
    limit = limited(resource.RLIMIT_FSIZE, 1000)
    result = run("aggregate", "-", "-o", out, stdin=MANY_STACKS, preexec_fn=limit, status=2)
    assert f"cannot write {out}: File too large" in result.err


def test_full_disk_under_a_temporary_copy_costs_that_input(fault, tmp_path):
    packed = write(tmp_path / "packed", gzipped(Recording().sample(1).as_file()))
    env = fault("write", "/stackmill-", cause=errno.ENOSPC)
    rows = reports(packed, "-", stdin=LINE, env=env, status=3)
    assert "temporary file" in rows[str(packed)]["message"] and rows["-"]["status"] == "ok"


def without_the_rights_of_root():
    """A user namespace has no rights over our files. A user who is not root has none to lose."""
    return ["unshare", "--user"] if os.geteuid() == 0 else []


@pytest.mark.parametrize("protected", ("file", "folder"))
def test_output_without_write_permission(protected, out):
    if subprocess.run([*without_the_rights_of_root(), "true"]).returncode:
        pytest.skip("root may write anywhere, and cannot give that up here")
    (out if protected == "file" else out.parent).chmod(0o555)
    command = [*without_the_rights_of_root(), STACKMILL, "aggregate", "-", "-o", out]
    process = subprocess.run(command, input=LINE, capture_output=True)
    out.parent.chmod(0o755)
    assert process.returncode == 2 and b"Permission denied" in process.stderr


def test_file_that_vanishes_before_its_turn(fault, tmp_path):
    first, second = write(tmp_path / "first", LINE * 2), write(tmp_path / "second", LINE)
    with stopped(*EXPORT, "--jobs=1", tmp_path, env=fault("read", first)) as process:
        second.unlink()
    assert (process.returncode, process.out) == (3, "main;work 2468\n")
    assert f"{second}: unreadable: no such file" in process.err


def test_file_that_vanishes_while_it_is_read_is_read_whole(fault, tmp_path):
    path = write(tmp_path / "trace", LINE * LINES)
    with stopped(*EXPORT, path, env=fault("pread", path, 2)) as process:
        path.unlink()
    assert (process.returncode, process.out) == (0, f"main;work {1234 * LINES}\n")


# A small file is read in order, and a large one in blocks.
SIZES = pytest.mark.parametrize("call, lines", (("read", 100), ("pread", LINES)))


@SIZES
def test_file_that_shrinks_keeps_its_whole_records(call, lines, fault, tmp_path):
    path = write(tmp_path / "trace", LINE * lines)
    with stopped(*EXPORT, "--jobs=1", path, env=fault(call, path)) as process:
        os.truncate(path, len(LINE) * lines // 2 + LINE.index(b"34"))
    assert (process.returncode, process.out) == (3, f"main;work {1234 * lines // 2}\n")
    assert "the file shrank while it was read" in process.err


@SIZES
def test_file_that_grows_gives_no_half_written_record(call, lines, fault, tmp_path):
    path = write(tmp_path / "trace", LINE * lines + b"main;work 1")
    with stopped(*EXPORT, "--jobs=1", path, env=fault(call, path)) as process:
        with open(path, "ab") as file:
            file.write(b"2")
    assert (process.returncode, process.out) == (3, f"main;work {1234 * lines}\n")
    assert "the file grew while it was read" in process.err


def test_read_error_keeps_what_came_before(fault, tmp_path):
    path = write(tmp_path / "trace", LINE * LINES)
    result = run(*EXPORT, "--jobs=1", path, env=fault("pread", path, 3, errno.EIO), status=3)
    assert "i/o error" in result.err
    assert int(result.out.split()[1]) in range(1234, 1234 * LINES, 1234)


def test_too_few_descriptors_never_give_a_lesser_result(tmp_path):
    library, build_id = tmp_path / "library.so", "ab" * 20
    source = b'void work(void) { __asm__(".fill 9999"); }'
    flags = ["-shared", f"-Wl,--build-id=0x{build_id}", "-xc", "-"]
    subprocess.run(["gcc", *flags, "-o", library], input=source, check=True)
    recording = Recording().mmap(str(library), 0x10000, 0x4000, build_id=build_id)
    path = write(tmp_path / "perf.data", recording.sample(0x12000).as_file())
    whole = run(*EXPORT, path).out
    assert "work" in whole

    # The leak checker needs descriptors of its own.
    statuses, env = set(), os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    for amount in range(4, 12):
        limit = limited(resource.RLIMIT_NOFILE, amount)
        result = run(*EXPORT, path, preexec_fn=limit, env=env, status=(0, 2))
        assert "raise `ulimit -n`" in result.err if result.status else result.out == whole
        statuses.add(result.status)
    assert statuses == {0, 2}


@pytest.mark.parametrize("started_threads", (0, 1, 2))
def test_threads_that_cannot_start_are_done_without(started_threads, fault, tmp_path):
    path = write(tmp_path / "trace", MANY_STACKS)
    env = fault("pthread_create", "-", started_threads, errno.EAGAIN)
    assert run("aggregate", "--jobs=4", path, env=env).bytes == run("aggregate", path).bytes


def feed_distinct_stacks(process):
    """Until the process has ended. Each line takes about a megabyte of it."""
    with pytest.raises(BrokenPipeError):
        for number in range(4000):
            process.stdin.write(b"main;%d%s 1\n" % (number, b"x" * 1_000_000))


def test_passing_max_memory_ends_the_run_with_advice(out):
    with started("aggregate", "-", "-o", out, "--max-memory=0.125GiB") as process:
        feed_distinct_stacks(process)
    assert process.returncode == 2
    assert "needs more than 128 MiB, its --max-memory; try fewer --jobs" in process.err


def test_full_memory_after_the_rename_changes_no_status(fault, tmp_path):
    out, env = tmp_path / "result", fault("renamed", "result", cause=-1)
    assert not run(*EXPORT, "-", "-o", out, "--max-memory=1G", stdin=LINE, env=env).err
    assert out.read_bytes() == LINE


def test_full_memory_says_that_the_night_is_stored(fault, settled):
    night = settled.arguments(settled.record({"a": {"main": 1}}), "--max-memory=1G")
    result = run(*night, env=fault("pread", "/cache/", cause=-1), status=2)
    assert "the night is stored, but out of memory" in result.err
    assert (settled.folder / "nights" / "n9.msgpack").exists()


def test_run_within_max_memory_is_done():
    assert folded("-", "--max-memory", "500m", stdin=LINE) == {"main;work": "1234"}


@pytest.mark.parametrize("size", ("4096", "0G", "G", "4X", "4Gs", "-1G", "1,5G"))
def test_max_memory_needs_a_size_with_a_unit(size):
    assert "is not a size" in run("top", "-", f"--max-memory={size}", status=2).err


@pytest.fixture
def little_memory():
    if "jemalloc" not in run("--version").out:
        pytest.skip("a sanitizer maps more than any such limit")
    return limited(resource.RLIMIT_DATA, 150 * 2**20)


def test_window_that_cannot_be_had_costs_only_its_input(little_memory, tmp_path):
    path = write(tmp_path / "wide", piped("zstd --long=31")(LINE))
    assert folded(path) == {"main;work": "1234"}
    result = run(*EXPORT, "--jobs=2", path, "-", stdin=LINE, preexec_fn=little_memory, status=3)
    assert "larger window than the system gives" in result.err and result.bytes == LINE


def test_failed_allocation_ends_the_run_with_advice(little_memory, out):
    with started("aggregate", "--jobs=2", "-", "-o", out, preexec_fn=little_memory) as process:
        feed_distinct_stacks(process)
    assert process.returncode == 2
    assert process.err.count("out of memory: the system gives no more; try") == 1


MOMENTS = (("pread", "trace", 1), ("write", ".stackmill-", 1), ("fsync", ".stackmill-", 0))


@pytest.mark.parametrize("moment", MOMENTS, ids=lambda moment: moment[0])
def test_sigterm_midway(moment, fault, out, tmp_path):
    path = write(tmp_path / "trace", MANY_STACKS * 5)
    with stopped(*EXPORT, "--jobs=1", path, "-o", out, env=fault(*moment)) as process:
        process.terminate()
    assert process.returncode == -signal.SIGTERM and "stopped by SIGTERM" in process.err


def default_signals():
    """A shell's background jobs, and so perhaps these tests, start with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_sigint_while_the_output_is_written(fault, out):
    path = write(out.parent.parent / "trace", MANY_STACKS * 5)
    options = dict(env=fault("write", ".stackmill-", 1), preexec_fn=default_signals)
    with stopped(*EXPORT, "--jobs=1", path, "-o", out, **options) as process:
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize("moment", MOMENTS, ids=lambda moment: moment[0])
def test_sigkill_midway_leaves_nothing_that_a_later_run_counts(moment, fault, tmp_path):
    path, out = write(tmp_path / "trace", MANY_STACKS * 5), write(
        tmp_path / "outputs" / "out", LINE
    )
    with stopped(*EXPORT, path, "-o", out, env=fault(*moment)) as process:
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert out.read_bytes() == LINE and folded(out.parent) == {"main;work": "1234"}


def test_too_few_descriptors_for_the_decoder_never_give_a_lesser_result(tmp_path):
    trace = TraceDat().write(tmp_path / "trace.dat", make_schedule(1, 2, 10))
    inputs = trace, write(tmp_path / "a.folded", LINE)
    env = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    for amount in range(5, 10):
        limit = limited(resource.RLIMIT_NOFILE, amount)
        result = run("info", "-j1", *inputs, preexec_fn=limit, env=env, status=(0, 2))
        assert not result.status or "raise `ulimit -n`" in result.err


def test_closed_standard_input_is_not_taken_for_another_file(out):
    assert (
        "no readable input"
        in run("aggregate", "-", "-o", out, preexec_fn=lambda: os.close(0), status=2).err
    )
