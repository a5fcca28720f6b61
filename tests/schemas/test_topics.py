from veche_schemas.topics import digest
from veche_schemas.v1.task_pb2 import Task


def test_an_event_is_the_same_task_from_a_topic_a_file_and_a_request():
    from_a_file = Task(id="a", origin={"input": "claims"})
    from_a_topic = Task(id="a", team="default", origin={"input": "claims", "topic": "claims", "offset": 7})
    assert digest(from_a_topic) == digest(from_a_file) != digest(Task(id="a", team="travel"))
