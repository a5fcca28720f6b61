"""Parses ontology files with rdflib into plain triples. Nothing is fetched, and the files' order is kept."""

import io
import logging
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ErrorString
from xml.sax import InputSource, SAXParseException
from xml.sax.expatreader import ExpatParser

import rdflib
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler
from rdflib.store import Store

from veche_ontology.language.datatypes import standard_datatype
from veche_ontology.language.files import decoded
from veche_ontology.language.names import local_name
from veche_ontology.language.values import Literal, Term, text
from veche_ontology.owl.owlxml import OwlXmlReader
from veche_schemas.errors import CannotStart

BASE = "http://veche.invalid/ontology"
"""For relative IRIs. It is the same for every file, so `<#a>` names one thing wherever the folder lies."""
STANDARD = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "swrl": "http://www.w3.org/2003/11/swrl#",
    "swrlb": "http://www.w3.org/2003/11/swrlb#",
    "swrla": "http://swrl.stanford.edu/ontologies/3.3/swrla.owl#",
}
_PREFIX_OF = {namespace: prefix for prefix, namespace in STANDARD.items()}
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:[?!]|[\w:]+\s)").match
_FIRST_ELEMENT = re.compile(rb"(?s)<!--.*?-->|<(?:\w+:)?(\w+)[\s>]").finditer
_OTHER_SYNTAX = re.compile(rb"^(?:Prefix|Ontology)[(:]", re.MULTILINE).search

# We read literals ourselves: rdflib would round some, and would log a traceback for each that it cannot read.
rdflib.NORMALIZE_LITERALS = False
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


class Standard(str):
    """A term of RDF, OWL, XSD or SWRL, by its prefixed name."""

    __slots__ = ()


class Malformed(NamedTuple):
    """A literal that its datatype does not allow. It is an error only where a rule could read it."""

    message: str


Node: TypeAlias = Any
"""An IRI, a Standard term, a blank node such as "_:1", a value, or Malformed."""


@dataclass
class Documents:
    triples: list[tuple[Node, Node, Node]] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    file_of: dict[Node, str] = field(default_factory=dict)
    """Where each IRI or blank node first appears."""
    remarks: list[str] = field(default_factory=list)
    """Faults of form that leave the meaning clear."""


def is_blank(node: Node) -> bool:
    return type(node) is str and node.startswith("_:")


def read_documents(files: Mapping[str, bytes]) -> Documents:
    documents = Documents()
    for name, content in files.items():
        parse(name, content, _Sink(name, documents))
    return documents


def parse(name: str, content: bytes, store: Store | str = "default") -> rdflib.Graph:
    """Raises CannotStart with the file, line and column."""
    graph = rdflib.Graph(store, bind_namespaces="none")
    if _OTHER_SYNTAX(content[:2000]) and b"rdf:RDF" not in content[:2000] and not name.lower().endswith(".ttl"):
        raise CannotStart(f"{name}: this OWL syntax is not supported; save the ontology as Turtle, RDF/XML or OWL/XML")
    try:
        return _parse_by_form(name, content, graph)
    except SAXParseException as error:
        place = f"{name}:{error.getLineNumber()}:{(error.getColumnNumber() or 0) + 1}"
        raise CannotStart(f"{place}: {error.getMessage()}") from None
    except ParseError as error:
        raise CannotStart(f"{name}:{error.position[0]}:{error.position[1] + 1}: {ErrorString(error.code)}") from None
    except BadSyntax as error:
        before = error._str.decode().rstrip()[: error._i if error._i >= 0 else None].split("\n")
        raise CannotStart(f"{name}:{len(before)}:{len(before[-1]) + 1}: {error._why}") from None
    except ParserError as error:
        raise CannotStart(re.sub(r"^(?:\S*?(?=:\d+:\d+: ))?", lambda _: name, str(error), count=1)) from None
    except RecursionError:
        raise CannotStart(f"{name}: brackets are nested too deeply") from None
    except AttributeError:  # What rdflib makes of a variable in Turtle.
        raise CannotStart(f"{name}: Turtle has no ?variables. Rules belong in a .swrl file.") from None
    except (AssertionError, LookupError, ValueError) as error:
        raise CannotStart(f"{name}: not a valid ontology: {str(error)[:200]}") from None


