"""The JFR reader, on recordings that are encoded here and on a real one."""

import collections
import random
import struct
import subprocess

import pytest
from harness import DATA, assert_damage_is_accounted_for, folded, run, table, write

MS = 1_000_000
REAL = DATA / "threads.jfr.zst"
STRING, THREAD, STACK = "java.lang.String", "java.lang.Thread", "jdk.types.StackTrace"
CLASS, SYMBOL, METHOD = "java.lang.Class", "jdk.types.Symbol", "jdk.types.Method"
STATE = "jdk.types.ThreadState"

# A `*` marks a constant, and `[]` an array.
SAMPLE = f"startTime:long sampledThread:*{THREAD} stackTrace:*{STACK} state:*{STATE}"
EVENT = f"startTime:long eventThread:*{THREAD} stackTrace:*{STACK}"
WAIT = f"{EVENT} duration:long"
TYPES = {
    **dict.fromkeys(["long", "boolean", "double", STRING, "jdk.ActiveRecording"], ""),
    SYMBOL: f"string:{STRING}",
    STATE: f"name:{STRING}",
    CLASS: f"name:*{SYMBOL}",
    THREAD: f"osThreadId:long load:double javaName:{STRING}",
    METHOD: f"type:*{CLASS} name:*{SYMBOL} descriptor:*{SYMBOL}",
    "Frame": f"lines:[]long method:*{METHOD}",
    STACK: "frames:[]Frame truncated:boolean",
    "jdk.ActiveSetting": f"startTime:long id:long name:{STRING} value:{STRING}",
    "jdk.JVMInformation": "pid:long",
    "jdk.CPUTimeSamplesLost": "lostSamples:long",
    "jdk.ExecutionSample": SAMPLE,
    "jdk.NativeMethodSample": SAMPLE,
    "profiler.WallClockSample": f"{SAMPLE} samples:long",
    "jdk.CPUTimeSample": f"{EVENT} samplingPeriod:long",
    "jdk.ThreadStart": EVENT,
    "jdk.DataLoss": "amount:long",
    "jdk.JavaMonitorEnter": WAIT,
    "jdk.JavaMonitorWait": WAIT,
    "jdk.ThreadSleep": WAIT,
    "jdk.SocketRead": WAIT,
    "jdk.ThreadPark": f"{WAIT} parkedClass:*{CLASS}",
    "jdk.FileRead": f"{WAIT} path:{STRING}",
    "jdk.ObjectAllocationSample": f"{EVENT} weight:long",
    "jdk.ObjectAllocationInNewTLAB": f"{EVENT} allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": f"{EVENT} allocationSize:long",
}


def integer(number):
    number, out = number % 2**64, bytearray()
    while number > 127 and len(out) < 8:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out) + bytes([number])


def counted(items):
    items = list(items)
    return integer(len(items)) + b"".join(items)


def utf8(text):
    return b"\3" + integer(len(text.encode())) + text.encode()


def event(type_id, content):
    """The size is padded to four bytes, as the JVM does."""
    size = 4 + len(integer(type_id)) + len(content)
    padded = bytes(size >> 7 * i & 127 | (i < 3) << 7 for i in range(4))
    return padded + integer(type_id) + content


