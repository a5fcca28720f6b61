import pytest

from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.support import check_support
from veche_pipeline.models.small.models import SmallModels

THINGS = ["garden", "roof", "cellar", "stairs", "windows", "boiler", "meter", "locks", "gutters", "drains"]
DUTIES = ["inspect", "describe", "photograph", "measure", "insure", "list", "label", "value"]
LEASE = " ".join(f"The landlord may {duty} the {thing} of the flat." for duty in DUTIES for thing in THINGS)


@pytest.fixture(scope="module")
def nli():
    return SmallModels().nli


async def holds(claim, text, nli):
    return (await check_support(claim, [SourceText("", "", text)], nli)).holds


@pytest.mark.parametrize(
    ("claim", "clause"),
    [
        ("The tenant may keep a pet in the flat.", "The tenant may keep a key to the flat. A pet shop is next door."),
        ("The landlord may repair the boiler of the flat.", "A repair is recorded in the log."),
        ("The landlord may sell the garden of the flat.", "The kiosk next door sells stamps."),
    ],
)
async def test_a_long_source_does_not_support_what_it_only_has_the_words_for(nli, claim, clause):
    assert not await holds(claim, f"{LEASE} {clause}", nli)


@pytest.mark.parametrize("copies", [0, 1, 50])
async def test_a_plain_paraphrase_holds_however_long_the_source(nli, copies):
    text = f"{LEASE} " * copies + "The landlord must repay the deposit within 30 days."
    assert await holds("The deposit must be repaid by the landlord within 30 days.", text, nli)