def _parse_by_form(name: str, content: bytes, graph: rdflib.Graph) -> rdflib.Graph:
    if _XML(content) and _is_owl_xml(content):
        return OwlXmlReader(content, graph, BASE).read()
    if _XML(content):
        return _XmlParser(namespaceHandling=1).read(content, graph)
    source = decoded(name, content)
    if name.lower().endswith(".nt"):
        try:
            return graph.parse(data=source, format="nt")
        except ParserError:
            pass  # N-Triples is also Turtle, whose parser says where the fault lies.
    return graph.parse(data=source + "\n", format="turtle", publicID=BASE)


def _is_owl_xml(content: bytes) -> bool:
    """RDF/XML may also start with an Ontology element, and then says what that is about."""
    root = next((found for found in _FIRST_ELEMENT(content) if found[1]), None)
    return root is not None and root[1] == b"Ontology" and b":about=" not in content[root.start() :].partition(b">")[0]


class _Ids(dict[str, int]):
    """Lets an rdf:ID come twice, as it does where two files were pasted into one. rdflib would refuse the file."""

    def __init__(self) -> None:
        self.repeated: list[str] = []

    def __contains__(self, iri: object) -> bool:
        if super().__contains__(iri):
            self.repeated.append(str(iri))
        return False


class _XmlParser(ExpatParser):
    """Hands text over in large pieces. rdflib copies a literal for each piece: by default, each line."""

    def read(self, content: bytes, graph: rdflib.Graph) -> rdflib.Graph:
        source = InputSource()
        source.setPublicId(BASE)
        source.setByteStream(io.BytesIO(content))
        handler = RDFXMLHandler(graph)
        handler.ids = ids = _Ids()
        self.setContentHandler(handler)  # type: ignore[arg-type]
        self.parse(source)
        if isinstance(graph.store, _Sink):
            graph.store.remark_on_repeated(ids.repeated)
        return graph

    def reset(self) -> None:
        super().reset()
        expat = self._parser  # type: ignore[attr-defined]
        expat.buffer_text, expat.buffer_size = True, 1 << 16


class _Sink(Store):
    """Takes triples from the parser as they come, without the cost of indexing them."""

    def __init__(self, file: str, documents: Documents) -> None:
        super().__init__()
        self._file = file
        self._documents = documents
        self._nodes: dict[str, Node] = {}

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = triple
        self._documents.triples.append((self._node(subject), self._node(predicate), self._node(value)))

    def bind(self, prefix: str, namespace: rdflib.URIRef, override: bool = True) -> None:
        self._documents.prefixes.setdefault(prefix, str(namespace))

    def remark_on_repeated(self, ids: list[str]) -> None:
        self._documents.remarks += [
            f"{self._file}: the rdf:ID {local_name(iri)} is given twice, so both describe one thing" for iri in ids
        ]

    def _node(self, node: rdflib.term.Identifier) -> Node:
        if isinstance(node, rdflib.Literal):
            return self._literal(node)
        key = str(node)
        if key not in self._nodes:
            namespace, mark, local = key.rpartition("#")
            if prefix := _PREFIX_OF.get(namespace + mark):
                self._nodes[key] = Standard(f"{prefix}:{local}")
            else:
                blank = isinstance(node, rdflib.BNode)
                name = f"_:{len(self._documents.file_of)}" if blank else unicodedata.normalize("NFC", key)
                self._nodes[key] = name
                self._documents.file_of.setdefault(name, self._file)
        return self._nodes[key]

    def _literal(self, node: rdflib.Literal) -> Term | Malformed:
        lexical = str(node).encode(errors="replace").decode()  # An escape can spell half a character.
        if node.language:
            return Literal(f"@{node.language.lower()}", text(lexical).value)
        if node.datatype is None:
            return text(lexical)
        datatype = standard_datatype(node.datatype)
        try:
            return datatype.read(lexical) if datatype else Literal(f"<{node.datatype}>", lexical)
        except ValueError as error:
            return Malformed(f"{self._file}: {error}")