class Chunk:
    def __init__(self, first_id=2, rate=10**9, start=10**18, string=utf8, types=TYPES):
        self.types, self.ids = types, {name: first_id + i for i, name in enumerate(types)}
        self.rate, self.start, self.string = rate, start, string
        self.pools, self.events = collections.defaultdict(dict), []

    def constant(self, type, content):
        """Keys take all nine bytes."""
        pool = self.pools[type]
        return pool.setdefault(content, integer(2**64 - 1 - len(pool)))

    def symbol(self, text):
        return self.constant(SYMBOL, self.string(text))

    def class_named(self, name):
        return self.constant(CLASS, self.symbol(name))

    def frame(self, text):
        """CLASS.METHOD, or LIBRARY`FUNCTION."""
        owner, _, name = text.rpartition("`" if "`" in text else ".")
        descriptor = self.symbol("()L;" if "`" in text else "()V")
        method = self.constant(METHOD, self.class_named(owner) + self.symbol(name) + descriptor)
        return counted([b"\7"]) + method

    def add(self, type, stack, *values, at=0, thread="t", tid=1, truncated=False):
        frames = counted(map(self.frame, reversed(stack.split()))) + bytes([truncated])
        content = integer(at) + self.constant(THREAD, integer(tid) + bytes(8) + self.string(thread))
        content += self.constant(STACK, frames) if stack else b"\0"
        rest = [value if isinstance(value, bytes) else integer(value) for value in values]
        return self.raw(type, content + b"".join(rest))

    def raw(self, type, content):
        self.events.append(event(self.ids[type], content))
        return self

    def sample(self, stack, *values, type="jdk.ExecutionSample", state="RUNNABLE", **options):
        state = self.constant(STATE, utf8(f"STATE_{state}"))
        return self.add(type, stack, state, *values, **options)

    def set(self, type="jdk.ExecutionSample", at=0, **settings):
        for name, value in settings.items():
            head = integer(at) + integer(self.ids[type])
            self.raw("jdk.ActiveSetting", head + self.string(name) + self.string(str(value)))
        return self

    def metadata(self):
        strings = {}

        def element(tag, attributes, children=()):
            texts = [tag, *(str(text) for pair in attributes.items() for text in pair)]
            tag, *rest = [integer(strings.setdefault(text, len(strings))) for text in texts]
            return tag + integer(len(attributes)) + b"".join(rest) + counted(children)

        def field(text):
            name, type = text.split(":")
            attributes = {"name": name, "class": self.ids[type.lstrip("*[]")]}
            attributes |= {"constantPool": "true"} if "*" in type else {}
            return element("field", attributes | ({"dimension": 1} if "[]" in type else {}))

        classes = [
            element("class", {"name": name, "id": self.ids[name]}, map(field, fields.split()))
            for name, fields in self.types.items()
        ]
        root = element("root", {}, [element("metadata", {}, classes)])
        return event(0, bytes(3) + counted(map(utf8, strings)) + root)

    def checkpoint(self):
        pools = [
            integer(self.ids[type]) + counted(key + content for content, key in pool.items())
            for type, pool in self.pools.items()
        ]
        return event(1, bytes(4) + counted(pools))

    def bytes(self, major=2):
        body = self.metadata() + b"".join(self.events) + self.checkpoint()
        header = (b"FLR\0", major, 1, 68 + len(body), 0, 68, self.start, 0, 0, self.rate, 1)
        return struct.pack(">4sHHQQQQQQQI", *header) + body


def jdk(**options):
    return Chunk(**options).set(period="20 ms")


def async_profiler(event, **settings):
    return Chunk().set("jdk.ActiveRecording", event=event).set(**settings)


def stacks(chunks, *options, **more):
    chunks = chunks if isinstance(chunks, list) else [chunks]
    return folded("-", *options, stdin=b"".join(chunk.bytes() for chunk in chunks), **more)


def metrics(chunk):
    rows = table("info", "-", stdin=chunk.bytes())["metrics"]
    return {f"{r['name']}/{r['unit']}": (r["count"], r["running"], r["blocked"]) for r in rows}


def test_a_real_recording_has_its_threads_samples_and_waits():
    counts = folded(REAL, "--value", "count")
    assert sum(map(int, counts.values())) == 347
    assert sum(map(int, folded(REAL).values())) == 347 * 10 * MS
    assert sum(int(n) for stack, n in counts.items() if ".hotThreeQuarters" in stack) == 206
    waits = {(s.split(";")[0], s.split(";")[-1]) for s in folded(REAL, "--state", "blocked")}
    assert waits >= {("lock-a", "[blocked: lock]"), ("pool-7:12", "[blocked: park]")}


def test_samples_have_their_thread_process_and_time():
    chunk = jdk(rate=2000).raw("jdk.JVMInformation", integer(9))
    chunk.sample("a/b/C.f D.g", at=2500, thread="one", tid=4).sample("", thread="virtual", tid=0)
    assert stacks(chunk, "--by", "comm,pid,tid,time=1s") == {
        "one;9;4;1s;a.b.C.f;D.g": str(20 * MS),
        "virtual;9;0s": str(20 * MS),
    }


