"""Made-up schedules, written as each Linux tracer would record them. The tests use them too."""

import random
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator

SECOND = 10**9
START = 100 * SECOND
PAGE = 4096
COMMS = ["my worker", "pool-7:12", "a pid=1", "x-1 [0] 2.0: y", "kworker/u8:3", "é"]
STATE_BITS = {"R": 0, "S": 1, "D": 2, "I": 128, "R+": 256}

# The fields of each tracepoint, as name and struct code, and how the kernel prints them.
TRACEPOINTS = {
    "sched_switch": (
        "prev_comm:16s prev_pid:i prev_prio:i prev_state:q next_comm:16s next_pid:i next_prio:i",
        "prev_comm={} prev_pid={} prev_prio={} prev_state={} ==> "
        "next_comm={} next_pid={} next_prio={}",
    ),
    "sched_waking": ("comm:16s pid:i prio:i target_cpu:i", "comm={} pid={} prio={} target_cpu={}"),
    "sched_stat_runtime": ("comm:16s pid:i runtime:i", "comm={} pid={} runtime={} [ns]"),
    "softirq_entry": ("vec:i", "vec={} [action=TIMER]"),
    "softirq_exit": ("vec:i", "vec={} [action=TIMER]"),
}
FIELDS = {
    name: [tuple(item.split(":")) for item in fields.split()]
    for name, (fields, _) in TRACEPOINTS.items()
}
IDS = {name: number for number, name in enumerate(TRACEPOINTS, 1)}


@dataclass
class Event:
    time: int
    cpu: int
    comm: str
    tid: int
    name: str
    values: tuple[int | str, ...]
    lost_before: int = 0

    def packed(self, order: str, state_bits: dict[str, int]) -> bytes:
        values = [
            state_bits[str(value)] if name == "prev_state" else value
            for (name, _), value in zip(FIELDS[self.name], self.values)
        ]
        return struct.pack(
            order + "".join(code for _, code in FIELDS[self.name]),
            *(value.encode() if isinstance(value, str) else value for value in values),
        )


@dataclass
class Schedule:
    """All are asleep at both ends, so it can be repeated. It must last less than a second."""

    cpus: int
    events: list[Event] = field(default_factory=list)
    stays: list[tuple[int, str, int, int, int, str]] = field(default_factory=list)
    """tid, comm, CPU, start, end and reason."""

    def on(self, cpu: int) -> list[Event]:
        return [event for event in self.events if event.cpu == cpu]


def add_bursts(schedule: Schedule, cpu: int, bursts: int, dice: random.Random) -> None:
    idle = current = (f"swapper/{cpu}", 0)
    threads = [(dice.choice(COMMS), 1000 * (cpu + 1) + number) for number in range(50)]
    now = since = START

    def add(name: str, *values: int | str) -> None:
        nonlocal now
        now += 1000 * dice.randint(1, 20)
        schedule.events.append(Event(now, cpu, *current, name, values))

    def switch(state: str, to: tuple[str, int]) -> None:
        nonlocal current, since
        if current != idle:
            add("sched_stat_runtime", *current, now - since)
        add("sched_switch", *current, 120, state, *to, 120)
        if current != idle:
            schedule.stays.append((current[1], current[0], cpu, since, now, state))
        current, since = to, now

    for _ in range(bursts):
        first, second = dice.sample(threads, 2)
        add("sched_waking", *first, 120, cpu)
        switch("R", first)
        if dice.random() < 0.5:
            add("softirq_entry", 1)
            add("sched_waking", *second, 120, cpu)
            add("softirq_exit", 1)
            switch("R+", second)
            switch(dice.choice("SDI"), first)
        switch(dice.choice("SDI"), idle)


def make_schedule(seed: int, cpus: int, bursts: int) -> Schedule:
    schedule, dice = Schedule(cpus), random.Random(seed)
    for cpu in range(cpus):
        add_bursts(schedule, cpu, bursts, dice)
    schedule.events.sort(key=lambda event: event.time)
    return schedule


