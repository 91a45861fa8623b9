"""`diff` on made-up programs, each built to show one behaviour."""

import csv
import io
import random
from xml.etree import ElementTree

import pytest
from harness import run, table, write

PROGRAM = {
    "main;parse;lex": 3000,
    "main;parse;build": 2000,
    "main;parse": 500,
    "main;check;walk": 2500,
    "main;check;malloc": 1000,
    "main;emit;malloc": 1000,
    "main;emit;write": 1500,
    "main;load": 1200,
    "main;link": 900,
    "main;sign": 1800,
    "main;pack": 1300,
}
VERDICTS = {"clean": 0, "regressed": 1, "inconclusive": 4}


def record(folder, profile, runs=8, paces=None):
    """The runs differ by 1% in each stack, and by 5% as a whole."""
    chance = random.Random(folder.name)
    for number in range(runs):
        pace = paces[number] if paces else 1 + (number % 3 - 1) * 0.05
        costs = {stack: cost * pace * chance.gauss(1, 0.01) for stack, cost in profile.items()}
        lines = [f"{stack} {round(cost)}\n" for stack, cost in costs.items() if cost]
        write(folder / f"{number}.folded", "".join(lines))
    return folder


def renamed(old, new, profile=PROGRAM):
    return {stack.replace(old, new): cost for stack, cost in profile.items()}


def scaled(part, factor, profile=PROGRAM):
    return {stack: cost * (factor if part in stack else 1) for stack, cost in profile.items()}


def verdict_of(verdict, *arguments):
    result = table("diff", *arguments, status=VERDICTS[verdict])
    assert result["verdict"] == verdict
    return result


def blamed(result):
    return [(finding["kind"], finding["function"]) for finding in result["findings"]]


def reasons(result):
    return " ".join(doubt["reason"] for group in result["groups"] for doubt in group["doubts"])


@pytest.fixture
def sides(tmp_path):
    def make(candidate, baseline=PROGRAM, **options):
        old, new = tmp_path / "old", tmp_path / "new"
        return record(old, baseline, **options), record(new, candidate, **options)

    return make


def test_equal_runs_are_clean_and_say_what_they_could_have_seen(sides):
    result = verdict_of("clean", *sides(PROGRAM))
    (total,) = result["groups"][0]["totals"]
    assert not result["findings"]
    assert 5 < total["detectable_percent"] < 15
    assert 2 < total["detectable_percent_in_function"] < 10


def test_a_finding_has_its_size_interval_path_and_runs(sides):
    (finding,) = verdict_of("regressed", *sides(scaled("lex", 1.5)))["findings"]
    assert finding["path"] == ["main", "parse", "lex"]
    assert 45 < finding["percent_low"] < 50 < finding["percent_high"] < 55
    assert finding["change"] == pytest.approx(1500, rel=0.05)
    assert len(finding["baseline"]) == len(finding["candidate"]) == 8


SPREAD = {f"main;tune;step{i}": 8 for i in range(150)}
CAUSES = {
    "called more often": (scaled("parse", 1.5), [("regressed", "parse")]),
    "two causes": (
        scaled("lex", 2, scaled("write", 1.5)),
        [("regressed", "lex"), ("regressed", "write")],
    ),
    "all slower": (scaled("main", 1.3), [("regressed", "[total]")]),
    "all faster": (scaled("main", 0.7), [("improved", "[total]")]),
    "all faster but one": (scaled("sign", 1 / 0.7, scaled("main", 0.7)), [("improved", "[total]")]),
    "new caller of old code": ({**PROGRAM, "main;log;malloc": 900}, [("regressed", "log")]),
    "removed": (scaled("link", 0), [("improved", "link")]),
    "renamed": (renamed("lex", "scan"), [("moved", "scan")]),
    "renamed caller": (renamed("check", "verify"), [("moved", "verify")]),
    "renamed and slower": (scaled("scan", 1.6, renamed("lex", "scan")), [("regressed", "scan")]),
    "slower below a renamed caller": (
        scaled("walk", 1.5, renamed("check", "verify")),
        [("regressed", "walk"), ("moved", "verify")],
    ),
    "inlined": ({**scaled("lex", 0), "main;parse": 3500}, [("moved", "parse")]),
    "two callees inlined": (
        {**scaled("parse;", 0), "main;parse": 5500},
        [("moved", "parse")],
    ),
    "outlined into two": (
        {**PROGRAM, "main;sign": 100, "main;sign;hash": 1200, "main;sign;pad": 500},
        [("moved", "hash")],
    ),
    "two new wrappers": (renamed("main;emit", "main;try;guard;emit"), [("moved", "guard")]),
    "inlined into a seeming sibling": (
        {**scaled("link", 0), "main;load": 2150},
        [("moved", "load")],
    ),
    "outlined": ({**PROGRAM, "main;sign": 600, "main;sign;hash": 1200}, [("moved", "hash")]),
    "new wrapper": (renamed("main;emit", "main;guard;emit"), [("moved", "guard")]),
    "siblings that cancel": (
        {**PROGRAM, "main;parse;lex": 4000, "main;parse;build": 1000},
        [("regressed", "lex"), ("improved", "build")],
    ),
}