def test_a_sample_weighs_the_period_of_its_time():
    chunk = Chunk().sample("A.late", at=9).set(period="1 s", at=8).set(period="20 ms", at=1)
    chunk.sample("A.early").set("jdk.NativeMethodSample", period="7ms")
    chunk.sample("A.read", type="jdk.NativeMethodSample")
    assert stacks(chunk) == {"t;A.early": str(20 * MS), "t;A.late": str(1000 * MS)}
    assert stacks(chunk, "--metric", "wall") == {"t;A.read": str(7 * MS)}


def test_without_a_period_samples_are_counted_and_the_user_is_told():
    chunk = Chunk().sample("A.f")
    assert metrics(chunk) == {"samples/count": (1, 1, 0)}
    assert "jdk.ActiveSetting" in run("top", "-", stdin=chunk.bytes()).err


def test_a_truncated_stack_does_not_mix_with_whole_ones():
    chunk = jdk().sample("A.f B.g").sample("A.f B.g", truncated=True)
    chunk.add("jdk.ThreadSleep", "A.f", 5, truncated=True)
    assert stacks(chunk, "--state", "all", "--value", "count") == {
        "t;A.f;B.g": "1",
        "t;[truncated];A.f;B.g": "1",
        "t;[truncated];A.f;[blocked: sleep]": "1",
    }
    assert "stackdepth" in run("top", "-", stdin=chunk.bytes()).err


def test_cpu_time_samples_are_not_added_to_execution_samples():
    chunk = jdk(rate=10**6).sample("A.f").add("jdk.CPUTimeSample", "A.f", 3)
    chunk.raw("jdk.CPUTimeSamplesLost", integer(5))
    assert metrics(chunk) == {"time/ns": (1, 3000, 0), "execution/ns": (1, 20 * MS, 0)}
    assert table("info", "-", stdin=chunk.bytes())["inputs"][0]["lost"] == 5
    chunk.raw("jdk.DataLoss", integer(2000))
    assert table("info", "-", stdin=chunk.bytes())["inputs"][0]["lost"] == 105


def test_waits_are_blocked_time_with_their_reasons():
    chunk = jdk(rate=2 * 10**9)
    for type in "JavaMonitorEnter", "JavaMonitorWait", "ThreadSleep", "SocketRead":
        chunk.add(f"jdk.{type}", f"A.{type}", 10)
    for blocker in "ReentrantLock$Sync", "AbstractQueuedSynchronizer$ConditionObject":
        chunk.add(
            "jdk.ThreadPark", "", 10, chunk.class_named(f"java/util/concurrent/locks/{blocker}")
        )
    chunk.add("jdk.FileRead", "A.file", 10, utf8("f")).add("jdk.FileRead", "A.stdin", 10, b"\0")
    assert stacks(chunk, "--state", "blocked", "--by", "none") == {
        "A.JavaMonitorEnter;[blocked: lock]": "5",
        "A.JavaMonitorWait;[blocked: sync]": "5",
        "A.ThreadSleep;[blocked: sleep]": "5",
        "A.SocketRead;[blocked: network]": "5",
        "A.file;[blocked: disk]": "5",
        "A.stdin;[blocked: unknown]": "5",
        "[blocked: lock]": "5",
        "[blocked: park]": "5",
    }


def test_a_wait_is_divided_in_time_and_counts_once():
    chunk = jdk(rate=1000).add("jdk.ThreadSleep", "A.f", 2000, at=500)

    def pieces(*options):
        found = stacks(chunk, "--state", "blocked", *options)
        return {stack.split(";")[0]: int(value) for stack, value in found.items()}

    assert pieces("--by", "time=1s") == {"0s": 500 * MS, "1s": 1000 * MS, "2s": 500 * MS}
    assert pieces("--by", "time=1s", "--value", "count") == {"0s": 1, "1s": 0, "2s": 0}
    assert pieces("--time-range", "1s..2200ms") == {"t": 1200 * MS}
    assert pieces("--time-range", "3s..") == {}

    chunk = jdk(rate=1000).add("jdk.ThreadSleep", "A.f", 9000, at=2**64 - 8500)
    assert pieces("--by", "time=1s") == {"-9s": 8500 * MS, "0s": 500 * MS}


