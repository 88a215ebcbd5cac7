"""Three NATS servers in the test cluster, which ask for TLS, a client's certificate and a token."""

import secrets
from pathlib import Path

from commands import run

HOSTS = [f"nats-{i}.nats.nats.svc.cluster.local" for i in range(3)]
VALUES = "nats.urlSecret=nats,nats.caSecret=nats,nats.clientSecret=nats"


def start(work: Path) -> list[str]:
    """Makes the Secret that VALUES names, and returns the same as options of slicegate."""
    certificate, key = work / "nats.crt", work / "nats.key"
    token = "t" + secrets.token_hex(16)  # NATS would read a leading digit as a number
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=nats -addext".split()
    run(*request, f"subjectAltName={names}", "-out", certificate, "-keyout", key)
    url = ",".join(f"tls://{token}@{host}:4222" for host in HOSTS)

    run("kubectl", "create", "namespace", "nats")
    files = {"ca.crt": certificate, "tls.crt": certificate, "tls.key": key}
    secret = "kubectl create secret generic nats".split()
    secret += [f"--from-file={name}={file}" for name, file in files.items()]
    run(*secret, f"--from-literal=url={url}")
    run(*secret, f"--from-literal=token={token}", "--namespace=nats")
    run("kubectl", "apply", "--namespace=nats", "--filename", Path(__file__).with_name("nats.yaml"))
    wait_until_ready()
    trust = [f"--nats-ca={certificate}", f"--nats-cert={certificate}", f"--nats-key={key}"]
    return [f"--nats-url={url}", *trust]


def scale(servers: int) -> None:
    run("kubectl", "scale", "--namespace=nats", "statefulset/nats", f"--replicas={servers}")


def wait_until_ready() -> None:
    run("kubectl", "rollout", "status", "--namespace=nats", "statefulset/nats", "--timeout=3m")
