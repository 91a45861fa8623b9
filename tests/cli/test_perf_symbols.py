"""Names for perf.data: found wherever they provably belong, and never taken from elsewhere."""

import gzip
import os
import shutil
import struct
import subprocess
import tarfile
import time
from pathlib import Path

import pytest
from builders.packing import tarred, zipped
from harness import folded, run, write
from perf_file import IN_KERNEL, KERNEL, KERNEL_START, Recording

BASE = 0x7F0000000000
BUILD_ID = "ab" * 20
HERE = dict(host=os.uname().nodename, release=os.uname().release)

ENDLESS = "_RINvC1a1fFGzzzzzz_EuE"  # would be gigabytes long, so it stays as it is
NAMES = {
    "_ZNK3app5TableIiE4findEPKc": "app::Table<int>::find",
    "_ZN3app3maxIiEET_S1_S1_.part.0": "app::max<int>",
    "_ZN36_$LT$T$u20$as$u20$core..any..Any$GT$7type_id17h0123456789abcdefE": (
        "<T as core::any::Any>::type_id"
    ),
    "_RNvNtCs1234_5krate5inner4work": "krate::inner::work",
    ENDLESS: ENDLESS,
}
SOURCE = """
int puts(const char *);
static int hidden(void) { return puts(""); }
int shown(void) { __asm__("nop; label_inside: nop"); return hidden(); }
int __shown_too(void) __attribute__((alias("shown")));
int shown_weakly(void) __attribute__((weak, alias("shown")));
""" + "".join(
    f'void f{i}(void) __asm__("{n}"); void f{i}(void) {{}}' for i, n in enumerate(NAMES)
)


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


class Library:
    """Its code lies at other addresses than offsets, so that the two cannot be confused."""

    def __init__(self, folder):
        self.path, self.stripped, self.debug = (folder / n for n in ("full", "stripped", "x.debug"))
        flags = f"-Wl,--build-id=0x{BUILD_ID},--section-start=.init=0x51000"
        output("gcc", "-shared", "-fPIC", flags, "-xc", "-", "-o", self.path, input=SOURCE)
        output("objcopy", "--only-keep-debug", self.path, self.debug)
        output("objcopy", "-S", f"--add-gnu-debuglink={self.debug}", self.path, self.stripped)
        lines = [line.split() for line in output("nm", "--synthetic", self.path).splitlines()]
        self.addresses = {line[2]: int(line[0], 16) for line in lines if len(line) == 3}

        data = self.path.read_bytes()
        headers = struct.iter_unpack("<IIQQQQQQ", data[64 : 64 + 56 * data[56]])
        _, _, offset, start, _, _, size, _ = [h for h in headers if h[0] == 1 and h[1] & 1][-1]
        page = start % 4096
        self.mapping = BASE + start - page, -(-(page + size) // 4096) * 4096, offset - page

    def recording(self, path, *symbols, machine={}, **identity):
        recording = Recording(**machine).comm("app").mmap(path, *self.mapping, **identity)
        return recording.sample(*(BASE + self.addresses[s] for s in symbols or ["hidden", "shown"]))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("library"))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / ".build-id" / BUILD_ID[:2] / BUILD_ID[2:]


def copy(source, target):
    return write(target, source.read_bytes())


def read(recording, *options, path="-"):
    """The only stack, less its comm, and the notices."""
    result = run("export", "--format", "folded", path, *options, stdin=recording.as_file())
    (line,) = result.out.splitlines()
    return line.removeprefix("app;").removesuffix(" 1"), result.err


def test_a_binary_of_the_recorded_build_is_used_where_it_was(library):
    listed = library.recording(library.path).list_build_id(library.path, BUILD_ID)
    assert read(listed) == ("shown;hidden", "")
    assert read(library.recording(library.path, build_id=BUILD_ID)) == ("shown;hidden", "")


def test_names_are_demangled_as_perf_does(library):
    stack, _ = read(library.recording(library.path, *NAMES, build_id=BUILD_ID))
    assert stack.split(";")[::-1] == list(NAMES.values())


