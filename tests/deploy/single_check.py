"""Replaces a single daemon's pod in every way, under traffic: single_check.py FOLDER IMAGE"""

import sys
from collections.abc import Callable
from pathlib import Path

from commands import CHART, refused, run, wait_for
from forwarders import check_forwarders
from recording import Recording, record
from release import KILL, POD, Release, allow_io_uring, secret
from traffic import Traffic

DEVICES = 1000
FRAMES = 100_000  # more than the gateway can send before the cluster's time is up
SECRETS = [
    ("sealing-key", "sealing.key"),
    ("token", "token"),
    ("tls", "ca.crt"),
    ("tls", "tls.crt"),
]


def check_replacements(release: Release, recording: Recording) -> None:
    secrets = [secret(*entry) for entry in SECRETS]
    io_uring = allow_io_uring()

    traffic = Traffic(release, recording)

    def survive(event: str, action: Callable[[], object]) -> None:
        old = release.container_id()

        def replace() -> None:
            action()
            wait_for("a new container", lambda: release.container_id() not in (old, ""))

        traffic.survive(event, replace)

    survive("pod deleted", lambda: run("kubectl", "delete", "pod", POD))
    survive("release upgraded", lambda: release.apply(io_uring))
    assert [secret(*entry) for entry in SECRETS] == secrets, "the upgrade changed a Secret"
    survive("daemon killed", lambda: run(*KILL, release.container_id()))
    survive("release rolled back", lambda: run("helm", "rollback", "slicegate", "--wait"))
    traffic.finish()


def check_load_test(release: Release) -> None:
    run("helm", "test", "slicegate")
    print(run("kubectl", "logs", "job/slicegate-load-test"))
    # The chart's own certificate serves as the client's.
    release.apply("tls.clientCaSecret=slicegate-tls,loadTest.clientSecret=slicegate-tls")
    run("helm", "test", "slicegate")
    refused("--client-cert", lambda: release.command("consumer", "list"))
    print("It passes with mutual TLS too.")


def check_restore(release: Release, work: Path) -> None:
    """Follows docs/kubernetes.md."""
    messages = release.command("tail", "--no-follow", "--json").count("\n")
    release.command("backup", work / "monday")
    release.command("device", "delete", work / "keys.csv")
    (work / "sealing.key").write_text(secret("sealing-key", "sealing.key"))
    release.apply("replicas=0")
    steps = f"""
        cd '{work}'
        slicegate restore monday --data slicegate --sealing-key-file sealing.key
        kubectl wait --for delete pod/{POD} --timeout 2m
        sed 's|image: .*|image: localhost/debian:12|' '{CHART}/../volume-pod.yaml' |
            kubectl apply -f -
        kubectl wait --for condition=Ready pod/slicegate-volume --timeout 2m
        kubectl exec slicegate-volume -- mv /data/slicegate /data/before-restore
        tar c slicegate | kubectl exec -i slicegate-volume -- tar x -C /data
        kubectl delete pod slicegate-volume
    """
    run("bash", "-euo", "pipefail", "-c", steps)
    release.apply()
    release.wait_for_api()
    assert release.command("tail", "--no-follow", "--json").count("\n") == messages
    assert release.command("device", "list", "--json").count("\n") == DEVICES
    print(f"A backup is restored, with {messages} messages.")


def check_secrets(release: Release) -> None:
    authority, certificate = secret("tls", "ca.crt"), secret("tls", "tls.crt")
    release.apply("tls.extraNames={gate.example}")
    assert secret("tls", "ca.crt") == authority and secret("tls", "tls.crt") != certificate
    blind = run("helm", "template", "slicegate", CHART, "-s", "templates/secret-sealing-key.yaml")
    refused("immutable", lambda: run("kubectl", "apply", "--filename=-", feed=blind))

    key = secret("sealing-key", "sealing.key")
    run("helm", "uninstall", "slicegate", "--wait")
    assert secret("sealing-key", "sealing.key") == key
    run("kubectl", "delete", "secret", "slicegate-sealing-key")
    refused("a new key would not open it", release.apply)
    run("kubectl", "create", "secret", "generic", "copy", f"--from-literal=sealing.key={key}")
    release.apply("sealingKey.existingSecret=copy")
    release.fetch_credentials()
    release.wait_for_api()
    assert release.command("device", "list", "--json").count("\n") == DEVICES
    print("The sealing key cannot be replaced by mistake, and a copy opens the volume.")


def main(work: Path, image: str) -> None:
    keys = work / "keys.csv"
    run(*f"slicegate device generate --count {DEVICES} --cipher present-128 --out".split(), keys)
    recording = record(keys, work / "scratch", FRAMES)

    release = Release(work, image)
    release.apply()
    release.fetch_credentials()
    run(*f"kubectl exec -i {POD} -- slicegate device import -".split(), feed=keys.read_text())
    release.wait_for_api()
    check_replacements(release, recording)
    check_restore(release, work)
    check_forwarders(release, work)
    check_load_test(release)
    check_secrets(release)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
