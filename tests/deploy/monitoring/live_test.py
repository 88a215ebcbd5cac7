"""The dashboard's queries and the alerts' conditions, against what the daemon really exports."""

import json
import math
import re
import resource
import signal
import socket
import tempfile
import unittest
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from local_daemon import wait_for
from stack import MONITORING, ROOT, Daemon, Forwarder, Prometheus, start_replicas

DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())


class LiveTest(unittest.TestCase):
    prometheus: Prometheus

    def raised(self) -> set[str]:
        """Pending alerts count: alerts_test.yml covers how long each waits."""
        alerts = self.prometheus.get("alerts")["alerts"]
        for alert in alerts:
            self.assertNotRegex(alert["annotations"]["summary"], "<|  |^ ", "a broken template")
        return {alert["labels"]["alertname"].removeprefix("Slicegate") for alert in alerts}

    def await_alert(self, alert: str) -> None:
        wait_for(alert, lambda: alert in self.raised())


class SingleDaemon(LiveTest):
    def start(self, *options: str) -> None:
        """The daemon has traffic, and a consumer that stops, before Prometheus first looks."""
        cleanup = self.enterContext(ExitStack())
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.daemon = Daemon(cleanup, folder, *options)
        self.daemon.load()
        self.daemon.run("slicegate tail --consumer billing --limit 1")
        self.prometheus = Prometheus(cleanup, folder, self.daemon)

    def test_real_trouble_raises_its_alert(self) -> None:
        self.start("--udp-buffer=256KiB")
        self.await_alert("IngestSilent")
        self.await_alert("ConsumerLagging")

        self.daemon.load()
        self.daemon.run("slicegate tail --consumer billing --no-follow")
        # The disk is that of whatever machine runs this.
        wait_for("all to be well", lambda: self.raised() <= {"DiskLow", "DiskFilling"})

        self.daemon.load("--invalid 50%")
        self.await_alert("BadTags")

        host, port = self.daemon.endpoints["udp"].split(":")
        self.daemon.process.send_signal(signal.SIGSTOP)
        with socket.socket(type=socket.SOCK_DGRAM) as gateway:
            for _ in range(5000):
                gateway.sendto(bytes(1000), (host, int(port)))
        self.daemon.process.send_signal(signal.SIGCONT)
        self.await_alert("KernelDrops")

        resource.prlimit(self.daemon.process.pid, resource.RLIMIT_FSIZE, (0, 0))
        self.daemon.load(check=False)
        self.await_alert("StorageFailing")

        self.daemon.process.kill()
        self.await_alert("Down")

    def test_retention_that_overtakes_a_consumer_raises_its_alert(self) -> None:
        self.start("--retention-age=8s")
        self.await_alert("ConsumerMissedMessages")

    def test_a_silent_group_and_an_expiring_token_raise_their_alerts(self) -> None:
        self.start()
        # The load is too short for most of these devices to send a frame.
        self.daemon.load("--devices 10000")
        self.daemon.run("slicegate group set default --silent-after 1h")
        self.await_alert("GroupSilent")

        self.daemon.run("slicegate token create app --role read --expires 3d")
        self.await_alert("TokenExpiring")
        self.daemon.run("slicegate token revoke app")
        wait_for("the alert to end", lambda: "TokenExpiring" not in self.raised())


class OneForwarder(LiveTest):
    def test_real_trouble_raises_its_alert(self) -> None:
        cleanup = self.enterContext(ExitStack())
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        daemon = Daemon(cleanup, folder, "--retention-age=4s")
        daemon.load()
        daemon.run("slicegate tail --consumer late --limit 1")
        wait_for("retention", lambda: not daemon.run("slicegate tail --no-follow --limit 1"))
        # It finds the gap before Prometheus first looks.
        forwarder = Forwarder(cleanup, daemon, "late")
        self.prometheus = Prometheus(cleanup, folder, daemon, forwarder=forwarder)
        self.await_alert("ForwarderDroppedMessages")
        others = {"ForwarderDeadLetters", "ForwarderLinkDown", "ForwarderDown", "StorageFailing"}
        self.assertFalse(self.raised() & others)

        daemon.load()
        self.await_alert("ForwarderDeadLetters")

        daemon.process.kill()
        self.await_alert("ForwarderLinkDown")
        self.await_alert("Down")

        forwarder.process.kill()
        self.await_alert("ForwarderDown")
        self.assertNotIn("ReplicaDown", self.raised())


