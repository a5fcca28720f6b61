"""Writes the Grafana dashboards in helm/dashboards."""

import json
import re
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import LegendDisplayMode, LegendPlacement
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync, DataSourceRef, VariableRefresh

FOLDER = Path(__file__).parents[1] / "helm" / "dashboards"
SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")


def series(metric: str, *matchers: str) -> str:
    return metric + "{" + ", ".join(['namespace=~"$namespace"', 'job=~"$job"', *matchers]) + "}"


def rate(counter: str, by: str, *matchers: str) -> str:
    return f"sum by ({by}) (rate({series(counter, *matchers)}[$__rate_interval]))"


def share(counter: str, by: str, matcher: str) -> str:
    """Zero, rather than absent, where nothing has matched yet."""
    whole = rate(counter, by)
    return f"({rate(counter, by, matcher)} or 0 * {whole}) / {whole}"


def percentiles(histogram: str, by: str = "") -> dict[str, str]:
    buckets = rate(f"{histogram}_bucket", f"{by}, le" if by else "le")
    return {f"p{rank}": f"histogram_quantile({rank / 100}, {buckets})" for rank in (50, 95)}


def panel(title: str, description: str, unit: str, queries: str | dict[str, str]) -> timeseries.Panel:
    """A line's legend is its labels, followed by its query's name where there are several."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(LegendDisplayMode.LIST)
    built = timeseries.Panel().title(title).description(description).datasource(SOURCE).unit(unit).min(0)
    built.span(8).height(8).fill_opacity(8).legend(legend.placement(LegendPlacement.BOTTOM))
    for name, query in ({"": queries} if isinstance(queries, str) else queries).items():
        labels = re.findall(r"\w+", re.findall(r"by \((.*?)\)", query)[0])
        words = ["{{" + label + "}}" for label in labels if label != "le"]
        target = prometheus.Dataquery().ref_id(name or "A").expr(query)
        built.with_target(target.legend_format(" ".join([*words, name]).strip() or title))
    return built


def gauge(combine: str, metric: str, by: str = "") -> str:
    return f"{combine} by ({by}) ({series(metric)})"


def pipeline() -> dict[str, list[timeseries.Panel]]:
    tasks, steps = "veche_tasks_total", "veche_steps_total"
    return {
        "Tasks": [
            panel("Results", "Tasks that ended, by status.", "ops", rate(tasks, "status")),
            panel("Latency", "From sending a task to its result.", "s", percentiles("veche_task_seconds", "route")),
            panel("Open tasks", "Started, and without a result yet.", "short", gauge("max", "veche_open_tasks")),
            panel("Waiting tasks", "Stored, and yet to start.", "short", gauge("max", "veche_waiting_tasks", "reason")),
        ],
        "Teams": [
            panel("Results by team", "Tasks that ended.", "ops", rate(tasks, "team")),
            panel("Failures by team", "Their share.", "percentunit", share(tasks, "team", 'status="failed"')),
            panel("Latency by team", "From sending to the result.", "s", percentiles("veche_task_seconds", "team")),
        ],
        "Roles": [
            panel("Lag", "Messages that are not settled.", "short", gauge("sum", "veche_consumer_lag", "role")),
            panel("In flight", "Fetched and not settled.", "short", gauge("sum", "veche_in_flight", "role")),
            panel("Step latency", "The time that a role spent.", "s", percentiles("veche_step_seconds", "role")),
        ],
        "Errors": [
            panel(
                "Failed tasks", "Their share of each route.", "percentunit", share(tasks, "route", 'status="failed"')
            ),
            panel("Steps", "Retried means an outage, and repeated a redelivery.", "ops", rate(steps, "outcome")),
            panel(
                "Dead letters", "`veche dead list` gives the causes.", "ops", rate("veche_dead_letters_total", "role")
            ),
        ],
        "API": [
            panel("Requests", "By route.", "reqps", rate("veche_http_requests_total", "route")),
            panel("Responses", "By HTTP status.", "reqps", rate("veche_http_requests_total", "status")),
            panel("Request latency", "With any wait for a result.", "s", percentiles("veche_http_seconds", "route")),
        ],
        "Workers": [
            panel(
                "Stopped",
                "1 while a role makes no progress, or after dead letters have halted a worker.",
                "short",
                {"stalled": gauge("max", "veche_consumer_stalled", "role"), "halted": gauge("max", "veche_halted")},
            ),
            panel(
                "Sweeper",
                "Retried means a task that ran long or lost a message, and expired one that passed its deadline.",
                "ops",
                rate("veche_swept_total", "action"),
            ),
        ],
        "Processes": [
            panel("CPU", "Cores in use.", "short", rate("process_cpu_seconds_total", "instance")),
            panel("Memory", "Resident size.", "bytes", gauge("max", "process_resident_memory_bytes", "instance")),
        ],
    }


def memory() -> dict[str, list[timeseries.Panel]]:
    lookups, writebacks = "veche_cache_lookups_total", "veche_writebacks_total"
    return {
        "Reading": [
            panel("Cache hits", "Their share of lookups.", "percentunit", share(lookups, "cache", 'outcome="hit"')),
            panel("Cache lookups", "Hits and misses together.", "ops", rate(lookups, "cache")),
            panel("Selection", "The time to select a task's memories.", "s", percentiles("veche_selection_seconds")),
        ],
        "Writeback": [
            panel(
                "Writeback quality",
                "The share of the memories that tasks proposed which became active.",
                "percentunit",
                share(writebacks, "kind", 'status="active"'),
            ),
            panel("Proposals", "What the write policy did with them.", "ops", rate(writebacks, "status")),
            panel("Review queue", "Pending memories, which no task sees.", "short", gauge("max", "veche_review_queue")),
        ],
        "All writes": [
            panel("By verdict", "What the write policy did.", "ops", rate("veche_memory_writes_total", "status")),
            panel("By source", "Who wrote.", "ops", rate("veche_memory_writes_total", "source")),
            panel(
                "Refused",
                "Their share of each source's writes.",
                "percentunit",
                share("veche_memory_writes_total", "source", 'status="refused"'),
            ),
        ],
    }


def quality() -> dict[str, list[timeseries.Panel]]:
    tasks, cost, shadowed = "veche_tasks_total", "veche_model_cost_total", "veche_shadow_comparisons_total"
    return {
        "Quality": [
            panel("Answered", "Their share of each route.", "percentunit", share(tasks, "route", 'status="answered"')),
            panel(
                "Gates",
                "The share of results that passed each gate.",
                "percentunit",
                share("veche_gates_total", "gate", 'outcome="passed"'),
            ),
            panel("Objections", "What the critic found.", "ops", rate("veche_objections_total", "concern")),
        ],
        "Shadows": [
            panel(
                "Decisions that would change",
                "Their share of the tasks that each team's shadow was given. `veche team shadow` has both proofs.",
                "percentunit",
                share(shadowed, "team", 'outcome="different"'),
            ),
            panel("Comparisons", "Tasks that a shadow was given.", "ops", rate(shadowed, "team, outcome")),
            panel(
                "Skipped",
                "The share that could not be compared, mostly for want of a recorded model reply.",
                "percentunit",
                share(shadowed, "team", 'outcome="skipped"'),
            ),
        ],
        "Language models": [
            panel("Calls", "Replies received.", "ops", rate("veche_model_calls_total", "role")),
            panel("Tokens", "Each second.", "short", rate("veche_model_tokens_total", "role, direction")),
            panel("Cost an hour", "In the currency of the team's prices.", "short", f"3600 * {rate(cost, 'role')}"),
        ],
        "Learning": [
            panel(
                "Settling",
                "Whether recent tasks of a type take one path, and how much a type says of who works on it.",
                "percentunit",
                {
                    "convergence": gauge("max", "veche_path_convergence"),
                    "specialisation": gauge("max", "veche_specialisation_index"),
                },
            ),
            panel(
                "Plans and feedback",
                "Where plans came from, and what results were later called.",
                "ops",
                {"plans": rate("veche_plans_total", "origin"), "results": rate("veche_feedback_total", "verdict")},
            ),
            panel(
                "Memory references",
                "Which agents cite which kinds of memory. `veche dynamics` maps them by memory.",
                "ops",
                rate("veche_memory_references_total", "agent, kind"),
            ),
        ],
    }


def variable(label: str, selector: str) -> dashboard.QueryVariable:
    choices = dashboard.QueryVariable(label).datasource(SOURCE).query(f"label_values({selector}, {label})")
    return choices.refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)


def write(name: str, title: str, rows: dict[str, list[timeseries.Panel]]) -> None:
    board = dashboard.Dashboard(f"Veche: {title}").uid(f"veche-{name}").tags(["veche"])
    board.refresh("30s").time("now-1h", "now").tooltip(DashboardCursorSync.CROSSHAIR)
    board.with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    # Outside Kubernetes there is no namespace to choose, and the empty value matches the missing label.
    board.with_variable(variable("namespace", "veche_halted"))
    board.with_variable(variable("job", 'veche_halted{namespace=~"$namespace"}'))
    for row, panels in rows.items():
        board.with_row(dashboard.Row(row))
        for each in panels:
            board.with_panel(each)
    model = json.loads(JSONEncoder().encode(board.build()))
    for number, each in enumerate(model["panels"], 1):
        each["id"] = number
    (FOLDER / f"veche-{name}.json").write_text(json.dumps(model, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    write("pipeline", "pipeline", pipeline())
    write("memory", "memory", memory())
    write("quality", "quality and cost", quality())
