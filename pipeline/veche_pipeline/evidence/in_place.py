"""Keeps the meaning that a quote has in its source: an item needs its lead-in, and a row the names of its columns."""

import re
from collections.abc import Iterable, Sequence

from veche_pipeline.documents.tables import cells_of
from veche_pipeline.evidence.sources import Place, SourceText

_MOST_FOLLOWING = 50
_INTRODUCES = re.compile(r"(?:[:：][*_]*|[^.!?。！？])$|\b(?:follow(?:s|ing)|below|these)\b", re.IGNORECASE)
_NUMBERED = re.compile(r"\(?\w{1,3}[.)] |[-•◦▪‣●○■·・–+] ?")


def leads_of(source: SourceText, position: int) -> list[int]:
    """The last sentence of each passage that leads to this one, outermost first."""
    leads = (lead for lead in source.passages[position].leads if lead.kind != "row")
    return [at for lead in leads for at in source.positions_of(lead)[-1:]]


def led_to(source: SourceText, position: int) -> range:
    """The items, rows or code that a sentence introduces. Empty for most sentences."""
    passages, end = source.passages, position + 1
    while end < len(passages) and end - position <= _MOST_FOLLOWING + 1 and passages[position] in passages[end].leads:
        end += 1
    if end > position + 1 and not _INTRODUCES.search(source.sentences[position]):
        return range(0)
    return range(position + 1, end)


def in_place(places: Iterable[Place]) -> list[Place]:
    """These sentences with those that they cannot be read without, in each source's own order."""
    by_source: dict[SourceText, set[int]] = {}
    for source, position in places:
        by_source.setdefault(source, set()).add(position)
    completed = []
    for source, given in by_source.items():
        needed = set(given)
        for position in given:
            following = led_to(source, position)
            needed.update(
                leads_of(source, position), following[:_MOST_FOLLOWING] if given.isdisjoint(following) else ()
            )
        completed += [(source, position) for position in sorted(needed)]
    return completed


def without_leads(places: Sequence[Place]) -> list[Place]:
    """Leaves out the sentences that only lead to others among them."""
    leads = {(source, at) for source, position in places for at in leads_of(source, position)}
    return [place for place in places if place not in leads]


def worded(places: Sequence[Place]) -> str:
    """The sentences as one text, in their own words. A list stays a list, and each cell has its column's name."""
    if len(places) == 1 and places[0][0].passages[places[0][1]].kind != "row":
        return places[0][0].sentences[places[0][1]]
    passages = [source.passages[position] for source, position in places]
    is_list = len({passage for passage in passages if passage.kind in ("item", "row") and passage.lead}) > 1
    text = ""
    for (source, position), passage, previous in zip(places, passages, [None, *passages], strict=False):
        sentence = _row(source, position) if passage.kind == "row" else source.sentences[position]
        if passage.kind == "header" and any(passage in each.leads for each in passages):
            continue
        if passage.kind == "label" and not sentence.endswith((":", "?")):
            sentence += ":"
        if passage is not previous and is_list and passage.kind in ("item", "row"):
            indent = "  " * sum(lead.kind == "item" for lead in passage.leads)
            text += f"\n{indent}{'' if _NUMBERED.match(sentence) else '- '}{sentence}"
        else:
            text += ("\n" if passage.kind == "code" else " ") + sentence
    return text.strip() + "\n…" * _is_cut_short(places)


def as_read(source: SourceText, position: int) -> str:
    """One sentence after what leads to it."""
    if not source.passages[position].lead:
        return source.sentences[position]
    return worded([(source, at) for at in (*leads_of(source, position), position)])


def _row(source: SourceText, position: int) -> str:
    passage, sentence = source.passages[position], source.sentences[position]
    if len(source.positions_of(passage)) > 1:
        return sentence
    names = [*passage.columns, *[""] * sentence.count("|")]
    cells = [
        f"{name.rstrip(':')}: {cell}" if name else cell
        for name, cell in zip(names, cells_of(sentence), strict=False)
        if cell
    ]
    group = "".join(f"{heading}: " for heading in source.headings(position)[len(passage.headings) :])
    return group + "; ".join(cells)


def _is_cut_short(places: Sequence[Place]) -> bool:
    """Whether a list was too long to quote whole. Its reader must not take it for complete."""
    return len(places) > _MOST_FOLLOWING and any(len(led_to(*place)) > _MOST_FOLLOWING for place in places)