@pytest.mark.parametrize("case", CAUSES)
def test_each_cause_is_named_once(sides, case):
    candidate, findings = CAUSES[case]
    verdict = "regressed" if findings[0][0] == "regressed" else "clean"
    assert blamed(verdict_of(verdict, *sides(candidate))) == findings


def test_a_change_spread_over_small_callees_is_their_callers(sides):
    baseline = {**PROGRAM, **SPREAD}
    result = verdict_of("regressed", *sides(scaled("tune", 1.25, baseline), baseline))
    assert blamed(result) == [("regressed", "tune")]


def test_a_callee_is_named_rather_than_its_thin_wrapper(sides):
    baseline = {**PROGRAM, "main;wrap": 300, "main;wrap;work": 3000}
    result = verdict_of("regressed", *sides(scaled("wrap", 1.5, baseline), baseline))
    assert blamed(result) == [("regressed", "work")]


def test_many_callees_that_rose_roughly_alike_are_one_cause(sides):
    steps = {f"main;json;step{i}": 400 for i in range(6)}
    baseline = {**PROGRAM, **steps, "main;json;cached": 1000}
    result = verdict_of("regressed", *sides(scaled("step", 2, baseline), baseline))
    assert blamed(result) == [("regressed", "json")]


def test_an_inlining_stays_visible_where_it_saved_some_cost(sides):
    baseline = {**PROGRAM, "main;parse;lex;interrupt": 5}
    candidate = {**scaled("lex", 0), "main;parse": 2600, "main;parse;interrupt": 5}
    result = verdict_of("clean", *sides(candidate, baseline))
    assert blamed(result) == [("improved", "parse")] and result["findings"][0]["from"] == "lex"


HIDDEN_CALLERS = {
    "one callee": ({"main;heat": 2000}, {"watch": 2000}),
    "two callees": ({"main;heat": 800, "main;spin": 1200}, {"watch": 2000}),
    "a caller with some cost": ({"main;watch": 150, "main;heat": 1850}, {"watch": 2000}),
    "a caller that keeps its frame": (
        {"main;watch": 300, "main;heat": 800, "main;spin": 900},
        {"main;watch": 2000},
    ),
}


@pytest.mark.parametrize("case", HIDDEN_CALLERS)
@pytest.mark.parametrize("is_outlining", [False, True])
def test_cost_moves_between_frameless_leaves_and_the_caller_they_hide(sides, case, is_outlining):
    apart, inlined = ({**PROGRAM, **stacks} for stacks in HIDDEN_CALLERS[case])
    runs = sides(apart, inlined) if is_outlining else sides(inlined, apart)
    (finding,) = verdict_of("clean", *runs)["findings"]
    assert finding["kind"] == "moved"
    assert finding["from" if is_outlining else "function"] == "watch"


@pytest.mark.parametrize(
    "gone, change",
    [
        ("main;heat", {"watch": 3000}),
        ("main;emit;heat", {"watch": 2000}),
        ("heat", {"main;sign": 3800}),
    ],
    ids=["dearer", "two levels apart", "slower in its old place"],
)
def test_a_function_that_is_gone_does_not_excuse_any_rise(sides, gone, change):
    result = verdict_of("regressed", *sides({**PROGRAM, **change}, {**PROGRAM, gone: 2000}))
    assert [finding["path"] for finding in result["findings"] if finding["fails"]] == [
        stack.split(";") for stack in change
    ]


