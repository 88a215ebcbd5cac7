"""What the chart renders, and what it refuses."""

import base64
import json
import re
import shutil
import socket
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


BROKER = {"name": "home", "url": "mqtt://broker", "tokenSecret": "reader"}
WEBHOOK = {"name": "hook", "url": "https://app/in", "tokenSecret": "reader"}
TARGET_TLS = {"targetCaSecret": "authority", "targetClientSecret": "identity"}
FULL_BROKER = (
    BROKER
    | TARGET_TLS
    | {
        "url": "mqtts://broker",
        "consumer": "Home_1",
        "groups": ["a", "b"],
        "shards": 2,
        "skipHistory": True,
        "details": True,
        "timeout": "5s",
        "deadLettersClaim": "letters",
        "clientSecret": "client",
        "serverName": "gate.example",
        "topic": "up/{device_id}",
        "downlinks": True,
        "downlinkTopic": "down/{group}/{device_id}",
        "mqttVersion": 5,
        "username": "me",
        "passwordSecret": "login",
        "clientId": "gate",
    }
)
FULL_WEBHOOK = (
    WEBHOOK
    | TARGET_TLS
    | {
        "batch": 10000,
        "headers": {"X-Site": "north"},
        "headersSecret": "keys",
        "signingSecret": "signing",
    }
)

FORWARDER_REFUSALS = [
    (BROKER | {"name": "Home"}, "name"),
    (BROKER | {"name": "home\n"}, "name"),
    (BROKER | {"url": "ws://broker"}, "url"),
    (BROKER | {"url": "mqtt://broker\n- --x"}, "url"),
    (BROKER | {"shard": 2}, "shard"),
    (BROKER | {"shards": 0}, "shards"),
    (BROKER | {"shards": 257}, "shards"),
    (BROKER | {"groups": ["a b"]}, "groups"),
    (BROKER | {"tokenSecret": ""}, "set tokenSecret"),
    (BROKER | {"url": "mqtt://me:word@broker"}, "use passwordSecret"),
    (BROKER | {"batch": 5}, "batch is only for a webhook"),
    (BROKER | {"downlinkTopic": "{group}/{device_id}"}, "needs downlinks=true"),
    (BROKER | {"passwordSecret": "login"}, "needs a username"),
    (BROKER | TARGET_TLS, "need a url with mqtts://"),
    (WEBHOOK | {"downlinks": True}, "downlinks is only for MQTT"),
    (WEBHOOK | {"headers": {"authorization": "Bearer x"}}, "put it in headersSecret"),
    (WEBHOOK | {"headers": {"X-A": "b\r\nX-C: d"}}, "headers"),
    (WEBHOOK | {"headers": {"X A": "b"}}, "X A"),
]


def render(
    *values: str, release: str = "slicegate", chart: Path = CHART, **structured: object
) -> dict[str, Any]:
    settings = ["--values=-", *(f"--set={value}" for value in values)]
    text = run("helm", "template", release, chart, *settings, feed=json.dumps(structured))
    found = [o for o in yaml.safe_load_all(text) if o]
    objects = {f"{o['kind']}/{o['metadata']['name']}": o for o in found}
    assert len(objects) == len(found), "two objects have one name"
    return objects


def pod_of(objects: dict[str, Any], name: str = "StatefulSet/slicegate") -> Any:
    return objects[name]["spec"]["template"]["spec"]


def daemon_settings(objects: dict[str, Any]) -> dict[str, str]:
    """What the real daemon makes of the pod's arguments."""
    arguments = pod_of(objects)["containers"][0]["args"]
    shown = run("slicegate", *arguments, "--data=/data", "--print-config")
    return dict(re.findall(r'(\S+) = "?([^"\n]*)', shown))


