from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import check_support
from veche_pipeline.models.small.models import SmallModels


async def test_the_evidence_check_reads_an_item_with_its_lead_in():
    sources = [SourceText("", "", "These items are not allowed:\n\n- Paint\n- Candles")]
    async with SmallModels() as models:
        assert (await check_support("Candles are not allowed.", sources, models.nli)).holds
        assert not (await check_support("Candles are allowed.", sources, models.nli)).holds
