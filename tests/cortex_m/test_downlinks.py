"""A listener takes data and a new key with every cipher, on every core."""

import struct
from binascii import crc_hqx

import pytest
from library import CIPHERS, Cipher, opener, read_ciphers
from machine import Script
from support import vectors

OK, NO_ACK = 0, 10
UNCONFIRMED = 0x10


def record(number: int) -> bytes:
    body, crc = (number % (1 << 24)).to_bytes(3, "big"), 0x55
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x07 * (crc >> 7)) % 256
    return body + bytes([crc])


def image(cipher: Cipher, device_id: str, version: int, key: bytes, first_counter: int) -> bytes:
    """The first store, in format version 1."""
    identity = bytes([ord("S"), 1, cipher.id, version]) + bytes.fromhex(device_id)
    identity += key.ljust(18, b"\0")
    ring = b"".join(record(first_counter // 256 - age) for age in reversed(range(56)))
    return identity + crc_hqx(identity, 0xFFFF).to_bytes(2, "big") + ring


@pytest.mark.parametrize("misalign", [0, 1])
def test_every_cipher_takes_the_protocols_downlinks(core, misalign):
    for name, cipher in read_ciphers(core).items():
        script, statuses, reads = Script(core), [], []
        store, listener, receiver = script.memory.start, script.reserve(128), script.reserve(16)
        sizes = (cipher.schedule_size, 16, 128, 64, 64)
        schedule, payload, buffer, packet, taken = (script.reserve(n, misalign) for n in sizes)
        data, key = rows = vectors("downlinks.json", CIPHERS[name])
        functions = (core.symbols[symbol].start | 1 for symbol in (opener(name), "probe_handle"))
        script.put(receiver, struct.pack("<IIIB", *functions, taken, data["room"]))

        for row in rows:
            root_key, counter = bytes.fromhex(row["root_key"]), row["counter"]
            script.put(
                store, image(cipher, row["device_id"], row["key_version"], root_key, counter)
            )
            arguments = cipher.address, schedule, cipher.schedule_size, receiver
            script.call("slicegate_listener_start", listener, *arguments)
            for _ in range(counter % 256):
                script.call("slicegate_seal", listener, UNCONFIRMED, payload, 0, buffer, 128)
            reading, uplink, downlink = (
                bytes.fromhex(row[field]) for field in ("payload", "uplink", "downlink")
            )
            script.put(payload, reading)
            script.call("slicegate_listener_seal", listener, payload, len(reading), buffer, 128)
            script.get(buffer, len(uplink))
            for reply in (downlink[:-1] + bytes([downlink[-1] ^ 1]), downlink):
                script.put(packet, reply)
                script.call("slicegate_listener_check_reply", listener, packet, len(reply))
            statuses += [OK] * (2 + counter % 256) + [NO_ACK, OK]
            reads.append(uplink)

        data_text, key_text = bytes.fromhex(data["plaintext"]), bytes.fromhex(key["plaintext"])
        script.get(taken, len(data_text))
        script.get(store, 256)
        reads.append(bytes([len(data_text) - 1]) + data_text[1:])
        reads.append(image(cipher, key["device_id"], key_text[1], key_text[2:], 0))
        outcome = script.run()
        assert (outcome.returns, outcome.reads) == (statuses, reads), name
