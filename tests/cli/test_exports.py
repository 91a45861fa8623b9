"""The exports: what they hold, that ours read back, and that names stay text in them."""

import csv
import gzip
import io
import json
import random
import re
import zipfile
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from harness import folded, run, table, write
from dashboard_inputs import NAMES, hostile_trace
from reference import random_folded, random_perf

SVG = "{http://www.w3.org/2000/svg}"
READ_BACK = {"pprof": "a.pb.gz", "speedscope": "a.speedscope.json", "perfview": "a.xml.zip"}
FORMATS = [*READ_BACK, "folded", "json", "csv", "grafana", "openmetrics", "svg"]


def export(format, *arguments, **options):
    return run("export", "--format", format, *arguments, **options)


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def runs(folder, *texts):
    for number, text in enumerate(texts):
        write(folder / f"{number}.folded", text)
    return folder


def svg_frames(*arguments):
    """For each title, the rectangle's attributes."""
    groups = ElementTree.fromstring(export("svg", *arguments).bytes).iter(SVG + "g")
    return {g.find(SVG + "title").text: g.find(SVG + "rect").attrib for g in groups}


@pytest.mark.parametrize("format", READ_BACK)
@pytest.mark.parametrize("seed", range(3))
def test_time_reads_back_with_its_labels_and_waits(tmp_path, format, seed):
    trace = write(tmp_path / "a.txt", random_perf(random.Random(seed), 300)[1])
    copy = tmp_path / READ_BACK[format]
    options = ["--state", "all", "--metric", "time"]
    run("export", *options, trace, "-o", copy)
    assert folded(*options, copy) == folded(*options, trace)
    assert folded("--state", "blocked", copy) == folded("--state", "blocked", trace) != {}


@pytest.mark.parametrize("metric", ["time", "cycles"])
def test_pprof_keeps_modules_counts_and_labels(tmp_path, metric):
    trace = write(tmp_path / "a.txt", random_perf(random.Random(1), 300)[1])
    options = ["--by", "comm,tid", "--modules", "--metric", metric]
    run("export", *options, trace, "-o", tmp_path / "a.pprof")
    for value in "weight", "count":
        chosen = [*options, "--value", value]
        assert folded(*chosen, tmp_path / "a.pprof") == folded(*chosen, trace)


@pytest.mark.parametrize("format", READ_BACK)
def test_folded_stacks_read_back(tmp_path, format):
    text = "main;operator!=;a b 3\nmain 9007199254740993\n 4\n"
    trace = write(tmp_path / "a.folded", text)
    run("export", trace, "-o", tmp_path / READ_BACK[format])
    assert folded(tmp_path / READ_BACK[format]) == folded(trace)


def test_fractions_and_negative_weights_are_kept_or_refused(tmp_path):
    trace = write(tmp_path / "a.folded", random_folded(random.Random(0), 200)[1])
    expected = folded(trace)
    assert folded("-", stdin=export("perfview", trace).bytes) == expected

    in_millionths = export("pprof", trace).bytes
    assert table("top", "-", stdin=in_millionths)[0]["unit"].startswith("micro")
    assert {s: Decimal(v) / 10**6 for s, v in folded("-", stdin=in_millionths).items()} == {
        stack: Decimal(value) for stack, value in expected.items()
    }

    earlier = write(tmp_path / "a.speedscope.json", "earlier")
    assert "negative" in run("export", trace, "-o", earlier, status=2).err
    assert earlier.read_text() == "earlier"
    assert "too large" in export("pprof", "-", stdin=b"a 9223372036854775808\n", status=2).err


@pytest.mark.parametrize(
    "name, format",
    [
        ("a.folded", "folded"),
        ("a.json", "json"),
        ("a.pb.gz", "pprof"),
        ("a.speedscope.json", "speedscope"),
        ("a.perfView.xml", "perfview"),
        ("a.CSV", "csv"),
        ("a.grafana.csv", "grafana"),
        ("a.prom", "openmetrics"),
        ("a.svg", "svg"),
    ],
)
def test_the_ending_tells_the_format(tmp_path, name, format):
    run("export", "-", "-o", tmp_path / name, stdin=b"a;b 1\n")
    assert (tmp_path / name).read_bytes() == export(format, "-", stdin=b"a;b 1\n").bytes


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("-o a.txt", "give --format"),
        ("--format pprof --baseline x", "--baseline is for grafana and svg"),
        ("--format csv --timestamp 5", "--timestamp is for openmetrics"),
        ("--format openmetrics --timestamp 1767225600000", "give seconds"),
        ("--format svg --baseline missing", "missing"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, arguments, cause):
    result = run("export", *arguments.split(), "-", stdin=b"a 1\n", status=2, cwd=tmp_path)
    assert cause in result.err and not result.bytes


