"""What the commands print, and how they behave in a shell."""

import csv
import fcntl
import gzip
import io
import os
import pty
import re
import select
import stat
import struct
import subprocess
import termios

import pytest
from harness import STACKMILL, folded, run, table, write

TRACE = "".join(
    f"app 1 1.0: {weight} cpu-clock:\n" + "".join(f"\t1 {f} (/lib/m.so)\n" for f in stack) + "\n"
    for weight, stack in ((1_500_000, "cba"), (1_500_000, "cba"), (750_000, "da"), (250_000, "a"))
).encode()
READERS = ("aggregate", "info", "top", "tree", "export --format folded", "export --format json")


def test_top_as_text():
    assert run("top", "-", stdin=TRACE).out == (
        "time, running: 4.00 ms in 4 samples\n\n"
        "   self  self%  inclusive   incl%  function  module\n"
        "3.00 ms  75.0%    3.00 ms   75.0%  c         m.so\n"
        " 750 us  18.8%     750 us   18.8%  d         m.so\n"
        " 250 us   6.2%    4.00 ms  100.0%  a         m.so\n"
        "      0   0.0%    3.00 ms   75.0%  b         m.so\n"
    )


def test_tree_as_text():
    assert run("tree", "--max-nodes", 3, "-", stdin=TRACE).out == (
        "time, running: 4.00 ms in 4 samples\n\n"
        "inclusive   incl%     self  self%  function\n"
        "  4.00 ms  100.0%        0   0.0%  app\n"
        "  4.00 ms  100.0%   250 us   6.2%    a\n"
        "  3.00 ms   75.0%        0   0.0%      b\n"
        "  3.00 ms   75.0%  3.00 ms  75.0%        c\n"
        "   750 us   18.8%   750 us  18.8%      [pruned]\n"
    )


def test_info_lists_inputs_metrics_and_buckets():
    parts = table("info", "-", stdin=TRACE)
    assert [(row["format"], row["used"]) for row in parts["inputs"]] == [("perf-script", 4)]
    assert [(row["name"], row["running"]) for row in parts["metrics"]] == [("time", 4_000_000)]
    assert [(row["labels"], row["nodes"]) for row in parts["buckets"]] == [("comm=app", 4)]
    assert re.search(r"\ncomm=app +time +4 +4 +4.00 ms\n", run("info", "-", stdin=TRACE).out)


def test_top_sorts_and_limits():
    rows = table("top", "--sort", "inclusive", "-n", 3, "--value", "count", "-", stdin=TRACE)
    assert [(row["function"], row["inclusive"]) for row in rows] == [("a", 4), ("c", 2), ("b", 2)]


def test_top_shortens_its_list_only_for_people():
    text = "".join(f"main;f{number} 1\n" for number in range(30)).encode()
    assert run("top", "-", stdin=text).out.count("\n") == 3 + 20
    assert run("top", "-n0", "-", stdin=text).out.count("\n") == 3 + 31
    assert len(table("top", "-", stdin=text)) == 31


def test_top_of_a_pruned_summary_is_exact():
    summary = run("aggregate", "--max-nodes", 1, "-", stdin=TRACE).bytes
    assert table("top", "-", stdin=summary) == table("top", "-", stdin=TRACE)


WAITS = b"a;[ready] 2\na;b;[blocked: S] 4\n"


@pytest.mark.parametrize("command", ["top", "tree", "export --format svg", "report"])
def test_an_input_with_only_waits_shows_them(command):
    shown = run(*command.split(), "-", stdin=WAITS)
    assert shown.out == run(*command.split(), "--state", "ready,blocked", "-", stdin=WAITS).out
    assert shown.out != run(*command.split(), "--state", "running", "-", stdin=WAITS).out
    assert not shown.err


def test_a_metric_with_only_waits_shows_them(tmp_path):
    write(tmp_path / "off.folded", b"a 4\n")
    write(tmp_path / "on.folded", b"b 1\n")
    options = [tmp_path, "--as", "off.folded=blocked:ns"]
    assert folded(*options) == {"b": "1"}
    assert folded(*options, "--metric", "time") == {"a;[blocked: unknown]": "4"}


def test_states_that_are_left_out_are_named():
    text = b"a;b 1\na;[ready] 2\na;[blocked: S] 4\n"
    assert "left out: 4 blocked" in run("tree", "--state", "runnable", "-", stdin=text).err
    for states, total in (("running", 1), ("ready,blocked", 6), ("runnable", 3), ("all", 7)):
        assert table("tree", "--state", states, "-", stdin=text)[0]["inclusive"] == total


