"""Name rules, on traces and on summaries."""

import pytest
from harness import document, folded, run, table, write

STACKS = (
    b"main;parse;read;copy 1\nmain;parse;scan 2\nmain;emit;write;copy 4\nmain;emit;[blocked: S] 8\n"
)

CASES = (
    (["--include", "copy"], {"main;parse;read;copy": "1", "main;emit;write;copy": "4"}),
    (["--include", "copy", "--include", "^parse$"], {"main;parse;read;copy": "1"}),
    (["--exclude", "copy|blocked"], {"main;parse;scan": "2"}),
    (["--focus", "parse|read"], {"parse;read;copy": "1", "parse;scan": "2"}),
    (
        ["--fold", "parse|emit|copy|S"],
        {"main;read": "1", "main;scan": "2", "main;write": "4", "main;[blocked: S]": "8"},
    ),
    (
        ["--group", "read|write|copy=io", "--include", "io"],
        {"main;parse;io": "1", "main;emit;io": "4"},
    ),
    (
        ["--group", "read|write|copy=>io", "--include", "io"],
        {"main;parse;read": "1", "main;emit;write": "4"},
    ),
    (["--group", "^(s)can=$1*", "--focus", "^s\\*"], {"s*": "2"}),
)


@pytest.mark.parametrize("rules, expected", CASES)
def test_rule_shapes_traces_and_whole_summaries_alike(rules, expected):
    summary = run("aggregate", "-", stdin=STACKS).bytes
    shaped = run("aggregate", *rules, "-", stdin=STACKS).bytes
    for data in (STACKS, summary, shaped):
        assert folded("--state", "all", *rules, "-", stdin=data) == expected
        assert table("top", *rules, "-", stdin=data) == table("top", "-", stdin=shaped)


def test_records_that_a_rule_drops_are_counted_as_filtered():
    (report,) = document("--include", "scan", "-", stdin=STACKS)["inputs"]
    assert (report["used"], report["filtered"]) == (1, 3)


def sample(comm, time, *frames):
    lines = "".join(f"\t          401000 {name} ({module})\n" for name, module in reversed(frames))
    return f"{comm} 1 {time}: 1 cycles: \n{lines}\n".encode()


NATIVE = (
    sample("http-1", "10.0", ("main", "/app"), ("qsort", "/libc.so.6"), ("memcpy", "/libc.so.6"))
    + sample("gc", "12.0", ("main", "/app"), ("seal", "/libcrypto.so"))
    + sample("pool", "14.0", ("main", "/app"), ("serve", "/app"))
)


def test_groups_match_whole_modules_and_other_rules_do_with_a_backtick():
    found = folded("--by", "none", "--group", "libc=C", "-", stdin=NATIVE)
    assert set(found) == {"main;C", "main;seal", "main;serve"}
    found = folded("--by", "none", "--fold", "^lib.*`", "--fold", "app", "-", stdin=NATIVE)
    assert found == {"main": "2", "main;serve": "1"}


def test_bucket_gives_a_kind_by_thread_or_by_function():
    rules = ("--bucket", "^http=request", "--bucket", "serve=request", "--max-depth", "1")
    for data in (NATIVE, run("aggregate", "-", stdin=NATIVE).bytes):
        assert folded(*rules, "-", stdin=data) == {
            "request;main;[pruned]": "2",
            "other;main;[pruned]": "1",
        }


def test_time_range_counts_from_the_first_sample_and_needs_times():
    assert set(folded("--time-range", "2s..4s", "-", stdin=NATIVE)) == {"gc;main;seal"}
    assert "no times" in run("top", "--time-range", "1s..", "-", stdin=STACKS, status=2).err
    summary = run("aggregate", "-", stdin=NATIVE).bytes
    assert (
        "without --time-range"
        in run("top", "--time-range", "1s..", "-", stdin=summary, status=2).err
    )


