import os
import subprocess

from tests.deploy.chart import ROOT
from tests.deploy.commands import worker
from tests.support.outside import program


def test_a_java_producer_gets_its_result_from_a_worker_on_mutual_tls(broker, dsn, image, prefix, tmp_path):
    files, maven = broker.certificates, program("mvn")
    environment = image | {"VECHE_POSTGRES": dsn, "VECHE_DATA": str(tmp_path), "VECHE_PREFIX": prefix}
    environment |= {"VECHE_KAFKA": broker.listener("mtls"), "VECHE_KAFKA_CA": str(files.ca)}
    environment |= {"VECHE_KAFKA_CERT": str(files.cert), "VECHE_KAFKA_KEY": str(files.key)}
    properties = tmp_path / "client.properties"
    properties.write_text(f"security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.location={files.ca}\n")
    with worker(environment, tmp_path):
        java = subprocess.run(
            [maven, "-q", "-B", "compile", "exec:java", f"-Dexec.args={properties}"],
            cwd=ROOT / "examples" / "java",
            env=os.environ | {"VECHE_KAFKA": broker.listener("tls"), "VECHE_PREFIX": prefix},
            capture_output=True,
            text=True,
        )
    assert java.returncode == 0, java.stdout + java.stderr
    assert "STATUS_ANSWERED" in java.stdout
    assert 'refund-policy: "An order can be refunded within 30 days of delivery."' in java.stdout
