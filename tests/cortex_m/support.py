"""What the tests share: the vectors, and builds of the library with a fault put in."""

import json
import shutil
from pathlib import Path

from machine import BOARDS, ROOT, Core, tool

CORES = {name: Core(name) for name in BOARDS}
PORT = ROOT / "firmware/cortex_m"
LIBRARY = ROOT / "firmware/library/src"


def vectors(file: str, cipher: str) -> list[dict]:
    rows = json.loads((ROOT / "tests/data" / file).read_text())
    found = [row for row in rows if row["cipher"] == cipher]
    assert found
    return found


def xor(*parts: bytes) -> bytes:
    total = 0
    for part in parts:
        total ^= int.from_bytes(part, "big")
    return total.to_bytes(len(parts[0]), "big")


def edited_sources(folder: Path, file: str, old: str, new: str) -> Path:
    """A copy of the port's sources, with one change to a file in present/."""
    sources = shutil.copytree(PORT / "src", folder / "src")
    path = sources / "present" / file
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    return sources


def edited_core(core: Core, folder: Path, file: str, old: str, new: str) -> Core:
    """A probe whose masked code has that change."""
    source = edited_sources(folder, file, old, new) / "present/masked.c"
    edited = Core(core.name, folder)
    edited.folder.mkdir()
    objects = [p for name in ("board", "probe") for p in core.folder.glob(f"*/{name}.dir/**/*.obj")]
    flags = ["-mthumb", f"-mcpu={core.name}", "-O2", f"-I{LIBRARY}", "-nostdlib"]
    linking = [f"-T{PORT / 'board/memory.ld'}", "-lgcc", "-o", edited.folder / "probe.elf"]
    tool("gcc", *flags, source, *objects, *linking)
    return edited
