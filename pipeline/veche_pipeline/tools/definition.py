"""Turns typed Python functions into tools, which a model calls, and inspectors, which run on every task."""

import asyncio
import copy
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from veche_pipeline.models.chat.request import ToolDeclaration
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

_EXACT_BELOW = 2**53


@dataclass(frozen=True)
class Observation:
    """What an inspector saw: facts for the rules, a sentence for the answer, or both."""

    text: str = ""
    ref: str = ""  # The id of the document that shows it, if one does.
    quote: str = ""  # Verbatim from that document, or else the critic drops the sentence.
    facts: Sequence[Fact] = ()


def link(subject: str, predicate: str, other: str) -> Fact:
    """A fact about two individuals, or with "a", about an individual and its class."""
    return Fact(subject=subject, predicate=predicate, object=other)


def value(subject: str, predicate: str, literal: str | float | Decimal | bool) -> Fact:
    """A fact that gives an individual a string, a number or a boolean. An int or a Decimal keeps every digit."""
    holder = Fact(subject=subject, predicate=predicate)
    if isinstance(literal, bool):
        holder.value.bool_value = literal
    elif isinstance(literal, str):
        holder.value.string_value = literal
    elif isinstance(literal, Decimal) or (isinstance(literal, int) and abs(literal) >= _EXACT_BELOW):
        holder.value.string_value, holder.datatype = f"{Decimal(literal):f}", "decimal"
    else:
        holder.value.number_value = literal
    return holder


@dataclass(frozen=True)
class Inspector:
    name: str
    function: Callable[[Task], Iterable[Observation]]


@dataclass(frozen=True)
class ToolContext:
    """What Veche gives a tool beside the model's arguments."""

    task: Task


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[BaseModel]
    declaration: ToolDeclaration
    function: Callable[..., Any]
    supplied: dict[str, type]

    async def __call__(self, context: ToolContext, arguments: BaseModel) -> object:
        given = dict(arguments)
        for name, kind in self.supplied.items():
            given[name] = copy.deepcopy(context.task) if kind is Task else context
        if inspect.iscoroutinefunction(self.function):
            return await self.function(**given)
        return await asyncio.to_thread(self.function, **given)


def inspector(function: Callable[[Task], Iterable[Observation]]) -> Inspector:
    """Marks a function that reads the task before the specialist starts, with or without a language model."""
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"the inspector {function.__name__} must be a plain function, not async. It runs in a thread.")
    return Inspector(function.__name__, function)


def tool(function: Callable[..., Any]) -> Tool:
    """Marks a function that a model may call. Veche fills a parameter of type Task, and hides it from the model."""
    name, hints = function.__name__, get_type_hints(function, include_extras=True)
    if not (description := inspect.getdoc(function)):
        raise TypeError(f"the tool {name} needs a docstring, which tells the model when to call it.")
    supplied = {key: hint for key, hint in hints.items() if _is_supplied(hint) and key != "return"}
    fields: dict[str, Any] = {}
    for key, parameter in inspect.signature(function).parameters.items():
        if key not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"the tool {name} must give `{parameter}` a type, and take it by name.")
        if key not in supplied:
            fields[key] = (hints[key], ... if parameter.default is parameter.empty else parameter.default)
    arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
    declaration = ToolDeclaration(name, description, arguments.model_json_schema())
    return Tool(name, arguments, declaration, function, supplied)


def _is_supplied(hint: object) -> bool:
    return hint is Task or ToolContext in getattr(hint, "__mro__", ())