def test_allocation_from_before_the_recording_is_left_out():
    kind = "jdk.ObjectAllocationSample"
    chunk = jdk().add(kind, "A.f", 7, at=9).add(kind, "A.past", 10**9, at=5)
    chunk.add(kind, "A.g", 3, at=2, thread="new", tid=2)
    chunk.add("jdk.ThreadStart", "", at=1, thread="new", tid=2)
    assert stacks(chunk, "--metric", "alloc_space") == {"t;A.f": "7", "new;A.g": "3"}


def test_only_the_earliest_allocation_of_a_platform_thread_is_left_out():
    kind, chunks = "jdk.ObjectAllocationSample", [jdk(), jdk()]
    for at in 9, 7, 8, 3:
        chunks[0].add(kind, f"A.at{at}", 1, at=at)
    chunks[0].add(kind, "A.f", 1, at=1, thread="virtual", tid=0)
    chunks[1].add(kind, "A.at20", 1, at=20)
    assert set(stacks(chunks)) == {"t;A.at7", "t;A.at8", "t;A.at9", "t;A.at20", "virtual;A.f"}
    (report,) = table("info", "-", stdin=chunks[0].bytes())["inputs"]
    assert (report["records"], report["used"]) == (6, 4)


def test_a_sampled_lock_weighs_at_least_its_interval():
    chunk = async_profiler("cpu").set("jdk.JavaMonitorEnter", lock=10 * MS)
    chunk.add("jdk.JavaMonitorEnter", "A.f", 1000).add("jdk.JavaMonitorEnter", "A.g", 50 * MS)
    assert metrics(chunk) == {"time/ns": (2, 0, 60 * MS)}


@pytest.mark.parametrize("rate", ("100/s", "off"))
def test_throttled_waits_get_a_notice(rate):
    chunk = jdk().set("jdk.SocketRead", throttle=rate).add("jdk.SocketRead", "A.f", 5)
    assert ("throttle" in run("info", "-", stdin=chunk.bytes()).err) == (rate != "off")


def test_allocation_is_taken_from_one_kind_of_event():
    chunk = jdk().add("jdk.ThreadStart", "").add("jdk.ObjectAllocationSample", "A.f", 1000, at=1)
    assert metrics(chunk) == {"alloc_space/bytes": (1, 1000, 0)}
    chunk.add("jdk.ObjectAllocationInNewTLAB", "A.f", 16, 900)
    chunk.add("jdk.ObjectAllocationOutsideTLAB", "A.f", 90)
    assert metrics(chunk) == {"alloc_space/bytes": (2, 990, 0)}


@pytest.mark.parametrize(
    "event, settings, expected",
    [
        ("cpu", {"interval": 0}, {"time/ns": (2, 20 * MS, 0)}),
        ("wall", {"interval": 0}, {"wall/ns": (2, 50 * MS, 50 * MS)}),
        ("itimer", {"interval": 5, "wall": 7}, {"time/ns": (1, 5, 0), "wall/ns": (1, 0, 7)}),
        ("cycles", {"interval": 1000}, {"cycles/count": (2, 2000, 0)}),
        ("cycles", {"interval": 0}, {"cycles/samples": (2, 2, 0)}),
    ],
)
def test_async_profilers_settings_say_what_a_sample_measures(event, settings, expected):
    chunk = async_profiler(event, **settings)
    chunk.sample("A.f", state="DEFAULT").sample("A.g", state="SLEEPING")
    assert metrics(chunk) == expected


def test_a_batch_of_wall_samples_counts_each():
    chunk = async_profiler("wall", interval=10)
    chunk.sample("a/B.f /lib/libc.so.6`read", 3, type="profiler.WallClockSample", state="SLEEPING")
    assert stacks(chunk, "--state", "all", "--modules") == {
        "t;a.B.f;libc.so.6`read;[blocked: unknown]": "30"
    }