@pytest.mark.parametrize("command", READERS)
def test_input_without_samples_is_no_error(command):
    run(*command.split(), "-")


def csv_rows(*arguments, **options):
    out = run(*arguments, "--format", "csv", **options).out
    return list(csv.DictReader(io.StringIO(out, newline="")))


@pytest.mark.parametrize("command", ("top", "tree", "info --show metrics", "info --show buckets"))
def test_csv_holds_what_json_does(command):
    text = 'a, "b";c\td 1.5\na, "b";é -4\n'.encode()
    rows = table(command, "-", stdin=text)
    expected = [{key: str(value) for key, value in row.items()} for row in rows]
    assert csv_rows(*command.split(), "-", stdin=text) == expected != []


@pytest.mark.parametrize("name", ("=1+2", "+1", "-[View draw]", "@SUM(A1)", "\t=1"))
def test_csv_makes_text_of_a_formula(name):
    rows = csv_rows("top", "-", stdin=f"main;{name};leaf 1\n".encode())
    assert "'" + name in [row["function"] for row in rows]


def test_control_characters_do_not_reach_a_terminal(tmp_path):
    name = "a\x1b[2Jb\x07\u009b\u202e"
    path = write(tmp_path / name, f"{name} 1 1.0: 1 {name}:\n\t1 {name} ({name})\n\n{name}\n")
    for command in ("info", "top", "tree"):
        result = run(command, path, status=3)
        for shown in (result.out, result.err):
            assert r"a\x1b[2Jb\x07\x9b\u202e" in shown and shown.replace("\n", "").isprintable()
    assert table("top", path, status=3)[0]["function"] == name


def test_every_command_has_help_with_examples_that_fits_a_terminal():
    overview = run("--help").out
    commands = re.findall(r"^  (\S.*?)  ", overview.split("Commands:")[1].split("\n\n")[0], re.M)
    assert {"aggregate", "info", "top", "tree", "export"} <= set(commands)
    for command in commands:
        text = run(*command.split(), "--help").out
        assert text == run("help", *command.split()).out
        usage, examples = text.split("\nExamples:\n")
        assert f"stackmill {command} " in examples
        assert max(map(len, usage.split("\n")[1:])) <= 80


def test_version():
    assert re.match(r"stackmill \d+\.\d+\.\d+ ", run("--version").out)


@pytest.mark.parametrize(
    "arguments, message",
    (
        ("", "Usage:"),
        ("agregate x", "did you mean 'aggregate'?"),
        ("--verison", "did you mean '--version'?"),
        ("tree --max-nodse 3 -", "did you mean --max-nodes?"),
        ("tree --met=x -", "did you mean --metric?"),
        ("tree --zebra -", "tree has no option --zebra"),
        ("tree -Z -", "unknown option -Z"),
        ("tree -max-nodes 3 -", "did you mean --max-nodes?"),
        ("tree -jobs 3 -", "did you mean --jobs?"),
        ("aggregate - -output", "did you mean --output?"),
        ("tree - --jobs", "--jobs needs a value"),
        ("tree --idle=1 -", "--idle takes no value"),
        ("tree --help=1", "--help takes no value"),
        ("tree -j0 -", "--jobs: '0' is not a whole number"),
        ("tree --max-nodes -1 -", "--max-nodes: '-1' is not a whole number"),
        ("tree --state asleep -", "'asleep' is not one of running, "),
        ("tree --metric cycles -", "no metric 'cycles'; the inputs have time"),
        ("tree", "no input"),
        ("export -", "export needs --format"),
        ("export --format png -", "'png' is not one of "),
    ),
)
def test_wrong_usage_is_explained_and_nothing_is_done(arguments, message, tmp_path):
    result = run(*arguments.split(), stdin=TRACE, status=2, cwd=tmp_path)
    assert message in result.err and not result.out


def test_options_may_follow_inputs_and_two_dashes_end_them(tmp_path):
    write(tmp_path / "--idle", "a;b 1\n")
    write(tmp_path / "a", "a;b 2\n")
    assert table("top", "a", "-n1", "--", "--idle", cwd=tmp_path)[0]["self"] == 3