def ftrace_text(schedule: Schedule, header: str = "{:>16}-{:<7} [{:03}] d..2. {:12.6f}: ") -> str:
    return "".join(
        (f"CPU:{event.cpu} [LOST {event.lost_before} EVENTS]\n" if event.lost_before else "")
        + header.format(event.comm, event.tid, event.cpu, event.time / SECOND)
        + f"{event.name}: {TRACEPOINTS[event.name][1].format(*event.values)}\n"
        for event in schedule.events
    )


def chunks(events: list[Event], size: int) -> Iterator[list[Event]]:
    """A loss can only be told between two."""
    start = 0
    for at in range(1, len(events) + 1):
        if at == len(events) or at - start == size or events[at].lost_before:
            yield events[start:at]
            start = at


def format_file(name: str, number: int, fields: Iterable[tuple[str, ...]], printing: str) -> str:
    lines, offset = [], 0
    common = [("common_type", "h"), ("common_flags", "h"), ("common_pid", "i")]
    for member, code in [*common, *fields]:
        size = struct.calcsize(code)
        declared = f"char {member}[16]" if code == "16s" else f"int {member}"
        lines.append(f"\tfield:{declared};\toffset:{offset};\tsize:{size};\tsigned:1;\n")
        offset += size
    lines.insert(len(common), "\n")
    return f"name: {name}\nID: {number}\nformat:\n{''.join(lines)}\nprint fmt: {printing}\n"


def tracepoint_format(name: str, state_bits: dict[str, int]) -> str:
    letters = ", ".join(f'{{ {bits}, "{state}" }}' for state, bits in state_bits.items())
    marks = ["%d" if code == "i" else "%s" for _, code in FIELDS[name]]
    arguments = ", ".join(f"REC->{member}" for member, _ in FIELDS[name]).replace(
        "REC->prev_state", f"__print_symbolic(REC->prev_state, {letters})"
    )
    printing = f'"{TRACEPOINTS[name][1].format(*marks)}", {arguments}'
    return format_file(name, IDS[name], FIELDS[name], printing)


