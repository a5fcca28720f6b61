from types import SimpleNamespace

from veche_consumers.kafka.lanes import Lanes


def filled(messages, size=10, **limits):
    lanes = Lanes(**limits)
    for message in messages.split():
        lanes.add(message[0], SimpleNamespace(name=message, value=bytes(size)))
    return lanes


def taken(lanes):
    return " ".join(record.name for _, record in lanes.take())


def test_lanes_take_turns_and_each_keeps_its_order():
    assert taken(filled("a1 a2 a3 a4 b1 b2 c1", most=9, most_in_a_lane=3)) == "a1 b1 c1 a2 b2 a3"


def test_a_lane_with_nothing_in_hand_starts_beside_one_that_fills_the_consumer():
    lanes = filled("a1 a2 a3", most=2, most_in_a_lane=2)
    (_, first), _ = lanes.take()
    for name in "b1", "b2", "c1", "d1":
        lanes.add(name[0], SimpleNamespace(name=name, value=b""))
    assert taken(lanes) == "b1 c1"
    lanes.done("a", first)
    assert taken(lanes) == "d1"


def test_large_messages_weigh_more_in_hand_and_in_the_queue():
    lanes = filled("a1 a2 a3 a4 a5 a6", size=100_000, most=4, most_in_a_lane=4)
    assert not lanes.has_room
    assert (taken(lanes), lanes.has_room) == ("a1", True)


def test_what_is_in_hand_still_counts_after_the_queues_are_dropped():
    lanes = filled("a1 a2", most=1, most_in_a_lane=1)
    ((_, first),) = lanes.take()
    lanes.drop_queued()
    lanes.add("a", SimpleNamespace(name="a3", value=b""))
    assert not taken(lanes)
    lanes.done("a", first)
    assert taken(lanes) == "a3"


def test_a_lane_takes_less_at_once_while_it_has_company():
    now = 0
    lanes = filled("b " + "a " * 100, most=512, most_in_a_lane=64, seconds=lambda: now)
    assert taken(lanes).count("a") == 16
    now = 11
    assert taken(lanes).count("a") == 64 - 16
