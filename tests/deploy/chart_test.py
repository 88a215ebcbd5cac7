"""What the chart renders, and what it refuses."""

import base64
import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]
from commands import CHART, ROOT, Failed, run

# These spare a render the seconds that making certificates takes.
OWN_SECRETS = "sealingKey.existingSecret=k,bootstrapToken.existingSecret=t,tls.existingSecret=c"
EXTRAS = "loadTest.enabled=true,serviceMonitor.enabled=true"
CLUSTER = "replicas=3,daemon.retention-size=5GiB,nats.urls={nats://a,tls://b:4333}"
NATS_FILES = "nats.credentialsSecret=user,nats.caSecret=authority,nats.clientSecret=client"

REFUSALS = {
    "replicas=2": "do not share their keys or replay windows",
    "replicas=-1": "replicas",
    "replica=1": "replica",
    "daemon.wokers=2": "wokers",
    "daemon.workers=0": "workers",
    "daemon.data=/tmp": "data",
    "daemon.constant-time=null": "constant-time",
    "daemon.engine=table": "not constant-time",
    "serviceMonitor.jobName=meters": "jobName",
    "daemon.retention-age=7": "retention-age",
    "daemon.retention-size=10Gi": "retention-size",
    "persistence.size=20GB": "size",
    "persistence.existingClaim=mine": "set daemon.retention-size",
    "services.udp.port=70000": "port",
    "services.udp.nodePort=30790": "needs the type NodePort",
    "seccompProfile.type=Localhost": "localhostProfile",
    "tls.providedByMesh=true,tls.clientCaSecret=ca": "would do nothing",
    "tls.existingSecret=mine,tls.extraNames={a.example}": "only to the certificate",
    "tls.clientCaSecret=ca,loadTest.enabled=true": "set loadTest.clientSecret",
    "nats.migrate=true": "migrate is for a cluster",
    "daemon.cluster-name=east": "cluster-name is for a cluster",
    "nats.urls={nats://a}": "set daemon.retention-size",
    "nats.urls={a:4222}": "urls",
    "nats.urls={nats://me:word@a}": "set nats.urlSecret",
    f"{CLUSTER},nats.urlSecret=u": "not both",
    f"{CLUSTER},persistence.existingClaim=mine": "move what it holds with nats.migrate",
    f"{CLUSTER},disruptionBudget.maxUnavailable=0": "maxUnavailable",
}


def render(*values: str, release: str = "slicegate", chart: Path = CHART) -> dict[str, Any]:
    text = run("helm", "template", release, chart, *(f"--set={value}" for value in values))
    return {f"{o['kind']}/{o['metadata']['name']}": o for o in yaml.safe_load_all(text) if o}


def pod_of(objects: dict[str, Any], name: str = "StatefulSet/slicegate") -> Any:
    return objects[name]["spec"]["template"]["spec"]


def daemon_settings(objects: dict[str, Any]) -> dict[str, str]:
    """What the real daemon makes of the pod's arguments."""
    arguments = pod_of(objects)["containers"][0]["args"]
    shown = run("slicegate", *arguments, "--data=/data", "--print-config")
    return dict(re.findall(r'(\S+) = "?([^"\n]*)', shown))