@dataclass
class TraceDat:
    """Version 6 of the file. A stack, innermost first, follows every switch."""

    order: str = "<"
    state_bits: dict[str, int] = field(default_factory=lambda: STATE_BITS)
    stack: tuple[str, ...] = ()

    def pack(self, codes: str, *values: int) -> bytes:
        return struct.pack(self.order + codes, *values)

    def sized(self, code: str, text: str) -> bytes:
        return self.pack(code, len(text)) + text.encode()

    def record(self, delta: int, number: int, tid: int, fields: bytes) -> bytes:
        words = 2 + len(fields) // 4
        header = delta << 5 | words if self.order == "<" else words << 27 | delta
        return self.pack("Ihhi", header, number, 0, tid) + fields

    def page(self, events: list[Event]) -> bytes:
        """Without its time."""
        data, depth = b"", len(self.stack)
        for before, event in zip(events[:1] + events, events):
            fields = event.packed(self.order, self.state_bits)
            data += self.record(event.time - before.time, IDS[event.name], event.tid, fields)
            if depth and event.name == "sched_switch":
                callers = self.pack(f"q{depth}Q", depth, *range(0x1008, 0x1008 + 16 * depth, 16))
                data += self.record(0, 99, event.tid, callers)
        lost = events[0].lost_before
        commit = self.pack("Q", len(data) | (3 << 30 if lost else 0))
        return (commit + data + self.pack("Q", lost)).ljust(PAGE - 8, b"\0")

    def header(self, cpus: int) -> bytes:
        page = "".join(
            f"\tfield: u64 {name};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
            for name, offset, size in [("timestamp", 0, 8), ("commit", 8, 8), ("data", 16, 4080)]
        )
        stack = format_file("kernel_stack", 99, [("size", "q"), ("caller", "q")], '"stack"')
        symbols = [f"{0x1000 + 16 * at:x} T {name}\n" for at, name in enumerate([*self.stack, "z"])]
        return b"".join(
            [
                b"\x17\x08\x44tracing6\0" + self.pack("BBI", self.order == ">", 8, PAGE),
                b"header_page\0" + self.sized("Q", page) + b"header_event\0" + self.sized("Q", "#"),
                self.pack("I", 1) + self.sized("Q", stack),
                self.pack("I", 1) + b"sched\0" + self.pack("I", len(IDS)),
                *(self.sized("Q", tracepoint_format(name, self.state_bits)) for name in IDS),
                self.sized("I", "".join(symbols)) + self.pack("IQI", 0, 0, cpus),
                b"options  \0" + self.pack("H", 5) + self.sized("I", "Linux box 6.1.0 x86_64\0"),
                self.pack("H", 0) + b"flyrecord\0",
            ]
        )

    def write(self, path: Path, schedule: Schedule, seconds: int = 1) -> Path:
        header, data = self.header(schedule.cpus), []
        offset = start = (len(header) // PAGE + 2) * PAGE
        for cpu in range(schedule.cpus):
            parts = chunks(schedule.on(cpu), 32 if self.stack else 60)
            pages = [(part[0].time, self.page(part)) for part in parts]
            data += [
                (self.pack("Q", time + second * SECOND), page)
                for second in range(seconds)
                for time, page in pages
            ]
            header += self.pack("QQ", offset, len(pages) * seconds * PAGE)
            offset = start + len(data) * PAGE
        with path.open("wb") as file:
            file.write(header.ljust(start, b"\0"))
            file.writelines(time + page for time, page in data)
        return path


@dataclass
class Lttng:
    """Events have 32 bits of their time, so a schedule repeats after 2**32 ns."""

    release: str = "6.1.0"
    version: tuple[int, int, int] = (2, 13, 0)
    state_bits: dict[str, int] = field(default_factory=lambda: STATE_BITS)
    host: str = "box"

    def metadata(self) -> str:
        def integer(bits: int, more: str = "") -> str:
            return f"integer {{ size = {bits}; align = 8; {more} }}"

        def member(name: str, code: str) -> str:
            if code == "16s":
                return f"{integer(8, 'encoding = UTF8;')} {name}[16];"
            signed = integer(8 * struct.calcsize(code), "signed = 1;")
            return f"{signed} {name.replace('pid', 'tid')};"

        clock = "map = clock.monotonic.value;"
        major, minor, patch = self.version
        return f"""/* CTF 1.8 */
trace {{ major = 1; minor = 8; byte_order = le;
    packet.header := struct {{ {integer(32)} magic; }}; }};
env {{ hostname = "{self.host}"; kernel_release = "{self.release}"; tracer_name = "lttng-modules";
    tracer_major = {major}; tracer_minor = {minor}; tracer_patchlevel = {patch}; }};
clock {{ name = monotonic; freq = {SECOND}; }};
stream {{
    packet.context := struct {{
        {integer(64, clock)} timestamp_begin; {integer(64, clock)} timestamp_end;
        {integer(64)} content_size; {integer(64)} packet_size;
        {integer(64)} events_discarded; {integer(32)} cpu_id;
    }};
    event.header := struct {{ {integer(16)} id; {integer(32, clock)} timestamp; }};
}};
""" + "".join(
            f'event {{ name = "{name.replace("softirq", "irq_softirq")}"; id = {number}; '
            f"fields := struct {{ {' '.join(member(*item) for item in FIELDS[name])} }}; }};\n"
            for name, number in IDS.items()
        )

    def packets(self, events: list[Event]) -> Iterator[tuple[int, int, bytes]]:
        """The first and last time of each, and what follows them."""
        lost, parts = 0, list(chunks(events, 1000))
        losses = [part[0].lost_before for part in parts[1:]] + [0]
        for part, lost_after in zip(parts, losses):
            data = b"".join(
                struct.pack("<HI", IDS[event.name], event.time % 2**32)
                + event.packed("<", self.state_bits)
                for event in part
            )
            lost += lost_after
            bits = 8 * (48 + len(data))
            context = struct.pack("<QQQI", bits, bits, lost, part[0].cpu)
            yield part[0].time, part[-1].time, context + data

    def write(self, folder: Path, schedule: Schedule, repeats: int = 1) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        for cpu in range(schedule.cpus):
            packets = list(self.packets(schedule.on(cpu)))
            with (folder / f"channel0_{cpu}").open("wb") as file:
                file.writelines(
                    struct.pack("<IQQ", 0xC1FC1FC1, begin + (turn << 32), end + (turn << 32)) + rest
                    for turn in range(repeats)
                    for begin, end, rest in packets
                )
        (folder / "metadata").write_text(self.metadata())
        return folder
