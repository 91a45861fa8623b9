"""The .etl reader, on files that are built here. A tick is a microsecond."""

import collections
import io
import os
import random
import struct
import subprocess
import zipfile

import pytest
from builders import dotnet
from builders.etl import AT_END, END, LOAD, START, UNLOAD, Etl
from harness import STACKMILL, folded, report_on, reports, write

PID, TID = 40, 44
APP, LIBRARY, JIT = 0x400000, 0x500000, 0x600000
IN_DPC, IN_ISR = 1, 2
LAYOUTS = [dict(pointer=p, compressed=c) for p in (8, 4) for c in (False, True)]
every_layout = pytest.mark.parametrize("layout", LAYOUTS, ids=str)


def machine(**layout):
    """With the kernel's address. Its rundown comes a little after the first samples."""
    etl = Etl(**layout)
    kernel = 0xFFFFF80000000000 if etl.pointer == 8 else 0x82000000
    etl.process(50, 0, "Idle")
    etl.thread(50, 0, 0)
    etl.process(50, PID, "Shop.exe")
    etl.thread(50, PID, TID)
    etl.module(50, 0, kernel, "\\SystemRoot\\system32\\ntoskrnl.exe")
    etl.module(50, PID, APP, "\\Device\\HarddiskVolume2\\Shop.exe")
    etl.module(50, PID, LIBRARY, "\\Device\\HarddiskVolume2\\Windows\\KERNEL32.DLL")
    return etl, kernel


def stacks(content, *arguments, by="none", value="count", **options):
    content = content.finish() if isinstance(content, Etl) else content
    found = folded("--by", by, "--value", value, *arguments, "-", stdin=content, **options)
    return {stack: int(value) for stack, value in found.items()}


def busy_machine(seed, **layout):
    """Samples on three CPUs, with few keys that are reused; and the count of each stack."""
    rng, (etl, kernel) = random.Random(seed), machine(buffer_size=1024, **layout)
    names = {APP: "[shop]", LIBRARY: "[kernel32]", JIT: "P.Main()", 0x70: "[unknown]"}
    expected, cached = collections.Counter(), {}
    for time in range(10, 3000, 10):
        user, inner = rng.choices(list(names), k=rng.randrange(1, 4)), [kernel] * rng.randrange(3)
        cpu = rng.randrange(3)
        etl.sample(time, TID, (user + inner)[-1], cpu)
        for piece in [user + inner] if rng.random() < 0.2 else filter(None, [inner, user]):
            key = 0x9000 + 8 * rng.randrange(6)
            if piece[0] != kernel and piece[-1] == kernel or rng.random() < 0.3:
                etl.stack(time, TID, piece, cpu)
            else:
                delay = 2 if piece[0] == kernel else 5
                if cached.get(key, piece) != piece:
                    etl.drop_key(time + delay - 1, key, cached[key], rng.randrange(3))
                cached[key] = piece
                etl.keyed_stack(time, TID, key, piece[0] == kernel, cpu, delay)
            cpu = rng.randrange(3)
        expected[";".join([*map(names.get, user), *["[ntoskrnl]"] * len(inner)])] += 1
    for key, piece in cached.items():
        etl.drop_key(4000, key, piece)
    etl.dotnet(dotnet.METHOD_RUNDOWN, 5000, PID, dotnet.method(JIT, "P.Main"), items=2)
    return etl, expected


@every_layout
def test_samples_find_their_stacks_in_any_order_of_buffers(layout):
    etl, expected = busy_machine(1, **layout)
    assert stacks(etl) == expected
    random.Random(1).shuffle(etl.buffers)
    assert stacks(etl) == expected


