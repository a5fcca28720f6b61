"""`veche memory`."""

from collections.abc import Awaitable, Callable

from cyclopts import App, Group

from veche_consumers.cli.memory import adding, erasing, privacy, reading, reviewing, searching, selecting, upkeep

app = App(name="memory", help="Add, select, review, correct and erase memories.")

_COMMANDS: dict[str, dict[str, Callable[..., Awaitable[int]]]] = {
    "Use": {
        "add": adding.add,
        "select": selecting.select,
        "list": reading.list_memories,
        "search": searching.search,
        "show": reading.show,
    },
    "Review": {
        "review": reviewing.review,
        "audit": reviewing.audit,
        "approve": reviewing.approve,
        "retract": reviewing.retract,
        "correct": reviewing.correct,
    },
    "Look back": {"log": reading.log, "diff": reading.diff, "revert": reviewing.revert},
    "Personal data": {
        "export": privacy.export,
        "import": privacy.restore,
        "consent": privacy.consent,
        "forget": erasing.forget,
        "erasures": erasing.erasures,
    },
    "Operate": {"maintain": upkeep.maintain, "reindex": upkeep.reindex},
}

for order, (title, commands) in enumerate(_COMMANDS.items()):
    group = Group(title, sort_key=order)
    for place, (name, command) in enumerate(commands.items()):
        app.command(command, name=name, group=group, sort_key=place)