def test_a_stray_sample_does_not_make_a_new_function_a_move(sides):
    baseline = {**PROGRAM, "main;check;sign": 1}
    candidate = {**baseline, "main;sign": 900, "main;check;audit": 900}
    result = verdict_of("regressed", *sides(candidate, baseline))
    assert blamed(result) == [("regressed", "audit"), ("improved", "sign")]


def test_start_up_does_not_regress_because_the_rest_got_faster(sides):
    """Against the pace, all that stayed seems dearer. A slight rise of its own is no proof."""
    baseline = {**{f"main;step{i}": 100_000 for i in range(60)}, "start": 50_000}
    candidate = scaled("start", 1.015, scaled("main", 0.6, baseline))
    result = verdict_of("clean", "--min-change", 1, *sides(candidate, baseline, paces=[1] * 8))
    assert blamed(result) == [("improved", "[total]")]


def test_most_of_a_program_is_named_rather_than_the_total(sides):
    baseline = {**renamed("main", "main;core"), "main;rest": 9000, "main;more": 7000}
    result = verdict_of("regressed", *sides(scaled("core", 1.6, baseline), baseline))
    assert blamed(result) == [("regressed", "core")]


def test_the_path_leads_through_the_caller_that_changed(sides):
    (finding,) = verdict_of("regressed", *sides(scaled("emit;malloc", 2)))["findings"]
    assert finding["path"] == ["main", "emit", "malloc"]


@pytest.mark.parametrize(
    "old, new",
    [
        ("f", "f.isra.0"),
        ("f.constprop.1", "f.constprop.0.cold"),
        ("f(int)", "f(int) [clone .part.0]"),
        ("a::f::h0123456789abcdef", "a::f::hfedcba9876543210"),
        ("f()::{lambda()#1}", "f()::{lambda()#2}"),
        ("A$$Lambda$12/0x00007f01.run", "A$$Lambda$15/0x00007fa2.run"),
        ("A.lambda$f$0", "A.lambda$f$3"),
        ("A.access$000", "A.access$100"),
        ("GeneratedMethodAccessor7.invoke", "GeneratedMethodAccessor12.invoke"),
        ("main.f.func1", "main.f.func2"),
        ("A.<F>b__3_0", "A.<F>b__4_1"),
        ("A.f_[i]", "A.f_[j]"),
        ("JS:~f /a.js:3:9", "JS:*f /a.js:7:9"),
        ("JS:*f /old/src/a.js:3:9", "JS:*f file:///new build/src/a.js:3:9"),
        ("f (a.py:12)", "f (a.py:14)"),
    ],
)
def test_generated_names_match_across_builds(sides, old, new):
    result = verdict_of(
        "regressed", *sides(renamed("lex", new, scaled("lex", 2)), renamed("lex", old))
    )
    assert [(finding["function"], finding["from"]) for finding in result["findings"]] == [(new, "")]


def test_a_function_that_calls_its_own_clone_does_not_count_twice(sides):
    assert not verdict_of("clean", *sides(renamed("parse;", "parse;parse.part.0;")))["findings"]


@pytest.mark.parametrize("case", ["renamed", "inlined", "two causes"])
def test_pruned_summaries_give_the_verdict_of_their_traces(sides, tmp_path, case):
    candidate, findings = CAUSES[case]
    summaries = [tmp_path / "old.msgpack", tmp_path / "new.msgpack"]
    for side, summary in zip(sides(candidate), summaries):
        run("aggregate", side, "--max-nodes", 3, "-o", summary)
    assert blamed(table("diff", *summaries, status=(0, 1))) == findings


KERNEL = "do_syscall_64;futex_wait;schedule"


