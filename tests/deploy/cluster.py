"""A namespace on a real API server, with plain processes in place of containers.

It does a kubelet's part from the objects that Helm stored: it resolves Secrets and ConfigMaps, runs each container's
command with its environment, calls its probes and stops it within its grace period. Since all processes share one
file system and one network, mount paths become folders and a container's ports become free ones on loopback.
"""

import base64
import json
import os
import shlex
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tests.deploy.chart import CHART
from tests.deploy.servers import healthy, running
from tests.support.outside import program
from tools.ports import free_port


@dataclass
class Pod:
    template: dict
    process: subprocess.Popen
    environment: dict
    ports: dict


class Namespace(ExitStack):
    """Enforces the restricted Pod Security Standard. `image` holds the variables that the image would set."""

    def __init__(self, name, kubeconfig, folder, image):
        super().__init__()
        self._folder, self._image = folder, image
        self._flags = ["--kubeconfig", kubeconfig, "--namespace", name]
        self._kubectl_flags = [*self._flags, "--cache-dir", kubeconfig.with_name("cache")]
        self.stand_ins = {
            # With no kubelet, a command finds the Deployment of the pod that it names, and Helm waits for nothing.
            "kubectl": f"""case $1 in
                exec) set -- get "$2" --output name ;;
                logs) set -- get deployments "$2" "$3" --output name ;;
            esac
            {shlex.join(map(str, [program("kubectl"), *self._kubectl_flags]))} "$@" """,
            "helm": f'{shlex.join(map(str, [program("helm"), *self._flags]))} "${{@/--wait/--no-hooks}}"',
        }
        self.pods = {}
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.create("Namespace", name, metadata={"labels": labels})
        self.create("ServiceAccount", "default")

    def kubectl(self, *words, text=None):
        done = subprocess.run(
            [program("kubectl"), *self._kubectl_flags, *words], input=text, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def create(self, kind, name, *flags, metadata=None, **fields):
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": (metadata or {}) | {"name": name}} | fields
        self.kubectl("create", "--filename", "-", *flags, text=json.dumps(manifest))

    def get(self, *words):
        return json.loads(self.kubectl("get", *words, "--output", "json"))

    def helm(self, *words):
        """Runs the jobs that Helm waits for."""
        with subprocess.Popen(
            [program("helm"), *self._flags, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as helm:
            try:
                while helm.poll() is None:
                    time.sleep(1)
                    for job in self.get("jobs")["items"]:
                        if not job["status"]:
                            self._run_job(job)
            finally:
                helm.kill()
            return subprocess.CompletedProcess(words, helm.returncode, *helm.communicate())

    def release(self, values, *flags):
        (self._folder / "values.json").write_text(json.dumps(values))
        return self.helm("upgrade", "--install", "veche", CHART, "--values", self._folder / "values.json", *flags)

    def roll_out(self):
        """Runs one pod of each Deployment. Old pods stop only when the new ones are ready."""
        wanted = {each["metadata"]["name"]: each["spec"]["template"] for each in self.get("deployments")["items"]}
        old = {name: self.pods.pop(name) for name, pod in list(self.pods.items()) if pod.template != wanted.get(name)}
        self.pods |= {name: self._start(template) for name, template in wanted.items() if name not in self.pods}
        for pod in old.values():
            pod.process.terminate()
        for pod in old.values():
            assert pod.process.wait(pod.template["spec"]["terminationGracePeriodSeconds"]) == 0

    def _start(self, template):
        [container] = template["spec"]["containers"]
        root, environment = self.prepare(template)
        ports = {each["name"]: free_port() for each in container["ports"]}
        here = {"0.0.0.0": "127.0.0.1"} | {
            str(each["containerPort"]): str(ports[each["name"]]) for each in container["ports"]
        }
        assert environment["VECHE_METRICS_HOST"] == "0.0.0.0"
        environment = {name: here.get(value, value) for name, value in environment.items()}
        probes = [container[f"{name}Probe"]["httpGet"] for name in ("startup", "readiness", "liveness")]

        def ready():
            return all(healthy(f"http://127.0.0.1:{ports[probe['port']]}{probe['path']}") for probe in probes)

        command = [here.get(word, word) for word in container["command"] + container["args"]]
        process = self.enter_context(running(command, root / "log", until=ready, env=environment, cwd=root))
        return Pod(template, process, environment, ports)

    def _run_job(self, job):
        template = job["spec"]["template"]
        [container] = template["spec"]["containers"]
        root, environment = self.prepare(template)
        failed = subprocess.run(container["command"] + container["args"], env=environment, cwd=root).returncode
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        status = {"startTime": now} | ({"failed": 1} if failed else {"succeeded": 1, "completionTime": now})
        reached = ("FailureTarget", "Failed") if failed else ("SuccessCriteriaMet", "Complete")
        patch = json.dumps({"status": status | {"conditions": [{"type": each, "status": "True"} for each in reached]}})
        self.kubectl("patch", "job", job["metadata"]["name"], "--subresource=status", "--type=merge", "--patch", patch)

    def prepare(self, template):
        """Asks the API server to admit the pod, then lays out its files. Returns their root and its environment."""
        self.create("Pod", "probe", "--dry-run=server", **template)
        [container] = template["spec"]["containers"]
        root = Path(tempfile.mkdtemp(prefix="pod-", dir=self._folder))
        volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
        mounts = {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}
        for path, volume in mounts.items():
            _mount(Path(f"{root}{path}"), self._files(volume))

        def value(variable):
            if "valueFrom" in variable:
                return self._secret(**variable["valueFrom"]["secretKeyRef"])
            text = variable["value"].replace("$$", "$")
            return f"{root}{text}" if text.startswith(tuple(mounts)) else text

        environment = {variable["name"]: value(variable) for variable in container["env"]}
        return root, {"PATH": os.environ["PATH"], "HOME": str(root)} | self._image | environment

    def _files(self, volume):
        if "configMap" in volume:
            return self.get("configmap", volume["configMap"]["name"])["data"]
        secrets = [source["secret"] for source in volume.get("projected", {}).get("sources", [])]
        return {item["path"]: self._secret(each["name"], item["key"]) for each in secrets for item in each["items"]}

    def _secret(self, name, key):
        return base64.b64decode(self.get("secret", name)["data"][key]).decode()


def _mount(folder, files):
    """As a kubelet does: each file is a link into a hidden folder."""
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / "..data").mkdir(exist_ok=True)
        (folder / "..data" / name).write_text(content)
        (folder / name).symlink_to(f"..data/{name}")
