"""Refuses a query parameter that its route does not read. Ignored, a misspelt filter would widen a list in silence."""

import difflib
from typing import get_origin

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute

from veche_schemas.errors import Invalid

_SHOWN_CHARACTERS = 100

# By route: each name, and whether it may be repeated.
_known: dict[str, dict[str, bool]] = {}


def check_query_names(request: Request) -> None:
    route = request.scope.get("route")
    if not (request.scope["query_string"] and isinstance(route, APIRoute)):
        return
    if (known := _known.get(route.unique_id)) is None:
        fields = (field for field in get_flat_params(route.dependant) if isinstance(field.field_info, params.Query))
        known = {field.alias: get_origin(field.field_info.annotation) is list for field in fields}
        _known[route.unique_id] = known
    seen = set()
    for name, _ in request.query_params.multi_items():
        if name not in known:
            raise Invalid(f"is not a parameter of this route. {_advice(name, known)}", field=name[:_SHOWN_CHARACTERS])
        if name in seen and not known[name]:
            raise Invalid("is given more than once", field=name)
        seen.add(name)


def _advice(name: str, known: dict[str, bool]) -> str:
    if nearest := difflib.get_close_matches(name[:_SHOWN_CHARACTERS].lower(), known, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"It takes {', '.join(known) or 'none'}."
