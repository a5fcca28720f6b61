"""Finds HTTP calls, and follows variables within the file to see how each is protected."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from veche_pipeline.teams.bundled.review_inspectors.names import (
    CALLS_OUT,
    HTTP_VERBS,
    MAKES_CLIENT,
    Key,
    Scopes,
    dotted_name,
    find,
    key_of,
    text,
)
from veche_pipeline.teams.bundled.review_inspectors.sources import Line
from veche_pipeline.teams.bundled.review_inspectors.syntax import Module, arguments

_CREDENTIAL = re.compile(r"authorization|api[-_]?key|(?:auth|access|private|vault)[-_]token", re.IGNORECASE)
_CREDENTIAL_NAME = re.compile(r"(?<![a-z])(?<!no_)auth(?!or(?!iz))", re.IGNORECASE)
_LOOPBACK = re.compile(r"https?://(?:localhost|127(?:\.\d+){3}|\[::1\])(?::[\w{}.]*)?(?:/|$)")
_DEEPEST = 8


@dataclass(frozen=True)
class ExpressionTraits:
    """What an expression would bring to a call that used it."""

    client: bool = False
    prepared: bool = False
    url: str = ""
    credential: str = ""
    timeout: bool = False
    verifies: bool = True


@dataclass(frozen=True)
class HttpCall:
    name: str
    line: Line
    traits: ExpressionTraits


class HttpCalls:
    """What cannot be followed counts as absent: a call is authenticated only when this file shows it."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._variables: dict[Key, ExpressionTraits] = {}

    def __iter__(self) -> Iterator[HttpCall]:
        # The first pass learns what a function may use above its definition: constants, and attributes of self.
        for node, scopes, _ in self._module.walk():
            self._learn(node, scopes)
        for node, scopes, line in self._module.walk():
            self._learn(node, scopes)
            if line and (traits := self._request(node, scopes)) and not _LOOPBACK.match(traits.url):
                function = node.child_by_field_name("function")
                yield HttpCall(self._module.names.full_name(function, scopes) or "an HTTP client", line, traits)

    def _request(self, call: Node, scopes: Scopes) -> ExpressionTraits | None:
        function = call.child_by_field_name("function")
        name = self._module.names.full_name(function, scopes)
        if CALLS_OUT.fullmatch(name):
            return self._with_options(ExpressionTraits(timeout=_has_default_timeout(name)), call, scopes, 0)
        if function is None or not re.fullmatch(HTTP_VERBS, text(function.child_by_field_name("attribute"))):
            return None
        receiver = self._traits(function.child_by_field_name("object"), scopes, 0)
        traits = self._with_options(receiver, call, scopes, 0)
        return traits if receiver.client or (traits.url and not receiver.url) else None

    def _learn(self, node: Node, scopes: Scopes) -> None:
        field = node.child_by_field_name
        match node.type:
            case "assignment" if field("right"):
                self._assign(field("left"), field("right"), scopes)
            case "as_pattern" if (alias := field("alias")) and alias.named_children:
                self._assign(alias.named_children[0], node.named_children[0], scopes)
            case "typed_parameter" | "typed_default_parameter" if (hint := field("type")) and hint.named_children:
                if MAKES_CLIENT.fullmatch(name := self._module.names.full_name(hint.named_children[0], scopes)):
                    traits = ExpressionTraits(client=True, timeout=_has_default_timeout(name))
                    self._variables[key_of(text(node.named_children[0]), scopes)] = traits
            case "call":
                holder, _, method = dotted_name(field("function")).rpartition(".")
                if method in ("update", "add_header", "setdefault") and self._holds_credential(node, scopes, 0):
                    self._amend(holder.removesuffix(".headers"), scopes, "header")

    def _assign(self, target: Node | None, source: Node | None, scopes: Scopes) -> None:
        if target and target.type == "subscript":
            if _CREDENTIAL.search(text(target.child_by_field_name("subscript"))):
                self._amend(dotted_name(target.child_by_field_name("value")).removesuffix(".headers"), scopes, "header")
            return
        holder, _, attribute = (name := dotted_name(target)).rpartition(".")
        if source and (owner := find(holder, scopes, self._variables)) and self._variables[owner].client:
            self._variables[owner] = self._with_option(self._variables[owner], attribute, source, scopes, 0)
        elif name:
            self._variables[key_of(name, scopes)] = self._traits(source, scopes, 0)

    def _amend(self, name: str, scopes: Scopes, credential: str) -> None:
        key = find(name, scopes, self._variables) or key_of(name, scopes)
        self._variables[key] = replace(self._variables.get(key, ExpressionTraits()), credential=credential)

    def _traits(self, node: Node | None, scopes: Scopes, depth: int) -> ExpressionTraits:
        if node is None or depth > _DEEPEST:
            return ExpressionTraits()
        if name := dotted_name(node):
            key = find(name, scopes, self._variables)
            return (
                self._variables[key]
                if key
                else ExpressionTraits(credential="header" if _CREDENTIAL_NAME.search(name) else "")
            )
        inner = [self._traits(child, scopes, depth + 1) for child in _operands(node)]
        match node.type:
            case "string" if not inner:
                content = re.match(r"\w{0,2}['\"]+(https?://[^'\"]*)", text(node), re.IGNORECASE)
                return ExpressionTraits(url=content[1].lower() if content else "")
            case "pair" if _CREDENTIAL.search(text(node.child_by_field_name("key"))):
                return ExpressionTraits(credential="header")
            case "call":
                return self._result(node, scopes, depth + 1)
        credential = next((traits.credential for traits in inner if traits.credential), "")
        return replace(inner[0], credential=credential) if inner else ExpressionTraits()

    def _result(self, call: Node, scopes: Scopes, depth: int) -> ExpressionTraits:
        function = call.child_by_field_name("function")
        name = self._module.names.full_name(function, scopes)
        if MAKES_CLIENT.fullmatch(name) or name == "urllib.request.Request":
            client = name != "urllib.request.Request"
            blank = ExpressionTraits(client=client, prepared=not client, timeout=_has_default_timeout(name))
            return self._with_options(blank, call, scopes, depth)
        signs = _CREDENTIAL_NAME.search(name) or (name == "dict" and self._holds_credential(call, scopes, depth))
        return ExpressionTraits(credential="header" if signs else "")

    def _holds_credential(self, call: Node, scopes: Scopes, depth: int) -> bool:
        positional, keywords = arguments(call)
        names = [*keywords, *(text(node) for node in positional[:1] if node.type == "string")]
        return any(map(_CREDENTIAL.search, names)) or any(
            self._traits(node, scopes, depth).credential for node in positional[:1]
        )

    def _with_options(self, traits: ExpressionTraits, call: Node, scopes: Scopes, depth: int) -> ExpressionTraits:
        positional, keywords = arguments(call)
        method = text(call.child_by_field_name("function"))[-8:]
        at = 1 if method.endswith((".request", ".stream")) or method in ("request", "stream") else 0
        if len(positional) > at:
            address = self._traits(positional[at], scopes, depth)
            # Only urllib's Request carries credentials. A name such as `auth_url` does not.
            carried = address.credential if address.prepared else ""
            traits = replace(traits, url=address.url or traits.url, credential=traits.credential or carried)
        for option, node in keywords.items():
            traits = self._with_option(traits, option, node, scopes, depth)
        return traits

    def _with_option(
        self, traits: ExpressionTraits, option: str, node: Node, scopes: Scopes, depth: int
    ) -> ExpressionTraits:
        match option:
            case "auth" | "cert" if node.type not in ("none", "false"):
                return replace(traits, credential="credentials" if option == "auth" else "certificate")
            case "headers" | "params" if self._traits(node, scopes, depth).credential:
                return replace(traits, credential="header" if option == "headers" else "parameter")
            case "url" | "base_url":
                return replace(traits, url=self._traits(node, scopes, depth).url or traits.url)
            case "timeout":
                return replace(traits, timeout=node.type != "none")
            case "verify" | "ssl" | "verify_ssl":
                return replace(traits, verifies=node.type != "false")
        return traits


def _operands(node: Node) -> list[Node]:
    match node.type:
        case "string":
            return [child for child in node.named_children[1:2] if child.type == "interpolation"]
        case "interpolation" | "dictionary_splat" | "parenthesized_expression" | "concatenated_string":
            return node.named_children[:1]
        case "dictionary" | "binary_operator":
            return node.named_children
    return []


def _has_default_timeout(name: str) -> bool:
    return name.startswith(("httpx.", "aiohttp."))
