"""Run `python -m benchmarks.reasoner.aggregates`: whether a task's sum costs more as unrelated facts pile up.

Each traveller has nine standing trips, and a task adds a tenth. Its sum then touches 20 facts, two for each trip.
The sizes take turns in one process, so that they share the machine's noise.
"""

import argparse
import statistics
import time

from veche_ontology import Knowledge, Ontology
from veche_schemas.v1.rules_pb2 import Fact

_VOCABULARY = b"""
@prefix : <http://example.org/travel#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Traveller a owl:Class . :Frequent a owl:Class . :madeBy a owl:ObjectProperty .
:fare a owl:DatatypeProperty ; rdfs:range xsd:decimal . :spent a owl:DatatypeProperty .
"""
_RULES = b"""
spending: Traveller(?p) ^ ?s = sum(?f : madeBy(?t, ?p) ^ fare(?t, ?f)) -> spent(?p, ?s)
frequent: spent(?p, ?s) ^ ?s > 900 -> Frequent(?p)
"""
_TRIPS = 9
_FACTS_PER_TRAVELLER = 1 + 2 * _TRIPS
_TASKS = 3000


def trip(name: str, traveller: str, fare: float) -> list[Fact]:
    paid = Fact(subject=name, predicate="fare")
    paid.value.number_value = fare
    return [Fact(subject=name, predicate="madeBy", object=traveller), paid]


def history(traveller: str) -> list[Fact]:
    trips = (fact for n in range(_TRIPS) for fact in trip(f"{traveller}t{n}", traveller, 99.5))
    return [Fact(subject=traveller, predicate="a", object="Traveller"), *trips]


def load(ontology: Ontology, size: int) -> tuple[Knowledge, float]:
    knowledge, start = ontology.knowledge(), time.process_time()
    knowledge.add_all((f"m{n}", history(f"p{n}")) for n in range(size // _FACTS_PER_TRAVELLER))
    return knowledge, time.process_time() - start


def task_seconds(knowledge: Knowledge, traveller: str) -> float:
    facts, asks = trip("new", traveller, 10.25), [f"spent({traveller}, ?s)"]
    start = time.process_time()
    (conclusion,) = knowledge.decide(facts, asks).conclusions
    seconds = time.process_time() - start
    (answer,) = conclusion.answers
    if answer.bindings["s"] != "905.75" or len(answer.proof[-2].premises) != 2 * (_TRIPS + 1):
        raise RuntimeError(f"a wrong sum or proof for {traveller}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 1_000_000], help="numbers of standing facts")
    ontology = Ontology.load({"travel.ttl": _VOCABULARY, "travel.swrl": _RULES})
    loaded = {size: load(ontology, size) for size in parser.parse_args().sizes}
    seconds: dict[int, list[float]] = {size: [] for size in loaded}
    for n in range(_TASKS):
        for size, (knowledge, _) in loaded.items():
            # A large stride, so that the large store is not read from one warm corner.
            seconds[size].append(task_seconds(knowledge, f"p{n * 7919 % (size // _FACTS_PER_TRAVELLER)}"))
    medians = {size: statistics.median(each) for size, each in seconds.items()}
    print("CPU time. A task is the median, with its proof.\n")
    print("| Standing facts | Loading | One task | Against the smallest |\n|--:|--:|--:|--:|")
    for size, median in medians.items():
        print(f"| {size:,} | {loaded[size][1]:.2f} s | {median * 1000:.3f} ms | {median / medians[min(medians)]:.2f} |")


if __name__ == "__main__":
    main()