def kind_of_job(job: str) -> str | None:
    """What the alert rules take a Prometheus job for."""
    rules = (ROOT / "deploy/monitoring/alerts.yml").read_text()
    [(ours, forwarders)] = set(re.findall(r'job=~"([^"]*)", job!~"([^"]*)"', rules))
    if re.fullmatch(forwarders, job):
        return "forwarder"
    return "daemon" if re.fullmatch(ours, job) else None


def forwarder_arguments(objects: dict[str, Any], name: str) -> list[str]:
    """The arguments as the program gets them, once Kubernetes has expanded them."""
    words = pod_of(objects, f"StatefulSet/slicegate-forward-{name}")["containers"][0]["args"]
    return [re.sub(r"\$\$|\$\(\w+\)", lambda m: "$" if m[0] == "$$" else "?", w) for w in words]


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
        self.assertEqual({kind_of_job(name) for name in jobs}, {"daemon"})
        self.assertEqual(kind_of_job(job("slicegate-forward", "slicegate-forward")), "daemon")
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
            del old["nats"], old["disruptionBudget"], old["forwarders"]
            del old["networkPolicy"]["natsPorts"], old["networkPolicy"]["natsOnlyTo"]
            (chart / "values.yaml").write_text(json.dumps(old))
            for values in OWN_SECRETS, f"{OWN_SECRETS},{CLUSTER}":
                self.assertEqual(render(values, chart=chart), render(values))


