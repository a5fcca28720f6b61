"""The expected scores are those of the published models in 32-bit floats, computed with the transformers library."""

import asyncio
import dataclasses
import subprocess
import sys
from contextlib import asynccontextmanager

import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import ValidationError

from veche_pipeline.models.small import catalog
from veche_pipeline.models.small.downloads import prepared
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.errors import CannotStart, Failure, Unavailable

TEXTS = ["Where does Ana live?", "Ana lives in Berlin.", "The depot opens at six.", "安娜住在哪里？"]


@pytest.fixture(scope="module")
def models():
    return SmallModels()


@pytest.mark.parametrize(
    ("embedder", "cosines"), [("english", [0.787, 0.019, 0.04]), ("multilingual", [0.617, 0.033, 0.769])]
)
async def test_each_embedder_agrees_with_its_published_model(embedder, cosines):
    async with SmallModels(SmallModelSettings(embedder=embedder)) as chosen:
        vectors = await chosen.embedder.embed(TEXTS)
    assert vectors @ vectors[0] == pytest.approx([1, *cosines], abs=0.04)


async def test_the_reranker_agrees_with_its_published_model(models):
    logits = await models.reranker.score(TEXTS[0], [TEXTS[1], "Ana likes tea.", TEXTS[2]])
    assert logits == pytest.approx([8.93, -4.05, -11.19], abs=0.7)


async def test_nli_agrees_with_its_published_model_near_and_far(models):
    long = "The depot opens at six. " + "Trucks come and go, and the yard is swept. " * 20
    near = [
        (TEXTS[1], claim) for claim in ("Ana lives in Germany.", "Ana lives in Paris.", "Ana owns a bicycle in Berlin.")
    ]
    odds = await models.nli.judge([*near, (long, TEXTS[2]), (long, "The depot never opens.")])
    assert odds == pytest.approx(
        np.array([[0, 0.94, 0.06], [1, 0, 0], [0, 0, 1], [0, 0.99, 0.01], [1, 0, 0]]), abs=0.05
    )


@pytest.mark.parametrize("before", ["", "Café 北京 🙂  is shut </s> today. ", "Half \ud83d of a pair.\n"])
async def test_the_reader_points_at_the_answer_whatever_stands_before_it(models, before):
    text = f"{before}Ana lives in Tromsø, and works from home."
    span, *_ = await models.reader.read(TEXTS[0], text)
    assert (text[span.start : span.end], span.margin > 0) == ("Tromsø", True)


@pytest.mark.parametrize("text", [TEXTS[2], "word " * 100_000], ids=["short", "long"])
async def test_the_reader_finds_that_a_text_does_not_say(models, text):
    assert (await models.reader.read(TEXTS[0], text))[0].margin < 0


async def test_a_score_does_not_depend_on_its_batch(models):
    crowd = [f"{'Long ' * n}text." for n in range(20)]
    alone, among = await asyncio.gather(models.embedder.embed(TEXTS[:1]), models.embedder.embed([*crowd, TEXTS[0]]))
    assert alone[0].tobytes() == among[-1].tobytes()


async def test_odd_text_is_embedded_as_text(models):
    vectors = await models.embedder.embed(["", "\0", "half \ud83d", "word " * 1_000_000, "a [SEP] b", "a [ sep ] b"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert vectors[-2].tobytes() == vectors[-1].tobytes()
    assert (await models.embedder.embed([])).shape == (0, 384)


def test_processes_that_start_together_prepare_a_model_once_and_without_torch(tmp_path):
    program = """import asyncio, sys
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
vector = asyncio.run(SmallModels(SmallModelSettings(cache=sys.argv[1])).embedder.embed(["depot"]))
print(vector[0, :4], "torch" in sys.modules)"""
    command = [sys.executable, "-c", program, tmp_path]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    outputs, progress = zip(*(process.communicate() for process in started), strict=True)
    assert len(set(outputs)) == 1
    assert outputs[0].endswith("False\n")
    assert sum("Preparing" in text for text in progress) == 1


def test_weights_with_another_hash_are_refused(tmp_path):
    with pytest.raises(CannotStart, match="is not the published"):
        prepared(dataclasses.replace(catalog.ENGLISH, sha256="0" * 64), tmp_path)
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CannotStart, match="VECHE_CACHE"):
        prepared(catalog.ENGLISH, tmp_path / "file")


def test_an_endpoint_needs_all_of_its_settings():
    with pytest.raises(ValidationError, match="VECHE_EMBEDDING_MODEL and VECHE_EMBEDDING_DIMENSIONS"):
        SmallModelSettings(embedder="endpoint", embedding_url="http://127.0.0.1/v1")


@asynccontextmanager
async def endpoint(handler):
    app = web.Application()
    app.router.add_post("/v1/embeddings", handler)
    async with TestServer(app) as server:
        url = str(server.make_url("/v1"))
        settings = SmallModelSettings(
            embedder="endpoint", embedding_url=url, embedding_model="e", embedding_dimensions=2
        )
        async with SmallModels(settings) as models:
            yield models.embedder


async def test_an_endpoints_vectors_come_in_order_at_unit_length_and_no_other_key_is_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "someone-elses")
    keys = set()

    async def embed(request):
        keys.add(request.headers.get("Authorization"))
        rows = [{"index": n, "embedding": [int(text), 1]} for n, text in enumerate((await request.json())["input"])]
        return web.json_response({"data": rows[::-1]})

    async with endpoint(embed) as embedder:
        vectors = await embedder.embed([str(n) for n in range(150)])
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx(range(150))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert keys == {None}


@pytest.mark.parametrize(
    ("status", "body", "error", "cause"),
    [
        (429, {}, Unavailable, "busy"),
        (503, {}, Unavailable, "busy"),
        (401, {}, Failure, "401"),
        (200, {}, Failure, "no embeddings"),
        (200, {"data": [{"index": 0, "embedding": [1, 2, 3]}]}, Failure, "VECHE_EMBEDDING_DIMENSIONS is 2"),
    ],
)
async def test_an_endpoints_fault_says_whether_to_wait(status, body, error, cause):
    async def embed(request):
        return web.json_response(body, status=status)

    async with endpoint(embed) as embedder:
        with pytest.raises(error, match=cause):
            await embedder.embed(["depot"])
