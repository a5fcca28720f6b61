"""Renders the chart."""

import json
import subprocess

import yaml

from tests.manual.pages import ROOT
from tests.support.outside import program

CHART = ROOT / "helm"
REQUIRED = {
    "image": {"repository": "registry.example/veche"},
    "kafka": {"bootstrapServers": "kafka.example:9093"},
    "postgres": {"url": {"secret": "database"}},
}
# Every template, and every optional part of a pod.
EVERYTHING = {
    "image": {"digest": f"sha256:{'0' * 64}", "pullSecrets": ["registry"]},
    "kafka": {"ca": {"secret": "ca"}, "clientCertificate": {"secret": "client"}, "sasl": {"secret": "login"}},
    "postgres": {"ca": {"secret": "ca"}, "clientCertificate": {"secret": "client"}},
    "qdrant": {"url": "https://qdrant.example:6333", "apiKey": {"secret": "qdrant"}},
    "model": {"url": "https://model.example/v1", "name": "large", "apiKey": {"secret": "model"}},
    "httpsCa": {"secret": "ca"},
    "tracing": {"url": "http://collector.example:4318"},
    "team": {"image": "registry.example/team:1"},
    "teams": {"pay_claims": {"files": {"team.yaml": "{}"}}, "fraud": {"image": "registry.example/fraud:1"}},
    "worker": {
        "autoscaling": {"mode": "cpu"},
        "envSecrets": ["tools"],
        "sidecars": [{"name": "proxy", "image": "registry.example/proxy:1", "args": ["--port=5432"]}],
        "initContainers": [{"name": "fetch", "image": "registry.example/fetch:1"}],
        "extraVolumes": [{"name": "tables", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "tables", "mountPath": "/opt/tables"}],
        "podAnnotations": {"owner": "platform"},
        "podLabels": {"tier": "decisions"},
        "nodeSelector": {"pool": "compute"},
        "tolerations": [{"key": "compute", "operator": "Exists"}],
    },
    "groups": {"specialists": {"roles": ["specialist", "critic"], "autoscaling": {"mode": "lag"}}},
    "api": {"enabled": True, "autoscaling": {"mode": "cpu"}},
    "ingress": {"host": "veche.example", "className": "proxy", "certificate": {"secret": "web"}},
    "setup": {"postgresUrl": {"secret": "owner"}, "grant": "worker"},
    "commonLabels": {"cost-centre": "42", "tier": "any"},
    "commonAnnotations": {"contact": "ops@example.org"},
    "serviceAccountName": "veche",
    "monitoring": {"serviceMonitor": True, "alerts": True, "dashboards": True},
}


def merged(base, *changes):
    for change in changes:
        base = base | {
            name: merged(base[name], value) if isinstance(base.get(name), dict) and isinstance(value, dict) else value
            for name, value in change.items()
        }
    return base


def template(*values, release="veche"):
    command = [program("helm"), "template", release, CHART, "--namespace", "decisions", "--values", "-"]
    return subprocess.run(command, input=json.dumps(merged(REQUIRED, *values)), capture_output=True, text=True)


def render(*values, release="veche"):
    """Objects by kind, then by name."""
    helm = template(*values, release=release)
    assert helm.returncode == 0, helm.stderr
    objects = {}
    for each in filter(None, yaml.safe_load_all(helm.stdout)):
        objects.setdefault(each["kind"], {})[each["metadata"]["name"]] = each
    return objects


def container(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def variables(workload):
    return {each["name"]: each.get("value") or each["valueFrom"] for each in container(workload)["env"]}