def test_stubs_are_named_and_labels_do_not_split_a_function(library):
    recording = library.recording(library.path, "puts@plt", "label_inside", build_id=BUILD_ID)
    assert read(recording)[0] == "shown;puts@plt"


def test_another_build_gives_the_module_and_a_notice(library):
    recording = library.recording(library.path, build_id="cd" * 20)
    stack, notices = read(recording, "--symbols", library.path.parent)
    assert stack == "[full];[full]" and "does not match" in notices


def test_a_path_with_two_build_ids_has_none(library):
    recording = library.recording(library.path).list_build_id(library.path, BUILD_ID)
    assert read(recording.list_build_id(library.path, "cd" * 20))[0] == "[full];[full]"


def test_symbols_are_found_by_build_id_under_any_name(library, tmp_path, cache):
    recording = library.recording("/no/lib.so", build_id=BUILD_ID)
    stack, notices = read(recording)
    assert stack == "[lib.so];[lib.so]" and "lib.so (see --symbols" in notices

    given = copy(library.path, tmp_path / "given" / "deep" / "other")
    with tarfile.open(tmp_path / "perf.data.tar.bz2", "w:bz2") as archive:
        archive.add(given, f"usr/lib/lib.so/{BUILD_ID}/elf")
    for path in given, tmp_path / "given", tmp_path / "perf.data.tar.bz2":
        assert read(recording, "--symbols", path) == ("shown;hidden", "")
    copy(library.path, cache / "elf")
    assert read(recording) == ("shown;hidden", "")


def test_a_separate_debug_file_names_what_was_stripped(library, tmp_path):
    path = copy(library.stripped, tmp_path / "lib.so")
    recording = library.recording(path, build_id=BUILD_ID)
    assert read(recording) == ("shown;[lib.so]", "")
    assert read(recording, "--symbols", library.debug)[0] == "shown;hidden"

    elsewhere = library.recording("/no/lib.so", build_id=BUILD_ID)
    assert read(elsewhere, "--symbols", library.debug)[0] == "shown;hidden"
    copy(library.debug, tmp_path / ".debug" / "x.debug")
    assert read(recording)[0] == "shown;hidden"


def test_given_symbols_stand_in_for_this_machines_debug_files(library, tmp_path, cache):
    path = copy(library.stripped, tmp_path / "given" / "lib.so")
    copy(library.debug, cache / "debug")
    for machine, stack in ({}, "shown;[lib.so]"), (HERE, "shown;hidden"):
        recording = library.recording(path, build_id=BUILD_ID, machine=machine)
        assert read(recording)[0] == "shown;hidden"
        assert read(recording, "--symbols", path.parent)[0] == stack


def test_without_a_build_id_only_the_very_file_that_was_mapped_is_used(library, tmp_path):
    path = copy(library.path, tmp_path / "lib.so")
    inode = path.stat().st_ino
    assert read(library.recording(path, machine=HERE, inode=inode)) == ("shown;hidden", "")

    for machine, number in ({}, inode), (HERE, inode + 1):
        stack, notices = read(library.recording(path, machine=machine, inode=number))
        assert stack == "[lib.so];[lib.so]" and "no build id" in notices
    os.utime(path, (time.time() + 100,) * 2)
    assert read(library.recording(path, machine=HERE, inode=inode))[0] == "[lib.so];[lib.so]"


