"""The pprof reader, on profiles that are encoded here."""

import collections
import gzip
import random

import pytest
from harness import assert_damage_is_accounted_for, folded, run, table, write

CPU = ["samples/count", "cpu/nanoseconds"]
HEAP = ["alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes"]


def varint(number):
    number, out = number % 2**64, bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out) + bytes([number])


def field(number, *content):
    if len(content) == 1 and isinstance(content[0], int):
        return varint(number << 3) + varint(content[0])
    return varint(number << 3 | 2) + varint(sum(map(len, content))) + b"".join(content)


class Profile:
    def __init__(self, types, period=None, default=None):
        self.strings, self.ids, self.tables, self.samples = {b"": 0}, {}, [], []
        self.head = [self.value_type(1, type) for type in types]
        if period:
            self.head += [self.value_type(11, period[0]), field(12, period[1])]
        if default:
            self.head.append(field(14, self.string(default)))

    def string(self, text):
        key = text.encode(errors="surrogateescape")
        return self.strings.setdefault(key, len(self.strings))

    def value_type(self, number, type):
        name, unit = map(self.string, type.split("/"))
        return field(number, field(1, name), field(2, unit))

    def entry(self, number, *content):
        """Ids are keys, so they are far from positions."""
        if (number, content) not in self.ids:
            self.ids[number, content] = 2**63 - len(self.ids) * 1000
            self.tables.append(field(number, field(1, self.ids[number, content]), *content))
        return self.ids[number, content]

    def location(self, text):
        """[MODULE`]OUTER[>INLINED...]; a `?` has no lines."""
        module, _, names = text.rpartition("`")
        mapping = self.entry(3, field(5, self.string(module))) if module else 0
        names = [name for name in reversed(names.split(">")) if name != "?"]
        functions = [self.entry(5, field(2, self.string(name))) for name in names]
        return self.entry(4, field(2, mapping), *(field(4, field(1, id)) for id in functions))

    def add(self, stack, *values, packed=True, **labels):
        locations = {text: self.location(text) for text in dict.fromkeys(stack.split())}
        ids = [locations[text] for text in reversed(stack.split())]
        if packed:
            parts = [field(1, *map(varint, ids)), field(2, *map(varint, values))]
        else:
            parts = [field(1, id) for id in ids] + [field(2, value) for value in values]
        for key, value in labels.items():
            value = field(3, value) if isinstance(value, int) else field(2, self.string(value))
            parts.append(field(3, field(1, self.string(key)), value))
        self.samples.append(field(2, *parts))
        return self

    def names(self):
        return [field(6, text) for text in self.strings]

    def bytes(self):
        """In Go's order, with the strings last."""
        return b"".join(self.head + self.samples + self.tables + self.names())


def stacks(profile, *options, **more):
    return folded("-", *options, stdin=profile.bytes(), **more)


def metrics(profile):
    rows = table("info", "-", stdin=profile.bytes())["metrics"]
    return {f"{row['name']}/{row['unit']}": (row["count"], row["running"]) for row in rows}


def test_inlined_calls_are_frames_in_calling_order():
    profile = Profile(CPU).add("main a>b>c leaf", 2, 20).add("main", 1, 10, packed=False)
    assert stacks(profile) == {"main;a;b;c;leaf": "20", "main": "10"}
    assert stacks(profile, "--value", "count") == {"main;a;b;c;leaf": "2", "main": "1"}


def test_a_location_without_a_name_is_its_module():
    profile = Profile(CPU).add("/bin/app`f /lib/libc.so`? /lib/libm.so`f [vdso]` ?", 1, 10)
    assert stacks(profile) == {"f;[libc.so];f;[vdso];[unknown]": "10"}
    (stack,) = stacks(profile, "--modules")
    assert stack.startswith("app`f;") and ";libm.so`f;" in stack


def test_names_are_kept_but_repaired_to_utf8():
    assert stacks(Profile(CPU).add("f+0x1 unknown a\udcffb", 1, 1)) == {
        "f+0x1;unknown;a\ufffdb": "1"
    }


@pytest.mark.parametrize(
    "types, period, values, expected",
    [
        (CPU, None, [3, 30], {"time/ns": (3, 30)}),
        (["cpu/milliseconds"], None, [3], {"time/ns": (1, 3_000_000)}),
        (["samples/count"], ("cpu/microseconds", 10), [3], {"time/ns": (3, 30_000)}),
        (["samples/count"], ("cpu/nanoseconds", 0), [3], {"samples/count": (3, 3)}),
        (
            ["samples/count", "time/nanoseconds"],
            ("wallclock/nanoseconds", 10),
            [3, 30],
            {"wall/ns": (3, 30)},
        ),
        (["cycles_samples/count", "cycles/count"], None, [3, 900], {"cycles/count": (3, 900)}),
        (["alloc-size/bytes"], None, [-64], {"alloc_space/bytes": (1, -64)}),
        (
            ["cpu/nanoseconds", "cpu-time/nanoseconds"],
            None,
            [5, 6],
            {"time/ns": (1, 5), "cpu-time/ns": (1, 6)},
        ),
    ],
)
def test_sample_types_become_metrics(types, period, values, expected):
    assert metrics(Profile(types, period).add("f", *values)) == expected


@pytest.mark.parametrize("default, value", [(None, "4"), ("alloc_space", "2"), ("absent", "4")])
def test_the_default_type_is_shown_or_else_the_last(default, value):
    assert stacks(Profile(HEAP, default=default).add("f", 100, 2, 3, 4)) == {"f": value}


