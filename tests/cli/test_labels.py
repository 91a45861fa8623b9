"""Run labels, runs of several files, selection, and recordings that are there twice."""

import gzip

import pytest
from harness import document, folded, reports, run, table, write

LAYOUT = ("--path-labels", "{bench}/{host}/*")


@pytest.fixture
def corpus(tmp_path):
    for path, count in (("parse/h1/a", 1), ("parse/h2/a", 2), ("emit/h1/a", 4), ("emit/h1/b", 8)):
        write(tmp_path / "corpus" / f"{path}.folded", f"main;work {count}\n")
    return tmp_path / "corpus"


@pytest.fixture(params=("traces", "summary"))
def labelled(request, corpus, tmp_path):
    """The arguments that give the labelled corpus, in either form."""
    if request.param == "traces":
        return (*LAYOUT, corpus)
    return (write(tmp_path / "all.msgpack", run("aggregate", *LAYOUT, corpus).bytes),)


def perf_text(*samples):
    return "".join(
        f"{comm} {tid} {time}: 10 cpu-clock: \n\t          401000 {leaf} (/opt/app)\n\n"
        for comm, tid, time, leaf in samples
    )


def test_labels_lead_the_buckets_unless_by_says_otherwise(labelled):
    expected = {"emit;h1;main;work": "12", "parse;h1;main;work": "1", "parse;h2;main;work": "2"}
    assert folded(*labelled) == expected
    assert folded("--by", "host", *labelled) == {"h1;main;work": "13", "h2;main;work": "2"}
    assert "no input has a label 'hots'" in run("tree", "--by", "hots", *labelled, status=2).err


def test_where_takes_any_value_of_a_key_and_every_key(labelled):
    where = ("--where", "host=h1", "--where", "host=h2", "--where", "bench=parse")
    assert folded("--by", "none", *where, *labelled) == {"main;work": "3"}
    assert table("top", *where, *labelled)[0]["self"] == 3
    assert len(document(*where, *labelled)["runs"]) == 2


def test_per_gives_a_list_for_each_group(labelled):
    rows = table("top", "--per", "bench", "-n", "1", *labelled)
    assert [(row["group"], row["self"], row["self_percent"]) for row in rows] == [
        ("bench=emit", 12, 100),
        ("bench=parse", 3, 100),
    ]
    assert "no input has a label 'x'" in run("top", "--per", "x", *labelled, status=2).err


def test_a_label_can_be_added_to_either_form(labelled):
    assert folded("--label", "night=7", "--by", "night", *labelled) == {"7;main;work": "15"}


@pytest.mark.parametrize("by", ("file", "run"))
def test_a_summary_of_a_run_of_several_files_keeps_its_buckets(by, tmp_path):
    for name in ("a", "b"):
        write(tmp_path / "1" / name, f"main;{name} 1\n")
    options = "--path-labels", "{run}/*", "--run-by", "run", "--by", by, tmp_path
    summary = run("aggregate", *options).bytes
    assert run("aggregate", "-", stdin=summary).bytes == summary


def test_a_summary_refuses_labels_that_its_trees_do_not_tell_apart(corpus):
    summary = run("aggregate", corpus).bytes
    assert "cannot give" in run("tree", *LAYOUT, "-", stdin=summary, status=2).err
    rows = table("top", *LAYOUT, "--by", "none", "--per", "host", "-n", "1", "-", stdin=summary)
    assert [row["self"] for row in rows] == [13, 2]


def test_each_set_of_labels_has_a_budget_of_its_own(corpus):
    summary = run("aggregate", *LAYOUT, "--max-nodes", "2", corpus).bytes
    assert not any("[pruned]" in stack for stack in folded("-", stdin=summary))


def test_glob_chooses_files_and_a_path_without_labels_is_named(corpus):
    assert folded("--glob", "b.*", "--glob", "h2/*", corpus) == {"main;work": "10"}
    assert "does not match" in run("top", "--path-labels", "{x}/zzz/*", corpus).err


def test_a_question_mark_in_a_glob_is_a_character(tmp_path):
    write(tmp_path / "café.folded", "a 1\n")
    write(tmp_path / "cafes.folded", "b 1\n")
    assert folded("--glob", "caf?.folded", tmp_path) == {"a": "1"}


def test_run_by_joins_files_and_its_last_key_is_no_group(labelled):
    summary = document("--run-by", "bench,host", *labelled)
    runs = {
        (each["labels"]["bench"], each["identity"]["host"]): each["tables"][0]["total"]["count"]
        for each in summary["runs"]
    }
    assert runs == {("emit", "h1"): 12, ("parse", "h1"): 1, ("parse", "h2"): 2}
    assert [bucket["labels"] for bucket in summary["buckets"]] == [
        {"bench": "emit"},
        {"bench": "parse"},
    ]


@pytest.mark.parametrize(
    "sheet",
    (
        "path,work,build\nemit/h1/a.folded,2.5,x\n",
        "\ufeffsep=;\r\nNightly runs;;\r\n\r\n"
        'build; Work ;"Path"\r\nx;2.5;emit\\h1\\a.folded\r\n;;\r\n',
        "path\twork\tbuild\n./corpus/emit/h1/a.folded\t2.50\tx".encode("utf-16"),
    ),
)
def test_runs_sheet_gives_labels_and_work_however_it_was_saved(sheet, corpus, tmp_path):
    runs = document("--runs", write(tmp_path / "runs.csv", sheet), corpus)["runs"]
    assert [(each["labels"], each["work"]) for each in runs[:2]] == [
        ({"build": "x"}, "2.5"),
        ({}, ""),
    ]


