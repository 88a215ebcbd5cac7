"""Moves a release to three replicas, and disturbs them: replicas_check.py FOLDER IMAGE"""

import json
import re
import sys
import time
from functools import partial
from pathlib import Path

import nats
from commands import CHART, Failed, refused, run, wait_for
from recording import record
from release import KILL, POD, Release, allow_io_uring, get, secret
from traffic import Traffic

DEVICES, GATEWAYS = 6000, 6
FRAMES = 550_000  # all that the gateways can send before the cluster's time is up
CLUSTER = f"{nats.VALUES},daemon.retention-size=1GiB"
# So that five replicas and NATS fit on two cores.
SMALL = "resources.requests.cpu=100m,loadTest.resources.requests.cpu=100m"


def upgrade(values: str, *options: str) -> None:
    command = "helm upgrade slicegate --reuse-values --wait --timeout=3m".split()
    run(*command, CHART, f"--set={values}", *options)


def stop() -> None:
    upgrade("replicas=0")
    wait_for("the pods to go", lambda: not get("statefulset", "slicegate")["status"]["replicas"])


def metric(name: str, replicas: int = 3) -> list[float]:
    """As each replica reports it, or -1."""

    def of(pod: str) -> float:
        try:
            page = run(
                "kubectl",
                "get",
                "--raw",
                f"/api/v1/namespaces/default/pods/{pod}:5792/proxy/metrics",
            )
        except Failed:
            return -1
        return float(re.findall(rf"(?m)^slicegate_{name} (\S+)", page)[0])

    return [of(f"slicegate-{i}") for i in range(replicas)]


def wait_until_shared(replicas: int = 3) -> None:
    def is_shared() -> bool:
        if metric("cluster_replicas", replicas) != [replicas] * replicas:
            return False
        shares = metric("cluster_own_partitions", replicas)
        return sum(shares) == 16 and max(shares) - min(shares) <= 1

    wait_for(f"{replicas} replicas to share the partitions", is_shared)
    run("kubectl", "rollout", "status", "statefulset/slicegate", "--timeout=2m")


def restarts() -> list[int]:
    pods = (get("pod", f"slicegate-{i}") for i in range(3))
    return [pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods]


def check_migration(release: Release, traffic: Traffic) -> None:
    """Follows docs/kubernetes.md, and strays from it at each step."""
    moving, moved = f"{CLUSTER},nats.migrate=true", f"{CLUSTER},nats.migrate=false,replicas=3"
    refused("would start without its data", partial(upgrade, moved))
    refused("needs the daemon stopped", partial(upgrade, moving))
    blind = ["helm", "template", "slicegate", CHART, "-s", "templates/statefulset.yaml"]
    pods = run(*blind, f"--set={moved}")
    refused("Forbidden", lambda: run("kubectl", "replace", "--filename=-", feed=pods))

    release.command("tail", "--consumer=billing", "--limit=100")
    rest = release.command("tail", "--limit=101", "--json").splitlines()[100]

    def fail_and_go_back() -> None:
        stop()
        upgrade(f"{moving},daemon.nats-copies=5")  # more than there are servers
        run("kubectl", "wait", "--for=condition=Failed", "job/slicegate-migrate", "--timeout=1m")
        refused("has not succeeded", partial(upgrade, moved))
        run("helm", "rollback", "slicegate", "1", "--wait")

    def migrate() -> None:
        stop()
        upgrade(moving, "--wait-for-jobs")
        print(run("kubectl", "logs", "job/slicegate-migrate").splitlines()[0])
        refused("was moved into", partial(upgrade, f"{moved},daemon.cluster-name=other"))
        upgrade(moved)
        wait_until_shared()

    traffic.survive("a failed migration rolled back", fail_and_go_back)
    traffic.survive("migrated", migrate)
    assert metric("devices") == [DEVICES] * 3
    resumed = release.command("tail", "--consumer=billing", "--limit=1", "--json")
    assert json.loads(resumed) == json.loads(rest), "the consumer lost its place"
    refused("none of its data", partial(upgrade, "daemon.cluster-name=other"))
    refused("a single daemon would start without it", release.apply)


def check_replacements(release: Release, traffic: Traffic) -> None:
    def busiest() -> str:
        """The pod to which most gateways are tied, so that the event is felt."""
        before = metric("udp_datagrams_total")
        time.sleep(1)
        rates = [
            now - then for now, then in zip(metric("udp_datagrams_total"), before, strict=True)
        ]
        return f"slicegate-{rates.index(max(rates))}"

    def change(values: str, replicas: int = 3) -> None:
        upgrade(values)
        wait_until_shared(replicas)

    def delete(pod: str) -> None:
        run("kubectl", "delete", "pod", pod)
        wait_until_shared()

    def kill(pod: str) -> None:
        old = release.container_id(pod)
        run(*KILL, old)
        wait_for("a new container", lambda: release.container_id(pod) not in (old, ""))
        wait_until_shared()

    assert sum(metric("cluster_forwarded_frames_total")) > 0
    traffic.survive("rolling upgrade", partial(change, allow_io_uring()))
    traffic.survive("pod deleted", partial(delete, busiest()))
    traffic.survive("replica killed", partial(kill, busiest()))
    for count in 5, 2, 3:
        traffic.survive(f"scaled to {count}", partial(change, f"replicas={count}", count))


