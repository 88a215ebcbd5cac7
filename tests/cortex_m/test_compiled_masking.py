"""The compiler has left the masking as it was written, as the registers' values show."""

from random import Random

import numpy as np
import pytest
from library import Present
from machine import PC, Core, Script, Trace
from support import CORES, edited_core, xor

SUBJECTS = ["expand80", "expand128", "refresh", "encrypt_shares", "decrypt_shares"]
BARRIER = '#define HIDE(word) __asm__("" : "+r"(word))'

# For each of two secrets. Two unrelated bits look related once in 2^46.
RUNS = 24


def watch(core: Core, subject: str, secrets: list[bytes]) -> list[Trace]:
    """One call for each secret, which is key and data at once, under new masks each time."""
    random, script = Random(2), Script(core)
    present, data = Present(script, masked=True), script.reserve(48)

    def shares(value: bytes) -> bytes:
        masks = [random.randbytes(len(value)) for _ in range(2)]
        return b"".join([xor(value, *masks), *masks])

    for secret in secrets:
        if subject.startswith("expand"):
            size = int(subject.removeprefix("expand")) // 8
            present.call(subject, script.put(data, shares(secret[:size])))
        else:  # any words will do for round keys
            rounds = (shares(Random(secret + bytes([i])).randbytes(16)) for i in range(32))
            script.put(present.keys, b"".join(rounds))
            present.call(subject, script.put(data, shares(secret)))
    return script.run(trace=True).traces


def telling_bits(core: Core, subject: str) -> tuple[int, int]:
    """How many bits of the registers tell two secrets apart: alone, and as the XOR of two bits
    taken at any two moments."""
    secrets = [Random(i).randbytes(16) for i in range(2)]
    runs = np.stack(watch(core, subject, [secrets[0]] * RUNS + [secrets[1]] * RUNS))[:, :, :PC]
    written = np.ones(runs.shape[1:], bool)
    written[1:] = (runs[:, 1:] != runs[:, :-1]).any(axis=0)
    bits = np.unpackbits(np.ascontiguousarray(runs[:, written]).view(np.uint8), axis=1)

    # A bit's pattern is how it varies with the masks. Two bits with one pattern have a constant
    # XOR under each secret, and it tells them apart if just one of the two has `flipped`.
    pattern = np.zeros(bits.shape[1], np.uint64)
    for run, row in enumerate(bits):
        pattern = pattern << np.uint64(1) | row ^ bits[run // RUNS * RUNS]
    flipped = bits[0] != bits[RUNS]
    alone = np.count_nonzero(flipped & (pattern == 0))
    return alone, np.count_nonzero(np.intersect1d(pattern[flipped], pattern[~flipped]))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_no_two_bits_of_the_registers_join_to_a_secret(core, subject):
    assert telling_bits(core, subject) == (0, 0)


def test_two_shares_joined_in_a_register_are_found(tmp_path):
    old = "(*key)[0][i] = "
    new = '__asm__ volatile("" : : "r"((*key)[1][i] ^ (*key)[2][i]));' + old
    alone, in_pairs = telling_bits(
        edited_core(CORES["cortex-m4"], tmp_path, "masked.c", old, new), "refresh"
    )
    assert alone == 0
    assert in_pairs > 0


def missing_steps(core: Core, witness: Core, subject: str) -> set[int]:
    """The gates' intermediate values that the witness reports, but `core` never holds."""
    (reported,), (real,) = (watch(each, subject, [bytes(16)]) for each in (witness, core))
    steps = reported[reported[:, PC] == witness.symbols["see"].start, 0]
    assert len(steps) > 300
    return set(steps) - set(real[:, :PC].ravel())


def witness_of(core: Core, folder) -> Core:
    report = "__attribute__((noipa)) uint32_t see(uint32_t word) { return word; }\n"
    report += "#define HIDE(word) word = see(word)"
    return edited_core(core, folder / "witness", "masked_gates.h", BARRIER, report)


def test_every_step_of_every_gate_is_computed_as_written(core, tmp_path):
    witness = witness_of(core, tmp_path)
    for subject in SUBJECTS:
        assert missing_steps(core, witness, subject) == set(), subject


def test_the_compiler_reorders_gates_without_the_barrier(tmp_path):
    core = CORES["cortex-m4"]
    bare = edited_core(core, tmp_path / "bare", "masked_gates.h", BARRIER, "#define HIDE(word)")
    assert missing_steps(bare, witness_of(core, tmp_path), "encrypt_shares")
