"""What a walk may meet besides files, and walks of many files."""

import os
import socket
import subprocess

import pytest
from harness import STACKMILL, folded, reports, run, table, write

SPECIAL = "skipped: a pipe, socket or device, which is read only if it is named"
LOOP = "skipped: a loop of symbolic links"


def make_socket(path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))


@pytest.fixture
def top(tmp_path_factory):
    """A short path, as a socket needs."""
    return write(tmp_path_factory.mktemp("w") / "d" / "a.folded", "a;b 1\n").parent.parent


@pytest.mark.parametrize(
    "name, make, message",
    (
        ("fifo.folded", os.mkfifo, SPECIAL),
        ("socket", make_socket, SPECIAL),
        ("device.perf", lambda path: path.symlink_to("/dev/zero"), SPECIAL),
        ("self", lambda path: path.symlink_to("self"), LOOP),
        ("here", lambda path: path.symlink_to("."), LOOP),
        ("up", lambda path: path.symlink_to(".."), LOOP),
    ),
)
def test_what_a_walk_must_not_open_is_named_and_changes_no_status(name, make, message, top):
    make(top / "d" / name)
    result = run("export", "--format", "folded", top)
    assert (result.out, result.err) == ("a;b 1\n", f"stackmill: {top}/d/{name}: {message}\n")

    (top / "d" / "a.folded").unlink()
    assert "no readable input" in run("info", top, status=2).err


def test_loop_is_unreadable_where_a_trace_was_expected(top):
    for name, arguments in (("self", (top, top / "self")), ("self.folded", (top,))):
        (top / name).symlink_to(name)
        message = run("info", *arguments, status=3).err
        assert f"{top}/{name}: unreadable: too many symbolic links" in message


def test_second_way_to_a_directory_is_no_loop(top):
    (top / "d2").symlink_to("d")
    assert list(reports(top)) == [f"{top}/d/a.folded"]


def test_fifo_that_is_named_as_well_as_found_is_read(top):
    os.mkfifo(top / "fifo")
    with subprocess.Popen(["sh", "-c", "echo 'a;c 1' >fifo"], cwd=top):
        assert folded(top, top / "fifo") == {"a;b": "1", "a;c": "1"}


def peak_kilobytes_of_listing(folder):
    """A shard that reads one file does little else."""
    command = [STACKMILL, "aggregate", "-j2", "--shard=1/100000", folder]
    result = subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True, check=True)
    return int(result.stderr)


def test_many_files_are_each_read_once_and_listed_in_little_memory(tmp_path):
    paths = [tmp_path / "in" / f"{number % 7}" / f"{number}" for number in range(12_000)]
    for path in paths[:7]:
        write(path, "a;b 1\n")
    for path in paths[7:]:
        os.mknod(path)
    listed = write(tmp_path / "list", "".join(f"{path}\n" for path in paths[::2]))

    rows = table("info --show inputs", "-j3", tmp_path / "in", f"@{listed}")
    assert [row["path"] for row in rows] == sorted(map(str, paths))
    growth = peak_kilobytes_of_listing(tmp_path / "in") - peak_kilobytes_of_listing(paths[0])
    assert growth < 4 * len(paths)


def test_lines_of_a_key_and_a_number_do_not_displace_a_summary(tmp_path):
    """As the notes and gauges in a history of `nightly` are."""
    write(tmp_path / "night.msgpack", run("aggregate", "-", stdin=b"a;b 1\n").bytes)
    write(tmp_path / "night.note", "stored 1799077506.661716368\n")
    assert folded(tmp_path) == {"a;b": "1"}
