"""TLS to either kind of target."""

import re
import ssl

import pytest
from harness import output_of


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    """A folder with NAME.pem and NAME.key for two authorities, and for what `ca` has signed."""
    folder = tmp_path_factory.mktemp("pki")

    def issue(name, options=()):
        key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        files = ["-keyout", f"{folder}/{name}.key", "-out", f"{folder}/{name}.pem"]
        output_of([*f"openssl req -x509 {key} -subj /CN={name}".split(), *files, *options], {})

    issue("ca")
    issue("other-ca")
    signer = ["-CA", f"{folder}/ca.pem", "-CAkey", f"{folder}/ca.key"]
    for name, host in {
        "server": "IP:127.0.0.1",
        "misnamed": "DNS:a.test",
        "client": "DNS:b.test",
    }.items():
        extensions = ["-addext", f"subjectAltName={host}", "-addext", "basicConstraints=CA:FALSE"]
        issue(name, signer + extensions)
    return folder


@pytest.fixture(params=["mqtts", "https"])
def make_target(request, pki, make_broker, make_webhook):
    def make(name="server", mutual=False):
        certificate, key, ca = pki / f"{name}.pem", pki / f"{name}.key", pki / "ca.pem"
        if request.param == "mqtts":
            files = f"certfile {certificate}", f"keyfile {key}", f"cafile {ca}"
            requirement = f"require_certificate {str(mutual).lower()}"
            return make_broker("allow_anonymous true", *files, requirement, scheme="mqtts")
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca)
        context.load_cert_chain(certificate, key)
        context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
        return make_webhook(context)

    return make


def identity(pki, name):
    return ["--target-cert", pki / f"{name}.pem", "--target-key", pki / f"{name}.key"]


@pytest.mark.parametrize("mutual", [False, True])
def test_delivers(daemon, pki, make_target, mutual):
    target = make_target(mutual=mutual)
    daemon.fill(500, "--payload=1024")
    options = identity(pki, "client") if mutual else []
    daemon.forward(target, "--target-ca", pki / "ca.pem", *options)
    assert target.messages() == daemon.journal()


@pytest.mark.parametrize("name, ca", [("server", "other-ca"), ("server", None), ("misnamed", "ca")])
def test_an_untrusted_target_stops_it(daemon, pki, make_target, tmp_path, name, ca):
    target, dead = make_target(name), tmp_path / "dead"
    daemon.fill()
    options = ["--target-ca", pki / f"{ca}.pem"] if ca else []
    assert "certificate" in daemon.error_of(target, "--dead-letters", dead, *options)
    assert target.messages() == []
    assert daemon.journal("--consumer=app") == daemon.journal()


@pytest.mark.parametrize("client", [None, "other-ca"])
def test_a_refused_client_certificate_stops_it(daemon, pki, make_target, client):
    target = make_target(mutual=True)
    daemon.fill()
    options = identity(pki, client) if client else []
    error = daemon.error_of(target, "--target-ca", pki / "ca.pem", *options)
    assert re.search("certificate|unknown ca", error)
    assert target.messages() == []