@pytest.mark.parametrize(
    "name, short",
    (
        ("std::vector<std::pair<int, T>>::push_back(T const&)", "std::vector::push_back"),
        (
            "(anonymous namespace)::Grid<(Axis)0>::scan(int) const",
            "(anonymous namespace)::Grid::scan",
        ),
        ("Slot<int (char)>::operator()(char)", "Slot::operator()"),
        ("std::operator<< <char>(ostream&)", "std::operator<<"),
        ("Ptr<T>::operator->()", "Ptr::operator->"),
        ("net/http.(*conn).serve", "net/http.(*conn).serve"),
        ("<alloc::vec::Vec<T> as Drop>::drop", "<alloc::vec::Vec as Drop>::drop"),
        ("void java.lang.String.<init>(byte[])", "void java.lang.String.<init>"),
        ("f (main.py:3)", "f (main.py:3)"),
        ("apply_operator<int>(T)", "apply_operator"),
        ("make_operator()", "make_operator"),
        ("A::operator==<int>(B) const &&", "A::operator=="),
        ("operator<<<T>(ostream&)", "operator<<"),
        ("pick<(a>b)>(int)", "pick"),
        ("cut<short", "cut<short"),
    ),
)
def test_short_names(name, short):
    assert folded("--short-names", "-", stdin=f"a;{name} 1\n".encode()) == {f"a;{short}": "1"}


@pytest.mark.parametrize("encoding", ("utf-8", "utf-8-sig", "utf-16"))
def test_rules_file_equals_the_options(encoding, tmp_path):
    text = "# ours\r\n\r\n  fold  parse \r\n--group='read|write=io'\r\nshort-names"
    path = write(tmp_path / "rules", text.encode(encoding))
    options = ("--short-names", "--group", "read|write=io", "--fold", "parse")
    from_file = run("aggregate", "--rules", path, "-", stdin=STACKS).bytes
    assert from_file == run("aggregate", *options, "-", stdin=STACKS).bytes
    assert (
        document("-", stdin=from_file)["rules"] == "short-names\ngroup read|write=io\nfold parse\n"
    )


@pytest.mark.parametrize(
    "line, cause",
    (
        ("fould x", "'fould' is no rule"),
        ("fold", "fold needs a value"),
        ("fold (", "not a regular expression"),
        ("group x", "not PATTERN=NAME"),
    ),
)
def test_a_bad_rule_is_refused_with_its_line(line, cause, tmp_path):
    path = write(tmp_path / "rules", f"fold a\n{line}\n")
    error = run("top", "--rules", path, "-", stdin=STACKS, status=2).err
    assert "line 2: " in error and cause in error


def test_a_pattern_that_cannot_be_matched_in_time_is_an_error():
    data = b"main;" + b"a" * 60 + b"! 1\n"
    assert "backtracks" in run("top", "--fold", "^(a|a?)+\\1$", "-", stdin=data, status=2).err


def test_a_pattern_cannot_take_all_memory():
    """This match takes few steps, but keeps hundreds of megabytes for the way back."""
    data = b"main;" + b"ab" * 500_000 + b"c 1\n"
    assert "backtracks" in run("top", "--fold", "^(a|b)*c$", "-", stdin=data, status=2).err


def test_inputs_shaped_by_different_rules_are_not_merged(tmp_path):
    shaped = write(
        tmp_path / "shaped", run("aggregate", "--fold", "parse", "-", stdin=STACKS).bytes
    )
    assert "different rules" in run("top", shaped, "-", stdin=STACKS, status=2).err
    assert folded("--fold", "parse", shaped, "-", stdin=STACKS)["main;scan"] == "4"


def test_a_pruned_summary_shows_what_rules_cannot_judge_and_refuses_totals():
    pruned = run("aggregate", "--max-depth", "2", "-", stdin=STACKS).bytes
    assert folded("--focus", "parse", "-", stdin=pruned) == {"parse;[pruned]": "3", "[pruned]": "4"}
    assert "pruned" in run("top", "--focus", "parse", "-", stdin=pruned, status=2).err


def test_the_order_of_rules_matters_only_where_the_first_match_wins():
    def shaped(option, *values):
        arguments = [word for value in values for word in (option, value)]
        return run("aggregate", *arguments, "-", stdin=b"a;b;c 1\n").bytes

    assert shaped("--fold", "a", "b") == shaped("--fold", "b", "a")
    assert shaped("--group", "a=x", "a=y") != shaped("--group", "a=y", "a=x")
