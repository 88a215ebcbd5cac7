"""Nothing that decides a Cortex-M's timing depends on a key, on data or on a mask."""

import re
from random import Random

import numpy as np
import pytest
from library import Present, opener, read_ciphers
from machine import FLAGS, PC, Core, Script, Trace

REGISTERS = {f"r{i}": i for i in range(10)} | {"sl": 10, "fp": 11, "ip": 12, "sp": 13, "lr": 14}

# Their tables are indexed by secrets.
TABLE_CIPHERS = ("led", "piccolo")


def secrets(size: int) -> list[bytes]:
    return [bytes(size), b"\xff" * size, Random(size).randbytes(size)]


def address_registers(instruction: str) -> list[int]:
    match = re.search(r"\[(.*?)\]", instruction) or re.match(r"(?:ldm|stm)\S* (\w+)", instruction)
    words = re.findall(r"\w+", match[1]) if match else []
    return [REGISTERS[word] for word in words if word in REGISTERS]


def differences(core: Core, first: Trace, second: Trace) -> set[str]:
    """What two runs of one call did differently: their path, conditions or addresses."""
    if not np.array_equal(first[:, PC], second[:, PC]):
        return {"path"}
    found = set()
    for pc in np.unique(first[:, PC]):
        instruction, steps = core.instructions[pc], first[:, PC] == pc
        watched = {"addresses": address_registers(instruction)}
        if re.match(r"it[te]* ", instruction):
            watched["conditions"] = [FLAGS]
        if re.match(r"[us](div|mull|mlal)", instruction):  # these end early on small operands
            found.add("slow arithmetic")
        for name, columns in watched.items():
            if columns and (first[steps][:, columns] != second[steps][:, columns]).any():
                found.add(name)
    return found


def compare_runs(script: Script, runs: int) -> set[str]:
    """The script makes the same calls `runs` times, with other secrets."""
    traces = script.run(trace=True).traces
    calls = len(traces) // runs
    pairs = ((traces[i % calls], traces[i]) for i in range(calls, len(traces)))
    return set().union(*(differences(script.core, *pair) for pair in pairs))


@pytest.mark.parametrize("masked", [False, True], ids=["plain", "masked"])
def test_present_in_every_mode(core, masked):
    script = Script(core)
    present, iv = Present(script, masked), script.reserve(32)
    for secret in secrets(32):
        present.expand(secret[:10])
        present.expand(secret[:16])
        if masked:
            present.call("refresh")
        for function in ("ecb_encrypt", "ecb_decrypt"):
            present.call(function, script.put(iv, secret) + 8, 2)
        for function, length in (("cbc_encrypt", 1), ("cbc_decrypt", 2), ("ctr", 13)):
            present.call(function, script.put(iv, secret), iv + 8, length)
    assert compare_runs(script, 3) == set()


def test_the_other_ciphers(core):
    """That the tables' addresses are found also shows that this check can fail."""
    for name, cipher in read_ciphers(core).items():
        if name.startswith(("present", "ascon")):
            continue
        script = Script(core)
        schedule, key = script.reserve(cipher.schedule_size), script.reserve(32)
        for secret in secrets(32):
            script.call(cipher.expand, schedule, script.put(key, secret))
            script.call(cipher.encrypt, schedule, key + 16, 1)
        expected = {"addresses"} if name.startswith(TABLE_CIPHERS) else set()
        assert compare_runs(script, 3) == expected, name


@pytest.mark.parametrize("name", ["present128", "aes128", "ascon_aead128"])
def test_a_traffic_key_a_frame_and_a_downlink(core, name):
    cipher, script = read_ciphers(core)[name], Script(core)
    device, key, frame = cipher.new_device(script), script.reserve(40), script.reserve(48)
    for secret in secrets(40):
        script.call("slicegate_frame_enter_segment", device, script.put(key, secret), 0)
        script.call("slicegate_frame_body", device, frame, key + 16, 21)
        script.call(opener(name), device, frame, frame + 16, 21)
    assert compare_runs(script, 3) == set()


def test_a_branch_on_a_secret_is_found(core):
    script = Script(core)
    data = script.reserve(16)
    for secret in secrets(1):
        script.call("memset", data, 0, secret[0] % 16)
    assert compare_runs(script, 3) == {"path"}
