"""The chart's release in the test cluster, as an operator outside it sees it."""

import base64
import json
import os
import shutil
from pathlib import Path
from typing import Any

from commands import CHART, ROOT, Failed, run, wait_for

NODE = os.environ["NODE"]
UDP_PORT, GRPC_PORT = 30790, 30791
POD = "slicegate-0"
KILL = "ctr --namespace k8s.io tasks kill --signal SIGKILL".split()


def get(kind: str, name: str) -> Any:
    return json.loads(run("kubectl", "get", kind, name, "--output=json"))


def secret(name: str, key: str) -> str:
    return base64.b64decode(get("secret", f"slicegate-{name}")["data"][key]).decode()


def allow_io_uring() -> str:
    """Puts the seccomp profile on the node, and returns the values that use it."""
    profiles = Path("/var/lib/kubelet/seccomp")
    profiles.mkdir(exist_ok=True)
    shutil.copy(ROOT / "deploy/container/seccomp.json", profiles / "slicegate.json")
    return (
        "seccompProfile.type=Localhost,seccompProfile.localhostProfile=slicegate.json,"
        "daemon.udp-backend=io_uring"
    )


class Release:
    def __init__(self, work: Path, image: str) -> None:
        self._work = work
        repository, tag = image.split(":")
        self._values = [
            f"image.repository={repository},image.tag={tag},image.pullPolicy=Never",
            f"services.udp.type=NodePort,services.udp.nodePort={UDP_PORT}",
            f"services.grpc.type=NodePort,services.grpc.nodePort={GRPC_PORT}",
            f"tls.extraAddresses={{{NODE}}}",
            "loadTest.enabled=true,loadTest.options.duration=3s,loadTest.options.devices=1000",
        ]

    def apply(self, *values: str, **structured: object) -> None:
        """Installs or upgrades it."""
        settings = [f"--set={value}" for value in (*self._values, *values)]
        settings += [f"--set-json={name}={json.dumps(each)}" for name, each in structured.items()]
        run("helm", "upgrade", "--install", "--wait", "--timeout=3m", "slicegate", CHART, *settings)

    def fetch_credentials(self) -> None:
        (self._work / "token").write_text(secret("token", "token"))
        (self._work / "ca.crt").write_text(secret("tls", "ca.crt"))

    def command(self, *words: str | Path) -> str:
        """Runs slicegate through the gRPC service, with the credentials last fetched."""
        access = [f"--token-file={self._work}/token", f"--ca={self._work}/ca.crt"]
        return run("slicegate", *words, f"--server={NODE}:{GRPC_PORT}", *access)

    def wait_for_api(self) -> None:
        def answers() -> bool:
            try:
                self.command("consumer", "list")
            except Failed:
                return False
            return True

        wait_for("the gRPC service", answers, 60)

    def container_id(self, pod: str = POD) -> str:
        statuses = get("pod", pod)["status"].get("containerStatuses", [{}])
        return str(statuses[0].get("containerID", "")).removeprefix("containerd://")
