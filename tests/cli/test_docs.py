"""The examples in the README, in docs/ and in the help.

A `console` block is run by a shell, and must print what it shows; `...` stands for any lines.
In other blocks only the stackmill commands are run, without a shell, among stand-ins for the inputs
that examples name. Each must find samples in them, and do its work.
"""

import glob
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from builders.samples import TEXTS
from harness import DATA, ROOT, STACKMILL, run, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
DATASETS = ROOT / "datasets"
WAITS = DATASETS / "waits" / "threads.perf.txt.zst"
MAIN, BRANCH = DATASETS / "regression" / "baseline", DATASETS / "regression" / "candidate"

# Each is a copy of a path, a text, or what stackmill prints for a list of arguments. Formats are
# known by content, so perf text can stand in for a binary format that is dear to build.
STAND_INS = {
    "datasets": DATASETS,
    "main": MAIN,
    "branch": BRANCH,
    "corpus/app/db1": MAIN,
    "srv/traces/app": MAIN,
    "traces/waits": WAITS,
    "traces/misses": TEXTS["a.perf.txt"].replace("cycles", "cache-misses"),
    **dict.fromkeys(("perf.data", "trace.dat", "app-trace", "shop.etl", "shop.etl.zip"), WAITS),
    **dict.fromkeys(("server.perf.txt", "server.perf.txt.zst", "app.etl.csv"), WAITS),
    "samples.txt": "[001] 6.734120: 1000 cpu-clock:\n\t1 work (/app)\n\n",
    "app.jfr": DATA / "threads.jfr.zst",
    "shop.nettrace": DATA / "fib.nettrace.zst",
    "profiles/a.cpuprofile": TEXTS["a.cpuprofile"],
    "app.speedscope.json": TEXTS["a.speedscope.json"],
    "cpu.txt": TEXTS["bpftrace.txt"],
    **dict.fromkeys(("on.folded", "off.folded"), TEXTS["a.folded"]),
    "shop.View1.perfView.xml.zip": TEXTS["a.perfView.xml"],
    "thread-time.perfView.xml": ["export", "--format=perfview", "--state=all", WAITS],
    "cpu.pprof": ["export", "--format=pprof", WAITS],
    "block.pprof": ["export", "--format=pprof", "--state=blocked", WAITS],
    "heap.pprof": ["export", "--format=pprof", "--as=*=alloc_space:bytes", MAIN],
    **{
        f"{name}.msgpack": ["aggregate", "--label=bench=app", MAIN]
        for name in "tonight yesterday monday tuesday server 2026-01-01 history/1 history/2".split()
    },
    "all.msgpack/41": ["aggregate", "--label=build=41", "--label=host=db1", MAIN],
    "all.msgpack/42": ["aggregate", "--label=build=42", "--label=host=db1", BRANCH],
}

# Slurm's other tasks are not run, and test_nightly.py has the histories with something to accept.
EXCUSED = "shards 2-32/32 are missing|no night named '2026-12-24'"

# All that a console block can call, besides the shell's own commands.
TOOLS = "cat cmp cp cut date grep head ls mkdir mv rm sed seq sort tail tr wc".split()


def blocks_of(page):
    """(language, text) for each fenced block."""
    found = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, re.sub(f"(?m)^{indent}", "", text)) for indent, language, text in found]


