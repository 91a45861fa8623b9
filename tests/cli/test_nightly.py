"""What `nightly` finds, and how it carries and accepts it."""

import re
from pathlib import Path

import pytest
from harness import STACKMILL, run, write
from nights import LINK, PROGRAM, SLOW
from test_diff import reasons, renamed, scaled

from bench.nights import Simulation


def test_a_young_history_says_so_and_the_fifth_night_is_judged(history):
    for _ in range(4):
        assert "not enough nights" in history.add(PROGRAM).err
        assert history.verdict["verdict"] == "learning"
    assert "4 of 5" in history.text("verdict.md")
    assert set(history.outputs()) == {
        *("index.html", "verdict.json", "verdict.md", "metrics.prom", "history.csv")
    }
    junit = history.add(PROGRAM, "--format", "junit", name="n4").out
    assert "<error" not in junit and 'errors="0" skipped="1"' in junit
    history.add(SLOW, status=1)


def test_a_regression_fails_on_its_first_night_with_its_commits(settled):
    printed = settled.add(SLOW, "--compare-url", LINK, status=1)
    (finding,) = settled.verdict["findings"]
    link = "https://git.example.com/shop/compare/r8...r9"
    assert finding["path"] == ["main", "parse", "lex"]
    assert finding["percent"] == pytest.approx(30, abs=4)
    assert finding["last_good"] == {"night": "n8", "revision": "r8"}
    assert finding["first_bad"] == {"night": "n9", "revision": "r9"}
    assert finding["link"] == link and f"r8..r9 {link}" in printed.out
    assert f"`r8..r9` ([commits]({link}))" in settled.text("verdict.md")
    assert '\nstackmill_open_regressions{bench="a"} 1\n' in settled.text("metrics.prom")
    marked = [(row["night"], row["function"]) for row in settled.rows if row["change"]]
    assert marked == [("n9", "lex")]


@pytest.mark.parametrize("style", ["csv", "junit"])
def test_the_other_formats_have_the_commits_too(settled, style):
    printed = settled.add(SLOW, "--compare-url", LINK, "--format", style, status=1).out
    assert "new; r8..r9; https://git.example.com/shop/compare/r8...r9" in printed


def test_a_junit_case_keeps_its_name_while_old_nights_go(settled):
    for _ in range(2):
        out = settled.add(SLOW, "--keep", 8, "--format", "junit", status=1).out
        assert 'name="lex (samples, since n9)"' in out


def test_a_night_without_samples_is_inconclusive(settled):
    empty = write(settled.root / "a" / "empty.folded", "")
    run(*settled.arguments(empty, name="empty"), status=4)
    settled.add(SLOW, status=1)
    assert settled.verdict["findings"][0]["last_good"]["night"] == "n8"


def test_a_function_that_was_too_small_to_follow_keeps_its_past(history):
    program = {**{f"main;f{number}": 100 + number for number in range(2100)}, "main;tiny": 50}
    history.fill(program, 5)
    history.add(scaled("tiny", 20, program), status=1)
    (finding,) = history.verdict["findings"]
    assert (finding["function"], finding["percent"]) == ("tiny", pytest.approx(1900, rel=0.1))


def test_a_regression_is_carried_for_a_week_and_then_accepted_aloud(settled):
    assert settled.statuses([SLOW] * 7) == [1] * 7
    assert settled.standings() == [("regressed", "lex", "open")]
    assert settled.verdict["findings"][0]["first_bad"]["night"] == "n9"
    assert "not repaired, and accepted as the baseline on n16" in settled.add(SLOW).out
    assert settled.standings() == [("regressed", "lex", "accepted")]

    settled.fill(SLOW, 6)
    assert not settled.standings()
    assert settled.standings("earlier_findings") == [("regressed", "lex", "accepted")]
    settled.add(scaled("lex", 1.3, SLOW), status=1)


@pytest.mark.parametrize("nights", [1, 4])
def test_a_repair_ends_the_alarm_at_once_and_a_relapse_is_new(settled, nights):
    assert settled.statuses([SLOW] * nights + [PROGRAM]) == [1] * nights + [0]
    assert settled.standings() == [("regressed", "lex", "gone")]
    settled.fill(PROGRAM, 4)
    assert not settled.standings()
    settled.add(SLOW, status=1)
    assert settled.standings() == [("regressed", "lex", "new")]


def test_a_relapse_is_new_though_a_gain_came_with_the_regression(settled):
    gain = scaled("walk", 0.7, PROGRAM)
    both = scaled("lex", 1.3, gain)
    assert settled.statuses([both, gain]) == [1, 0]
    assert settled.standings() == [("regressed", "lex", "gone")]
    assert settled.statuses([both] * 3) == [1] * 3
    assert settled.standings() == [("regressed", "lex", "open")]
    assert settled.verdict["findings"][0]["first_bad"]["night"] == "n11"


def test_a_relapse_is_new_though_a_later_regression_ends_with_it(settled):
    other = scaled("walk", 1.4, PROGRAM)
    assert settled.statuses([SLOW, scaled("lex", 1.3, other), other, SLOW]) == [1] * 4
    assert settled.standings() == [("regressed", "lex", "new"), ("regressed", "walk", "gone")]


