import pytest

from veche_pipeline.roles.validation import MOST_SENTENCES, validate
from veche_schemas.errors import Invalid
from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task


def test_the_sentences_of_all_documents_count_against_one_limit():
    half = {"text": "Ok.\r\n\r\n" * (MOST_SENTENCES // 2)}
    task = Task(id="t1", tenant="acme", question="Why?", documents=[half, half])
    validate(task)
    task.documents.add(text="One more line\n")
    with pytest.raises(Invalid, match=r"documents: .*1,000,000 sentences"):
        validate(task)


def test_a_hopeless_list_is_refused_before_it_is_built():
    with pytest.raises(Invalid, match="facts: has 2,000,000 items"):
        from_dict({"facts": [{}] * 2_000_000}, Task)