def test_each_chunk_has_its_own_ids_and_inherits_settings():
    first = async_profiler("cpu", interval=3).sample("A.f")
    second = Chunk(first_id=200, start=10**18 + 10**9).sample("B.g")
    third = jdk(start=10**18 + 2 * 10**9).sample("C.h")
    assert stacks([first, second, third], "--by", "time=1s") == {
        "0s;A.f": "3",
        "1s;B.g": "3",
        "2s;C.h": str(20 * MS),
    }


@pytest.mark.parametrize("encoding", ["latin1", "chars", "constant"])
def test_every_encoding_of_strings_is_read(encoding):
    def string(text):
        units = struct.iter_unpack("<H", text.encode("utf-16le"))
        return {
            "latin1": lambda: b"\5" + integer(len(text)) + text.encode("latin1"),
            "chars": lambda: b"\4" + counted(integer(unit) for (unit,) in units),
            "constant": lambda: b"\2" + chunk.constant(STRING, utf8(text)),
        }[encoding]()

    name = "é" if encoding == "latin1" else "é\U0001f600"
    chunk = Chunk(string=string)
    chunk.set(period="1 ms").sample(f"{name}.f", thread=name)
    assert stacks(chunk) == {f"{name};{name}.f": str(MS)}


@pytest.mark.parametrize("seed", range(3))
def test_random_samples_add_up(seed):
    rng, expected = random.Random(seed), collections.Counter()
    chunks = [jdk(first_id=rng.randrange(2, 10**6)) for _ in range(3)]
    for _ in range(300):
        thread, frames = rng.choice("xyz"), rng.choices(["A.a", "B.b", "C.c"], k=rng.randrange(6))
        rng.choice(chunks).sample(" ".join(frames), thread=thread, at=rng.randrange(2**40))
        expected[";".join([thread, *frames])] += 1
    assert stacks(chunks, "--value", "count") == {key: str(n) for key, n in expected.items()}


def test_a_cut_keeps_the_whole_chunks_and_invents_no_stack():
    content = jdk().sample("A.whole").bytes() + jdk().sample("A.cut").bytes()[:-9]
    result = run("export", "--format", "folded", "-", stdin=content, status=3)
    assert result.out == f"t;A.whole {20 * MS}\n" and f"byte {len(content)}: " in result.err


def endless(fields, content):
    chunk = Chunk(types=TYPES | {"Odd": fields, "Empty": ""})
    chunk.constant("Odd", content)
    return chunk.bytes()


def overexpanded():
    chunk = jdk()
    owner = chunk.class_named("A" * 20_000)
    methods = [chunk.constant(METHOD, owner + integer(i) + b"\0") for i in range(400)]
    stack = chunk.constant(STACK, counted(b"\0" + method for method in methods) + b"\0")
    return chunk.raw("jdk.ExecutionSample", bytes(2) + stack + b"\0").bytes()


@pytest.mark.parametrize(
    "content, cause",
    [
        (jdk().bytes(major=1), "JFR version 1.1 is not read"),
        (jdk(rate=0).bytes(), "clock"),
        (jdk().bytes() + b"junk", "no chunk starts here"),
        (jdk().raw("jdk.ExecutionSample", b"").bytes(), "fields of its type"),
        (endless("self:Odd", b""), "nested"),
        (endless("items:[]Empty", integer(2**62)), "no fields"),
        (overexpanded(), "100 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(content, cause):
    assert cause in run("top", "-", stdin=content, status=(2, 3)).err


def test_cuts_and_corruptions_are_survived(tmp_path):
    rng = random.Random(1)
    whole = subprocess.run(["zstd", "-dc", REAL], check=True, capture_output=True).stdout
    for number in range(40):
        at = rng.randrange(4, len(whole) if number % 4 else 68)
        write(tmp_path / f"cut{number}.jfr", whole[:at])
        write(tmp_path / f"hit{number}.jfr", whole[:at] + rng.randbytes(2) + whole[at + 2 :])
    assert_damage_is_accounted_for(tmp_path, 80)