class Chart(unittest.TestCase):
    def test_refuses_bad_values_and_says_which(self) -> None:
        for values, reason in REFUSALS.items():
            with self.subTest(values), self.assertRaises(Failed) as refusal:
                render(values)
            self.assertIn(reason, str(refusal.exception).partition("Error:")[2], values)

    def test_has_the_version_of_the_daemon(self) -> None:
        version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
        self.assertIn(
            f"project(slicegate VERSION {version} ", (ROOT / "CMakeLists.txt").read_text()
        )

    def test_is_constant_time_unless_told_otherwise(self) -> None:
        self.assertEqual(daemon_settings(render(OWN_SECRETS))["constant-time"], "true")
        objects = render(OWN_SECRETS, "daemon.constant-time=false,daemon.engine=table")
        self.assertEqual(daemon_settings(objects)["constant-time"], "false")

    def test_retention_fits_the_volume(self) -> None:
        for values, size in [
            ("persistence.size=3Gi", "1536MiB"),
            ("persistence.size=4Ti", "2097152MiB"),
            ("persistence.existingClaim=mine,daemon.retention-size=1GB", "1GB"),
        ]:
            self.assertEqual(daemon_settings(render(OWN_SECRETS, values))["retention-size"], size)

    def test_offers_every_option_of_the_daemon(self) -> None:
        schema = json.loads((CHART / "values.schema.json").read_text())
        offered = set(schema["properties"]["daemon"]["properties"])
        objects = render(OWN_SECRETS, CLUSTER, NATS_FILES, "tls.clientCaSecret=ca")
        meshed = render("tls.providedByMesh=true")
        arguments = [a for o in (objects, meshed) for a in pod_of(o)["containers"][0]["args"][1:]]
        set_by_chart = [argument[2:].partition("=")[0] for argument in arguments]
        options = set(re.findall(r"(?m)^  --([a-z-]+)", run("slicegate", "serve", "--help")))
        options -= {"sealing-key-command", "sealing-key-timeout"}  # the image has no shell
        self.assertEqual(offered.union(set_by_chart), options - {"data", "config", "print-config"})

    def test_pods_mount_the_secrets_that_they_name_and_no_more(self) -> None:
        for values in (
            "replicas=1",
            "tls.providedByMesh=true",
            f"{OWN_SECRETS},tls.clientCaSecret=ca,loadTest.clientSecret=client",
            f"{OWN_SECRETS},{CLUSTER},{NATS_FILES}",
            f"{OWN_SECRETS},{CLUSTER},{NATS_FILES},nats.migrate=true",
        ):
            objects = render(EXTRAS, values)
            daemon = "Job/slicegate-migrate" if "migrate" in values else "StatefulSet/slicegate"
            for name in daemon, "Job/slicegate-load-test":
                pod = pod_of(objects, name)
                named = re.findall(r"=/secrets/(\S+)", " ".join(pod["containers"][0]["args"]))
                sources = [s["secret"] for s in pod["volumes"][0]["projected"]["sources"]]
                self.assertCountEqual(named, [s["items"][0]["path"] for s in sources])
                for source in sources:
                    if source["name"].startswith("slicegate"):
                        made = objects[f"Secret/{source['name']}"]["data"]
                        self.assertIn(source["items"][0]["key"], made)

    def test_makes_no_secret_that_is_given(self) -> None:
        self.assertEqual([name for name in render(OWN_SECRETS) if "Secret" in name], [])

    def test_certificate_has_the_services_names_and_the_extra_ones(self) -> None:
        objects = render("tls.extraNames={gate.example},tls.extraAddresses={192.0.2.1}")
        with tempfile.TemporaryDirectory() as folder:
            for name, text in objects["Secret/slicegate-tls"]["data"].items():
                Path(folder, name).write_bytes(base64.b64decode(text))
            verify = ["openssl", "verify", "-CAfile", f"{folder}/ca.crt"]
            for subject in "slicegate-grpc.default.svc", "localhost", "gate.example":
                run(*verify, "-verify_hostname", subject, f"{folder}/tls.crt")
            run(*verify, "-verify_ip", "192.0.2.1", f"{folder}/tls.crt")

    def test_pods_are_locked_down(self) -> None:
        objects = render(OWN_SECRETS, EXTRAS)
        for pod in pod_of(objects), pod_of(objects, "Job/slicegate-load-test"):
            self.assertTrue(pod["securityContext"]["runAsNonRoot"])
            self.assertFalse(pod["automountServiceAccountToken"])
            context = pod["containers"][0]["securityContext"]
            self.assertTrue(context["readOnlyRootFilesystem"])
            self.assertEqual(context["capabilities"], {"drop": ["ALL"]})

    def test_no_peers_means_no_access(self) -> None:
        for values, ports in [
            ("replicas=1", [5790, 5791, 5792]),
            ("networkPolicy.grpcFrom=null", [5790, 5792]),
        ]:
            rules = render(OWN_SECRETS, values)["NetworkPolicy/slicegate"]["spec"]["ingress"]
            self.assertEqual([rule["ports"][0]["port"] for rule in rules], ports)
            self.assertTrue(all(rule["from"] for rule in rules))

    def test_service_monitor_finds_one_metrics_port(self) -> None:
        objects = render(OWN_SECRETS, EXTRAS, "serviceMonitor.labels.release=prometheus")
        monitor = objects["ServiceMonitor/slicegate"]
        self.assertEqual(monitor["metadata"]["labels"]["release"], "prometheus")
        wanted = monitor["spec"]["selector"]["matchLabels"].items()
        [service] = [o for o in objects.values() if wanted <= o["metadata"]["labels"].items()]
        ports = [port["name"] for port in service["spec"]["ports"]]
        self.assertIn(monitor["spec"]["endpoints"][0]["port"], ports)

    def test_each_release_is_a_job_of_its_own_that_the_alert_rules_match(self) -> None:
        def job(release: str, namespace: str, *values: str) -> str:
            options = [f"--set={value}" for value in (OWN_SECRETS, EXTRAS, *values)]
            options += [f"--namespace={namespace}", "--show-only=templates/servicemonitor.yaml"]
            monitor = yaml.safe_load(run("helm", "template", release, CHART, *options))
            [rule] = monitor["spec"]["endpoints"][0]["relabelings"]
            self.assertEqual(rule["targetLabel"], "job")
            return str(rule["replacement"])

        jobs = {job("a", "b-c"), job("a-b", "c"), job("c", "a-b"), job("a", "c")}
        self.assertEqual(len(jobs), 4)
        rules = (ROOT / "deploy/monitoring/alerts.yml").read_text()
        [pattern] = set(re.findall(r'job=~"(.*?)"', rules))
        self.assertTrue(all(re.fullmatch(pattern, name) for name in jobs))
        self.assertEqual(job("a", "c", "serviceMonitor.jobName=slicegate"), "slicegate")
        # With --reuse-values, an older release's values lack the key.
        self.assertEqual(job("a", "c", "serviceMonitor.jobName=null"), "slicegate/c/a")

    def test_names_fit_for_the_longest_release_name(self) -> None:
        for name in render(EXTRAS, release="r" * 53):
            self.assertLessEqual(len(name.split("/")[1]), 52 if "StatefulSet" in name else 63)


