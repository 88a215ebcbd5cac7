"""No two wires of a masked S-box say anything of its input. probing.c tries every case."""

import subprocess
from pathlib import Path

import pytest
from support import PORT, edited_sources


def telling_pairs(sources: Path, circuit: str, folder: Path) -> int:
    program, source = folder / "probing", Path(__file__).with_name("probing.c")
    flags = ["-O3", "-march=native", f"-DCIRCUIT={circuit}", f"-I{sources}"]
    subprocess.run(["gcc", *flags, source, "-o", program], check=True)
    wires, telling = map(int, subprocess.check_output(program).split())
    assert 4 * 21 < wires <= 192
    return telling


@pytest.mark.parametrize("circuit", ["sbox", "inverse_sbox"])
def test_two_probes_learn_nothing(tmp_path, circuit):
    assert telling_pairs(PORT / "src", circuit, tmp_path) == 0


def test_a_mask_that_is_added_too_late_is_found(tmp_path):
    old = "opaque(half ^ opaque(a.share[j] & b.share[i]))"
    new = "opaque(mask ^ opaque((half ^ mask) ^ (a.share[j] & b.share[i])))"
    assert telling_pairs(edited_sources(tmp_path, "masked_gates.h", old, new), "sbox", tmp_path) > 0
