"""Prints the tables of docs/cortex-m.md."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from library import CIPHERS, Cipher, Present, opener, read_ciphers
from machine import BOARDS, SP, Core, Script, Trace, tool

CORES = [Core(name) for name in BOARDS]
SCENARIOS = {"CBC": ["expand80", "cbc_encrypt", "cbc_decrypt"], "CTR": ["ctr"]}


def print_table(heading: list[str], rows: Iterable[Iterable[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in [heading, *rows]]
    print(lines[0], "|---" * len(heading) + "|", *lines[1:], "", sep="\n")


def flash(core: Core, symbols: list[str]) -> int:
    """The size of the library's code and constants that the symbols need."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program"
        options = ["--gc-sections", "--unresolved-symbols=ignore-all", "-e", symbols[0]]
        keep = [f"--require-defined={symbol}" for symbol in symbols]
        tool("ld", *options, *keep, core.folder / "libslicegate.a", "-o", program)
        return int(tool("size", program).splitlines()[1].split()[0])


def stack(traces: list[Trace]) -> int:
    return max(int(trace[0, SP] - trace[:, SP].min()) for trace in traces)


def scenarios(core: Core, masked: bool) -> list[object]:
    script = Script(core)
    present = Present(script, masked)
    iv, data = script.reserve(8), script.reserve(128)
    present.expand(bytes(range(10)))
    present.call("cbc_encrypt", iv, data, 16)
    present.call("cbc_decrypt", script.put(iv, bytes(8)), data, 16)
    present.call("ctr", iv, data, 16)
    *_, expand, encrypt, decrypt, ctr = map(len, script.run(trace=True).traces)
    sizes = [flash(core, [present.prefix + name for name in s]) for s in SCENARIOS.values()]
    form = "masked" if masked else "constant time"
    total = expand + encrypt + decrypt
    return [core.name, form, expand, encrypt, decrypt, total, sizes[0], ctr, sizes[1]]


def refresh(core: Core) -> int:
    script = Script(core)
    Present(script, masked=True).call("refresh")
    return len(script.run(trace=True).traces[0])


def frame_traces(core: Core, cipher: Cipher, sizes: list[int]) -> list[Trace]:
    """A new traffic key, and then the body of a frame for each size."""
    script = Script(core)
    device = cipher.new_device(script)
    key, frame, payload = (script.reserve(size) for size in (16, 536, 512))
    script.call("slicegate_frame_enter_segment", device, key, 0)
    for size in sizes:
        script.call("slicegate_frame_body", device, frame, payload, size)
    return script.run(trace=True).traces


def cipher_rows() -> Iterable[list[object]]:
    calls = ["start", "send", "serial_send", "serial_receive"]
    m0, m3, _ = CORES
    on_m0, on_m3 = read_ciphers(m0), read_ciphers(m3)
    for name in CIPHERS:
        if name == "aes128_hardware":  # Its cost depends on the board.
            continue
        traces = frame_traces(m3, on_m3[name], [8, 64])
        size = flash(m3, [f"slicegate_{symbol}" for symbol in [*calls, name]])
        memory = [size, on_m3[name].schedule_size, stack(traces)]
        yield [f"`{name}`", *memory, *map(len, traces), len(frame_traces(m0, on_m0[name], [8])[1])]


def listener_rows() -> Iterable[list[object]]:
    calls = ["listener_start", "listener_send", "serial_send", "serial_receive"]
    core = CORES[1]
    ciphers = read_ciphers(core)
    for name in ("present128", "present128_masked", "aes128", "ascon_aead128"):
        script = Script(core)
        device, packet = ciphers[name].new_device(script), script.reserve(284)
        for size in (2, 255):
            script.call(opener(name), device, packet, packet + 20, 1 + size)
        traces = script.run(trace=True).traces
        size = flash(core, [opener(name), *(f"slicegate_{symbol}" for symbol in [*calls, name])])
        yield [f"`{name}`", size, stack(traces), *map(len, traces)]


def ascon_cost(core: Core) -> list[int]:
    """The instructions for 8, 64 and 512 bytes, the flash without protocol code, and the stack."""
    traces = frame_traces(core, read_ciphers(core)["ascon_aead128"], [8, 64, 512])[1:]
    size = flash(core, ["slicegate_ascon_aead128"]) - flash(core, ["slicegate_frame_label"])
    return [*map(len, traces), size, stack(traces)]


def main() -> None:
    heading = ["core", "form", "key schedule", "encrypt", "decrypt", "CBC scenario", "its code"]
    rows = (scenarios(core, masked) for masked in (False, True) for core in CORES)
    print_table([*heading, "CTR scenario", "its code"], rows)
    print_table(["core", "refresh"], ([core.name, refresh(core)] for core in CORES))
    heading = ["`slicegate_…`", "flash", "schedule", "stack", "new traffic key"]
    print_table([*heading, "8 bytes", "64 bytes", "8 bytes on M0+"], cipher_rows())
    heading = ["`slicegate_…`", "flash", "stack", "open 2 bytes", "open 255 bytes"]
    print_table(heading, listener_rows())
    heading = ["core", "8 bytes", "64 bytes", "512 bytes", "flash", "stack"]
    print_table(heading, ([core.name, *ascon_cost(core)] for core in CORES))


if __name__ == "__main__":
    main()
