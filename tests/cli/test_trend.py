"""`trend` on made-up histories, each built to show one behaviour."""

import json
import random
from xml.etree import ElementTree

import pytest
from harness import run, table, write
from test_diff import PROGRAM, blamed, reasons, renamed, scaled


@pytest.fixture
def nights(tmp_path):
    def make(*profiles):
        chance, paths = random.Random(1), []
        for night, profile in enumerate(profiles):
            pace = 100 * chance.gauss(1, 0.03)
            costs = {stack: cost * pace * chance.gauss(1, 0.01) for stack, cost in profile.items()}
            lines = [f"{stack} {round(cost)}\n" for stack, cost in costs.items()]
            paths.append(write(tmp_path / f"{night:03}" / "run.folded", "".join(lines)).parent)
        return paths

    return make


def test_a_step_is_named_once_with_its_night_and_size(nights):
    history = nights(*[PROGRAM] * 30, *[scaled("lex", 1.2)] * 4)
    (finding,) = table("trend", *history, status=1)["findings"]
    assert (finding["night"], finding["input"]) == (30, str(history[30]))
    assert finding["path"] == ["main", "parse", "lex"]
    assert finding["percent"] == pytest.approx(20, abs=3)
    assert f"Night 31: {history[30]}\n  regressed: lex" in run("trend", *history, status=1).out


def test_a_night_whose_path_is_not_utf8_leaves_the_documents_valid(nights):
    paths = nights(*[PROGRAM] * 10, *[scaled("lex", 2)] * 3)
    history = [path.rename(f"{path}\udcff") for path in paths]
    verdict, junit = (run("trend", "--format", f, *history, status=1) for f in ("json", "junit"))
    assert json.loads(verdict.bytes)["nights"][0] == f"{paths[0]}\ufffd"
    case = ElementTree.fromstring(junit.bytes).find(".//testcase[failure]")
    assert case.get("name") == f"lex (samples, since {paths[10]}\ufffd)"


def test_an_old_regression_is_listed_but_no_longer_fails(nights):
    history = nights(*[PROGRAM] * 30, *[scaled("lex", 1.2)] * 12)
    statuses = [run("trend", *history[:end], status=(0, 1)).status for end in range(31, 39)]
    assert statuses == [0, 0, 1, 1, 1, 0, 0, 0]
    assert blamed(table("trend", *history)) == [("regressed", "lex")]


@pytest.mark.parametrize("later", [0, 1, 5])
def test_a_spike_raises_no_alert(nights, later):
    history = nights(*[PROGRAM] * 30, scaled("lex", 3), *[PROGRAM] * later)
    assert not table("trend", *history)["findings"]


def test_a_slow_drift_is_found(nights):
    history = nights(*(scaled("lex", 1.001**night) for night in range(100)))
    result = table("trend", *history, status=(0, 1))
    assert set(blamed(result)) == {("regressed", "lex")}
    assert any(finding["drift"] for finding in result["findings"])


def test_a_regression_and_its_repair_are_two_changes(nights):
    history = nights(*[PROGRAM] * 25, *[scaled("parse", 1.3)] * 10, *[PROGRAM] * 10)
    result = table("trend", *history)
    assert blamed(result) == [("regressed", "parse"), ("improved", "parse")]
    assert [finding["night"] for finding in result["findings"]] == [25, 35]


@pytest.mark.parametrize(
    "later, finding, status",
    [
        (renamed("lex", "scan"), ("moved", "scan"), 0),
        (renamed("check", "verify"), ("moved", "verify"), 0),
        (scaled("main", 1.3), ("regressed", "[total]"), 1),
        ({**PROGRAM, "main;log;malloc": 900}, ("regressed", "log"), 1),
        ({**PROGRAM, "main;log;[blocked: lock]": 900}, ("regressed", "log"), 1),
    ],
)
def test_causes_are_told_apart_as_in_diff(nights, later, finding, status):
    history = nights(*[PROGRAM] * 25, *[later] * 5)
    assert blamed(table("trend", *history, status=status)) == [finding]


def test_too_few_nights_are_inconclusive(nights):
    assert "too few nights" in reasons(table("trend", *nights(*[PROGRAM] * 4), status=4))


def test_a_lost_night_is_a_gap_unless_it_is_the_last(nights, tmp_path):
    history, lost = nights(*[PROGRAM] * 12), tmp_path / "gone"
    result = table("trend", *history[:5], lost, *history[5:], status=3)
    assert result["series"][0]["values"][5] is None
    assert "last night" in reasons(table("trend", *history, lost, status=4))


def test_each_group_has_its_own_history(tmp_path):
    for night in range(24):
        for bench, cost in ("same", 5000), ("slow", 5000 if night < 20 else 7000):
            write(tmp_path / f"{night:02}" / bench / "run.folded", f"main;f {cost + night % 3}\n")
    result = table("trend", "--path-labels", "{bench}/*", *sorted(tmp_path.iterdir()), status=1)
    assert [group["verdict"] for group in result["groups"]] == ["clean", "regressed"]


def test_nights_with_different_rules_are_refused(nights, tmp_path):
    first, second = nights(PROGRAM, PROGRAM)
    run("aggregate", "--fold", "lex", second, "-o", tmp_path / "second.msgpack")
    assert "rules" in run("trend", first, tmp_path / "second.msgpack", status=2).err
