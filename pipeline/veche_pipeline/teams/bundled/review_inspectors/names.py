"""What a name in a file stands for, through its imports and through aliases such as `run = eval`."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator

from tree_sitter import Node

Scopes = tuple[Node, ...]
Key = tuple[int, str]

RUNS_TEXT = re.compile(
    r"(?:(?:builtins|__builtins__)\.)?(?:eval|exec)|os\.(?:system|popen)|subprocess\.get(?:status)?output"
    r"|asyncio\.(?:subprocess\.)?create_subprocess_shell"
)
RUNS_BYTES = re.compile(r"(?:pickle|marshal|dill)\.loads?|yaml\.unsafe_load(?:_all)?")
LOADS_YAML = re.compile(r"yaml\.load(?:_all)?")
HTTP_VERBS = "get|post|put|patch|delete|head|options|request|stream"
CALLS_OUT = re.compile(rf"(?:requests|httpx|aiohttp|urllib3)\.(?:{HTTP_VERBS})|urllib\.request\.url(?:open|retrieve)")
MAKES_CLIENT = re.compile(
    r"requests\.[Ss]ession|httpx\.(?:Async)?Client|aiohttp\.ClientSession|urllib3\.PoolManager"
    r"|http\.client\.HTTPS?Connection"
)
# Functions whose every call must be seen.
WATCHED = re.compile("|".join(each.pattern for each in (RUNS_TEXT, RUNS_BYTES, LOADS_YAML, CALLS_OUT)))

_FOLLOWED = re.compile(
    rf"{WATCHED.pattern}|{MAKES_CLIENT.pattern}|subprocess(?:\.\w+)?"
    r"|builtins|os|asyncio|pickle|marshal|dill|yaml|requests|httpx|aiohttp|urllib3|urllib\.request"
)
_LONGEST_NAME = 200


class Aliases:
    """Order within a scope is ignored: a name that is ever bound to a followed function stands for it."""

    def __init__(self, nodes: Iterable[tuple[Node, Scopes]]) -> None:
        self._imports: dict[str, str] = {}
        self._bound: dict[Key, str] = {}  # Empty for a variable of no interest, which still hides an outer alias.
        bindings = []
        for node, scopes in nodes:
            if node.type in ("import_statement", "import_from_statement"):
                self._imports.update(_imported(node))
            bindings += [(name, source, scopes) for name, source in _bindings(node) if name]
        for name, source, scopes in bindings:
            meaning, key = self.full_name(source, scopes), key_of(name, scopes)
            self._bound[key] = meaning if _FOLLOWED.fullmatch(meaning) else self._bound.get(key, "")

    def full_name(self, node: Node | None, scopes: Scopes) -> str:
        """`post` is "requests.post" after `from requests import post`. Empty unless the node is a dotted name."""
        name = dotted_name(node)
        parts = name.split(".")
        length = 2 if parts[0] == "self" else 1
        head = ".".join(parts[:length])
        key = find(head, scopes, self._bound)
        return ((key and self._bound[key]) or self._imports.get(head, head)) + name[len(head) :]

    def is_variable(self, node: Node, scopes: Scopes) -> bool:
        key = find(dotted_name(node), scopes, self._bound)
        return bool(key and not self._bound[key])


def key_of(name: str, scopes: Scopes) -> Key:
    """An attribute of self belongs to the class, and any other name to the innermost scope."""
    owners = [scope for scope in scopes if scope.type == "class_definition"] if name.startswith("self.") else scopes
    return owners[-1].id if owners else 0, name


def find(name: str, scopes: Scopes, known: Container[Key]) -> Key | None:
    """Its key in the innermost scope that knows it."""
    keys = (key_of(name, scopes[:depth]) for depth in range(len(scopes), -1, -1))
    return next((key for key in keys if key in known), None)


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def dotted_name(node: Node | None) -> str:
    if node is None or node.type not in ("identifier", "attribute") or node.end_byte - node.start_byte > _LONGEST_NAME:
        return ""
    # Python reads names in this normal form, so that ｅval is eval.
    name = unicodedata.normalize("NFKC", re.sub(r"[\s\\]", "", text(node)))
    return name if all(part.isidentifier() for part in name.split(".")) else ""


def _imported(node: Node) -> Iterator[tuple[str, str]]:
    package = text(node.child_by_field_name("module_name"))
    for name in node.children_by_field_name("name"):
        original = text(name.child_by_field_name("name") or name)
        yield text(name.child_by_field_name("alias")) or original, f"{package}.{original}" if package else original


def _bindings(node: Node) -> Iterator[tuple[str, Node | None]]:
    """Each name that the node binds, with the expression that it gets."""
    field = node.child_by_field_name
    match node.type:
        case "assignment":
            yield dotted_name(field("left")), field("right")
        case "named_expression" | "default_parameter" | "typed_default_parameter":
            yield dotted_name(field("name")), field("value")
        case "parameters" | "typed_parameter":
            yield from ((dotted_name(child), None) for child in node.named_children)