@pytest.mark.parametrize(
    "wait, options, verdict",
    [
        ("[blocked: lock]", [], "regressed"),
        ("[blocked: D]", [], "regressed"),
        ("[blocked: WrMutex]", [], "regressed"),
        (f"pthread_mutex_lock;{KERNEL};[blocked: S]", [], "regressed"),
        (f"pthread_cond_wait;{KERNEL};[blocked: S]", [], "clean"),
        ("epoll_wait;schedule;[blocked: S]", [], "clean"),
        ("[blocked: WrQueue]", [], "clean"),
        ("[ready]", [], "clean"),
        ("[ready]", ["--gate", "default,ready"], "regressed"),
        ("[blocked: WrQueue]", ["--gate", "WrQueue"], "regressed"),
        ("[blocked: lock]", ["--gate", "running"], "clean"),
    ],
)
def test_the_gate_says_which_waits_fail(sides, wait, options, verdict):
    baseline = {**PROGRAM, f"main;serve;{wait}": 2000}
    result = verdict_of(verdict, *options, *sides(scaled("serve", 2, baseline), baseline))
    (finding,) = result["findings"]
    assert finding["kind"] == "regressed" and "serve" in finding["path"]


def test_a_lock_wait_is_found_where_idle_time_gave_way_to_it(sides):
    def waits(lock, idle):
        return {
            **PROGRAM,
            f"main;serve;pthread_mutex_lock;{KERNEL};[blocked: S]": lock,
            f"main;serve;pthread_cond_wait;{KERNEL};[blocked: S]": idle,
        }

    result = verdict_of("regressed", *sides(waits(3000, 6000), waits(1000, 8000)))
    assert blamed(result)[0] == ("regressed", "pthread_mutex_lock")


def test_min_change_and_alpha_tune_the_test(sides):
    slower = sides(scaled("lex", 1.1))
    verdict_of("regressed", *slower)
    verdict_of("clean", "--min-change", "15%", *slower)
    verdict_of("clean", "--alpha", "1e-20", *slower)


def test_one_run_a_side_is_inconclusive_but_lists_the_difference(sides):
    result = verdict_of("inconclusive", *sides(scaled("lex", 2), runs=1))
    assert "too few runs" in reasons(result)
    assert blamed(result) == [("regressed", "lex")] and not result["findings"][0]["fails"]


def test_mostly_unknown_symbols_are_inconclusive(sides):
    result = verdict_of("inconclusive", *sides({"main;[unknown]": 12000, "main;load": 1200}))
    assert "unknown symbols" in reasons(result)


def test_many_lost_events_are_inconclusive(tmp_path):
    for side in "old", "new":
        for number in range(5):
            start = 100 * number + 1000 * (side == "new")
            samples = [f"app 1 {start + i}.0: 9 cycles:\n\t1 f+0x1 (/app)\n\n" for i in range(30)]
            lost = f"app 1 {start + 31}.0: PERF_RECORD_LOST lost 50\n" * (side == "new")
            write(tmp_path / side / f"{number}.txt", "".join(samples) + lost)
    assert "lost" in reasons(verdict_of("inconclusive", tmp_path / "old", tmp_path / "new"))


def test_a_damaged_run_is_named_and_left_out(sides):
    old, new = sides(PROGRAM)
    cut = write(new / "cut.folded", "main;parse;lex 90000\nmain;load 5\nmain;link 5\nmain;pa")
    result = table("diff", old, new, status=3)
    assert result["left_out"] == [{"path": str(cut), "reason": "damaged"}]
    assert result["groups"][0]["candidate_runs"] == 8 and not result["findings"]


def test_a_fixed_time_needs_the_work(tmp_path):
    """In the same time, a speed-up gives all other functions more samples."""
    faster = scaled("parse", 0.5)
    gain = sum(PROGRAM.values()) / sum(faster.values())
    old = record(tmp_path / "old", PROGRAM, paces=[1] * 8)
    new = record(tmp_path / "new", scaled("main", gain, faster), paces=[1] * 8)
    assert "fixed time" in reasons(verdict_of("inconclusive", old, new))

    rows = [
        f"{path},{1000 * (gain if path.parent == new else 1)}\n" for path in tmp_path.glob("*/*")
    ]
    runs = write(tmp_path / "runs.csv", "path,work\n" + "".join(rows))
    assert blamed(verdict_of("clean", "--runs", runs, old, new)) == [("improved", "parse")]


@pytest.fixture
def corpus(tmp_path):
    for build, slow in ("1", PROGRAM), ("2", scaled("lex", 1.5)):
        record(tmp_path / build / "slow", slow)
        record(tmp_path / build / "same", PROGRAM)
    return tmp_path


def group_verdicts(result):
    return {",".join(group["labels"].values()): group["verdict"] for group in result["groups"]}


