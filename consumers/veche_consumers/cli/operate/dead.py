"""`veche dead`."""

from datetime import UTC

from cyclopts import App
from rich.table import Table

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.database import open_database
from veche_consumers.kafka.dead_letters import open_dead_letters
from veche_consumers.settings import Settings, read
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.json_form import to_dict

app = App(name="dead", help="List dead letters and send them again.")


@app.command(name="list")
async def list_letters(*, json: AsJson = False) -> int:
    """List the messages that could never be handled, with their causes."""
    table = Table("Id", "Sent (UTC)", "Topic", "Task", "Cause", box=None, header_style="dim")
    async with open_dead_letters(read(Settings)) as letters:
        async for stored_letter in letters.all():
            letter = stored_letter.letter
            if json:
                print_json({"id": stored_letter.id, **to_dict(letter)})
            else:
                sent = f"{letter.sent_at.ToDatetime(UTC):%Y-%m-%d %H:%M}"
                task = letter.task_id and f"{letter.tenant}/{letter.task_id}"
                table.add_row(*map(plain, (stored_letter.id, sent, letter.topic, task, letter.cause)))
    if not json:
        out.print(table if table.row_count else "There are no dead letters.")
    return 0


@app.command
async def resend(*ids: str, all: bool = False, json: AsJson = False) -> int:
    """Send dead letters again, once their cause is fixed. What has taken effect does not do so twice.

    Parameters
    ----------
    ids
        Ids from `veche dead list`.
    all
        Send all but the malformed ones, which would only come back.
    """
    if all == bool(ids):
        raise CannotStart("Give ids from `veche dead list`, or --all.")
    settings, failures = read(Settings), 0
    async with open_dead_letters(settings) as letters, open_database(settings) as pool:
        found = {each.id: each async for each in letters.all() if each.id in ids or (all and not each.letter.malformed)}
        for name in ids or found:
            try:
                if name not in found:
                    raise Invalid("there is no such dead letter")
                sent, outcome = True, await letters.resend(found[name], Tasks(pool))
            except Invalid as invalid:
                sent, outcome, failures = False, f"not sent: {invalid}", failures + 1
            if json:
                print_json({"id": name, "sent": sent, "detail": outcome})
            else:
                out.print(plain(f"{name}: {outcome}", "" if sent else "red"))
    return int(bool(failures))
