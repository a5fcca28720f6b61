import asyncio
import os
import subprocess

import pytest

from tests.deploy.chart import ROOT
from tests.support.outside import program


@pytest.mark.timeout(900)
async def test_a_java_producer_gets_its_result_from_a_worker_on_mutual_tls(deployment, broker, tmp_path):
    files, properties = broker.certificates, tmp_path / "client.properties"
    properties.write_text(f"security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.location={files.ca}\n")
    command = [program("mvn"), "-q", "-B", "compile", "exec:java", f"-Dexec.args={properties}"]
    environment = os.environ | {"VECHE_KAFKA": broker.listener("tls"), "VECHE_PREFIX": deployment.prefix}
    environment["MAVEN_OPTS"] = f"{os.environ.get('MAVEN_OPTS', '')} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    await deployment.set_up(
        team="research", kafka=broker.listener("mtls"), kafka_ca=files.ca, kafka_cert=files.cert, kafka_key=files.key
    )
    async with deployment.worker():
        java = await asyncio.to_thread(
            subprocess.run, command, cwd=ROOT / "examples" / "java", env=environment, capture_output=True, text=True
        )
    assert java.returncode == 0, java.stdout + java.stderr
    assert "STATUS_ANSWERED" in java.stdout
    assert 'refund-policy: "An order can be refunded within 30 days of delivery."' in java.stdout
