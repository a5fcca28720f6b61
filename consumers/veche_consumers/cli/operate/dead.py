"""`veche dead`."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC
from json import dumps as json_text
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter
from rich.table import Table

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.database import open_database
from veche_consumers.kafka.dead_letters import DeadLetters, StoredLetter, open_dead_letters
from veche_consumers.kafka.headers import raw, without_credentials
from veche_consumers.settings import Settings, read
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.json_form import to_dict
from veche_schemas.v1.result_pb2 import Result

if TYPE_CHECKING:
    from veche_consumers.kafka.inputs.resending import InputResender

app = App(name="dead", help="List and show dead letters, and send them again.")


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
async def show(id_: Annotated[str, Parameter(name="id")], /) -> int:
    """Show one dead letter, with the message's key, headers and value.

    Parameters
    ----------
    id_
        An id from `veche dead list`.
    """
    async with open_dead_letters(read(Settings)) as letters:
        if not (found := [each async for each in letters.all() if each.id == id_]):
            raise CannotStart(f"There is no dead letter {id_}. `veche dead list` gives the ids.")
        letter, table = found[0].letter, Table.grid(padding=(0, 2))
        place = (
            "which refused this reply"
            if letter.undelivered
            else f"partition {letter.partition}, offset {letter.offset}"
        )
        rows = [("Topic", f"{letter.topic}, {place}"), ("Read by", letter.role), ("Cause", letter.cause)]
        try:
            original = await letters.original(found[0])
        except Invalid as gone:
            rows.append(("Message", str(gone)))
        else:
            headers = raw(without_credentials(original.headers))
            rows += [("Key", _readable(original.key)), *(("Header", f"{n}: {_readable(v)}") for n, v in headers)]
            value = (
                json_text(to_dict(Result.FromString(letter.value))).encode() if letter.undelivered else original.value
            )
            rows.append(("Value", _readable(value)))
    table.add_column(style="dim")
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    out.print(table)
    return 0


@app.command
async def resend(*ids: str, all: bool = False, input: str = "", json: AsJson = False) -> int:
    """Send dead letters again, once their cause is fixed. What has taken effect does not do so twice.

    Parameters
    ----------
    ids
        Ids from `veche dead list`.
    all
        Send all but the malformed ones, which would only come back.
    input
        Send all of this input's, as after its mapping was corrected. TEAM.INPUT picks one team's.
    """
    if sum(map(bool, (ids, all, input))) != 1:
        raise CannotStart("Give ids from `veche dead list`, or --all, or --input.")
    settings, failures = read(Settings), 0
    async with AsyncExitStack() as stack:
        letters = await stack.enter_async_context(open_dead_letters(settings))
        tasks = Tasks(await stack.enter_async_context(open_database(settings)))
        found = {each.id: each async for each in letters.all() if each.id in ids or _is_among(each, all, input)}
        if any(each.is_an_inputs for each in found.values()):
            inputs = await stack.enter_async_context(_open_inputs(letters))

        async def send(name: str) -> str:
            if (stored := found.get(name)) is None:
                raise Invalid("there is no such dead letter")
            if stored.is_an_inputs:
                return await inputs.resend(stored.letter, await letters.original(stored))
            return await letters.resend(stored, tasks)

        for name in ids or found:
            try:
                sent, outcome = True, await send(name)
            except Invalid as invalid:
                sent, outcome, failures = False, f"not sent: {invalid}", failures + 1
            if json:
                print_json({"id": name, "sent": sent, "detail": outcome})
            else:
                out.print(plain(f"{name}: {outcome}", "" if sent else "red"))
    if not (ids or found or json):
        out.print("There are no such dead letters.")
    return int(bool(failures))


def _is_among(stored: StoredLetter, all_: bool, input_: str) -> bool:
    letter = stored.letter
    if input_:
        return input_ in (letter.input, f"{letter.team}.{letter.input}")
    return all_ and not letter.malformed


@asynccontextmanager
async def _open_inputs(letters: DeadLetters) -> AsyncIterator["InputResender"]:
    """With the teams in force, whichever this process's settings name. The roles are slow to import."""
    from veche_consumers.kafka.inputs.resending import InputResender
    from veche_consumers.kafka.publisher import Publisher
    from veche_consumers.runtime import open_runtime

    async with open_runtime(letters.settings.model_copy(update={"team": None, "teams": {}})) as runtime:
        yield InputResender(runtime, Publisher(letters.producer, runtime))


def _readable(content: bytes | None) -> str:
    return "null" if content is None else content.decode(errors="backslashreplace")