def test_each_group_has_its_own_verdict(corpus):
    arguments = ["--path-labels", "{bench}/*", corpus / "1", corpus / "2"]
    result = verdict_of("regressed", *arguments)
    assert group_verdicts(result) == {"same": "clean", "slow": "regressed"}
    assert result["findings"][0]["labels"] == {"bench": "slow"}
    assert list(group_verdicts(table("diff", "--per", "none", *arguments, status=(0, 1)))) == [""]


def test_both_sides_can_come_from_one_summary(corpus, tmp_path_factory):
    summary = tmp_path_factory.mktemp("out") / "all.msgpack"
    run("aggregate", "--path-labels", "{build}/{bench}/*", corpus, "-o", summary)
    sides = ["--baseline-where", "build=1", "--candidate-where", "build=2"]
    result = verdict_of("regressed", *sides, summary)
    assert group_verdicts(result) == {"same": "clean", "slow": "regressed"}
    assert blamed(result) == [("regressed", "lex")]


def test_a_benchmark_that_the_candidate_lacks_is_inconclusive(corpus):
    record(corpus / "3" / "same", PROGRAM)
    result = verdict_of("inconclusive", "--path-labels", "{bench}/*", corpus / "1", corpus / "3")
    assert reasons(result) == "missing from the candidate"


def test_pairs_see_through_the_spread_between_runners(tmp_path):
    for runner in range(8):
        for side, slowdown in ("old", 1), ("new", 1.08):
            folder = tmp_path / side / f"runner{runner}"
            record(folder, PROGRAM, runs=1, paces=[1.1**runner * slowdown])
    arguments = ["--path-labels", "{runner}/*", tmp_path / "old", tmp_path / "new"]
    verdict_of("clean", "--per", "none", *arguments)
    (finding,) = verdict_of("regressed", "--pair-by", "runner", *arguments)["findings"]
    assert finding["function"] == "[total]" and finding["percent"] == pytest.approx(8, abs=0.1)


def test_different_rules_are_refused(sides, tmp_path):
    old, new = sides(PROGRAM)
    run("aggregate", "--fold", "lex", old, "-o", tmp_path / "old.msgpack")
    assert "rules" in run("diff", tmp_path / "old.msgpack", new, status=2).err


@pytest.mark.parametrize(
    "option, value",
    [("--gate", "lokc"), ("--per", "host"), ("--pair-by", "host"), ("--alpha", "2")],
)
def test_a_mistyped_criterion_is_refused(sides, option, value):
    assert value in run("diff", option, value, *sides(PROGRAM), status=2).err


def test_names_stay_text_in_every_format(sides):
    name = '=a<b>&"c`|*d*\x1b'
    slower = sides(renamed("lex", name, scaled("lex", 2)), renamed("lex", name))
    formats = "table", "csv", "markdown", "junit"
    out = {form: run("diff", "--format", form, *slower, status=1).out for form in formats}
    printable = name.replace("\x1b", "\\x1b")

    assert f"regressed: {printable}\n" in out["table"]
    assert f"**regressed**: `` {printable} ``\n" in out["markdown"]
    group, finding = csv.DictReader(io.StringIO(out["csv"]))
    assert group["verdict"] == "regressed" and finding["function"].startswith("'=a<b>")
    (failed,) = ElementTree.fromstring(out["junit"]).findall(".//testcase[failure]")
    assert failed.get("name") == f"{printable} (samples)"


def test_a_small_chance_is_not_rounded_to_nothing(sides):
    (finding,) = verdict_of("regressed", *sides(scaled("lex", 1.3)))["findings"]
    assert 0 < finding["p"] < 1e-7


def test_junit_is_not_green_when_the_runs_cannot_tell(sides):
    out = run("diff", "--format", "junit", *sides(PROGRAM, runs=2), status=4).out
    error = ElementTree.fromstring(out).find(".//error")
    assert "too few runs" in error.text and error.text == error.get("message")


def test_junit_has_the_change_where_gitlab_and_jenkins_each_look(sides):
    out = run("diff", "--format", "junit", *sides(scaled("lex", 2)), status=1).out
    failure = ElementTree.fromstring(out).find(".//failure")
    assert failure.text == failure.get("message") + "\nmain > parse > lex"
    assert failure.text.startswith("regressed: ") and "%" in failure.text
