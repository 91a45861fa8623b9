"""How often `nightly` is right in simulated histories, and what a long history costs."""

from itertools import cycle, islice
from pathlib import Path

from bench.harness import Bench, Command, judged
from bench.nights import UNJUDGED_NIGHTS, Simulation, date_of, link_nights

YEAR = 365


def pool_of(simulation: Simulation, nights: int) -> list[Path]:
    """Clean nights, which are made once."""
    pool = [simulation.scratch / f"{1 + number}.msgpack" for number in range(nights)]
    if not pool[-1].exists():
        for _ in pool:
            simulation.night()
    # What follows is drawn alike, whether the pool was made just now or earlier.
    simulation.made = nights
    simulation.chance.seed(-nights)
    return pool


def rates(bench: Bench) -> None:
    simulation = Simulation(bench.program, bench.data / "nightly-rates")
    pool = pool_of(simulation, 400)
    for work, rate in (
        ("400 nights in a row", simulation.alarms(pool) / (len(pool) - UNJUDGED_NIGHTS)),
        ("nights 5 to 10, 50 times", simulation.young_alarms(pool, 50)),
    ):
        target = judged("at most 1%", rate <= 0.01)
        bench.row(f"120 clean groups, {work}", f"{rate:.2%} alarm", target=target)

    every = range(simulation.functions)
    for work, factor, functions in (
        ("+10% in one function", 1.1, [1]),
        ("+15% in a whole group", 1.15, every),
        ("+25% in a whole group", 1.25, every),
    ):
        young, old = (simulation.power(pool[:nights], factor, functions) for nights in (5, 28))
        bench.row(f"{work}, on its first night", f"{old:.0%} after 28", f"{young:.0%} after 5")


def long_history(bench: Bench, simulation: Simulation, pool: list[Path], nights: int) -> Command:
    """Tonight's runs are those that were written last.

    The pool is gone through in turn, and must outlast a baseline, within which a copy is skipped.
    """
    history = simulation.scratch / f"cycle-{nights}"
    if not history.exists():
        link_nights(history, list(islice(cycle(pool), nights - 1)))
    options = ["--name", date_of(nights - 1), "--path-labels", "{bench}/*"]
    return bench.stackmill("nightly", "--history", history, *options, simulation.scratch / "runs")


def year(bench: Bench) -> None:
    simulation = Simulation(bench.program, bench.data / "nightly-year", functions=2000)
    pool = pool_of(simulation, 29)
    runs = simulation.write_runs({(7, 3): 1.5})
    command = long_history(bench, simulation, pool, YEAR + 1)
    alone = bench.aggregate("--path-labels", "{bench}/*", runs)
    whole, aggregation = bench.race(command, alone, rounds=2, statuses=(0, 1))
    added = whole.seconds - aggregation.seconds
    bench.row(
        "a year of 600 runs with 2,000 functions",
        f"+{added:.1f} s, {bench.peak_mb(command):.0f} MB",
        f"aggregate {aggregation.seconds:.1f} s",
        target=judged("adds under 10 s", added < 10),
    )


def growth(bench: Bench) -> None:
    simulation = Simulation(bench.program, bench.data / "nightly-growth", groups=8, functions=300)
    pool = pool_of(simulation, 200)
    simulation.write_runs()
    commands = [long_history(bench, simulation, pool, nights) for nights in (250, 1000)]
    short, long = bench.race(*commands, rounds=3, statuses=(0, 1))
    small, large = map(bench.peak_mb, commands)
    bench.row(
        "1,000 nights of 40 runs, and 250",
        f"{long.seconds:.2f} s, {large:.0f} MB",
        f"{short.seconds:.2f} s, {small:.0f} MB",
        target=judged("at most 5x", long.seconds < 5 * short.seconds and large < 5 * small),
    )


def run(bench: Bench) -> None:
    year(bench)
    growth(bench)
    rates(bench)
