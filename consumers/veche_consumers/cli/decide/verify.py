"""`veche verify`: the critic's evidence check, on claims of your own."""

import asyncio
from collections import Counter

from rich.text import Text

from veche_consumers.cli.output import AsJson, InputFile, describe, err, out, plain, print_json, progress
from veche_consumers.settings import read
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import check_support
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.pairs import Nli
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.enums import short_name
from veche_schemas.records import read_records
from veche_schemas.v1.error_pb2 import ERROR_CODE_INVALID, Error
from veche_schemas.v1.result_pb2 import Verification, VerifyRequest

_AT_ONCE = 32
_COLOURS = {"supported": "green", "contradicted": "red", "unsupported": "yellow", "invalid": "red"}


async def verify(file: InputFile, /, *, as_json: AsJson = False) -> int:
    """Check claims against their evidence. Each is supported, contradicted or unsupported.

    Parameters
    ----------
    file
        JSON Lines of {"claim": "...", "evidence": "..."}, or - for standard input.
    """
    records = list(read_records(file, VerifyRequest))
    counts: Counter[str] = Counter()
    async with SmallModels(read(SmallModelSettings)) as models:
        with progress("Checking", len(records)) as advance:
            for start in range(0, len(records), _AT_ONCE):
                batch = records[start : start + _AT_ONCE]
                checked = await asyncio.gather(*(_check(line, record, models.nli) for line, record in batch))
                for (_, record), found in zip(batch, checked, strict=True):
                    counts[_outcome(found)] += 1
                    if as_json:
                        print_json(found)
                    else:
                        out.print(_draw(record, found))
                advance(len(batch))
    if len(records) > 1 and not as_json:
        err.print(", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common()), style="dim")
    return int(bool(counts["invalid"]))


async def _check(line: int, record: VerifyRequest | Error, nli: Nli | None) -> Verification:
    if isinstance(record, Error):
        return Verification(error=record)
    if not record.claim.strip():
        return Verification(error=Error(code=ERROR_CODE_INVALID, message="is required", field="claim", line=line))
    support = await check_support(record.claim, [SourceText("", "", record.evidence)], nli)
    return Verification(verdict=support.verdict, reason=support.reason, quotes=support.quotes)


def _outcome(found: Verification) -> str:
    return "invalid" if found.HasField("error") else short_name(found, "verdict")


def _draw(record: VerifyRequest | Error, found: Verification) -> Text:
    label = Text(f"{_outcome(found):<13}", style=f"bold {_COLOURS[_outcome(found)]}")
    if isinstance(record, Error) or found.HasField("error"):
        return Text.assemble(label, plain(describe(found.error)))
    details = (plain(f"\n{'':<13}{line}", "dim") for line in [found.reason, *(f"“{quote}”" for quote in found.quotes)])
    return Text.assemble(label, plain(record.claim), *details)
