"""Plays a morning at the company, and prints what each service sends and reads."""

import asyncio
import json
import signal
import sys
import tempfile
from pathlib import Path

from examples.claims.servers import HERE, STAFF, open_servers
from examples.claims.services import APPROVALS, CLAIMS, DECISIONS, Services, open_services
from examples.claims.veche import Veche
from tools.kafka.jars import NoKafka
from tools.postgres import PostgresServer

# Veche decides an event only after the table's changes that reached Kafka three seconds before it.
_SETTLING_SECONDS = 4
_AS_A_TABLE = [rf"\pset {each}" for each in ("format aligned", "tuples_only off", "footer off", "border 2")]


def say(text: str) -> None:
    print(text, flush=True)


async def read_decision(services: Services) -> None:
    key, correlation_id, result = await services.next_decision()
    say(f"  < {DECISIONS}: key {key}, correlation id {correlation_id}")
    say(f"      {result['status']}, output {json.dumps(result['output'])}")
    say("\n".join(f"      {line}" for line in result["answer"].splitlines() if line))


async def file_claim(services: Services, claim_id: str, employee: str, **amounts: str) -> None:
    correlation_id = await services.claim(claim_id, employee, **amounts)
    lines = ", ".join(f"{purpose} {amount}" for purpose, amount in amounts.items())
    say(f"  > {CLAIMS} (Avro): {claim_id} by {employee} for {lines}, correlation id {correlation_id}")
    await read_decision(services)


async def change_staff(hr: PostgresServer, statement: str) -> None:
    say(f"  > HR's database: {statement}")
    hr.sql(statement)


async def morning(services: Services, hr: PostgresServer) -> None:
    say("\n1. Kim's limit is 500 euros, so a small claim is paid at once.")
    await file_claim(services, "claim-1", "kim", train="64.90", lunch="18.50")

    say("\n2. A large claim waits for a manager.")
    await file_claim(services, "claim-2", "kim", flight="820.00", hotel="415.75")

    say(f"\n3. Lee becomes a manager, and Sam leaves. Debezium sends both changes to {STAFF}.")
    await change_staff(hr, "UPDATE staff SET grade = 6 WHERE login = 'lee'")
    await change_staff(hr, "DELETE FROM staff WHERE login = 'sam'")
    await asyncio.sleep(_SETTLING_SECONDS)

    say("\n4. Lee's approval arrives on another topic, and the claim that waited is paid.")
    correlation_id = await services.approve("approval-1", "claim-2", "lee")
    say(f"  > {APPROVALS} (JSON): lee approves claim-2, correlation id {correlation_id}")
    await read_decision(services)

    say("\n5. Sam is no longer on the staff, so even a small claim is rejected.")
    await file_claim(services, "claim-3", "sam", taxi="23.00")


async def main(folder: Path) -> None:
    say("Starting Kafka, HR's PostgreSQL and Debezium. The first run downloads Kafka and Debezium.")
    async with open_servers(folder) as (kafka, hr, debezium):
        veche = Veche(kafka.address, folder / "veche")
        say("Starting Veche, with the teams support and expenses.")
        veche.run("setup", quiet=True)
        veche.run("team", "activate", HERE / "expenses", "--name", "expenses", quiet=True)
        with veche.worker():
            debezium.wait_until_streaming()
            say(f"Debezium has sent this table to {STAFF}:\n")
            say(hr.sql(*_AS_A_TABLE, "TABLE staff"))
            await asyncio.sleep(_SETTLING_SECONDS)
            async with open_services(kafka.address) as services:
                await morning(services, hr)
            say("\n6. The same worker serves the support team, which gets a request for a refund of 90 euros.")
            veche.run("submit", HERE / "ticket.json")
    say("\nThe servers are stopped. All that ties Veche to these topics is in examples/claims/expenses/team.yaml.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="veche-example-") as temporary:
        Path(temporary).chmod(0o711)  # Under root, PostgreSQL runs as another user.
        try:
            asyncio.run(main(Path(temporary)))
        except (NoKafka, OSError) as error:
            sys.exit(str(error) or "No decision came.")
        except KeyboardInterrupt:
            sys.exit(130)
