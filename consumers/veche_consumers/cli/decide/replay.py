"""`veche replay`."""

from json import dumps

from rich.table import Table

from veche_consumers.cli.decide.explain import trace_of
from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.cli.results import draw_result
from veche_consumers.cli.sandboxing import replayer_of
from veche_consumers.runtime import open_runtime
from veche_pipeline.sandbox.replay import Replay
from veche_schemas.json_form import to_dict


async def replay(id: str, /, *, tenant: str, json: AsJson = False) -> int:
    """Run a past task again with its recorded team, reads and model replies. Exits with 1 unless it is identical.

    Parameters
    ----------
    id
        The task's id.
    tenant
        The task's tenant.
    """
    async with open_runtime() as runtime:
        trace = await trace_of(runtime.tasks, tenant, id)
        found = await replayer_of(runtime).replay(trace)
    if json:
        print_json(
            {
                "task_id": id,
                "tenant": tenant,
                "identical": found.identical,
                "obstacle": found.obstacle,
                "differences": [difference._asdict() for difference in found.differences],
                "result": found.replayed and to_dict(found.replayed),
            }
        )
    else:
        _show(id, found, trace.brief.task.question)
    return int(not found.identical)


def _show(id: str, found: Replay, question: str) -> None:
    if found.replayed is None:
        out.print(plain(f"Task {id} cannot be replayed. {found.obstacle}", "yellow"))
        return
    out.print(draw_result(found.replayed, question))
    if found.identical:
        out.print(
            plain(f"Identical to the recorded result, under team version {found.replayed.team_version}.", "green")
        )
        return
    table = Table("Field", "Recorded", "Replayed", box=None)
    for field, *values in found.differences:
        table.add_row(plain(field, "cyan"), *(plain(dumps(value, ensure_ascii=False)) for value in values))
    out.print(plain(f"This differs from the recorded result. {found.obstacle}", "red"), table)
