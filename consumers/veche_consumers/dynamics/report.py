"""One HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape
from statistics import fmean

from matplotlib.figure import Figure

from veche_consumers.dynamics.plots import as_svg, drawing, heat_map, plot_moving
from veche_pipeline.learning.dynamics import (
    LessonSummary,
    PlanRecord,
    path_convergence,
    references,
    shares_of_work,
    specialisation,
)

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1c2430; }
svg { width: 100%; height: auto; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .35rem .6rem; border-bottom: 1px solid #d8dde5; }
td { white-space: pre-line; overflow-wrap: anywhere; }
"""
_PLAN_COLUMNS = "Type", "Plan", "Tasks", "Reused", "Good", "Model calls", "Cost"


def page(tenant: str, lessons: Sequence[LessonSummary], plans: Sequence[PlanRecord]) -> str:
    window = min(max(len(lessons) // 10, 20), 500)
    with drawing():
        settling, outcomes = _over_time(lessons, window)
        sections = [
            _section(
                "Settling",
                "Path convergence is the chance that two tasks of a type went through the same specialists. The "
                "specialisation index is how much a task's type says of who works on it.",
                _inline(settling),
            ),
            _section(
                "Outcomes",
                "A result is good if feedback says so or, without any, if it was answered.",
                _inline(outcomes),
            ),
            _section("Who does what", "Pieces of work.", _map(shares_of_work(lessons), "Task type")),
            _section(
                "Memory references",
                "The tasks in which a specialist cited a memory.",
                _map(references(lessons), "Memory"),
            ),
            _section("Plans", "Model calls and cost are the means of the tasks that followed the plan.", _table(plans)),
        ]
    title = escape(f"Team dynamics of {tenant}")
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>\n'
        f"<h1>{title}</h1><p>The latest {len(lessons):,} tasks with a type. "
        f"Each point of a line covers {window} tasks.</p>\n"
        f"{''.join(sections)}</html>\n"
    )


def _over_time(lessons: Sequence[LessonSummary], window: int) -> tuple[Figure, Figure]:
    settling, outcomes = (Figure(figsize=(9, 3), layout="constrained") for _ in range(2))
    shares, (good, calls) = settling.subplots(), outcomes.subplots(1, 2)
    plot_moving(shares, lessons, path_convergence, window, "Path convergence")
    plot_moving(shares, lessons, specialisation, window, "Specialisation index")
    plot_moving(good, lessons, lambda some: fmean(each.good for each in some), window, "Good results")
    plot_moving(good, lessons, lambda some: fmean(each.reused for each in some), window, "Plans reused")
    plot_moving(calls, lessons, lambda some: fmean(each.model_calls for each in some), window, "Model calls a task")
    for axes in (shares, good, calls):
        axes.set_ylim(-0.02, max(axes.get_ylim()[1], 1.02))
        axes.legend()
    return settling, outcomes


def _section(title: str, explanation: str, content: str) -> str:
    return f"<h2>{title}</h2><p>{explanation}</p>{content or '<p><em>None yet.</em></p>'}\n"


def _inline(figure: Figure) -> str:
    svg = as_svg(figure)
    return svg[svg.index("<svg") :]


def _map(counts: dict[tuple[str, str], int], rows: str) -> str:
    return _inline(heat_map(counts, rows=rows, columns="Specialist")) if counts else ""


def _table(plans: Sequence[PlanRecord]) -> str:
    rows = [
        (
            plan.type,
            "\n".join(f"{part.agent}: {part.template}" for part in plan.procedure.parts),
            *(f"{count:,}" for count in (plan.uses, plan.reuses, plan.passes)),
            f"{plan.model_calls:.1f}",
            f"{plan.cost:.3g}",
        )
        for plan in plans
    ]
    lines = [_row("th", _PLAN_COLUMNS), *(_row("td", row) for row in rows)]
    return f"<table>{''.join(lines)}</table>" if rows else ""


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