def pages_with(*languages):
    pages = [page for page in PAGES if any(block[0] in languages for block in blocks_of(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def texts_of(page, *languages):
    return [text for language, text in blocks_of(page) if language in languages]


def commands_in(text, program):
    """The arguments of each call. What a shell would substitute becomes 1."""
    text = re.sub(r"\$\([^()]*\)|\$\{[^{}]*\}+|\$[\w@]+", "1", text.replace("\\\n", " "))
    for line in re.sub(r"(?m)(^|\s)# .*", "", text).split("\n"):
        if found := re.search(rf"(^|[|;&:*']|\b(?:do|then|sudo|srun)) *{program} (.*)", line):
            rest = found[2].split("'")[0] if found[1] == "'" else found[2]
            lexer = shlex.shlex(re.sub(r" \d>", " >", rest), posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = [*lexer, ";"]
            yield words[: next(at for at, word in enumerate(words) if word[0] in "|;&<>()")]


def check_parses(arguments, folder):
    """Some options look at once whether their file is there."""
    result = run(*arguments, "--help", cwd=folder, status=(0, 2))
    if missing := re.search(r"--[\w-]+: (\S+): No such file", result.err):
        write(folder / missing[1], "")
        return check_parses(arguments, folder)
    assert result.status == 0, f"stackmill {shlex.join(arguments)}\n{result.err}"


def check_runs(arguments, folder):
    """Paths are kept inside `folder`."""
    arguments = [re.sub(r"^(--[\w-]+=|@)?[/~]+|\.\./", r"\1", word) for word in arguments]
    check_parses(arguments, folder)
    if "-o" in arguments:
        (folder / arguments[arguments.index("-o") + 1]).parent.mkdir(parents=True, exist_ok=True)
    words = [
        word
        for argument in arguments
        for word in "{" not in argument and glob.glob(argument, root_dir=folder) or [argument]
    ]
    result = run(*words, cwd=folder, stdin=TEXTS["a.perf.txt"].encode(), status=(0, 1, 2, 3, 4))
    has_worked = result.status in (0, 1, 4) and "no samples" not in result.err
    is_excused = re.search(EXCUSED, result.err)
    assert has_worked or is_excused, f"stackmill {shlex.join(arguments)}\n{result.err}"


def check_session(text, folder):
    """`folder` has only datasets/."""
    tools = folder.with_name("tools")
    if not tools.exists():
        tools.mkdir()
        for path in (STACKMILL, *map(shutil.which, TOOLS)):
            (tools / Path(path).name).symlink_to(path)
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE
    ):
        assert not re.search(r"[ <>=]([/~](?!dev/null)|\.\./)", command), "it leaves its folder"
        printed = subprocess.run(
            ["/bin/bash", "-c", f"exec 2>&1; {command}"],
            cwd=folder,
            env=os.environ | {"PATH": str(tools)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        ).stdout.strip()
        pattern = "(.|\n)*".join(map(re.escape, re.split(r"(?m)\n?^ *\.\.\.$\n?", shown.strip())))
        assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    for name, source in STAND_INS.items():
        if isinstance(source, list):
            write(folder / name, run(*source).bytes)
        elif isinstance(source, str):
            write(folder / name, source)
        elif source.is_dir():
            shutil.copytree(source, folder / name)
        else:
            write(folder / name, source.read_bytes())
    return folder


@pytest.fixture
def stage(tmp_path, stand_ins):
    """Copies and not links, since an example may write anywhere in its folder."""
    return shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)


@pages_with("console")
def test_sessions_print_what_they_show(page, tmp_path):
    folder = shutil.copytree(DATASETS, tmp_path / "clone" / "datasets").parent
    for text in texts_of(page, "console"):
        check_session(text, folder)


SCRIPTS = ("sh", "bash", "yaml", "cron", "crontab", "")


@pages_with(*SCRIPTS)
def test_commands_run(page, stage):
    for arguments in commands_in("\n".join(texts_of(page, *SCRIPTS)), "stackmill"):
        check_runs(arguments, stage)


def test_commands_of_example_files_parse(tmp_path):
    texts = [path.read_text() for path in (ROOT / "docs" / "examples").glob("*.yml")]
    commands = list(commands_in("\n".join(texts), "stackmill"))
    assert commands
    for arguments in commands:
        check_parses(arguments, tmp_path)


def test_examples_in_the_help_run(stage):
    overview = run("--help").out
    names = re.findall(r"^  (\w+(?: [\w-]+)?)  ", overview.split("Commands:")[1], re.MULTILINE)
    assert {"aggregate", "sched on-cpu"} <= set(names)
    for text in (overview, *(run(*name.split(), "--help").out for name in names)):
        for arguments in commands_in(text.split("Examples:")[1].split("\n\n")[0], "stackmill"):
            check_runs(arguments, stage)


def test_commands_of_the_cluster_driver_parse(tmp_path):
    """They are never run, since they name a scheduler."""
    script = "from stackmill_cluster import *; print(*parse_arguments()[1], sep='\\n')"
    text = "\n".join(text for page in PAGES for text in texts_of(page, *SCRIPTS))
    commands = list(commands_in(text, "stackmill-cluster"))
    assert commands
    for arguments in commands:
        command = [sys.executable, "-B", "-c", script, *arguments]
        passed_on = subprocess.check_output(command, cwd=ROOT / "pipeline" / "cluster", text=True)
        check_parses(["aggregate", *passed_on.splitlines()], tmp_path)


def test_make_targets_exist():
    listed = subprocess.check_output(["make", "-s", "help"], cwd=ROOT, text=True)
    calls = re.findall(
        r"(?:^|`|sudo )make ((?:[a-z]+\b(?!/) ?)+)", "".join(map(Path.read_text, PAGES)), re.M
    )
    assert {"setup", "demo"} <= set(" ".join(calls).split()) <= set(re.findall(r"(?m)^\S+", listed))


@pages_with("python")
def test_python_runs(page, stage):
    subprocess.run([sys.executable, "-c", "".join(texts_of(page, "python"))], cwd=stage, check=True)


@pages_with("c")
def test_c_compiles(page):
    """A block that defines no function is the body of one, and has the public headers."""
    includes = "".join(f'#include "{path}"\n' for path in (ROOT / "include").rglob("*.h"))
    flags = "-std=gnu11 -D_GNU_SOURCE -I. -Iinclude -Wall -Wno-unused -Werror -fsyntax-only -xc -"
    for text in texts_of(page, "c"):
        if "\n{\n" not in text:
            text = f"{includes}void body(void) {{\n{text}}}\n"
        subprocess.run(["gcc", *flags.split()], input=text, text=True, cwd=ROOT, check=True)


def with_row(path, row, above, folder):
    table = (ROOT / path).read_text().replace(f"ROW({above})", f"ROW({row}) ROW({above})")
    return write(folder / Path(path).name, table)


def test_a_format_and_an_output_are_one_file_and_one_row_each(tmp_path):
    """The changed tables are linked before the library, and so take the place of its own."""
    program, build = tmp_path / "stackmill", Path(STACKMILL).parent
    if b".gnu.lto_" in (build / "libstackmill.a").read_bytes():
        pytest.skip("an optimising link takes half a minute; the sanitizers' builds run this")
    reader, output = texts_of(ROOT / "docs" / "extending.md", "c")
    sources = (
        write(tmp_path / "toy_reader.c", reader),
        write(tmp_path / "toy_output.c", output),
        with_row("stages/parse/format.c", "toy_format", "folded_format", tmp_path),
        with_row("stages/emit/output.c", "toy_output", "svg_output", tmp_path),
    )
    rule = (
        f"toy: ; $(CC) $(LINK_FLAGS) -o {program} {shlex.join(map(str, sources))} "
        "$(call objects,$(CLI_SOURCES)) $(BUILD)/libstackmill.a $(ALLOCATOR) $(LIBRARY_LIBS)"
    )
    subprocess.run(["make", "-s", f"BUILD={build}", "--eval", rule, "toy"], cwd=ROOT, check=True)

    def toy(*arguments):
        return subprocess.check_output([program, *arguments], cwd=tmp_path, text=True)

    write(tmp_path / "traces" / "a", "toy 5 main parse\ntoy 7 main write\n")
    toy("export", "traces", "-o", "out.toy")
    assert (tmp_path / "out.toy").read_text() == "1 0 0 main\n2 1 5 parse\n3 1 7 write\n"
    assert toy("--complete", "export", "--format", "t").split() == ["toy"]
    assert "(.toy)" in toy("export", "--help") and "(.toy)" in toy("--man")


@pages_with("rules", "runs")
def test_files_of_rules_and_runs_are_accepted(page, tmp_path):
    for option in ("rules", "runs"):
        for text in texts_of(page, option):
            run("info", f"--{option}", write(tmp_path / option, text), "-", stdin=b"a;b 1\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize(
    "line",
    (
        "stackmill topp perf.data",
        "perf script | stackmill top --symbols gone --no-such-option - >out",
        "for k in 1 2; do stackmill aggregate --shard $k traces; done",
        "stackmill top --fold '(a' \\\n  gone.data",
        "stackmill top --by tid tonight.msgpack",
        "stackmill top gone.data",
        "stackmill top --where comm=nobody perf.data",
    ),
)
def test_wrong_command_is_found(line, stage):
    (arguments,) = commands_in(line, "stackmill")
    with pytest.raises(AssertionError, match="^stackmill "):
        check_runs(arguments, stage)


def test_wrong_output_is_found(tmp_path):
    folder = tmp_path / "clone"
    folder.mkdir()
    check_session("$ seq 4\n1\n...\n4\n\n$ rm -f x\n", folder)
    for text in ("$ seq 4\n1\n...\n5\n", "$ seq 1\n", "$ perf record\n"):
        with pytest.raises(AssertionError):
            check_session(text, folder)
