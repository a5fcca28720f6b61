import asyncio
import os

import pytest

from tests.manual.pages import ROOT, edited, example, shell
from tests.support.outside import program


@pytest.mark.timeout(900)
async def test_a_java_producer_gets_its_result_from_a_worker_on_mutual_tls(deployment, broker, tmp_path):
    files, properties = broker.certificates, tmp_path / "client.properties"
    properties.write_text(f"security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.location={files.ca}\n")
    changes = {"mvn": program("mvn"), "# -Dexec.args=client.properties": f"-Dexec.args={properties} #"}
    script = edited(example("docs/guides/deploy.md", "sh", "mvn"), changes)
    environment = {"VECHE_KAFKA": broker.listener("tls"), "VECHE_PREFIX": deployment.prefix}
    environment["MAVEN_OPTS"] = f"{os.environ.get('MAVEN_OPTS', '')} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    await deployment.set_up(
        team="research", kafka=broker.listener("mtls"), kafka_ca=files.ca, kafka_cert=files.cert, kafka_key=files.key
    )
    async with deployment.worker():
        printed = await asyncio.to_thread(shell, script, cwd=ROOT, env=environment)
    assert "STATUS_ANSWERED" in printed
    assert 'refund-policy: "An order can be refunded within 30 days of delivery."' in printed
