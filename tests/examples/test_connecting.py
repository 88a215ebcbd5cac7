"""What all the examples share: the SLICEGATE_ variables, tokens and TLS."""

from pathlib import Path

import pytest
from harness import (
    DECRYPTERS,
    GATEWAY,
    METERS,
    SUBSCRIBERS,
    Daemon,
    Settings,
    Spawn,
    output_of,
    run,
)
from radio import Device

READERS = {f"{name}-reader": [*app, name, "--no-follow"] for name, app in SUBSCRIBERS.items()}
APPS = {"gateway": GATEWAY, **READERS, **DECRYPTERS}
ITEM = "0000000000000001,ecb,,0000000000000000"


def make_certificate(folder: Path, name: str, address: str = "127.0.0.1") -> tuple[str, str]:
    certificate, key = str(folder / f"{name}.crt"), str(folder / f"{name}.key")
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    output_of([*request, *names, "-out", certificate, "-keyout", key], {})
    return certificate, key


def start_with_tls(folder: Path, spawn: Spawn, mutual: bool) -> Settings:
    certificate, key = make_certificate(folder, "server")
    options = ["--tls-cert", certificate, "--tls-key", key]
    settings = {"SLICEGATE_CA": certificate}
    if mutual:
        certificate, key = make_certificate(folder, "client")
        options += ["--tls-client-ca", certificate]
        settings |= {"SLICEGATE_CLIENT_CERT": certificate, "SLICEGATE_CLIENT_KEY": key}
    daemon = Daemon(folder, spawn, *options)
    daemon.import_keys("framed", METERS)
    return daemon.settings_for("admin") | settings


@pytest.mark.parametrize("mutual", [False, True], ids=["tls", "mutual-tls"])
def test_all_work_under_tls(tmp_path: Path, spawn: Spawn, mutual: bool) -> None:
    settings = start_with_tls(tmp_path, spawn, mutual)
    device = Device(spawn(GATEWAY, settings), METERS[0])
    device.send()
    assert device.is_acknowledged()
    for app in READERS.values():
        assert METERS[0]["device_id"] in output_of(app, settings)
    for app in DECRYPTERS.values():
        assert output_of(app, settings, ITEM) == "unknown_device,\n"


def test_none_trusts_another_certificate(tmp_path: Path, spawn: Spawn) -> None:
    settings = start_with_tls(tmp_path, spawn, mutual=False)
    settings["SLICEGATE_CA"], _ = make_certificate(tmp_path, "other")
    assert "unknown authority" in spawn(GATEWAY, settings).logged("will try again")
    assert "certificate" in spawn(READERS["node-reader"], settings).logged("will try again")
    for app in DECRYPTERS.values():
        result = run(app, settings, ITEM)
        assert (result.returncode, result.stdout) == (1, "")
        assert "certif" in result.stderr.lower()


def test_node_checks_the_certificates_address(tmp_path: Path, spawn: Spawn) -> None:
    certificate, key = make_certificate(tmp_path, "slicegate", address="127.0.0.2")
    daemon = Daemon(tmp_path, spawn, "--tls-cert", certificate, "--tls-key", key)
    settings = daemon.settings_for("read") | {"SLICEGATE_CA": certificate}
    assert "does not match" in spawn(READERS["node-reader"], settings).logged("will try again")


def test_no_plaintext_beyond_loopback_unless_asked(fleet: Daemon, spawn: Spawn) -> None:
    # gRPC takes this to the daemon on loopback, but the examples do not know it for loopback.
    server = f"dns:///{fleet.address}"
    careful = fleet.settings_for("admin") | {"SLICEGATE_SERVER": server}
    plaintext = careful | {"SLICEGATE_PLAINTEXT": "1"}
    assert "handshake" in spawn(GATEWAY, careful).logged("will try again")
    device = Device(spawn(GATEWAY, plaintext), METERS[0])
    device.send()
    assert device.is_acknowledged()
    assert "TLS" in spawn(READERS["node-reader"], careful).logged("will try again")
    assert METERS[0]["device_id"] in output_of(READERS["node-reader"], plaintext)
    for app in DECRYPTERS.values():
        assert run(app, careful, ITEM).returncode == 1
        assert output_of(app, plaintext, ITEM) == "unknown_device,\n"


@pytest.mark.parametrize("name", APPS)
def test_bad_settings_get_one_clear_line(daemon: Daemon, name: str) -> None:
    wrong_role = daemon.settings_for("read" if name in DECRYPTERS else "crypt")
    no_file = wrong_role | {"SLICEGATE_TOKEN_FILE": str(daemon.data / "absent")}
    for settings, cause in (
        ({}, "slicegate_server"),
        (no_file, "no such file"),
        (wrong_role, "role"),
    ):
        result = run(APPS[name], settings, ITEM)
        lines = [line for line in result.stderr.lower().splitlines() if "listening on" not in line]
        assert result.returncode == 1
        assert len(lines) == 1 and cause in lines[0]
