"""Each share is uniform, and so is each pair of shares, when only the masks vary."""

from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pytest
from library import Present
from machine import Core, Script
from support import CORES, edited_core

SAMPLES = 2048

# For chi-squared with 255 degrees of freedom. A uniform source exceeds it less than once in 10^9.
LIMIT = 420

KEY = bytes(range(1, 17))


def chi_squared(samples: np.ndarray) -> float:
    """The worst of any column of bytes."""
    counts = np.array([np.bincount(column, minlength=256) for column in samples.T])
    return ((counts - SAMPLES / 256) ** 2).sum(axis=1).max() / (SAMPLES / 256)


def worst_share(shares: np.ndarray) -> float:
    return max(chi_squared(shares[:, i]) for i in range(3))


def worst_pair(shares: np.ndarray) -> float:
    pairs = ((shares[:, i], shares[:, j]) for i, j in combinations(range(3), 2))
    return max(chi_squared(np.hstack([a << 4 | b & 15, a & 240 | b >> 4])) for a, b in pairs)


def sample(core: Core, subject: str, masks: bytes | None = None) -> np.ndarray:
    """Bytes by sample, share and place. Inputs that are shares come with masks of zero, so that
    whatever is uniform in the result was made so by the subject."""
    script = Script(core)
    present, data = Present(script, masked=True), script.reserve(48)
    script.put(present.key, KEY)
    present.call("expand128", script.put(present.shares, KEY + bytes(32)))
    for _ in range(SAMPLES):
        if subject == "split":
            script.call("slicegate_masked_split", data, present.key, 16)
        elif subject.startswith("expand"):
            present.expand(KEY[: int(subject.removeprefix("expand")) // 8])
        elif subject == "refresh":
            script.put(present.keys, bytes(present.keys_size))
            present.call("refresh")
        else:
            present.call(subject, script.put(data, bytes(48)))
        is_keys = subject.startswith(("expand", "refresh"))
        script.get(*((present.keys, present.keys_size) if is_keys else (data, 48)))
    reads = np.frombuffer(b"".join(script.run(masks).reads), np.uint8)
    return reads.reshape(SAMPLES, -1, 3, 16).transpose(0, 2, 1, 3).reshape(SAMPLES, 3, -1)


@pytest.mark.parametrize(
    "subject", ["split", "expand80", "expand128", "refresh", "encrypt_shares", "decrypt_shares"]
)
def test_shares_are_uniform(core, subject):
    shares = sample(core, subject)
    assert worst_share(shares) < LIMIT
    assert worst_pair(shares) < LIMIT


def sabotaged(folder: Path, file: str, after: str, fault: str) -> Core:
    return edited_core(CORES["cortex-m4"], folder, file, after, after + fault)


def test_a_mask_used_twice_is_found(tmp_path):
    core = sabotaged(tmp_path, "masked.c", "(fresh, 2);", "fresh[1] = fresh[0];")
    assert worst_share(sample(core, "split")) > LIMIT


def test_a_share_that_the_gates_never_mask_is_found(tmp_path):
    fault = "for (int i = 0; i < 12; ++i) fresh->words[i] *= i % 3 == 0;"
    core = sabotaged(tmp_path, "masked_gates.h", "(fresh->words, 4 * 3);", fault)
    assert worst_share(sample(core, "encrypt_shares")) > LIMIT


def test_shares_that_are_uniform_only_one_at_a_time_are_found(tmp_path):
    """The second mask is the first, with the bits of each pair mixed."""
    fault = "fresh[1] = (fresh[0] >> 1 & 0x55) | ((fresh[0] << 1 ^ fresh[0]) & 0xaa);"
    shares = sample(sabotaged(tmp_path, "masked.c", "(fresh, 2);", fault), "split")
    assert worst_share(shares) < LIMIT < worst_pair(shares)


def test_a_slight_bias_is_found():
    """One bit in each byte of the masks is set three times in four."""
    first, second = (np.frombuffer(Random(i).randbytes(1 << 19), np.uint8) for i in range(2))
    masks = (first | second & 1).tobytes()
    assert worst_share(sample(CORES["cortex-m4"], "split", masks)) > LIMIT