def test_a_sample_is_one_record_whatever_its_values():
    profile = Profile(HEAP).add("f", 1, 2, 3, 4).add("g", 0, 0, 0, 0).add("h", 0, 0, -1, -(2**62))
    (report,) = table("info", "-", stdin=profile.bytes())["inputs"]
    assert (report["records"], report["used"]) == (3, 3)
    assert stacks(profile) == {"f": "4", "h": str(-(2**62))}


def test_delays_are_blocked_time_and_locks_differ_from_channels():
    profile = Profile(["contentions/count", "delay/nanoseconds"])
    profile.add("f sync.(*Mutex).Lock", 2, 50).add("f runtime.chanrecv1", 1, 70)
    assert stacks(profile, "--state", "blocked") == {
        "f;sync.(*Mutex).Lock;[blocked: lock]": "50",
        "f;runtime.chanrecv1;[blocked: sync]": "70",
    }
    assert metrics(profile) == {"time/ns": (3, 0)}


def test_labels_name_the_thread():
    profile = Profile(CPU).add("f", 1, 1, thread_name="a", thread_id=7, pid="3", bytes=16)
    profile.add("f", 1, 2, comm="b", tid="8").add("f", 1, 4)
    assert stacks(profile, "--by", "comm,pid,tid") == {"a;3;7;f": "1", "b;8;f": "2", "f": "4"}


def test_text_labels_are_keys_and_numeric_labels_are_not():
    profile = Profile(CPU).add("f", 1, 1, zone="b", api="get", bytes=16)
    profile.add("f", 1, 2, api="get", zone="b", bytes=32).add("f", 1, 4, api="put")
    assert stacks(profile) == {"get;b;f": "3", "put;f": "4"}
    assert stacks(profile, "--by", "none", "--where", "api=put") == {"f": "4"}


def test_counts_that_overflow_together_are_refused():
    profile = Profile(CPU)
    for _ in range(4):
        profile.add("f", -(2**63), 1)
    assert "2^63" in run("top", "-", stdin=profile.bytes(), status=2).err


@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_fields_does_not_matter(seed, tmp_path):
    rng, profile, expected = (
        random.Random(seed),
        Profile(["cpu/nanoseconds"]),
        collections.Counter(),
    )
    for depth in [3000] + rng.choices([1, 3, 9], k=200):
        stack = " ".join(rng.choices(["a", "b>c", "m`d", "e"], k=depth))
        value = rng.randrange(1, 2**40)
        profile.add(stack, value, packed=rng.random() < 0.9)
        expected[stack.replace(" ", ";").replace(">", ";").replace("m`", "")] += value
    parts = [b"".join(profile.names()), *profile.head, *profile.tables, *profile.samples]
    rng.shuffle(parts)
    write(tmp_path / "nameless", gzip.compress(b"".join(parts) + field(99, b"newer"), 1))
    assert folded(tmp_path) == {stack: str(value) for stack, value in expected.items()}


def test_a_profile_is_known_when_its_sample_types_come_late(tmp_path):
    profile = Profile(CPU).add("a b c d", 1, 1)
    parts = profile.samples * 5000 + profile.head + profile.tables + profile.names()
    write(tmp_path / "nameless", b"".join(parts))
    assert folded(tmp_path) == {"a;b;c;d": "5000"}


def test_a_cut_keeps_the_samples_that_are_whole():
    profile = Profile(CPU).add("first", 1, 1).add("second", 1, 2)
    result = run("export", "--format", "folded", "-", stdin=profile.bytes()[:-2], status=3)
    assert result.out == "first 1\n" and "byte " in result.err


@pytest.mark.parametrize(
    "bad, cause",
    [
        (field(2, field(1, 5), field(2, 1)), "location, function or name"),
        (field(2, field(2, 1), field(2, 1)), "one value for each"),
        (field(2, b"\x0a\x7f"), "malformed"),
        (field(2, field(2, 1), field(3, field(1, 99))), "label"),
        (field(2, field(2, 2**62)), "more than 2^63"),
    ],
)
def test_a_bad_sample_is_named_and_the_others_are_kept(bad, cause):
    good = Profile(["cpu/microseconds"]).add("f", 1).bytes()
    result = run("export", "--format", "folded", "-", stdin=good + bad, status=3)
    assert result.out == "f 1000\n"
    assert f"byte {len(good)}: " in result.err and cause in result.err


@pytest.mark.parametrize(
    "content, cause",
    [
        (Profile(CPU).add("f", 1, 1).bytes() * 2, "defined twice"),
        (Profile(CPU).add(">".join("f" * 1025), 1, 1).bytes(), "limit of 1024 calls"),
        (Profile(CPU).add((">".join("f" * 1024) + " ") * 1025, 1, 1).bytes(), "deeper than"),
        (Profile(CPU * 513).bytes(), "limit of 1024 sample types"),
        (b"heap profile: 1: 2 [3: 4] @ heap/1048576\n", "debug=1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_the_reason(content, cause):
    assert cause in run("top", "-", stdin=content, status=2).err


def test_cuts_and_corruptions_are_survived(tmp_path):
    rng, profile = random.Random(1), Profile(HEAP)
    for number in range(20):
        profile.add(f"m`main f{number % 7}>g h{number}", 1, 2, 3, 4, bytes=number)
    whole = profile.bytes()
    for number in range(300):
        at = rng.randrange(7, len(whole))
        write(tmp_path / f"cut{number}.pprof", whole[:at])
        write(tmp_path / f"hit{number}.pprof", whole[:at] + rng.randbytes(1) + whole[at + 1 :])
    assert_damage_is_accounted_for(tmp_path, 600)
