"""Calls the library's functions on an emulated core, and watches them instruction by instruction.

A Script lists what the probe (probe.c) is to do, and `run` has QEMU do it.
"""

import os
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CORTEX_M_BUILD", ROOT / "build/cortex-m")).resolve()

# QEMU has no Cortex-M0+. Its Cortex-M0 has the same instructions.
BOARDS = {"cortex-m0plus": "microbit", "cortex-m3": "mps2-an385", "cortex-m4": "mps2-an386"}

PUT, GET, CALL = range(3)
SP, PC, FLAGS = 13, 15, 16
STORES_SIZE = 256 + 128

# A row for each instruction: r0 to r15 and the flags, before it runs.
Trace = NDArray[np.uint32]


def tool(name: str, *arguments: str | Path) -> str:
    return subprocess.check_output([f"arm-none-eabi-{name}", *arguments], text=True)


@dataclass(frozen=True)
class Core:
    name: str
    build: Path = BUILD

    @property
    def folder(self) -> Path:
        return self.build / self.name

    @cached_property
    def symbols(self) -> dict[str, range]:
        lines = map(str.split, tool("nm", "-S", self.folder / "probe.elf").splitlines())
        sized = ((int(line[0], 16), int(line[1], 16), line[3]) for line in lines if len(line) == 4)
        return {name: range(start, start + size) for start, size, name in sized}

    @cached_property
    def instructions(self) -> dict[int, str]:
        listing = tool("objdump", "-d", "--no-show-raw-insn", self.folder / "probe.elf")
        lines = re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.MULTILINE)
        return {int(address, 16): text.replace("\t", " ") for address, text in lines}

    def emulator(self, program: str) -> list[str]:
        options = f"-M {BOARDS[self.name]} -display none -monitor none -semihosting -kernel"
        return ["qemu-system-arm", *options.split(), str(self.folder / f"{program}.elf")]


@dataclass
class Outcome:
    reads: list[bytes]  # one for each `get`
    returns: list[int]  # one for each `call`
    traces: list[Trace]  # one for each `call`, if asked for


class Script:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.commands = bytearray()
        self.replies: list[tuple[int, int]] = []
        self.memory = core.symbols["probe_memory"]
        self.free = self.memory.start + STORES_SIZE

    def reserve(self, size: int, misalign: int = 0) -> int:
        address = (self.free + 7) // 8 * 8 + misalign
        self.free = address + size
        if self.free > self.memory.stop:
            raise MemoryError("the probe's memory is full")
        return address

    def _add(self, *words: int) -> None:
        self.commands += struct.pack("<8I", *words, *[0] * (8 - len(words)))

    def put(self, address: int, data: bytes) -> int:
        self._add(PUT, address, len(data))
        self.commands += data
        return address

    def get(self, address: int, size: int) -> None:
        self._add(GET, address, size)
        self.replies.append((GET, size))

    def call(self, function: str | int, *arguments: int) -> None:
        address = self.core.symbols[function].start if isinstance(function, str) else function
        self._add(CALL, address | 1, *arguments)
        self.replies.append((CALL, 4))

    def run(self, masks: bytes | None = None, trace: bool = False) -> Outcome:
        """`masks` is what slicegate_random hands out. Its own instructions are in no trace."""
        if masks is None:
            masks = Random(0).randbytes(1 << 22)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "commands").write_bytes(self.commands)
            (folder / "masks").write_bytes(masks)
            command = self.core.emulator("probe") + ["-serial", "none"]
            if trace:
                command += ["-singlestep", "-d", "cpu,nochain", "-D", "log", *self._filter()]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
            if done.returncode != 0:
                raise RuntimeError(f"the probe failed on {self.core.name}: {done.stderr}")
            outcome = Outcome([], [], self._split(read_log(folder / "log")) if trace else [])
            with (folder / "results").open("rb") as results:
                for kind, size in self.replies:
                    if kind == GET:
                        outcome.reads.append(results.read(size))
                    else:
                        outcome.returns.append(struct.unpack("<I", results.read(size))[0])
        if trace and len(outcome.traces) != len(outcome.returns):
            raise RuntimeError("QEMU's log does not have one trace for each call")
        return outcome

    def _filter(self) -> list[str]:
        unwatched = re.compile(r"host_.*|slicegate_random")
        gaps = [span for name, span in self.core.symbols.items() if unwatched.fullmatch(name)]
        gaps.sort(key=lambda span: span.start)
        starts = [0] + [gap.stop for gap in gaps]
        stops = [gap.start for gap in gaps] + [self.memory.start]
        spans = (f"{a:#x}+{b - a:#x}" for a, b in zip(starts, stops, strict=True) if a < b)
        return ["-dfilter", ",".join(spans)]

    def _split(self, log: Trace) -> list[Trace]:
        main = self.core.symbols["main"]
        in_main = np.flatnonzero((log[:, PC] >= main.start) & (log[:, PC] < main.stop))
        return [log[in_main[i] + 1 : in_main[i + 1]] for i in np.flatnonzero(np.diff(in_main) > 1)]


def read_log(path: Path) -> Trace:
    """QEMU writes a record of fixed length for each instruction, with the registers in hex."""
    with path.open("rb") as log:
        first = b"".join(log.readline() for _ in range(5))
    fields = [match.end() for match in re.finditer(rb"R\d\d=|XPSR=", first)]
    records = np.fromfile(path, np.uint8).reshape(-1, len(first))
    digits = np.take(records, [field + i for field in fields for i in range(8)], axis=1)
    words = np.frombuffer(bytes.fromhex(digits.tobytes().decode()), ">u4")
    return words.astype(np.uint32).reshape(-1, FLAGS + 1)
