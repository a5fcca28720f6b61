"""The chart on a real API server, with its containers' commands run against real Kafka and Postgres."""

import json
import secrets

import pytest

from tests.deploy.chart import CHART, EVERYTHING, REQUIRED, container, merged
from tests.deploy.cluster import Namespace
from tests.deploy.commands import new_key, post, records, submit
from tests.deploy.servers import kubernetes, secured_postgres
from tests.manual.pages import example, examples, shell

ONTOLOGY = """
@prefix : <https://example.org/desk#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:Outage a owl:Class .
:priority a owl:DatatypeProperty .
"""
OPERATORS_KINDS = {
    "monitoring.coreos.com": ["ServiceMonitor", "PrometheusRule"],
    "keda.sh": ["ScaledObject", "TriggerAuthentication"],
}


@pytest.fixture(scope="module")
def kubeconfig(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("kubernetes")) as kubeconfig:
        yield kubeconfig


@pytest.fixture
def namespace(kubeconfig, prefix, tmp_path, image):
    with Namespace(prefix, kubeconfig, tmp_path, image) as namespace:
        yield namespace


@pytest.fixture
def secured(namespace, broker, prefix):
    """Values for Kafka with TLS and SCRAM, and for Postgres with mutual TLS and a password."""
    files = broker.certificates
    with secured_postgres(files, secrets.token_hex(8)) as url:
        namespace.create("Secret", "database", stringData={"uri": url})
        namespace.create("Secret", "login", stringData={"username": broker.username, "password": broker.password})
        namespace.create("Secret", "ca", stringData={"ca.crt": files.ca.read_text()})
        namespace.create(
            "Secret", "me", stringData={"tls.crt": files.cert.read_text(), "tls.key": files.key.read_text()}
        )
        kafka = {"bootstrapServers": broker.listener("scram"), "prefix": prefix, "partitions": 2}
        kafka |= {"ca": {"secret": "ca"}, "sasl": {"secret": "login"}}
        postgres = {"ca": {"secret": "ca"}, "clientCertificate": {"secret": "me"}}
        yield merged(REQUIRED, {"kafka": kafka, "postgres": postgres})
        namespace.close()


def team(priority):
    return {"team": {"files": {"desk.ttl": ONTOLOGY, "desk.swrl": f'Outage(?t) -> priority(?t, "{priority}")'}}}


def decide(namespace):
    """Sends a task through every role. Returns the priority that the team in force gave it."""
    task = {
        "tenant": "acme",
        "id": secrets.token_hex(4),
        "route": "team",
        "question": "Which region is the outage in?",
        "documents": [{"id": "page", "text": "The outage is in the Frankfurt region. Lunch is at noon."}],
        "facts": [{"subject": "t", "predicate": "a", "object": "Outage"}],
        "ask": ["priority(t, ?p)"],
    }
    if api := namespace.pods.get("veche-api"):
        result = post(api.ports["http"], new_key(api.environment), task)
    else:
        [result] = submit(namespace.pods["veche-worker"].environment, [task])
    assert (result["status"], result["route"]) == ("STATUS_ANSWERED", "ROUTE_TEAM")
    assert "Frankfurt" in result["answer"]
    return result["conclusions"][0]["answers"][0]["bindings"]["p"]


def assert_clean(helm):
    assert (helm.returncode, helm.stderr) == (0, "")


@pytest.mark.timeout(900)
def test_install_upgrade_and_rollback_each_answer_a_task(namespace, secured):
    assert_clean(namespace.release(merged(secured, team("high"))))
    namespace.roll_out()
    assert decide(namespace) == "high"
    assert {each["status"] for each in records(namespace.pods["veche-worker"].environment, "doctor")} == {"ok"}

    groups = {"groups": {"specialists": {"roles": ["specialist", "critic"]}}, "api": {"enabled": True}}
    assert_clean(namespace.release(merged(secured, team("highest"), groups)))
    namespace.roll_out()
    assert set(namespace.pods) == {"veche-worker", "veche-specialists", "veche-api"}
    assert decide(namespace) == "highest"

    assert_clean(namespace.helm("rollback", "veche"))
    namespace.roll_out()
    assert set(namespace.pods) == {"veche-worker"}
    assert decide(namespace) == "high"

    before = namespace.get("deployment", "veche-worker")["spec"]
    namespace.create("Secret", "mistyped", stringData={"username": "veche", "password": "mistyped"})
    failed = namespace.release(merged(secured, {"kafka": {"sasl": {"secret": "mistyped"}}}))
    assert "pre-upgrade hooks failed" in failed.stderr
    assert namespace.get("deployment", "veche-worker")["spec"] == before


def test_the_manuals_commands_install_a_release_that_finds_its_secrets(namespace, tmp_path):
    *_, installing = examples("docs/guides/deploy.md", "sh")
    (diagnosing,) = examples("docs/guides/runbook.md", "sh")
    (tmp_path / "values.yaml").write_text(example("docs/guides/deploy.md", "yaml"))
    (tmp_path / "helm").symlink_to(CHART)
    printed = shell(installing + diagnosing, cwd=tmp_path, docker='echo "docker $*"', **namespace.stand_ins)
    assert printed.count("deployment.apps/veche-worker") == 3

    worker = namespace.get("deployment", "veche-worker")
    assert f"docker push {container(worker)['image']}\n" in printed
    _, environment = namespace.prepare(worker["spec"]["template"])
    assert environment["VECHE_POSTGRES"].startswith("postgresql://")
    assert (environment["VECHE_KAFKA_USERNAME"], environment["VECHE_TEAM"]) == ("veche", "support")


def test_every_optional_object_is_admitted(namespace):
    for group, kinds in OPERATORS_KINDS.items():
        for kind in kinds:
            define(namespace, group, kind)
    namespace.kubectl("wait", "--for=condition=Established", "crd", "--all")
    assert_clean(namespace.release(merged(REQUIRED, EVERYTHING), "--no-hooks"))
    [dashboards] = namespace.get("configmaps", "--selector", "grafana_dashboard=1")["items"]
    assert {json.loads(text)["uid"] for text in dashboards["data"].values()} >= {"veche-pipeline", "veche-memory"}


def test_a_pod_security_warning_would_be_seen(namespace):
    helm = namespace.release(merged(REQUIRED, {"securityContext": {"allowPrivilegeEscalation": True}}), "--no-hooks")
    assert "would violate PodSecurity" in helm.stderr


def define(namespace, group, kind):
    """Stands in for an operator's definition, and accepts any fields."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1alpha1" if group == "keda.sh" else "v1", "served": True, "storage": True, "schema": schema}
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [version]}
    name = f"{names['plural']}.{group}"
    namespace.create("CustomResourceDefinition", name, apiVersion="apiextensions.k8s.io/v1", spec=spec)