def test_a_partial_repair_leaves_the_one_regression_open_at_its_new_level(settled):
    partly = scaled("lex", 1.4, PROGRAM)
    assert settled.statuses([scaled("lex", 2, PROGRAM)] * 2 + [partly] * 4) == [1] * 6
    (finding,) = settled.verdict["findings"] + settled.verdict["earlier_findings"]
    assert (finding["standing"], finding["first_bad"]["night"]) == ("open", "n9")
    assert finding["level"] / finding["before"] == pytest.approx(1.4, abs=0.04)
    assert re.search(r"; now \+(3[6-9]|4[0-4])%", settled.text("verdict.md"))
    settled.add(PROGRAM)
    assert settled.standings() == [("regressed", "lex", "gone")]


def test_a_regression_neither_fails_nor_ages_while_its_group_is_not_run(history):
    for profile, status in [(PROGRAM, 0)] * 6 + [(SLOW, 1)]:
        history.add_groups({"a": PROGRAM, "b": profile}, status=status)
    assert history.statuses([PROGRAM] * 8) == [4] * 5 + [0] * 3
    assert "night 2 of 7" in history.add_groups({"a": PROGRAM, "b": SLOW}, status=1).out


def test_a_regression_does_not_age_while_its_group_has_a_doubt(history):
    def blind(profile):
        return {**profile, "main;[unknown]": 40000}

    history.fill(PROGRAM, 5)
    nights = [SLOW, *[blind(SLOW)] * 3, SLOW, SLOW]
    assert history.statuses(nights, "--carry", 2) == [1, 4, 4, 4, 1, 0]


def test_a_label_that_changes_each_night_is_pointed_to_per(history):
    history.add_groups({"runner1": PROGRAM})
    assert "--per" in history.add_groups({"runner2": PROGRAM}, status=4).out


def test_accepting_ends_one_regression_and_hides_no_other(settled):
    both = scaled("walk", 1.4, SLOW)
    assert settled.statuses([SLOW, both]) == [1, 1]
    assert settled.standings() == [("regressed", "walk", "new"), ("regressed", "lex", "open")]

    run("nightly", "--history", settled.folder, "--accept", "n9")
    settled.add(both, status=1)
    assert settled.standings() == [("regressed", "walk", "open"), ("regressed", "lex", "accepted")]
    settled.add(both, "--accept", "n10")
    assert "no night" in run("nightly", "--history", settled.folder, "--accept", "x", status=2).err


def accept(history, night, status=0):
    return run("nightly", "--history", history.folder, "--accept", night, status=status).err


def test_a_regression_is_accepted_by_any_night_on_which_it_failed(settled):
    assert settled.statuses([SLOW] * 3) == [1] * 3
    assert "nothing to accept" in accept(settled, "n8", status=2)
    assert "accepted: lex (samples) in bench=a, found on n9" in accept(settled, "n11")
    settled.add(SLOW)
    assert "nothing to accept" in accept(settled, "n12", status=2)


def test_accepting_needs_none_of_the_options_of_the_job(history):
    options = "--per", "suite ü", "--label", "suite ü=s", "--gate", "none", "--gate", "ready"
    options += "--min-change", "5%", "--carry", 20
    for night, wait in enumerate([2000] * 5 + [4000] * 9):
        program = {f"runner{night}": {**PROGRAM, "main;log;[ready]": wait}}
        history.add_groups(program, *options, status=int(wait > 2000))

    strict = "nightly", "--history", history.folder, "--accept", "n14", "--min-change", 500
    assert "nothing to accept" in run(*strict, status=2).err
    assert "accepted: log (samples, ready) in suite ü=s" in accept(history, "n14")
    history.add_groups(program, *options)

    write(history.folder / "options", "later=1\ncarry=x\n")
    assert "options: --carry: 'x' is not" in accept(history, "n6", status=2)


def test_accepting_a_later_regression_leaves_an_earlier_one_open_and_says_so(settled):
    assert settled.statuses([SLOW, scaled("walk", 1.4, SLOW)]) == [1, 1]
    said = accept(settled, "n10")
    assert "accepted: walk" in said and "still open: lex" in said


def test_an_acceptance_lasts_only_as_long_as_the_runs_of_its_night(settled):
    night = settled.arguments(settled.record({"a": SLOW}))
    for options in ["--accept", "n9"], ["--accept", "n9"], []:
        run(*night, *options)
    settled.add(scaled("walk", 3, PROGRAM), name="n9", status=1)


def test_a_wrong_acceptance_loses_no_night_and_makes_no_folder(settled):
    assert "the night is stored" in settled.add(SLOW, "--accept", "x", status=2).err
    assert settled.standings() == [("regressed", "lex", "new")]
    run("nightly", "--history", settled.root / "typo", "--accept", "n9", status=2)
    assert not (settled.root / "typo").exists()