class Cluster(unittest.TestCase):
    objects: dict[str, Any]

    @classmethod
    def setUpClass(cls) -> None:
        cls.objects = render(OWN_SECRETS, CLUSTER, "daemon.cluster-partitions=64")

    def test_the_daemon_takes_its_settings(self) -> None:
        settings = daemon_settings(self.objects)
        self.assertEqual(settings["nats-url"], "nats://a,tls://b:4333")
        self.assertEqual(settings["cluster-partitions"], "64")
        self.assertEqual(settings["retention-size"], "5GiB")

    def test_replicas_claim_no_volume(self) -> None:
        pods = self.objects["StatefulSet/slicegate"]["spec"]
        self.assertEqual(pods["replicas"], 3)
        self.assertNotIn("volumeClaimTemplates", pods)
        self.assertIn({"name": "data", "emptyDir": {}}, pod_of(self.objects)["volumes"])

    def test_services_and_budget_cover_every_replica(self) -> None:
        labels = self.objects["StatefulSet/slicegate"]["spec"]["template"]["metadata"]["labels"]
        for service in "udp", "grpc":
            selector = self.objects[f"Service/slicegate-{service}"]["spec"]["selector"]
            self.assertEqual(selector, labels)
        budget = self.objects["PodDisruptionBudget/slicegate"]["spec"]
        self.assertEqual((budget["maxUnavailable"], budget["selector"]["matchLabels"]), (1, labels))

    def test_a_single_daemon_has_no_budget_no_way_out_and_one_pod_in_service(self) -> None:
        objects = render(OWN_SECRETS)
        self.assertNotIn("PodDisruptionBudget/slicegate", objects)
        self.assertEqual(objects["NetworkPolicy/slicegate"]["spec"]["egress"], [])
        self.assertIn("slicegate-0", objects["Service/slicegate-udp"]["spec"]["selector"].values())

    def test_the_budget_can_be_a_share_or_left_out(self) -> None:
        name = "PodDisruptionBudget/slicegate"
        share = render(OWN_SECRETS, CLUSTER, "disruptionBudget.maxUnavailable=25%")
        self.assertEqual(share[name]["spec"]["maxUnavailable"], "25%")
        self.assertNotIn(name, render(OWN_SECRETS, CLUSTER, "disruptionBudget.enabled=false"))

    def test_replicas_may_reach_dns_and_nats(self) -> None:
        dns, nats = self.objects["NetworkPolicy/slicegate"]["spec"]["egress"]
        self.assertIn({"port": 53, "protocol": "UDP"}, dns["ports"])
        self.assertEqual(nats, {"ports": [{"port": n, "protocol": "TCP"} for n in (4222, 4333)]})

        values = "natsOnlyTo[0].ipBlock.cidr=192.0.2.0/24", "egress[0].ports[0].port=15012"
        objects = render(OWN_SECRETS, CLUSTER, *(f"networkPolicy.{value}" for value in values))
        _, nats, mesh = objects["NetworkPolicy/slicegate"]["spec"]["egress"]
        self.assertEqual(nats["to"], [{"ipBlock": {"cidr": "192.0.2.0/24"}}])
        self.assertEqual(mesh, {"ports": [{"port": 15012}]})

    def test_migration_runs_in_place_of_the_daemon_and_on_its_claim(self) -> None:
        moving = "nats.migrate=true,nats.urlSecret=u,daemon.retention-size=1GB,daemon.nats-copies=1"
        for given, claim in ("", "data-slicegate-0"), ("mine", "mine"):
            objects = render(OWN_SECRETS, moving, f"persistence.existingClaim={given}")
            self.assertNotIn("StatefulSet/slicegate", objects)
            pod = pod_of(objects, "Job/slicegate-migrate")
            self.assertEqual(pod["volumes"][1]["persistentVolumeClaim"]["claimName"], claim)
            [container] = pod["containers"]
            self.assertIn("--nats-copies=1", container["args"])
            url = {"secretKeyRef": {"name": "u", "key": "url"}}
            self.assertIn({"name": "SLICEGATE_NATS_URL", "valueFrom": url}, container["env"])

    def test_renders_alike_from_the_values_of_a_release_that_knew_no_cluster(self) -> None:
        """`helm upgrade --reuse-values` takes even the defaults from the old release."""
        with tempfile.TemporaryDirectory() as folder:
            chart = Path(shutil.copytree(CHART, f"{folder}/chart"))
            old = yaml.safe_load((chart / "values.yaml").read_text())
            del old["nats"], old["disruptionBudget"]
            del old["networkPolicy"]["natsPorts"], old["networkPolicy"]["natsOnlyTo"]
            (chart / "values.yaml").write_text(json.dumps(old))
            for values in OWN_SECRETS, f"{OWN_SECRETS},{CLUSTER}":
                self.assertEqual(render(values, chart=chart), render(values))


if __name__ == "__main__":
    unittest.main()