def test_perfview_is_zipped_as_one_member(tmp_path):
    export("perfview", "-", "-o", tmp_path / "a.zip", stdin=b"a;b 1\n")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        (member,) = archive.namelist()
        assert archive.read(member) == export("perfview", "-", stdin=b"a;b 1\n").bytes


@pytest.mark.parametrize("format", FORMATS)
def test_bytes_do_not_depend_on_workers_order_or_the_clock(tmp_path, format):
    a, b = (write(tmp_path / f"{n}.txt", random_perf(random.Random(n), 200)[1]) for n in (1, 2))
    output = export(format, "-j1", a, b).bytes
    assert output == export(format, "-j3", b, a).bytes
    assert format != "pprof" or output[4:8] == bytes(4)


@pytest.mark.parametrize("format", FORMATS)
def test_no_samples_and_deep_stacks_are_exported(format):
    export(format, "-")
    assert export(format, "-", stdin=b"f;" * 50_000 + b"g 1\n").bytes


@pytest.mark.parametrize("format", ["pprof", "perfview", "svg"])
def test_a_full_disk_is_an_error(format):
    assert "No space" in export(format, "-", "-o", "/dev/full", stdin=b"a 1\n", status=2).err


def test_csv_has_every_function_once():
    text = b"a;b;a 3\na;c 1\n" + b"".join(b"f%d 0.01\n" % n for n in range(100))
    lines = rows(export("csv", "-", stdin=text).out)
    assert len(lines) == 1 + 103
    assert lines[1][:5] == ["3", "60", "4", "80", "a"]


def test_grafana_rows_are_the_tree():
    text = b"main;parse 60\nmain;emit<int, char> 30\nmain 10\n"
    assert export("grafana", "-", stdin=text).out == (
        'level,label,value,self\n0,total,100,0\n1,main,100,10\n2,"emit<int, char>",30,30\n'
        "2,parse,60,60\n"
    )


def test_a_comparison_has_both_sides_means_and_matches_generated_names(tmp_path):
    before = runs(tmp_path / "a", "m;gone 4\nm;f.isra.0 10\n", "m;gone 5\nm;f.isra.0 20\n")
    after = runs(tmp_path / "b", "m;new 7\nm;f.isra.3 30\n")
    assert export("grafana", "--baseline", before, after).out.split() == [
        "level,label,value,self,valueRight,selfRight",
        "0,total,19.5,0,37,0",
        "1,m,19.5,0,37,0",
        "2,f,15,15,30,30",
        "2,gone,4.5,4.5,0,0",
        "2,new,0,0,7,7",
    ]


def test_a_label_that_the_sides_do_not_share_does_not_part_them(tmp_path):
    before, after = runs(tmp_path / "a", "m 4\n"), runs(tmp_path / "b", "m 6\n")
    lines = rows(export("grafana", "--by", "file", "--baseline", before, after).out)
    assert lines[2:] == [["1", "m", "4", "4", "6", "6"]]


def test_means_follow_groups_work_and_damage(tmp_path):
    def means(*options, status=0):
        arguments = [*options, "--baseline", "before", "after"]
        lines = rows(export("grafana", *arguments, cwd=tmp_path, status=status).out)
        return {line[1]: (line[2], line[4]) for line in lines}

    runs(tmp_path / "before" / "x", "f 10\n", "f 10\n", "f 10\n")
    runs(tmp_path / "before" / "y", "g 40\n")
    runs(tmp_path / "after" / "x", "f 20\n")
    runs(tmp_path / "after" / "y", "g 40\n", "g 40\n")
    labels = ["--path-labels", "{bench}/*"]
    assert (means(*labels)["f"], means(*labels)["g"]) == (("10", "20"), ("40", "40"))

    paths = [path.relative_to(tmp_path) for path in tmp_path.glob("*/*/*")]
    work = "".join(f"{path},{8 if 'after' in path.parts else 2}\n" for path in paths)
    assert means(*labels, "--runs", write(tmp_path / "w.csv", "path,work\n" + work))["f"][1] == "5"

    write(tmp_path / "after" / "y" / "cut.folded", "g 10\nstray line\n")
    assert means(*labels, status=3)["g"] == ("40", "40")


def test_two_sides_are_pruned_together(tmp_path):
    before = runs(tmp_path / "a", "m;a 50\nm;b 1\nm;c;d 2\nx 1\n")
    after = runs(tmp_path / "b", "m;a 1\nm;b 50\nm;c;d 3\n")
    assert export("grafana", "--max-nodes", 3, "--baseline", before, after).out.split()[1:] == [
        "0,total,54,0,54,0",
        "1,m,53,0,54,0",
        "2,a,50,50,1,1",
        "2,b,1,1,50,50",
        "2,[pruned],2,2,3,3",
        "1,[pruned],1,1,0,0",
    ]


