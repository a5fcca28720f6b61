"""The roles on the real ledger and memory."""

from tests.support.samples import task
from veche_consumers.embedded import Runner
from veche_schemas.v1.memory_pb2 import KIND_FACT, SOURCE_OPERATOR, Memory


async def test_a_follow_up_recalls_what_the_question_alone_did_not_select(runtime):
    others = [
        f"Courier {name} lives in the city of {name}ville."
        for name in ["Al", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kit", "Lu"]
    ]
    texts = ["The manager of the Oslo depot is Torvald Brekke.", "Torvald Brekke lives in Tromsø.", *others]
    memories = [
        Memory(id=f"m{n}", tenant="acme", kind=KIND_FACT, source=SOURCE_OPERATOR, text=text)
        for n, text in enumerate(texts)
    ]
    await runtime.memory.writer.add(memories, team=await runtime.teams.current(), sent_at=runtime.clock())
    result = await Runner(runtime).answer(
        task(question="In which city does the courier who is manager of the Oslo depot live?")
    )
    assert "m1" not in [candidate.id for candidate in result.context.included]
    assert {"m0", "m1"} <= {evidence.ref for claim in result.claims for evidence in claim.evidence}