def test_a_key_means_what_its_next_drop_says_and_nothing_after_its_last():
    etl, _ = machine()
    for time in (100, 200, 300, 400):
        etl.sample(time, TID, APP)
        etl.keyed_stack(time, TID, 0x9000, cpu=time // 200, delay=5)
    etl.drop_key(305, 0x9000, [JIT, APP], cpu=0)
    etl.drop_key(205, 0x9000, [LIBRARY, APP], cpu=1)
    etl.drop_key(205, 0x9000, [APP, APP], cpu=1)
    assert stacks(etl) == {"[kernel32];[shop]": 2, "[unknown];[shop]": 1, "[shop]": 1}


def test_memory_does_not_follow_dropped_keys():
    """The peak is read while the program waits for more, so that it is the program's alone."""
    etl = Etl(buffer_size=65536)
    head = etl.finish()
    for time in range(20_000):
        etl.drop_key(time, 0x9000 + 8 * (time % 500), [APP])
    drops, peaks = b"".join(etl.buffers), []
    settings = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    with subprocess.Popen([STACKMILL, "info", "-"], stdin=subprocess.PIPE, env=settings) as program:
        program.stdin.write(head)
        for _ in range(2):
            program.stdin.writelines([drops] * 100)
            with open(f"/proc/{program.pid}/status") as status:
                peaks += [int(line.split()[1]) * 1024 for line in status if "VmHWM" in line]
        program.kill()
    assert peaks[1] - peaks[0] < 100 * len(drops) / 3


def test_a_zipped_file_is_read():
    (etl, expected), packed = busy_machine(2), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("LogFile.txt", "Merging took 2 s.")
        archive.writestr("trace.etl", etl.finish())
    assert stacks(packed.getvalue()) == expected


@pytest.mark.parametrize("depth", [3, 30, 40, 400, 8000])
def test_repeats_of_every_length_are_expanded(depth):
    etl, _ = machine(compressed=True, buffer_size=2**17)
    etl.sample(100, TID, APP)
    etl.stack(100, TID, [LIBRARY, *[APP] * depth])
    assert stacks(etl) == {"[kernel32]" + ";[shop]" * depth: 1}


def test_one_user_piece_serves_a_whole_stay_in_the_kernel():
    etl, kernel = machine()
    for time in (100, 200, 300):
        etl.sample(time, TID, kernel)
        etl.stack(time, TID, [kernel])
    etl.stack(300, TID, [APP], cpu=1, delay=500)
    assert stacks(etl) == {"[shop];[ntoskrnl]": 3}


@pytest.mark.parametrize("reason", ["interrupt", "left the kernel", "new thread"])
def test_a_later_user_piece_is_not_borrowed_when_it_belongs_elsewhere(reason):
    etl, kernel = machine()
    etl.sample(100, TID, kernel, flags=IN_DPC if reason == "interrupt" else 0)
    etl.stack(100, TID, [kernel])
    if reason == "new thread":
        etl.thread(150, PID, TID, START)
    if reason != "left the kernel":
        etl.stack(200, TID, [kernel])
    etl.stack(200, TID, [APP])
    assert stacks(etl) == {"[ntoskrnl]": 1}


def test_a_sample_without_a_stack_has_its_address():
    etl, kernel = machine()
    etl.sample(100, TID, LIBRARY + 8)
    etl.sample(200, TID, kernel)
    etl.keyed_stack(200, TID, 0x9000, kernel=True)
    etl.stack(200, TID, [APP])
    assert stacks(etl) == {"[kernel32]": 1, "[shop];[ntoskrnl]": 1}


def test_idle_samples_are_left_out_unless_in_an_interrupt():
    etl, kernel = machine()
    for cpu, flags in enumerate([0, IN_DPC, IN_ISR]):
        etl.sample(100, 0, kernel, cpu, flags | 8 << 3)
    etl.stack(100, 0, [kernel, kernel], cpu=1)
    content = etl.finish()
    assert stacks(content, by="comm") == {"Idle;[ntoskrnl];[ntoskrnl]": 1, "Idle;[ntoskrnl]": 1}
    assert sum(stacks(content, "--idle").values()) == 3
    assert (report_on(content)["used"], report_on(content)["filtered"]) == (2, 10)


def test_reused_ids_and_addresses_mean_what_they_did_at_the_time():
    etl, _ = machine()
    etl.dotnet(dotnet.METHOD_LOAD, 60, PID, dotnet.method(JIT, "Old.Run"))
    etl.module(150, PID, LIBRARY, "kernel32.dll", UNLOAD)
    etl.module(250, PID, LIBRARY - 0x100, "plugin.dll", LOAD)
    etl.thread(350, PID, TID, END)
    etl.process(360, PID, "Shop.exe", END)
    etl.process(370, PID, "other.exe", START)
    etl.thread(380, PID, TID, START)
    etl.process(900, PID, "other.exe", AT_END)
    for time in (100, 200, 300, 400):
        etl.sample(time, TID, LIBRARY)
        etl.stack(time, TID, [JIT, LIBRARY])
    assert stacks(etl, by="comm") == {
        "Shop;Old.Run();[kernel32]": 1,
        "Shop;Old.Run();[unknown]": 1,
        "Shop;Old.Run();[plugin]": 1,
        "other;[unknown];[unknown]": 1,
    }


def test_a_method_has_its_module_and_wins_over_the_image_that_holds_it():
    etl, _ = machine()
    etl.sample(100, TID, APP + 0x10)
    etl.dotnet(dotnet.METHOD_RUNDOWN, 900, PID, dotnet.method(APP, "P.Run(bool)", module=5))
    etl.dotnet(dotnet.MODULE_RUNDOWN, 901, PID, dotnet.module("C:\\Shop.Core.dll", 5))
    etl.dotnet(dotnet.MODULE_RUNDOWN, 900, PID + 4, dotnet.module("C:\\Other.dll", 5))
    assert stacks(etl, "--modules") == {"Shop.Core`P.Run(bool)": 1}


def test_the_name_of_a_thread_wins_over_that_of_its_process():
    etl, _ = machine()
    etl.thread(60, PID, 48, name="render")
    etl.thread(60, PID, 52, START)
    etl.kernel(0x0548, 150, struct.pack("<II", PID, 52) + dotnet.utf16("audio"), counters=2)
    for tid in (TID, 48, 52, 56):
        etl.sample(100, tid, 0x70)
    found = {stack.removesuffix(";[unknown]") for stack in stacks(etl, by="comm,pid,tid")}
    assert found == {"Shop;40;44", "render;40;48", "audio;40;52", "56"}


def test_a_sample_weighs_the_interval_of_its_time():
    etl, _ = machine()
    etl.sample(10, TID, APP)
    etl.kernel(0x0F49, 20, struct.pack("<III", 0, 1250, 1250))
    etl.kernel(0x0F49, 21, struct.pack("<III", 2, 65536, 65536))
    etl.sample(100, TID, APP)
    etl.kernel(0x0F48, 150, struct.pack("<III", 0, 50000, 1250))
    etl.sample(200, TID, LIBRARY)
    assert stacks(etl, value="weight") == {"[shop]": 250_000, "[kernel32]": 5_000_000}


@pytest.mark.parametrize(
    "clock, second, start",
    [(1, 10**6, 12345), (2, 10**7, 133 * 10**15), (3, 3 * 10**9, 2**55)],
)
def test_each_clock_gives_time_since_the_start(clock, second, start):
    etl, _ = machine(start=start)
    etl.clock = clock
    for ticks in (100, second - 100, second + 100):
        etl.sample(ticks, TID, APP)
    assert list(stacks(etl, by="time=1s").values()) == [2, 1]


def test_lost_events_are_reported():
    etl, _ = machine()
    etl.lost = 17
    assert report_on(etl.finish())["lost"] == 17


def test_lost_buffers_count_as_so_many_of_the_others():
    etl, _ = machine()
    etl.buffers_lost = 3
    row = report_on(etl.finish())
    assert row["lost"] == 3 * (row["records"] // (len(etl.buffers) + 1)) > 3


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cut_file_keeps_each_whole_event(compressed):
    etl, _ = machine(compressed=compressed)
    etl.flush(0)
    for time in range(100, 120):
        etl.sample(time, TID, APP + time)
    etl.kernel(0x0F99, 130, random.Random(1).randbytes(200))
    content = etl.finish().rstrip(b"\xff")[:-50]
    assert stacks(content, status=3) == {"[shop]": 20}
    assert f"byte {len(content)}: the file ends" in report_on(content, status=3)["message"]


def test_a_cut_between_buffers_is_noticed():
    etl, _ = busy_machine(3)
    assert "fewer buffers" in report_on(etl.finish()[: -etl.buffer_size], status=3)["message"]


@pytest.mark.parametrize(
    "at, value, cause",
    [
        (0x30, 2**31, "claims"),
        (0x30, 10**6, "claims"),
        (0x30, 500, "Xpress"),
        (72, 2**31, "Xpress"),
    ],
)
def test_a_bad_buffer_costs_only_itself(at, value, cause):
    etl, _ = machine(compressed=True)
    etl.sample(100, TID, APP)
    etl.sample(200, TID, LIBRARY, cpu=1)
    etl.flush(1)
    etl.buffers[0] = etl.buffers[0][:at] + struct.pack("<I", value) + etl.buffers[0][at + 4 :]
    content = etl.finish()
    assert stacks(content, status=3) == {"[shop]": 1}
    assert cause in report_on(content, status=3)["message"]


@every_layout
def test_cuts_and_corruptions_give_a_status_and_no_crash(tmp_path, layout):
    rng, content = random.Random(4), busy_machine(4, **layout)[0].finish()
    for at in rng.sample(range(1024, len(content)), 60):
        write(tmp_path / f"{at}.etl", content[:at] + rng.randbytes(2) + content[at + 2 :])
    assert len(reports(tmp_path, status=(0, 3))) == 60
    for at in rng.sample(range(1024, len(content)), 8):
        assert "byte " in report_on(content[:at], status=3)["message"]