class Forwarders(unittest.TestCase):
    objects: dict[str, Any]

    @classmethod
    def setUpClass(cls) -> None:
        cls.objects = render(OWN_SECRETS, EXTRAS, forwarders=[FULL_BROKER, FULL_WEBHOOK])

    def assert_refused(self, reason: str, entries: list[Any], *values: str) -> None:
        with self.assertRaises(Failed, msg=reason) as refusal:
            render(*values or [OWN_SECRETS], forwarders=entries)
        self.assertIn(reason, str(refusal.exception).partition("Error:")[2])

    def selected(self, selector: dict[str, str]) -> list[str]:
        """The StatefulSets whose pods have these labels."""
        return sorted(
            o["metadata"]["name"].removeprefix("slicegate-forward-")
            for o in self.objects.values()
            if o["kind"] == "StatefulSet"
            and selector.items() <= o["spec"]["template"]["metadata"]["labels"].items()
        )

    def test_refuses_bad_entries_and_says_why(self) -> None:
        for entry, reason in FORWARDER_REFUSALS:
            with self.subTest(entry):
                self.assert_refused(reason, [entry])
        self.assert_refused("two forwarders have the name home", [BROKER, BROKER])
        self.assert_refused("has the consumer home too", [BROKER, WEBHOOK | {"consumer": "home"}])
        self.assert_refused("set clientSecret", [BROKER], OWN_SECRETS, "tls.clientCaSecret=ca")
        self.assert_refused("would do nothing", [FULL_BROKER], "tls.providedByMesh=true")

    def test_offers_every_option_of_the_forwarder(self) -> None:
        meshed = render("tls.providedByMesh=true", forwarders=[BROKER])
        words = forwarder_arguments(meshed, "home-0")
        words += forwarder_arguments(self.objects, "home-0")
        words += forwarder_arguments(self.objects, "hook-0")
        offered = {word[2:].partition("=")[0] for word in words if word.startswith("--")}
        options = set(re.findall(r"(?m)^  --([a-z-]+)", run("slicegate", "forward", "--help")))
        self.assertEqual(offered, options - {"data", "json", "no-follow", "since"})

    def test_the_forwarder_takes_its_arguments_and_secrets(self) -> None:
        """With the files that the pod mounts, it gets as far as calling the daemon."""
        with tempfile.TemporaryDirectory() as folder, socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            certificate, key = Path(folder, "made.crt"), Path(folder, "made.key")
            request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test".split()
            run(*request, "-out", certificate, "-keyout", key)
            contents = {
                "ca.crt": certificate.read_text(),
                "tls.crt": certificate.read_text(),
                "tls.key": key.read_text(),
                "token": "t" * 43,
                "password": "word",
                "secret": "whsec_" + "A" * 32,
                "headers": "Authorization: Bearer x",
            }
            address = f"127.0.0.1:{closed.getsockname()[1]}"
            local = {
                r"=/(secrets|data)/": f"={folder}/",
                r"(?<=^--server=).*|(?<=://)(broker|app)": address,
                r"(?<=^--metrics=).*": "127.0.0.1:0",
            }
            for name in "home-1", "hook-0":
                pod = pod_of(self.objects, f"StatefulSet/slicegate-forward-{name}")
                items = [s["secret"]["items"][0] for s in pod["volumes"][0]["projected"]["sources"]]
                for item in items:
                    Path(folder, item["path"]).write_text(contents[item["key"]])
                words = forwarder_arguments(self.objects, name)
                named = re.findall(r"=/secrets/(\S+)", " ".join(words))
                self.assertCountEqual(named, [item["path"] for item in items])
                for pattern, replacement in local.items():
                    words = [re.sub(pattern, replacement, word) for word in words]
                with self.assertRaisesRegex(Failed, "cannot reach the daemon"):
                    run("slicegate", *words)

    def test_text_stays_text(self) -> None:
        text = "$(PATH) $$ $ \"a\" 'b': #c \\n {{ .Values }} %s <&> é"
        url = "https://app/$(PATH)?a=b&c=%20#d"
        entries = [
            BROKER | {"name": "123", "topic": text, "username": "true", "consumer": "-1e3"},
            WEBHOOK | {"name": "null", "url": url, "headers": {"X-Note": text}},
        ]
        objects = render(OWN_SECRETS, forwarders=entries)
        expected = {f"--topic={text}", "--username=true", "--consumer=-1e3"}
        self.assertLessEqual(expected, set(forwarder_arguments(objects, "123-0")))
        expected = {url, f"--header=X-Note: {text}"}
        self.assertLessEqual(expected, set(forwarder_arguments(objects, "null-0")))
        for name in "123", "null":
            pods = objects[f"StatefulSet/slicegate-forward-{name}-0"]
            for labels in pods["metadata"]["labels"], pods["spec"]["selector"]["matchLabels"]:
                self.assertEqual(labels["slicegate/forwarder"], name)

    def test_each_shard_has_one_pod_of_its_own(self) -> None:
        for shard in 0, 1:
            name = f"home-{shard}"
            pods = self.objects[f"StatefulSet/slicegate-forward-{name}"]["spec"]
            self.assertEqual(pods["replicas"], 1)
            self.assertEqual(self.selected(pods["selector"]["matchLabels"]), [name])
            expected = {f"--shard={shard}/2", f"--dead-letters=/data/{name}.jsonl"}
            self.assertLessEqual(expected, set(forwarder_arguments(self.objects, name)))

    def test_they_stop_when_paused_or_without_a_daemon(self) -> None:
        for entry, values in [
            (BROKER | {"paused": True}, "replicas=1"),
            (BROKER, "replicas=0"),
            (BROKER, f"{CLUSTER},nats.migrate=true"),
        ]:
            objects = render(OWN_SECRETS, values, forwarders=[entry])
            self.assertEqual(objects["StatefulSet/slicegate-forward-home-0"]["spec"]["replicas"], 0)

    def test_adding_one_does_not_restart_the_daemon(self) -> None:
        name = "StatefulSet/slicegate"
        self.assertEqual(self.objects[name], render(OWN_SECRETS, EXTRAS)[name])

    def test_pods_are_locked_down_like_the_daemon(self) -> None:
        daemon = pod_of(self.objects)
        pod = pod_of(self.objects, "StatefulSet/slicegate-forward-home-0")
        for setting in "securityContext", "automountServiceAccountToken", "enableServiceLinks":
            self.assertEqual(pod[setting], daemon[setting])
        for setting in "securityContext", "livenessProbe":
            self.assertEqual(pod["containers"][0][setting], daemon["containers"][0][setting])

    def test_they_may_reach_dns_the_daemon_and_the_port_of_their_target(self) -> None:
        policy = self.objects["NetworkPolicy/slicegate-forward-home"]["spec"]
        self.assertEqual(self.selected(policy["podSelector"]["matchLabels"]), ["home-0", "home-1"])
        dns, daemon, _ = policy["egress"]
        self.assertIn({"port": 53, "protocol": "UDP"}, dns["ports"])
        self.assertEqual(
            self.selected(daemon["to"][0]["podSelector"]["matchLabels"]), ["slicegate"]
        )

        ports = {
            "mqtt://broker": 1883,
            "mqtts://me@broker": 8883,
            "http://[2001:db8::1]/a:1": 80,
            "https://app?at=:1": 443,
            "https://[2001:db8::1]:8443/in": 8443,
        }
        entries: list[Any] = [BROKER | {"name": str(n), "url": url} for url, n in ports.items()]
        own = {"ports": [{"port": 8080}], "to": [{"podSelector": {}}]}
        entries.append(WEBHOOK | {"egress": [own]})
        objects = render(OWN_SECRETS, "networkPolicy.grpcFrom=null", forwarders=entries)
        for port in ports.values():
            rules = objects[f"NetworkPolicy/slicegate-forward-{port}"]["spec"]["egress"]
            self.assertEqual(rules[2:], [{"ports": [{"port": port, "protocol": "TCP"}]}])
        self.assertEqual(
            objects["NetworkPolicy/slicegate-forward-hook"]["spec"]["egress"][2:], [own]
        )

        admitted = objects["NetworkPolicy/slicegate"]["spec"]["ingress"][-1]
        self.assertEqual(admitted["ports"], [{"port": 5791, "protocol": "TCP"}])
        peers = self.selected(admitted["from"][0]["podSelector"]["matchLabels"])
        self.assertEqual(peers, ["home-0", "home-1", "hook-0"])

    def test_they_are_scraped_as_a_job_of_forwarders(self) -> None:
        monitor = self.objects["ServiceMonitor/slicegate-forwarders"]["spec"]
        wanted = monitor["selector"]["matchLabels"].items()
        services = [o for o in self.objects.values() if o["kind"] == "Service"]
        [service] = [o["spec"] for o in services if wanted <= o["metadata"]["labels"].items()]
        self.assertEqual(self.selected(service["selector"]), ["home-0", "home-1", "hook-0"])
        [endpoint] = monitor["endpoints"]
        self.assertEqual(endpoint["port"], service["ports"][0]["name"])
        self.assertEqual(kind_of_job(endpoint["relabelings"][0]["replacement"]), "forwarder")

    def test_the_longest_names_fit_and_differ(self) -> None:
        entries = [BROKER | {"name": "n" * 62 + end, "shards": 101} for end in "ab"]
        objects = render(OWN_SECRETS, EXTRAS, release="r" * 53, forwarders=entries)
        self.assertEqual(sum("StatefulSet" in name for name in objects), 203)
        for name in objects:
            self.assertLessEqual(len(name.split("/")[1]), 52 if "StatefulSet" in name else 63)

    def test_the_manual_has_a_working_example_and_every_value(self) -> None:
        page = (ROOT / "docs/kubernetes.md").read_text()
        [example] = re.findall(r"(?s)```yaml\n(forwarders:.*?)```", page)
        objects = render(OWN_SECRETS, **yaml.safe_load(example))
        self.assertIn("StatefulSet/slicegate-forward-billing-2", objects)
        schema = json.loads((CHART / "values.schema.json").read_text())
        for name in schema["definitions"]["forwarder"]["properties"]:
            self.assertIn(f"`{name}`", page)


if __name__ == "__main__":
    unittest.main()
