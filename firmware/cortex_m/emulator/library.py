"""What the host must know of the library's types and names."""

import struct
from dataclasses import dataclass

from machine import Core, Script

# Each slicegate_cipher, and the daemon's name for it.
CIPHERS = {
    "present80": "present-80",
    "present128": "present-128",
    "present80_masked": "present-80",
    "present128_masked": "present-128",
    "katan64": "katan64",
    "prince": "prince",
    "led64": "led-64",
    "led80": "led-80",
    "led80_alt": "led-80-alt",
    "led96": "led-96",
    "led128": "led-128",
    "piccolo80": "piccolo-80",
    "piccolo128": "piccolo-128",
    "aes128": "aes-128",
    "aes128_hardware": "aes-128",
    "ascon_aead128": "ascon-aead128",
}


@dataclass
class Cipher:
    """A slicegate_cipher, and its address."""

    address: int
    id: int
    key_size: int
    schedule_size: int
    expand: int
    encrypt: int

    def new_device(self, script: Script, misalign: int = 0) -> int:
        """A slicegate_device that has this cipher and room for its schedule."""
        schedule = script.reserve(self.schedule_size, misalign)
        return script.put(script.reserve(128), struct.pack("<II", self.address, schedule))


def opener(name: str) -> str:
    """The function that opens downlinks for that slicegate_cipher."""
    construction = {"aes-128": "ccm", "ascon-aead128": "ascon"}.get(CIPHERS[name], "eax")
    return f"slicegate_{construction}_open"


def read_ciphers(core: Core) -> dict[str, Cipher]:
    script = Script(core)
    addresses = [core.symbols[f"slicegate_{name}"].start for name in CIPHERS]
    for address in addresses:
        script.get(address, 12)
    found = zip(CIPHERS, addresses, script.run().reads, strict=True)
    return {name: Cipher(address, *struct.unpack("<BBHII", raw)) for name, address, raw in found}


class Present:
    """The calls of slicegate_present.h or slicegate_masked.h, on one set of round keys."""

    def __init__(self, script: Script, masked: bool) -> None:
        self.script = script
        self.masked = masked
        self.prefix = "slicegate_masked_" if masked else "slicegate_present_"
        self.keys_size = 1536 if masked else 512
        self.keys = script.reserve(self.keys_size)
        self.key = script.reserve(16, misalign=1)
        self.shares = script.reserve(48, misalign=1)

    def expand(self, key: bytes) -> None:
        source = self.script.put(self.key, key)
        if self.masked:
            self.script.call("slicegate_masked_split", self.shares, source, len(key))
            source = self.shares
        self.call(f"expand{8 * len(key)}", source)

    def call(self, function: str, *arguments: int) -> None:
        self.script.call(self.prefix + function, self.keys, *arguments)
