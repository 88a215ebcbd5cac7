"""The example sensor under QEMU, through slicegate-bridge, to a real daemon on loopback."""

import csv
import json
import os
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from library import CIPHERS
from local_daemon import LocalDaemon
from machine import Core, tool
from support import CORES

READINGS = [f"reading {number}".encode().hex() for number in (1, 2, 3)]
WRONG_CIPHER = 5

# QEMU's boards have no AES hardware.
SENSORS = [name for name in CIPHERS if name != "aes128_hardware"]


def run(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True, timeout=60)


class Site:
    """A daemon, and a bridge to it from one serial line."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        cleanup.enter_context(LocalDaemon(folder))
        self.data = f"--data={folder}"

        self.line, port = os.openpty()
        cleanup.callback(os.close, self.line)
        cleanup.callback(os.close, port)
        # QEMU turns output processing on, which would put a return before each byte 0x0a.
        settings = termios.tcgetattr(port)
        settings[1] &= ~termios.ONLCR
        termios.tcsetattr(port, termios.TCSANOW, settings)
        command = ["slicegate-bridge", os.ttyname(port), self.data]
        bridge = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        cleanup.callback(bridge.kill)
        assert bridge.stderr.readline().startswith(b"bridging")

    def provision(self, folder: Path, cipher: str, *options: str) -> str:
        keys, image = folder / "keys.csv", folder / "store.hex"
        run("slicegate", "device", "generate", "--count=1", f"--cipher={cipher}", f"--out={keys}")
        run("slicegate", "device", "import", keys, self.data)
        run("slicegate-eeprom", keys, f"--out={image}", *options)
        tool("objcopy", "-I", "ihex", "-O", "binary", image, folder / "store.bin")
        return next(csv.DictReader(keys.read_text().splitlines()))["device_id"]

    def boot(self, core: Core, variant: str, folder: Path) -> int:
        command = [*core.emulator(f"sensor-{variant}"), "-serial", "stdio"]
        return subprocess.call(command, cwd=folder, stdin=self.line, stdout=self.line, timeout=120)

    def messages(self, device: str) -> list[tuple[int, str]]:
        lines = run("slicegate", "tail", "--from=start", "--no-follow", "--json", self.data)
        found = map(json.loads, lines.splitlines())
        return [(each["counter"], each["payload"]) for each in found if each["device_id"] == device]


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    with ExitStack() as cleanup:
        yield Site(tmp_path_factory.mktemp("daemon") / "data", cleanup)


@pytest.mark.parametrize("variant", ["present128", "present80_masked", "aes128", "ascon_aead128"])
def test_frames_are_accepted_through_a_restart_and_a_new_traffic_key(site, core, variant, tmp_path):
    device = site.provision(tmp_path, CIPHERS[variant], "--last-counter=3839")
    assert [site.boot(core, variant, tmp_path) for _ in range(2)] == [0, 0]
    counters = [3840, 3841, 3842, 4096, 4097, 4098]
    assert site.messages(device) == list(zip(counters, READINGS * 2, strict=True))


@pytest.mark.parametrize("variant", SENSORS)
def test_every_ciphers_frames_are_accepted(site, variant, tmp_path):
    core = list(CORES.values())[SENSORS.index(variant) % len(CORES)]
    device = site.provision(tmp_path, CIPHERS[variant])
    assert site.boot(core, variant, tmp_path) == 0
    assert site.messages(device) == list(enumerate(READINGS))


@pytest.mark.parametrize("variant", ["present80_masked", "aes128", "ascon_aead128"])
def test_a_new_key_and_an_interval_arrive_over_the_air(site, core, variant, tmp_path):
    device = site.provision(tmp_path, CIPHERS[variant])
    run("slicegate", "device", "rotate", device, "--over-the-air", site.data)
    run("slicegate", "downlink", "send", device, "0002", site.data)
    start = time.monotonic()
    assert site.boot(core, variant, tmp_path) == 0
    assert time.monotonic() - start > 2
    downlink = json.loads(run("slicegate", "downlink", "list", device, "--json", site.data))
    assert downlink["state"] == "delivered"

    run("slicegate", "device", "retire", device, site.data)
    assert site.boot(core, variant, tmp_path) == 0
    assert site.messages(device) == list(zip([0, 0, 1, 256, 257, 258], READINGS * 2, strict=True))


def test_a_key_for_another_cipher_sends_nothing(site, tmp_path):
    device = site.provision(tmp_path, "prince")
    assert site.boot(CORES["cortex-m3"], "present128", tmp_path) == WRONG_CIPHER
    assert site.messages(device) == []