def evict(pod: str) -> None:
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    path = f"/api/v1/namespaces/default/pods/{pod}/eviction"
    run("kubectl", "create", "--raw", path, "--filename=-", feed=json.dumps(eviction))


def check_budget(traffic: Traffic) -> None:
    def wait_for_room() -> None:
        wait_for("the budget", lambda: get("pdb", "slicegate")["status"]["disruptionsAllowed"])

    def evict_two() -> None:
        wait_for_room()
        # As in a drain, the evicted pod has nowhere to go.
        run("kubectl", "cordon", "node")
        evict("slicegate-2")
        wait_for("it to leave", lambda: metric("cluster_replicas", 2) == [2, 2])
        refused("disruption budget", partial(evict, "slicegate-1"))
        run("kubectl", "uncordon", "node")
        wait_until_shared()
        wait_for_room()
        evict("slicegate-1")
        wait_for("it to leave", lambda: metric("cluster_replicas", 1) == [2])
        wait_until_shared()

    traffic.survive("two evicted, the second refused until the first was back,", evict_two)


def check_nats_outages(traffic: Traffic) -> None:
    def lose_one() -> None:
        run("kubectl", "delete", "pod", "--namespace=nats", "nats-0")
        nats.wait_until_ready()
        wait_until_shared()

    def lose_all() -> None:
        nats.scale(0)
        wait_for("all to be unready", lambda: metric("ready") == [0, 0, 0])
        run("kubectl", "delete", "pod", POD)  # so that one has to start without NATS
        probe = get("pod", "slicegate-1")["spec"]["containers"][0]["livenessProbe"]
        time.sleep(probe["periodSeconds"] * (probe["failureThreshold"] + 1))
        assert not get("statefulset", "slicegate")["status"].get("readyReplicas")
        nats.scale(3)
        nats.wait_until_ready()
        wait_until_shared()

    before = restarts()
    traffic.survive("a NATS server replaced", lose_one)
    traffic.survive("NATS away for longer than liveness waits,", lose_all)
    assert restarts() == [0, *before[1:]], "a replica was restarted"


def check_restore(release: Release, traffic: Traffic, work: Path, to_nats: list[str]) -> None:
    """Follows docs/kubernetes.md."""
    release.command("backup", work / "monday")
    release.command("device", "delete", work / "keys.csv")
    (work / "sealing.key").write_text(secret("sealing-key", "sealing.key"))
    stop()
    where = [f"--data={work}/restoring", f"--sealing-key-file={work}/sealing.key", *to_nats]
    run("slicegate", "restore", work / "monday", "--cluster-name=second", *where)
    upgrade("replicas=3,daemon.cluster-name=second")
    wait_until_shared()
    release.wait_for_api()
    assert traffic.stored() == traffic.acknowledged()
    assert metric("devices") == [DEVICES] * 3
    print(f"A backup is restored into a new cluster, with {len(traffic.acknowledged())} messages.")


def check_new_cluster(release: Release) -> None:
    run("helm", "uninstall", "slicegate", "--wait")
    values = SMALL, CLUSTER, "replicas=3,daemon.cluster-name=third"
    refused("would start without its data", partial(release.apply, *values))
    run("kubectl", "delete", "pvc", "data-slicegate-0")
    release.apply(*values)
    wait_until_shared()
    assert restarts() == [0, 0, 0]
    run("helm", "test", "slicegate")
    print("Three replicas made a new cluster together, and pass the load test:")
    print(run("kubectl", "logs", "job/slicegate-load-test"))


def main(work: Path, image: str) -> None:
    keys = work / "keys.csv"
    run(*f"slicegate device generate --count {DEVICES} --cipher present-128 --out".split(), keys)
    recording = record(keys, work / "scratch", FRAMES)

    to_nats = nats.start(work)
    release = Release(work, image)
    release.apply(SMALL)
    release.fetch_credentials()
    release.wait_for_api()
    release.command("device", "import", keys)
    traffic = Traffic(release, recording, GATEWAYS)
    check_migration(release, traffic)
    check_replacements(release, traffic)
    check_budget(traffic)
    check_nats_outages(traffic)
    traffic.finish()
    check_restore(release, traffic, work, to_nats)
    check_new_cluster(release)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
