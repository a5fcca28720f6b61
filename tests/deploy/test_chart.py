import pytest
import yaml

from tests.deploy.chart import EVERYTHING, container, render, template, variables
from tests.manual.pages import example, examples
from veche_consumers.oidc_settings import OidcSettings
from veche_pipeline.core.roles import STEP_ROLES, Role
from veche_schemas.topics import Topics

ROLES = sorted(Role)


def roles(deployment):
    return container(deployment)["args"][2::2]


@pytest.mark.parametrize(
    ("groups", "deployments"),
    [({}, 1), ({"heavy": {"roles": ["specialist", "critic"]}}, 2), ({role: {"roles": [role]} for role in ROLES}, 8)],
)
def test_each_role_runs_in_exactly_one_deployment(groups, deployments):
    found = render({"groups": groups})["Deployment"].values()
    assert len(found) == deployments
    assert sorted(role for deployment in found for role in roles(deployment)) == ROLES


def test_a_group_inherits_what_it_does_not_set():
    worker = {"drainSeconds": 100, "env": {"VECHE_NLI": True, "VECHE_MEMORY_CACHE": 2_000_000}}
    groups = {"paused": {"roles": ["auditor"], "replicas": 0, "env": {"VECHE_NLI": False}}}
    found = render({"worker": worker, "groups": groups})["Deployment"]
    paused = found["veche-paused"]
    assert (paused["spec"]["replicas"], found["veche-worker"]["spec"]["replicas"]) == (0, 2)
    assert (variables(paused)["VECHE_NLI"], variables(found["veche-worker"])["VECHE_NLI"]) == ("false", "true")
    assert variables(paused)["VECHE_MEMORY_CACHE"] == "2000000"
    assert variables(paused)["VECHE_DRAIN_SECONDS"] == "100"
    assert paused["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] > 100


def test_workers_get_each_further_team_by_name_from_a_folder_that_is_mounted():
    found = render(EVERYTHING, {"teams": {"desk": {"name": "support"}, "hr": {"configMap": "people"}}})
    worker = found["Deployment"]["veche-worker"]
    pod, folder = worker["spec"]["template"]["spec"], "/etc/veche/teams/"
    teams = dict(each.split("=") for each in variables(worker)["VECHE_TEAMS"].split(","))
    assert teams == {"desk": "support"} | {name: folder + name for name in ("fraud", "hr", "pay_claims")}
    volumes = {each.pop("name"): each for each in pod["volumes"]}
    mounted = {each["mountPath"]: volumes[each["name"]] for each in container(worker)["volumeMounts"]}
    assert mounted[teams["hr"]] == {"configMap": {"name": "people"}}
    assert found["ConfigMap"][mounted[teams["pay_claims"]]["configMap"]["name"]]["data"] == {"team.yaml": "{}"}
    copied = {each["command"][-1]: each["image"] for each in pod["initContainers"] if "command" in each}
    assert copied == {"/etc/veche/team": "registry.example/team:1", teams["fraud"]: "registry.example/fraud:1"}
    assert "VECHE_TEAMS" not in variables(found["Deployment"]["veche-api"])


def test_connections_are_encrypted_and_verified_unless_switched_off():
    found = variables(render()["Deployment"]["veche-worker"])
    assert (found["VECHE_KAFKA_TLS"], found["PGSSLMODE"]) == ("true", "verify-full")


def test_pods_may_reach_only_the_ports_in_use():
    policy = render(EVERYTHING)["NetworkPolicy"]["veche"]["spec"]
    assert {port["port"] for rule in policy["egress"] for port in rule["ports"]} == {53, 9093, 6333, 443, 4318, 5432}
    assert [rule["ports"] for rule in policy["ingress"]] == [[{"port": "metrics"}]]


def test_mcp_servers_come_from_a_secret_and_their_ports_open():
    found = render({"mcp": {"servers": {"secret": "tools"}, "ports": [8931]}})
    (given,) = [each for each in container(found["Deployment"]["veche-worker"])["env"] if "MCP" in each["name"]]
    assert given["name"] == "VECHE_MCP_SERVERS"
    assert given["valueFrom"] == {"secretKeyRef": {"name": "tools", "key": "servers.json"}}
    assert any({"port": 8931} in rule["ports"] for rule in found["NetworkPolicy"]["veche"]["spec"]["egress"])


def test_a_scaler_follows_the_consumer_group_of_each_role_and_owns_the_replicas():
    found = render(EVERYTHING, {"kafka": {"prefix": "shop"}})
    scaler = found["ScaledObject"]["veche-specialists"]["spec"]
    groups = [trigger["metadata"]["consumerGroup"] for trigger in scaler["triggers"]]
    assert groups == ["shop.role.specialist", "shop.role.critic"]
    login = found["TriggerAuthentication"][scaler["triggers"][0]["authenticationRef"]["name"]]["spec"]
    assert {each["parameter"] for each in login["secretTargetRef"]} == {"username", "password", "ca", "cert", "key"}
    assert not any("replicas" in deployment["spec"] for deployment in found["Deployment"].values())


def test_a_scaler_has_one_trigger_for_each_topic_that_its_roles_read():
    config = "inputs: {claims: {topic: shop.claims}, staff: {topic: hr.staff, into: memory}, posted: {id: id}}"
    values = {
        "kafka": {"tenantTopics": ["acme:tool"]},
        "team": {"files": {"team.yaml": config}},
        "teams": {"fraud": {"configMap": "fraud", "inputs": {"orders": {"topic": "shop.orders"}}}},
        "worker": {"autoscaling": {"mode": "lag"}},
        "groups": {"memory": {"roles": ["memory"]}},
    }
    read = {
        name: {(each["metadata"]["consumerGroup"], each["metadata"]["topic"]) for each in scaler["spec"]["triggers"]}
        for name, scaler in render(values)["ScaledObject"].items()
    }
    shared = Topics("veche")
    families = shared, shared.of("acme")
    assert read["veche-memory"] == {
        *((shared.role("memory"), each.memory_commands) for each in families),
        ("veche.input.default.staff", "hr.staff"),
    }
    assert read["veche-worker"] == {
        *((shared.role(role), shared.role(role)) for role in STEP_ROLES),
        *((shared.role("intake"), each.tasks) for each in families),
        *((shared.role("commands"), each.task_commands) for each in families),
        ("veche.input.default.claims", "shop.claims"),
        ("veche.input.fraud.orders", "shop.orders"),
    }


def test_only_the_api_gets_the_identity_provider_and_it_can_start_with_those_settings(monkeypatch):
    oidc = {"issuer": "https://id.example:8444/acme", "clientId": "console", "clientSecret": {"secret": "login"}}
    found = render(EVERYTHING, {"oidc": oidc | {"tenant": "acme", "roles": {"*": {"rights": ["ask"]}}}})
    for each in container(found["Deployment"]["veche-api"])["env"]:
        if each["name"].startswith(("VECHE_OIDC", "VECHE_PUBLIC")):
            monkeypatch.setenv(each["name"], each.get("value") or each["valueFrom"]["secretKeyRef"]["name"])
    settings = OidcSettings()
    assert (settings.public_url, settings.oidc_roles["*"].rights) == ("https://veche.example", ("ask",))
    assert settings.oidc_client_secret.get_secret_value() == "login"
    assert "OIDC" not in str(found["Deployment"]["veche-worker"])
    assert {"port": 8444} in found["NetworkPolicy"]["veche"]["spec"]["egress"][1]["ports"]


def test_a_token_endpoint_and_a_registry_are_set_and_may_be_reached():
    kafka = {"sasl": {"secret": "client"}, "oauth": {"tokenUrl": "https://id.example:8443/token"}}
    found = render(
        {"kafka": kafka | {"kedaAuthentication": "own", "inputTopics": ["shop.*", "hr.staff"]}},
        {"registry": {"url": "http://registry.example:8081"}, "worker": {"autoscaling": {"mode": "lag"}}},
    )
    given = variables(found["Deployment"]["veche-worker"])
    assert given["VECHE_INPUT_TOPICS"] == "shop.*,hr.staff"
    assert (given["VECHE_KAFKA_TOKEN_URL"], given["VECHE_REGISTRY_URL"]) == (
        "https://id.example:8443/token",
        "http://registry.example:8081",
    )
    assert {8443, 8081} < {port["port"] for port in found["NetworkPolicy"]["veche"]["spec"]["egress"][1]["ports"]}
    trigger = found["ScaledObject"]["veche-worker"]["spec"]["triggers"][0]
    assert trigger["authenticationRef"] == {"name": "own"}
    assert not {"sasl", "tls"} & trigger["metadata"].keys()
    assert "TriggerAuthentication" not in found


def test_alerts_watch_only_their_own_release():
    found = render(EVERYTHING, {"monitoring": {"runbookUrl": "https://wiki.example/veche"}}, release="shop")
    watched = found["ServiceMonitor"]["shop-veche"]["spec"]["selector"]["matchLabels"].items()
    [job] = [name for name, service in found["Service"].items() if watched <= service["metadata"]["labels"].items()]
    for rule in found["PrometheusRule"]["shop-veche"]["spec"]["groups"][0]["rules"]:
        assert rule["expr"].count(f'{{job="{job}", namespace="decisions"') == rule["expr"].count("{") > 0
        assert rule["annotations"]["runbook_url"].startswith("https://wiki.example/veche#")


def test_the_manuals_values_render_what_it_says():
    least, group, sidecars, api, monitoring = map(yaml.safe_load, examples("docs/guides/deploy.md", "yaml"))
    found = render(least, group, sidecars, api, monitoring, yaml.safe_load(example("docs/guides/stores.md", "yaml")))
    setup = found["Job"]["veche-setup"]["spec"]["template"]["spec"]
    assert setup["containers"][0]["args"] == ["setup", "--grant=veche_worker"]
    assert [each["name"] for each in setup["initContainers"]] == ["proxy"]
    assert found["Deployment"].keys() == {"veche-worker", "veche-specialists", "veche-api"}
    assert found["ScaledObject"]["veche-specialists"]["spec"]["maxReplicaCount"] == 12
    assert "veche-api" in found["Service"].keys() & found["Ingress"].keys()
    for kind in ("ServiceMonitor", "PrometheusRule"):
        assert found[kind]["veche"]["metadata"]["labels"]["release"] == "kube-prometheus-stack"


def test_every_pod_has_the_sidecars_first_and_the_extra_volumes():
    found = render(EVERYTHING, {"groups": {"specialists": {"sidecars": []}}})
    for workload in (
        found["Deployment"]["veche-worker"],
        found["Deployment"]["veche-api"],
        found["Job"]["veche-setup"],
    ):
        pod = workload["spec"]["template"]["spec"]
        proxy, fetch, *_ = pod["initContainers"]
        assert (proxy["restartPolicy"], fetch["name"], "restartPolicy" in fetch) == ("Always", "fetch", False)
        assert proxy["securityContext"] == container(workload)["securityContext"]
        assert {"name": "tables", "emptyDir": {}} in pod["volumes"]
        assert {"name": "tables", "mountPath": "/opt/tables"} in container(workload)["volumeMounts"]
    assert "proxy" not in str(found["Deployment"]["veche-specialists"])


def test_common_labels_and_annotations_reach_every_object_and_pod_and_no_selector():
    found = render(EVERYTHING, {"commonLabels": {"app.kubernetes.io/name": "other"}})
    objects = [each for named in found.values() for each in named.values()]
    pods = [each["spec"]["template"] for kind in ("Deployment", "Job") for each in found[kind].values()]
    for metadata in (each["metadata"] for each in objects + pods):
        assert (metadata["labels"]["cost-centre"], metadata["labels"]["app.kubernetes.io/name"]) == ("42", "veche")
        assert metadata["annotations"]["contact"] == "ops@example.org"
    assert {pod["metadata"]["labels"]["tier"] for pod in pods} == {"decisions"}
    assert "cost-centre" not in str([each["spec"]["selector"] for each in found["Deployment"].values()])
    hooks = [found[kind]["veche-setup"]["metadata"]["annotations"] for kind in ("Job", "NetworkPolicy")]
    assert [("pre-upgrade" in each["helm.sh/hook"], each.get("helm.sh/hook-weight")) for each in hooks] == [
        (True, None),
        (True, "-1"),
    ]


def test_only_the_setup_job_gets_the_owners_url():
    found = render(EVERYTHING)
    job = found["Job"]["veche-setup"]
    assert container(job)["args"] == ["setup", "--grant=worker"]
    assert variables(job)["VECHE_POSTGRES"]["secretKeyRef"]["name"] == "owner"
    assert {variables(each)["VECHE_POSTGRES"]["secretKeyRef"]["name"] for each in found["Deployment"].values()} == {
        "database"
    }


def test_the_longest_names_stay_valid_and_apart():
    groups = {"g" * 20: {"roles": ["critic"]}}
    first, second = (set(render({"groups": groups}, release="r" * 52 + last)["Deployment"]) for last in "ab")
    assert not first & second
    assert max(map(len, first)) <= 63


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": {"repository": ""}}, "image.repository is required"),
        ({"kafka": {"bootstrapServers": ""}}, "kafka.bootstrapServers is required"),
        ({"kafka": {"bootstrapServers": "kafka"}}, "bootstrapServers"),
        ({"kafka": {"bootstrapServer": "kafka:9092"}}, "bootstrapServer'"),
        ({"kafka": {"tls": False, "ca": {"secret": "ca"}}}, "kafka.tls is false"),
        ({"postgres": {"url": {"secret": ""}}}, "postgres.url.secret is required"),
        ({"postgres": {"sslMode": "disable", "ca": {"secret": "ca"}}}, "postgres.sslMode is disable"),
        ({"qdrant": {"apiKey": {"secret": "key"}}}, "qdrant.url"),
        ({"model": {"url": "https://model.example/v1"}}, "model.name"),
        ({"team": {"name": "support", "configMap": "team"}}, "only one of team."),
        ({"teams": {"desk": {}}}, "teams.desk: set exactly one"),
        ({"teams": {"default": {"name": "support"}}}, "the default team is set under `team`"),
        ({"teams": {"Desk": {"name": "support"}}}, "Desk"),
        ({"groups": {"a": {"roles": ["critic"]}, "b": {"roles": ["critic"]}}}, "groups.b: the role critic"),
        ({"groups": {"a": {"roles": ["critics"]}}}, "/groups/a/roles/0"),
        ({"groups": {"a": {"replicas": 1}}}, "roles"),
        ({"groups": {"a": {"roles": ["auditor"], "autoscaling": {"mode": "lag"}}}}, "cannot scale on lag"),
        ({"worker": {"autoscaling": {"mode": "cpu", "minReplicas": 20}}}, "minReplicas is above"),
        ({"worker": {"autoscaling": {"mode": "cpu"}, "resources": {"requests": None}}}, "resources.requests.cpu"),
        ({"api": {"enabled": True, "autoscaling": {"mode": "lag"}}}, "api has no consumer group"),
        ({"kafka": {"awsRegion": "eu-west-1"}, "worker": {"autoscaling": {"mode": "lag"}}}, "kedaAuthentication"),
        ({"kafka": {"oauth": {"tokenUrl": "https://id.example/token"}}}, "kafka.sasl.secret"),
        ({"setup": {"grant": "worker"}}, "setup.postgresUrl"),
        ({"worker": {"sidecars": [{"name": "proxy"}]}}, "image"),
        ({"worker": {"sidecars": [{"name": "veche", "image": "a"}]}}, "a container named veche"),
        ({"worker": {"extraVolumes": [{"name": "tmp"}]}}, "already a volume named tmp"),
        ({"worker": {"extraVolumeMounts": [{"name": "lost", "mountPath": "/a"}]}}, "no volume named lost"),
        ({"ingress": {"host": "veche.example"}}, "api.enabled is false"),
        ({"oidc": {"clientId": "console"}}, "oidc.issuer is not set"),
        ({"api": {"enabled": True}, "oidc": {"issuer": "https://id.example"}}, "publicUrl or ingress.host"),
        ({"worker": {"env": {"VECHE_KAFKA": "other:9092"}}}, "env.VECHE_KAFKA"),
    ],
    ids=str,
)
def test_a_wrong_value_fails_the_render_by_name(values, named):
    helm = template(values)
    assert helm.returncode != 0
    assert named in helm.stderr
