"""`veche doctor`."""

from dataclasses import asdict

from rich.table import Table

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.diagnosis.checks import diagnose
from veche_consumers.diagnosis.findings import CheckResult
from veche_consumers.settings import Settings, read

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "bold red"}


async def doctor(*, json: AsJson = False) -> int:
    """Check every connection, and say what to fix.

    It applies no migration and creates no topic. It sends each language model one short request.
    """
    failed = False
    async for finding in diagnose(read(Settings)):
        failed |= finding.status == "failed"
        if json:
            print_json(asdict(finding))
        else:
            out.print(_row(finding))
    return int(failed)


def _row(finding: CheckResult) -> Table:
    row = Table.grid()
    row.add_column(width=9, style=_COLOURS[finding.status])
    row.add_column(width=16)
    row.add_column(overflow="fold")
    row.add_row(finding.status, finding.check, plain(finding.detail))
    return row