def test_failure_leaves_an_earlier_output_untouched(tmp_path):
    out = write(tmp_path / "out", "earlier")
    run("aggregate", tmp_path / "missing", "-o", out, status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_output_never_replaces_a_trace_that_is_named_as_input(tmp_path):
    path = write(tmp_path / "trace", TRACE)
    assert "would replace this input" in run("aggregate", path, "-o", path, status=2).err
    assert path.read_bytes() == TRACE


def test_summary_can_be_added_to_in_place(tmp_path):
    run("aggregate", "-", "-o", tmp_path / "sum", stdin=b"a;b 1\n")
    run("aggregate", tmp_path / "sum", "-", "-o", tmp_path / "sum", stdin=b"a;b 2\n")
    assert table("top", tmp_path / "sum")[0]["self"] == 3


@pytest.mark.parametrize("exists", (True, False))
def test_output_goes_through_a_symbolic_link(exists, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d" / "link").symlink_to("../target")
    if exists:
        write(tmp_path / "target", "earlier").chmod(0o604)
    run("top", "-", "-o", tmp_path / "d" / "link", stdin=TRACE, umask=0o027)

    assert (tmp_path / "d" / "link").is_symlink()
    assert (tmp_path / "target").read_text() == run("top", "-", stdin=TRACE).out
    assert stat.S_IMODE((tmp_path / "target").stat().st_mode) == (0o604 if exists else 0o640)


def test_output_to_a_descriptor_adds_to_what_the_shell_opened(tmp_path):
    with open(write(tmp_path / "log", "earlier\n"), "a") as log:
        fd = log.fileno()
        run("export", "--format=folded", "-", f"-o/dev/fd/{fd}", stdin=b"a;b 1", pass_fds=[fd])
    assert (tmp_path / "log").read_text() == "earlier\na;b 1\n"


def start(*arguments, **options):
    settings = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0} | options
    return subprocess.Popen([STACKMILL, *map(str, arguments)], **settings)


@pytest.mark.parametrize("output", ("missing/out", "."))
def test_output_that_cannot_be_written_is_found_before_the_work(output, tmp_path):
    with start("aggregate", "-", "-o", output, cwd=tmp_path) as process:
        assert process.wait(60) == 2
        assert f"cannot write {output}" in process.stderr.read().decode()


def test_full_disk_is_an_error():
    assert "No space left" in run("top", "-", "-o", "/dev/full", stdin=TRACE, status=2).err


@pytest.mark.parametrize("command", READERS)
def test_closed_pipe_is_no_error(command):
    with start(*command.split(), "-", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(TRACE)
        process.stdin.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


def read_until(fd, pattern):
    shown = ""
    while not re.search(pattern, shown):
        assert select.select([fd], [], [], 60)[0], shown
        shown += os.read(fd, 4096).decode()
    return shown


def test_terminal_shows_progress_within_its_width_and_is_left_clean(terminal):
    ours, theirs = terminal
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 12, 0, 0))
    settings = {"stderr": theirs, "stdout": subprocess.PIPE, "env": os.environ | {"TERM": "xterm"}}
    with start("top", "-", **settings) as process:
        process.stdin.write(TRACE)
        shown = read_until(ours, f"\r{len(TRACE)} B .*\x1b\\[K")
        assert process.communicate()[0] == run("top", "-", stdin=TRACE).bytes
    shown += read_until(ours, "\r\x1b\\[K$")
    assert max(map(len, shown.replace("\x1b[K", "").split("\r"))) == 11


def test_progress_through_files_has_a_bar_a_rate_and_the_time_left(terminal, tmp_path):
    ours, theirs = terminal
    path = write(tmp_path / "long.gz", gzip.compress(b"a;b 1\n" * 500_000) * 2000)
    with start("top", path, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        try:
            read_until(ours, r"\r\[#*\.+] +\d+%  [\d.]+ .iB  [\d.]+ .iB/s  \d+:\d\d left")
        finally:
            process.kill()


def test_summary_is_not_written_to_a_terminal(terminal):
    with start("aggregate", "-", stdout=terminal[1]) as process:
        assert b"give -o FILE" in process.communicate(TRACE)[1]
    assert process.returncode == 2


def test_an_export_shows_escapes_to_a_terminal_and_keeps_them_for_a_program(terminal):
    stack = b"a;\x1b[2Jb 1\n"
    with start("export", "--format", "folded", "-", stdout=terminal[1]) as process:
        process.communicate(stack)
    assert read_until(terminal[0], "\n") == "a;\\x1b[2Jb 1\r\n"
    assert run("export", "--format", "folded", "-", stdin=stack).bytes == stack