def test_a_path_that_is_no_file_is_not_opened(library, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert read(library.recording(tmp_path / "fifo", build_id=BUILD_ID))[0] == "[fifo];[fifo]"


def test_a_cut_or_corrupt_binary_is_survived(library, tmp_path):
    data, recording = library.path.read_bytes(), Recording()
    for pid, place in enumerate(range(0, len(data), 97), 1):
        broken = data[:place] + (b"\xff" * 4 + data[place + 4 :] if pid % 8 else b"")
        path = write(tmp_path / str(pid), broken)
        recording.mmap(path, *library.mapping, pid=pid, inode=path.stat().st_ino)
        recording.sample(BASE + library.addresses["shown"], pid=pid)
    recording.features = Recording(**HERE).features
    found = folded("-", "--by", "none", stdin=recording.as_file())
    assert sum(map(int, found.values())) == pid and int(found["shown"]) > pid / 2


def test_many_recordings_give_the_same_names_for_any_number_of_workers(library, tmp_path):
    for number in range(1, 13):
        recording = library.recording(f"/no/{number % 3}", build_id=BUILD_ID)
        write(tmp_path / "in" / str(number), recording.sample(time=number * 10**9).as_file())
    for jobs in 1, 6:
        found = folded(tmp_path / "in", "--symbols", library.path, "-j", jobs)
        assert found["app;shown;hidden"] == "12"


MODULE_START = 0xFFFFFFFFC0000000
KALLSYMS = f"""\
{KERNEL_START:x} T _text
{KERNEL_START + 0x100:x} t first
{KERNEL_START + 0x200:x} T second
{KERNEL_START + 0x3000:x} T _etext
{MODULE_START:x} t in_module\t[mod]
{MODULE_START + 0x1000:x} t later_in_module\t[mod]
""".encode()


def in_kernel(start=KERNEL_START, length=0x3000, **machine):
    recording = Recording(**machine).comm("app").kernel(start, length)
    return recording.sample(IN_KERNEL, start + 0x110, start + 0x200)


def test_kallsyms_is_moved_to_where_the_kernel_was(tmp_path):
    path = write(tmp_path / "kallsyms.gz", gzip.compress(KALLSYMS))
    for start in KERNEL_START, KERNEL_START + 0x1200000:
        assert read(in_kernel(start), "--kallsyms", path) == ("second;first", "")


def test_kallsyms_of_another_kernel_is_not_used(tmp_path):
    stack, notices = read(in_kernel(length=0x2F00), "--kallsyms", write(tmp_path / "k", KALLSYMS))
    assert stack == "[kernel.kallsyms];[kernel.kallsyms]" and "does not match" in notices


def test_this_machines_kernel_does_not_name_anothers_addresses():
    unnamed = "[kernel.kallsyms];[kernel.kallsyms]"
    assert read(in_kernel(length=2**30))[0] == read(in_kernel(**HERE))[0] == unnamed
    listed = in_kernel(length=2**30, **HERE).list_build_id("[kernel.kallsyms]", BUILD_ID, KERNEL)
    assert read(listed)[0] == unnamed


def test_kallsyms_is_found_by_the_kernels_build_id(tmp_path, cache):
    recording = in_kernel().list_build_id("[kernel.kallsyms]", BUILD_ID, KERNEL)
    write(tmp_path / "given" / "[kernel.kallsyms]" / BUILD_ID / "kallsyms", KALLSYMS)
    archive = shutil.make_archive(tmp_path / "given", "gztar", tmp_path / "given")
    assert read(recording, "--symbols", archive) == ("second;first", "")
    write(cache / "kallsyms", KALLSYMS)
    assert read(recording) == ("second;first", "")


@pytest.mark.parametrize(
    "moved, name", [(0, "later_in_module"), (0x1000, "[mod]"), (-0x1000, "[mod]")]
)
def test_a_kernel_module_is_named_only_if_it_is_where_it_was(tmp_path, moved, name):
    recording = Recording().comm("app").kernel().kernel(MODULE_START + moved, 0x4000, "[mod]")
    recording.sample(IN_KERNEL, MODULE_START + 0x1010)
    assert read(recording, "--kallsyms", write(tmp_path / "k", KALLSYMS))[0] == name


def test_symbol_options_that_cannot_be_used_stop_the_command(tmp_path):
    zeros = write(tmp_path / "zeros", "0000000000000000 T _text\n")
    for option, path, cause in [
        ("--symbols", tmp_path / "missing", "No such file"),
        ("--symbols", zeros, "format"),
        ("--kallsyms", zeros, "no addresses"),
    ]:
        assert cause in run("top", "-", option, path, stdin=in_kernel().as_file(), status=2).err


JIT_MAP = "7000 100 old code\n0x7000 0x80 JS:*f a.js:1\n7200 10 g\nnot a symbol\n"


def in_jit(pid, **machine):
    recording = Recording(**machine).comm("app", pid).mmap("//anon", 0x7000, 0x1000, pid=pid)
    return recording.sample(0x7010, 0x7150, 0x7200, pid=pid)


def test_a_given_jit_map_is_used_and_among_several_the_one_beside_the_recording(tmp_path):
    write(tmp_path / "a" / "perf-7.map", JIT_MAP)
    assert read(in_jit(7), "--symbols", tmp_path) == ("g;[jit];JS:*f a.js:1", "")

    write(tmp_path / "b" / "perf-7.map", "7000 1000 other\n")
    path = write(tmp_path / "b" / "perf.data", in_jit(7).as_file())
    assert read(in_jit(7), "--symbols", tmp_path, path=path)[0] == "other;other;other"
    assert read(in_jit(7), "--symbols", tmp_path)[0] == "[jit];[jit];[jit]"


def test_symbols_are_ordered_by_their_whole_addresses(tmp_path):
    starts = [3 << 32 | 0x100, 0x9000, 1 << 32 | 0x500, 3 << 32, 2 << 32 | 0x9000, 1 << 32]
    lines = [f"{start:x} 10 {name}{start:x}\n" for name in ("old", "f") for start in starts]
    write(tmp_path / "perf-7.map", "".join(lines))
    recording = Recording().comm("app", 7).mmap("//anon", 0x1000, 4 << 32, pid=7)
    stack, _ = read(recording.sample(*reversed(starts), pid=7), "--symbols", tmp_path)
    assert stack == ";".join(f"f{start:x}" for start in starts)


def test_a_zip_of_symbols_may_have_any_names(tmp_path):
    path = write(tmp_path / "maps.zip", zipped({"josé/perf-7.map": JIT_MAP}))
    assert read(in_jit(7), "--symbols", path) == ("g;[jit];JS:*f a.js:1", "")


@pytest.mark.parametrize("name, cause", (("pipe", "not a pipe"), ("link", "No such file")))
def test_a_pipe_or_a_dangling_link_of_symbols_is_refused(name, cause, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("nowhere")
    result = run("top", "--symbols", tmp_path / name, "-", stdin=in_jit(7).as_file(), status=2)
    assert cause in result.err


@pytest.fixture
def jit_process():
    """A process of our own, whose pid nothing else can have a map for."""
    process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    path = write(Path(f"/tmp/perf-{process.pid}.map"), JIT_MAP)
    yield process, path
    path.unlink()
    process.stdin.close()
    process.wait()


def test_a_jit_map_in_tmp_is_used_only_if_the_recorded_process_wrote_it(tmp_path, jit_process):
    process, jit_map = jit_process
    recording, named, unnamed = (
        in_jit(process.pid, **HERE),
        "g;[jit];JS:*f a.js:1",
        "[jit];[jit];[jit]",
    )
    path = write(tmp_path / "perf.data", recording.as_file())
    os.utime(path, (time.time() + 1,) * 2)
    assert read(recording, path=path)[0] == named
    assert read(in_jit(process.pid))[0] == unnamed

    os.utime(jit_map, (1, 1))
    assert read(recording, path=path)[0] == unnamed

    # A map that is written after the recording is good for as long as the pid cannot be reused.
    os.utime(jit_map, (time.time() + 100,) * 2)
    assert read(recording, path=path)[0] == named
    process.stdin.close()
    process.wait()
    stack, notices = read(recording, path=path)
    assert stack == unnamed and jit_map.name in notices


@pytest.mark.parametrize("option", ("--kallsyms", "--symbols"))
def test_symbols_that_fail_their_checksum_are_refused(option, tmp_path):
    content = KALLSYMS if option == "--kallsyms" else tarred({"ab/kallsyms": KALLSYMS})
    stored = gzip.compress(content, compresslevel=0)
    path = write(tmp_path / "symbols.gz", stored.replace(b"first", b"wrong"))
    result = run("top", "-", option, path, stdin=in_kernel().as_file(), status=2)
    assert "the gzip checksum does not match" in result.err
