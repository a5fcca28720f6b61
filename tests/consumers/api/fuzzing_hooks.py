"""Loaded by schemathesis. Random bodies would nearly all be refused at the door, and so try nothing behind it."""

import schemathesis

_REFUSED_AT_ONCE = {"tenant", "reply_topic", "follows"}
_NEEDED = {
    "/v1/tasks": {"question": "When does the depot open?"},
    "/v1/recall": {"question": "When does the depot open?"},
    "/v1/check": {"ask": ["priority(?t, ?p)"]},
    "/v1/memories": {"kind": "fact", "source": "operator", "text": "The depot opens at six."},
}


def admissible(value):
    if isinstance(value, dict):
        return {name: admissible(each) for name, each in value.items() if each != "" and name not in _REFUSED_AT_ONCE}
    return [*map(admissible, value)] if isinstance(value, list) else value


@schemathesis.hook
def before_call(context, case, kwargs):
    if isinstance(case.body, dict):
        case.body = _NEEDED.get(case.operation.path, {}) | admissible(case.body)