def test_only_drawn_exports_prune_by_default():
    text = b"".join(b"m;f%d 1\n" % n for n in range(30_000))
    drawn = rows(export("grafana", "-", stdin=text).out)
    assert ["2", "[pruned]", "10001", "10001"] in drawn and drawn[1][2] == "30000"
    assert len(rows(export("grafana", "--max-nodes", 0, "-", stdin=text).out)) == 30_003
    for format in READ_BACK:
        assert len(folded("-", stdin=export(format, "-", stdin=text).bytes)) == 30_000


def test_svg_frames_lie_below_their_callers_in_proportion(tmp_path):
    frames = svg_frames(write(tmp_path / "a.folded", "m;a 25\nm;b;c 50\nm 25\n"))
    whole, a, c = frames["total (100)"], frames["a (25, 25.00%)"], frames["c (50, 50.00%)"]
    assert float(c["width"]) == pytest.approx(float(whole["width"]) / 2, abs=1)
    assert float(c["x"]) == pytest.approx(float(a["x"]) + float(a["width"]), abs=1)
    assert int(whole["y"]) < int(a["y"]) < int(c["y"])


def test_differential_svg_shows_what_is_new_and_what_is_gone(tmp_path):
    before, after = runs(tmp_path / "a", "m;old 9\n"), runs(tmp_path / "b", "m;new 9\n")
    frames = svg_frames("--baseline", before, after)
    red, _, blue = bytes.fromhex(frames["new (0 → 9)"]["fill"][1:])
    assert red > blue
    red, _, blue = bytes.fromhex(frames["old (9 → 0, -100.0%)"]["fill"][1:])
    assert red < blue


def test_openmetrics_lists_means_of_a_bounded_number_of_functions(tmp_path):
    folder = runs(tmp_path, "m;a 4\nm;b 1\n", "m;a 5\nm;b 1\n")
    lines = export("openmetrics", "--limit", 1, "--timestamp", 1767225600, folder).out.split("\n")
    labels = 'metric="samples",state="running"'
    assert [line for line in lines if re.match("stackmill_(run|function)", line)] == [
        f"stackmill_runs{{{labels}}} 2 1767225600",
        f"stackmill_run_cost{{{labels}}} 5.5 1767225600",
        f'stackmill_function_self_cost{{{labels},function="a"}} 4.5 1767225600',
        f'stackmill_function_inclusive_cost{{{labels},function="a"}} 4.5 1767225600',
    ]
    assert lines[-2:] == ["# EOF", ""]


def series(text):
    return [line.rsplit(" ", 1)[0] for line in text.split("\n") if line.startswith("stackmill")]


def test_openmetrics_has_no_series_twice_even_in_two_files():
    text = b"a\x1b 1\na\\x1b 2\n"
    files = [export("openmetrics", f"--label=suite={name}", "-", stdin=text).out for name in "xy"]
    found = series("".join(files))
    assert len(found) == len(set(found)) == 2 * 11


def test_openmetrics_leaves_alone_the_labels_that_prometheus_gives_a_meaning():
    labels = [f"--label={key}=1" for key in ("instance", "job", "le", "quantile")]
    out = export("openmetrics", *labels, "-", stdin=b"a 1\n").out
    assert all('instance_="1",job_="1",le_="1",quantile_="1"' in one for one in series(out))


def test_names_stay_text(tmp_path):
    trace = hostile_trace(tmp_path)
    shown = [name.replace("\x1b", "\\x1b").replace("\uffff", "\\uffff") for name in NAMES]

    frames = json.loads(export("speedscope", trace).out)["shared"]["frames"]
    assert {frame["name"] for frame in frames} >= set(NAMES)
    assert all(name.encode() in gzip.decompress(export("pprof", trace).bytes) for name in NAMES)

    document = ElementTree.fromstring(export("perfview", trace).bytes)
    assert {frame.text.removeprefix("?!") for frame in document.iter("Frame")} >= set(shown)

    picture = ElementTree.fromstring(export("svg", trace).bytes)
    tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
    assert tags == {"svg", "g", "title", "rect", "text"}
    assert len(list(picture.iter(SVG + "g"))) == 2 + len(NAMES)

    for format, column in ("csv", 4), ("grafana", 1):
        cells = {row[column] for row in rows(export(format, trace).out)}
        assert "'=cmd|' /C calc'!A0" in cells and "two\nlines" in cells
    assert "\x1b" not in export("svg", trace).out

    values = re.findall(r'self_cost.*function=(".*")}', export("openmetrics", trace).out)
    assert {json.loads(value, strict=False) for value in values} == {"main", *NAMES}