@pytest.mark.parametrize(
    "sheet, cause",
    (
        ('path,bench\na,"x\nb,y\n', "a quote is not closed"),
        ("file,work\na,1\n", "no row has the heading 'path'"),
        ("path;work\na;1,5\n", "line 2: work is '1,5'"),
        ("path,work\na,1,5\n", "line 2: '5' stands in a column without a heading"),
        ("path,work\na,1\na,2\n", "line 3: a has a row already"),
        ("path,comm\na,1\n", "line 1: 'comm' cannot be a label's key"),
    ),
)
def test_a_bad_sheet_is_refused_with_its_line(sheet, cause, corpus, tmp_path):
    path = write(tmp_path / "runs.csv", sheet)
    assert cause in run("top", "--runs", path, corpus, status=2).err


def test_threads_are_selected_and_grouped_in_traces_and_in_whole_summaries():
    text = perf_text(("a", 1, "1.0", "f"), ("b", 2, "2.0", "g"), ("b", 3, "3.0", "g")).encode()
    for data in (text, run("aggregate", "-", stdin=text).bytes):
        assert [row["self"] for row in table("top", "--where", "comm=b", "-", stdin=data)] == [20]
        assert [row["group"] for row in table("top", "--per", "comm", "-", stdin=data)] == [
            "comm=a",
            "comm=b",
        ]
    assert folded("--where", "tid=3", "-", stdin=text) == {"b;g": "10"}
    assert (
        "cannot give --where tid" in run("tree", "--where", "tid=3", "-", stdin=data, status=2).err
    )


RECORDING = perf_text(("a", 1, "5.000001", "f"), ("a", 1, "5.000002", "g"))


def test_a_copy_of_a_recording_is_counted_once(tmp_path):
    write(tmp_path / "a.txt", RECORDING)
    write(tmp_path / "b.txt.gz", gzip.compress(RECORDING.replace(": 10", "123: 10").encode()))
    assert folded(tmp_path) == {"a;f": "10", "a;g": "10"}
    assert [report["status"] for report in reports(tmp_path).values()] == ["ok", "skipped"]
    assert "the same recording as" in run("top", tmp_path).err


@pytest.mark.parametrize(
    "other", (RECORDING.replace(" g ", " h "), RECORDING.replace("02:", "03:"))
)
def test_recordings_that_differ_in_one_sample_both_count(other, tmp_path):
    write(tmp_path / "a.txt", RECORDING)
    write(tmp_path / "b.txt", other)
    assert folded(tmp_path)["a;f"] == "20"


def test_summaries_that_overlap_are_refused_and_a_trace_in_one_is_skipped(tmp_path):
    trace = write(tmp_path / "a.txt", RECORDING)
    one, two = (write(tmp_path / name, run("aggregate", trace).bytes) for name in ("1", "2"))
    assert "overlap" in run("top", one, two, status=2).err
    assert folded(one, trace) == {"a;f": "10", "a;g": "10"}


@pytest.mark.parametrize(
    "pattern, folder, stack",
    (
        ("{bench}/{host}/", "parse", "parse;db1;f"),
        ("{bench}/{host}/*", "parse//./db1", "parse;db1;f"),
        ("{top}/{bench}/{host}/*", "./parse", "f"),
    ),
)
def test_path_labels_do_not_depend_on_how_a_path_is_spelled(pattern, folder, stack, tmp_path):
    write(tmp_path / "parse" / "db1" / "run.folded", "f 1\n")
    assert folded("--path-labels", pattern, folder, cwd=tmp_path) == {stack: "1"}


def test_a_row_for_a_folder_labels_the_files_that_have_none(tmp_path):
    for name in "ab":
        write(tmp_path / "parse" / "db1" / f"{name}.folded", f"{name} 1\n")
    sheet = write(tmp_path / "runs.csv", "path,bench\nparse/,all\nparse/db1/b.folded,own\n")
    assert folded("--runs", sheet, tmp_path / "parse") == {"all;a": "1", "own;b": "1"}


def test_a_path_that_the_pattern_gives_up_on_is_not_left_without_labels(tmp_path):
    hard = write(tmp_path / "in" / "-".join("x" * 100) / "y.txt", "main;f 1\n")
    write(tmp_path / "in" / "1-2-3-4-5-6-7-z.txt", "main;f 2\n")
    pattern = "--path-labels={a}-{b}-{c}-{d}-{e}-{f}-{g}-z.txt"
    summary = write(tmp_path / "summary", run("aggregate", hard).bytes)

    assert folded("--by=g", pattern, tmp_path / "in", status=3) == {"7;main;f": "2"}
    for source in hard, summary:
        assert "--path-labels backtracks too much" in run("top", pattern, source, status=2).err


def test_a_pattern_has_no_more_labels_than_it_can_capture(tmp_path):
    def pattern(count):
        return "--path-labels=" + "/".join(f"{{k{number}}}" for number in range(count))

    path = write(tmp_path.joinpath(*map(str, range(31))), "main 1\n")
    assert folded("--by=k30", pattern(31), path) == {"30;main": "1"}
    assert "the limit is 31 labels" in run("top", pattern(32), path, status=2).err