class TwoReplicas(LiveTest):
    replicas: list[Daemon]

    @classmethod
    def setUpClass(cls) -> None:
        cleanup = cls.enterClassContext(ExitStack())
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        cls.replicas = first, _ = start_replicas(cleanup, folder, 2)
        first.run("slicegate token create app --role read --expires 30d")
        first.run("slicegate group set default --silent-after 1h")
        forwarder = Forwarder(cleanup, first, "hook")
        cls.prometheus = Prometheus(cleanup, folder, *cls.replicas, forwarder=forwarder)
        first.load()
        first.run("slicegate tail --consumer billing --limit 1")
        first.load("--transport decrypt")
        # Groups have no series until a replica has counted them in the background.
        for query in (
            "count(slicegate_group_silent_devices) == 2",
            "count(rate(slicegate_group_messages_total[1m])) == 2",
            "count(slicegate_token_expiry_timestamp_seconds) == 2",
        ):
            wait_for(query, partial(cls.prometheus.query, query))

    def test_every_query_of_the_dashboard_has_data_and_counts_the_fleet_once(self) -> None:
        values = {"__rate_interval": "1m", "__range": "6h"}

        def fill(query: str) -> str:
            return re.sub(r"\$(\w+)", lambda variable: values[variable[1]], query)

        for variable in DASHBOARD["templating"]["list"]:
            if variable["type"] == "query":
                selector, label = variable["query"].removeprefix("label_values(")[:-1].split(", ")
                match = {"match[]": fill(selector)}
                found = self.prometheus.get(f"label/{label}/values", **match)
                values[variable["name"]] = "|".join(found)

        wait_for("the load", lambda: self.prometheus.query("slicegate_raw_items_total > 0"))
        devices = self.replicas[0].run("slicegate device list --json").count("\n")
        wait_for("the count", lambda: self.prometheus.query(f"min(slicegate_devices) == {devices}"))
        counted = f"min(slicegate_group_devices) == {devices}"
        wait_for("the group's count", lambda: self.prometheus.query(counted))
        shown = {}
        for panel in DASHBOARD["panels"]:
            for target in panel["targets"]:
                with self.subTest(target["expr"]):
                    result = self.prometheus.query(fill(target["expr"]))
                    self.assertTrue(result)
                    shown[panel["title"], target["refId"]] = [s["value"][1] for s in result]
                    legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
                    for series in result:
                        self.assertTrue(math.isfinite(float(series["value"][1])))
                        self.assertLessEqual(legend, set(series["metric"]))
        self.assertEqual(shown["Devices", "A"], [str(devices)])
        self.assertEqual(shown["Replicas", "A"], ["2"])
        self.assertEqual(len(shown["Consumer lag", "A"]), 2)
        self.assertEqual(len(shown["Disk", "A"]), 1)
        self.assertEqual(shown["Devices by group", "A"], [str(devices)])
        self.assertEqual(len(shown["Silent share by group", "A"]), 1)
        self.assertEqual(len(shown["Messages by group", "A"]), 1)
        [seconds_left] = shown["Tokens that expire next", "A"]
        self.assertAlmostEqual(float(seconds_left), 30 * 86400, delta=600)

    def test_every_rule_has_its_metrics_a_test_and_a_runbook_entry(self) -> None:
        wait_for("the consumer", lambda: self.prometheus.query("slicegate_consumer_lag_messages"))
        tests = Path(__file__).with_name("alerts_test.yml").read_text()
        runbook = (ROOT / "docs/monitoring.md").read_text()
        [group] = self.prometheus.get("rules")["groups"]
        names = [rule["name"] for rule in group["rules"]]
        self.assertEqual(re.findall(r"^### (\w+)$", runbook, re.MULTILINE), names)
        for name, rule in zip(names, group["rules"], strict=True):
            with self.subTest(name):
                self.assertIn(f'alertname="{name}"', tests)
                link = rule["annotations"]["runbook"]
                self.assertEqual(link, f"docs/monitoring.md#{name.lower()}")
                for selector in re.findall(r"\b(?:slicegate_\w+|up)(?:{.*?})?", rule["query"]):
                    self.assertTrue(self.prometheus.query(selector), selector)

    def test_losing_a_replica_is_no_outage(self) -> None:
        # It spoils the cluster, so its name sorts last.
        self.replicas[1].process.kill()
        self.await_alert("ReplicaDown")
        self.assertFalse(self.raised() & {"Down", "IngestSilent"})


if __name__ == "__main__":
    unittest.main()
