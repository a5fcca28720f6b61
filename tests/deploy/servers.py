"""Real servers on loopback, each for as long as its `with` block."""

import json
import os
import pwd
import shutil
import signal
import ssl
import subprocess
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.outside import eventually, program
from tools.certificates import issue
from tools.ports import free_port, listening


@contextmanager
def running(command, log, *, until, **options):
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            eventually(lambda: process.poll() is not None or until())
            assert process.poll() is None, log.read_text()[-3000:]
            yield process
        finally:
            process.kill()


def healthy(url, **options):
    try:
        with urllib.request.urlopen(url, timeout=10, **options):
            return True
    except OSError:
        return False


@contextmanager
def kubernetes(folder):
    """An API server with no controllers and no nodes. Yields the path of an administrator's kubeconfig."""
    etcd_program, api_program = program("etcd"), program("kube-apiserver")
    files, etcd_port, port = issue(folder), free_port(), free_port()
    store, url = f"http://127.0.0.1:{etcd_port}", f"https://127.0.0.1:{port}"
    (folder / "tokens.csv").write_text("token,admin,admin,system:masters\n")
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(files.ca)}}],
        "users": [{"name": "admin", "user": {"token": "token"}}],
    }
    (folder / "kubeconfig").touch(0o600)
    (folder / "kubeconfig").write_text(json.dumps(config))
    etcd = [etcd_program, f"--data-dir={folder}/etcd", f"--listen-peer-urls=http://127.0.0.1:{free_port()}"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    api = [api_program, f"--etcd-servers={store}", f"--secure-port={port}", f"--token-auth-file={folder}/tokens.csv"]
    api += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]
    api += [f"--tls-cert-file={files.server}", f"--tls-private-key-file={files.server}", "--authorization-mode=RBAC"]
    api += [f"--service-account-key-file={files.cert}", f"--service-account-signing-key-file={files.key}"]
    api += [f"--service-account-issuer={url}", "--service-cluster-ip-range=10.0.0.0/24"]
    trust = ssl.create_default_context(cafile=files.ca)
    with (
        running(etcd, folder / "etcd.log", until=lambda: listening(etcd_port)),
        running(api, folder / "api.log", until=lambda: healthy(f"{url}/readyz", context=trust)),
    ):
        yield folder / "kubeconfig"


@contextmanager
def secured_postgres(files, password):
    """Admits only TLS with both a client certificate and a password. The embedded server is built without TLS."""
    installed = [path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    initdb = shutil.which("initdb", path=os.pathsep.join([*map(str, installed), os.environ["PATH"]]))
    if not initdb:
        pytest.skip("PostgreSQL's initdb is not installed")
    user, port = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else os.geteuid(), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules = "hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-full"
        contents = {"server": files.server.read_text(), "ca": files.ca.read_text(), "password": password, "hba": rules}
        for file, content in contents.items():
            (folder / file).touch(0o600)
            (folder / file).write_text(content)
        for path in (folder, *folder.iterdir()):
            os.chown(path, user, -1)
        options = {"user": user, "cwd": folder}
        create = [initdb, "-D", "data", "-U", "veche", "--pwfile=password", "--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(create, check=True, capture_output=True, **options)
        serve = [Path(initdb).with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-l"]
        serve += [f"--ssl_cert_file={folder}/server", f"--ssl_key_file={folder}/server", f"--ssl_ca_file={folder}/ca"]
        log = folder / "log"
        with running(
            [*serve, f"--hba_file={folder}/hba"], log, until=lambda: "ready to accept" in log.read_text(), **options
        ) as server:
            yield f"postgresql://veche:{password}@127.0.0.1:{port}/postgres"
            server.send_signal(signal.SIGINT)
            server.wait()
