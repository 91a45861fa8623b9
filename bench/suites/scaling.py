"""Whether more cores would pay, and what more workers than cores cost."""

import resource
import statistics
import subprocess
import time
from pathlib import Path

from bench.harness import Bench, Command, judged, size_of, time_once
from bench.suites.perf_text import recordings, small_files

SIZE = 5e9
WORKER_COUNTS = (1, 2, 16)


def write_large(sources: list[Path], path: Path, renames: bool) -> None:
    """The recordings over and over. With its threads renamed, a copy shares no node."""
    with path.open("wb") as file:
        for copy in range(int(SIZE / sum(map(size_of, sources))) + 1):
            for source in sources:
                text = source.read_bytes()
                mark = b"%d" % copy if renames else b""
                file.write(text.rstrip(b"\n").replace(b"\n\n", b"\n\n" + mark) + b"\n\n")


def seconds_outside_reading(command: Command) -> float:
    """Before the first MB is read and after the last block, by the kernel's count of bytes."""
    start = time.perf_counter()
    first = last = 0.0
    before = 0
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            read = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
            if read > max(before + 4096, 1e6):
                last = time.perf_counter()
                first = first or last
            before = read
            time.sleep(0.0005)
    return time.perf_counter() - start - (last - first)


def seconds_on_one_cpu(command: Command) -> float:
    """For two workers: how long one of two CPUs had nothing to do."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall = time_once(command, (0,))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 2 * wall - (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def time_worker_counts(bench: Bench, work: str, path: Path) -> float:
    """Returns the time of one worker."""
    size, commands = size_of(path), [bench.aggregate(path, workers=n) for n in WORKER_COUNTS]
    timings = bench.race(*commands, rounds=3)
    print(f"  {size / 1e9:.1f} GB, {work}:")
    for workers, command, timing in zip(WORKER_COUNTS, commands, timings):
        bench.row(f"-j {workers}", timing.rate(size), f"{bench.peak_mb(command):.0f} MB")
    return timings[0].seconds


def run(bench: Bench) -> None:
    if not bench.has("perf", "java", "node"):
        return
    sources = list(recordings(bench).values())
    for work, renames in ("the same stacks", False), ("ever new stacks", True):
        path = bench.made(f"large-{renames:d}.txt", lambda to: write_large(sources, to, renames))
        alone = time_worker_counts(bench, work, path)

        # The second is an upper bound, since the workers share much of that time too.
        for part, measure in (
            ("one CPU idle, with -j 2", seconds_on_one_cpu),
            ("before and after reading, with -j 2", seconds_outside_reading),
        ):
            seconds = statistics.median(measure(bench.aggregate(path)) for _ in range(5))
            bench.row(
                part,
                f"{seconds * 1000:.0f} ms",
                f"{seconds / alone:.1%} of -j 1",
                target=judged("under 5%", seconds / alone < 0.05),
            )
    time_worker_counts(bench, "2,000 files", small_files(bench))
