"""Other programs load the exports and the files in docs/."""

import gzip
import json
import re
import shutil
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest
from dashboard_inputs import NAMES, hostile_trace
from harness import ROOT, run, write

DASHBOARD = ROOT / "docs" / "examples" / "grafana-dashboard.json"


def tool(*command, stdin=b""):
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.decode()


def optional(program):
    return shutil.which(program) or pytest.skip(f"{program} is not on PATH, and not in Debian")


def test_promtool_takes_the_textfile_form(tmp_path):
    labels = ["--label", "a-b=1", "--label", "a.b=2", "--label", "function=3", "--label", "9=4"]
    text = run("export", "--format", "openmetrics", *labels, hostile_trace(tmp_path)).bytes
    assert b'label_9="4",a_b="1",a_b_="2",function_="3"' in text
    tool("promtool", "check", "metrics", stdin=text)


def test_both_parsers_of_prometheus_take_control_characters(tmp_path):
    trace = hostile_trace(tmp_path)
    write(trace, trace.read_text().replace('"main"', r'"a\u0000b\rc"'))
    text = run("export", "--format", "openmetrics", trace).bytes
    assert b'function="a\0b\rc"} 45\n' in text
    tool("promtool", "check", "metrics", stdin=text)

    run("export", "--timestamp", 1767225600, trace, "-o", tmp_path / "a.om")
    tool(
        "promtool", "tsdb", "create-blocks-from", "openmetrics", tmp_path / "a.om", tmp_path / "db"
    )


@pytest.fixture
def query(tmp_path):
    """Asks a Prometheus on loopback, which holds two backfilled nights."""
    last_night = int(time.time()) - 6 * 3600
    for age, weight in (86400, 1), (0, 2):
        trace, metrics = hostile_trace(tmp_path, weight), tmp_path / "night.om"
        run("export", "--label", "bench=b", "--timestamp", last_night - age, trace, "-o", metrics)
        tool("promtool", "tsdb", "create-blocks-from", "openmetrics", metrics, tmp_path / "db")

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [
        "prometheus",
        f"--config.file={write(tmp_path / 'empty.yml', '')}",
        f"--storage.tsdb.path={tmp_path / 'db'}",
        f"--web.listen-address={address}",
    ]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(expression):
        url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        with direct.open(url, timeout=60) as answer:
            return json.load(answer)["data"]["result"]

    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert any(b"Server is ready" in line for line in server.stderr)
            yield ask
        finally:
            server.kill()


def test_prometheus_answers_with_our_values_and_to_the_dashboard(query):
    series = query("stackmill_function_self_cost_seconds[3d]")
    values = {one["metric"]["function"]: [value for _, value in one["values"]] for one in series}
    assert set(values) == {"main", *NAMES} and values[NAMES[3]] == ["4", "8"]

    panels = json.loads(DASHBOARD.read_text())["panels"]
    expressions = [t["expr"] for panel in panels for t in panel["targets"] if "expr" in t]
    assert expressions
    for expression in expressions:
        assert query(expression.replace("$bench", "b")), expression


def test_the_dashboard_declares_the_columns_of_the_grafana_export(tmp_path):
    trace = hostile_trace(tmp_path)
    headers = [
        run("export", "--format", "grafana", *baseline, trace).out.split("\n")[0]
        for baseline in ([], ["--baseline", trace])
    ]
    panels = [p for p in json.loads(DASHBOARD.read_text())["panels"] if p["type"] == "flamegraph"]
    for panel, header in zip(panels, headers, strict=True):
        assert {c["selector"]: c["type"] for c in panel["targets"][0]["columns"]} == {
            name: "string" if name == "label" else "number" for name in header.split(",")
        }


def test_the_files_of_nightly_suit_promtool_and_the_dashboard(history):
    run(
        *history.arguments(write(history.root / "a" / "x", hostile_trace(history.root).read_text()))
    )
    tool("promtool", "check", "metrics", stdin=history.text("metrics.prom").encode())

    targets = [t for panel in json.loads(DASHBOARD.read_text())["panels"] for t in panel["targets"]]
    charts = [target for target in targets if target.get("url") == "${files}/history.csv"]
    parsers = {"string": str, "number": float, "timestamp": datetime.fromisoformat}
    assert charts
    for chart in charts:
        wanted = dict(re.findall(r"(\w+) == '(.*?)'", chart["filterExpression"]))
        rows = [row for row in history.rows if wanted.items() <= row.items()]
        assert rows and set(wanted) <= {column["text"] for column in chart["columns"]}
        assert all(parsers[c["type"]](row[c["selector"]]) for c in chart["columns"] for row in rows)


def test_the_gauges_of_nightly_have_every_metric_and_state(history):
    meanings = {"a": "cpu:100hz", "b": "heap:bytes", "c": "misses:count", "d": "misses:lines"}
    for bench in meanings:
        write(history.root / "in" / bench / f"{bench}.folded", "f 200\nf;[ready] 100\n")
    options = [f"--as=*/{bench}.folded={meaning}" for bench, meaning in meanings.items()]
    run(*history.arguments(history.root / "in", *options))

    text = history.text("metrics.prom")
    tool("promtool", "check", "metrics", stdin=text.encode())
    assert re.findall(r'run_cost(\w*){metric="(.*)",state="running",bench="(.)"} (.*)', text) == [
        ("_seconds", "time", "a", "2"),
        ("_bytes", "heap", "b", "200"),
        ("", "misses/count", "c", "200"),
        ("", "misses/lines", "d", "200"),
    ]
    assert 'run_cost_seconds{metric="time",state="ready",bench="a"} 1\n' in text
    assert "\nstackmill_open_regressions 0\n" in text


def test_protoc_decodes_pprof(tmp_path):
    packed = gzip.decompress(run("export", "--format", "pprof", hostile_trace(tmp_path)).bytes)
    model = ROOT / "stages" / "model"
    text = tool("protoc", f"-I{model}", "--decode=pprof.Profile", "pprof.proto", stdin=packed)
    assert text.count("samples {") == len(NAMES) and "values: 9000000000\n" in text
    assert 'strings: ""\nstrings: "samples"\nstrings: "count"\nstrings: "cpu"\n' in text


def test_pprof_shows_our_values(tmp_path):
    run("export", hostile_trace(tmp_path), "-o", tmp_path / "a.pb.gz")
    lines = tool(optional("pprof"), "-top", tmp_path / "a.pb.gz").split("\n")
    assert "Type: cpu" in lines
    assert ["8s", "17.78%", "37.78%", "8s", "17.78%", "__proto__"] in map(str.split, lines)


def test_speedscope_schema_accepts_the_export(tmp_path):
    package = Path(optional("speedscope")).resolve().parent.parent
    schema = json.loads((package / "dist/release/file-format-schema.json").read_text())
    document = json.loads(run("export", "--format", "speedscope", hostile_trace(tmp_path)).out)
    jsonschema.validate(document, schema)