def test_stale_traces_are_named_and_are_no_evidence(settled):
    runs = settled.record({"a": PROGRAM})
    run(*settled.arguments(runs))
    for name in "x", "y":
        assert "the same as on n9" in run(*settled.arguments(runs, name=name), status=4).out
    settled.add(SLOW, status=1)
    assert settled.verdict["findings"][0]["last_good"]["night"] == "n9"
    assert not {"x", "y"} & {row["night"] for row in settled.rows}


def test_exact_counts_may_repeat(history):
    for name in "one.folded", "two.folded":
        write(history.root / "in" / "a" / name, "main;lex 5000\n")
    for name in "x", "y":
        run(*history.arguments(history.root / "in", name=name))


def test_carry_sets_the_nights_that_fail(settled):
    assert settled.statuses([SLOW] * 3, "--carry", 2) == [1, 1, 0]


def test_deleting_old_nights_neither_ends_an_alarm_nor_repeats_it(settled):
    assert settled.statuses([SLOW] * 14, "--keep", 12) == [1] * 7 + [0] * 7


def test_a_lucky_night_is_no_baseline_but_a_lasting_gain_is(settled):
    fast = scaled("lex", 0.6, PROGRAM)
    assert settled.statuses([fast, PROGRAM, PROGRAM, *[fast] * 4, PROGRAM]) == [0] * 7 + [1]


@pytest.mark.parametrize(
    "later, finding, status",
    [
        (renamed("lex", "scan", PROGRAM), ("moved", "scan"), 0),
        (scaled("main", 1.4, PROGRAM), ("regressed", "[total]"), 1),
        ({**PROGRAM, "main;log;malloc": 900}, ("regressed", "log"), 1),
        ({**PROGRAM, "main;log;[blocked: lock]": 900}, ("regressed", "log"), 1),
        ({**PROGRAM, "main;log;[ready]": 900}, ("regressed", "log"), 0),
    ],
)
def test_causes_are_told_apart_as_in_diff_and_named_once(settled, later, finding, status):
    assert settled.statuses([later] * 5) == [status] * 5
    found = settled.standings() + settled.standings("earlier_findings")
    assert [one[:2] for one in found] == [finding]


def test_the_path_is_the_one_that_changed(history):
    program = {**PROGRAM, "main;check;malloc": 4000, "main;emit": 3000}
    history.fill(program, 8)
    history.add(scaled("emit;malloc", 2.5, program), status=1)
    assert history.verdict["findings"][0]["path"][:2] == ["main", "emit"]


def test_a_slow_drift_is_found(history):
    statuses = history.statuses(scaled("lex", 1.003**night, PROGRAM) for night in range(45))
    found = history.standings() + history.standings("earlier_findings")
    assert 1 in statuses and {one[:2] for one in found} == {("regressed", "lex")}


def test_a_new_group_learns_and_a_missing_one_is_doubted_until_it_is_retired(settled):
    settled.add_groups({"a": PROGRAM, "b": SLOW})
    assert [group["verdict"] for group in settled.verdict["groups"]] == ["clean", "learning"]
    assert settled.statuses([PROGRAM]) == [4] and "no sound run" in reasons(settled.verdict)
    assert settled.statuses([PROGRAM] * 5) == [4] * 4 + [0]


def test_work_is_allowed_for(history):
    for work, status in [(10, 0)] * 6 + [(20, 0), (7, 1)]:
        runs = history.record({"a": scaled("main", max(work, 10) / 10, PROGRAM)})
        rows = [f"{path},{work}\n" for path in runs.rglob("*.folded")]
        sheet = write(history.root / "runs.csv", "path,work\n" + "".join(rows))
        run(*history.arguments(runs, "--runs", sheet), status=status)


@pytest.mark.parametrize("function, change, nights", [("parse", 0.2, 1), ("lex", 2, 3)])
def test_runs_of_a_fixed_time_neither_fail_nor_age(history, function, change, nights):
    for factor, status in [(1, 0)] * 6 + [(change, 4)] * nights:
        runs = history.record({"a": scaled(function, factor, PROGRAM)})
        for path in runs.rglob("*.folded"):
            costs = {stack: int(n) for stack, n in map(str.split, path.read_text().splitlines())}
            scale = 1e6 / sum(costs.values())
            write(path, "".join(f"{stack} {round(n * scale)}\n" for stack, n in costs.items()))
        run(*history.arguments(runs, "--carry", 1), status=status)
    assert "fixed time" in reasons(history.verdict)


def test_other_name_rules_start_a_new_baseline(settled):
    assert "n8: the last of the nights with other name" in settled.add(SLOW, "--fold", "lex").out
    assert settled.verdict["verdict"] == "learning"


def test_a_mistyped_gate_does_not_pass(settled):
    assert "lokc" in settled.add(SLOW, "--gate", "lokc", status=2).err


def test_120_groups_are_quiet_on_clean_nights_and_show_a_regression_at_once(tmp_path):
    simulation = Simulation(Path(STACKMILL), tmp_path, functions=6, runs=1)
    pool = [simulation.night() for _ in range(40)]
    assert simulation.alarms(pool) == 0
    assert simulation.young_alarms(pool, 12) <= 0.01
    assert simulation.power(pool[:5], 1.2, [1]) >= 0.95
    assert simulation.power(pool[:5], 1.3, range(6)) >= 0.95
