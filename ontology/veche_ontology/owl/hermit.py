"""A second opinion from HermiT, a complete OWL DL reasoner, which owlready2 runs on Java."""

import shutil
from collections.abc import Mapping
from typing import NamedTuple

import owlready2
import rdflib

from veche_ontology.language.files import ONTOLOGY_SUFFIXES
from veche_ontology.language.names import local_name
from veche_ontology.owl.documents import STANDARD, parse
from veche_ontology.owl.model import world_of
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL


class HermitVerdict(NamedTuple):
    consistent: bool
    unsatisfiable: list[str]
    """The classes that can have no member."""


def hermit_verdict(files: Mapping[str, bytes]) -> HermitVerdict | None:
    """Judges the axioms and facts of the ontology files, without their rules, whose built-ins HermiT lacks.

    Returns None when there is no Java or no ontology file. Raises Failure when HermiT cannot read the ontology.
    """
    graph = rdflib.Graph()
    for name, content in files.items():
        if name.lower().endswith(ONTOLOGY_SUFFIXES):
            graph += parse(name, content)
    if not len(graph) or not shutil.which(owlready2.JAVA_EXE):
        return None
    _remove_rules(graph)
    _remove_foreign_datatypes(graph)
    with world_of(graph) as world:
        try:
            owlready2.sync_reasoner_hermit(world, debug=0)
        except owlready2.OwlReadyInconsistentOntologyError:
            return HermitVerdict(False, [])
        except owlready2.OwlReadyJavaError as error:
            cause = next((line for line in str(error).splitlines() if "Exception" in line), str(error))
            raise Failure(ERROR_CODE_INTERNAL, f"HermiT could not check the ontology: {cause[:300]}") from None
        empty = (each for each in world.inconsistent_classes() if each is not owlready2.Nothing)
        return HermitVerdict(True, sorted(local_name(each.iri) for each in empty))


def _remove_rules(graph: rdflib.Graph) -> None:
    for subject, predicate, value in list(graph):
        if str(value if predicate == rdflib.RDF.type else predicate).startswith(STANDARD["swrl"]):
            graph.remove((subject, None, None))


def _remove_foreign_datatypes(graph: rdflib.Graph) -> None:
    """OWL 2 has no date, time or duration, and HermiT refuses an ontology that has one."""
    names = ("date", "time", "duration", "dayTimeDuration", "yearMonthDuration", "gYear", "gYearMonth")
    foreign = {rdflib.XSD[name] for name in names}
    for subject, predicate, value in list(graph):
        if (predicate == rdflib.RDFS.range and value in foreign) or getattr(value, "datatype", None) in foreign:
            graph.remove((subject, predicate, value))
