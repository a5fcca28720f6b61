"""Plots as SVG."""

import io
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

T = TypeVar("T")

_POINTS = 80
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_LABEL = 25, 16, 32


@contextmanager
def drawing() -> Iterator[None]:
    """Text stays text: the viewer's fonts draw it, and a dollar sign starts no formula."""
    with warnings.catch_warnings(), matplotlib.rc_context():
        warnings.filterwarnings("ignore", "Glyph")
        matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"] = "none", "veche"
        matplotlib.rcParams["text.parse_math"] = False
        matplotlib.rcParams["axes.spines.top"] = matplotlib.rcParams["axes.spines.right"] = False
        yield


def as_svg(figure: Figure) -> str:
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def plot_moving(
    axes: Axes, items: Sequence[T], measure: Callable[[Sequence[T]], float], window: int, label: str
) -> None:
    """The measure of the last `window` items, as they come in."""
    ends = sorted({*range(min(window, len(items)), len(items), max(len(items) // _POINTS, 1)), len(items)})
    values = [measure(items[max(end - window, 0) : end]) for end in ends]
    axes.plot(ends, values, label=label, marker="o" if len(ends) == 1 else None)
    axes.set_xlabel("Tasks")
    axes.set_xlim(0, len(items) * 1.03)
    axes.locator_params(axis="x", integer=True, nbins=8)
    axes.grid(alpha=0.25)


def heat_map(counts: Mapping[tuple[str, str], int], *, rows: str, columns: str) -> Figure:
    """Only the busiest rows and columns are drawn."""
    totals: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    for (row, column), count in counts.items():
        totals[0][row] += count
        totals[1][column] += count
    down = [name for name, _ in totals[0].most_common(_MOST_ROWS)]
    across = sorted(name for name, _ in totals[1].most_common(_MOST_COLUMNS))
    cells = [[counts.get((row, column), 0) for column in across] for row in down]
    figure = Figure(figsize=(9, 1.4 + 0.34 * len(down)), layout="constrained")
    axes, most = figure.subplots(), max(counts.values())
    axes.pcolormesh(cells, cmap="Blues", vmin=0, edgecolors="white")
    axes.set_xticks([x + 0.5 for x in range(len(across))], map(_short, across), rotation=30 * (len(across) > 6))
    axes.set_yticks([y + 0.5 for y in range(len(down))], map(_short, down))
    axes.set(xlabel=columns, ylabel=rows, ylim=(len(down), 0))
    for y, line in enumerate(cells):
        for x, count in enumerate(line):
            colour = "white" if 2 * count > most else "black"
            axes.text(x + 0.5, y + 0.5, f"{count:,}" * bool(count), ha="center", va="center", color=colour)
    return figure


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
