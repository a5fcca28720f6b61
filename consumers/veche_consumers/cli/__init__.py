"""The `veche` command. A command's module is imported only when it runs, so that `--help` is instant."""

import atexit
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from veche_schemas.errors import CannotStart, Failure, Unavailable

_OPEN_FILES = 10_240  # The most that every macOS allows.

_COMMANDS = {
    "Decide": {
        "demo": ("decide.demo:demo", "Run the bundled teams' sample tasks and show the decisions."),
        "run": ("decide.run:run", "Answer tasks in this process."),
        "submit": ("decide.submit:submit", "Send tasks through Kafka and wait for their results."),
        "cancel": ("decide.cancel:cancel", "Stop a task."),
        "tasks": ("decide.tasks:tasks", "Find past tasks by their words, user, status, output or date."),
        "explain": ("decide.explain:explain", "Show how a task was decided."),
        "replay": ("decide.replay:replay", "Run a past task again, and show any difference."),
        "feedback": ("decide.feedback:feedback", "Say whether a task's result was right."),
        "reason": ("decide.reason:reason", "Ask questions of ontologies and rules."),
        "verify": ("decide.verify:verify", "Check claims against their evidence."),
    },
    "Build a team": {
        "init": ("teams.init:init", "Copy a bundled team into a folder of your own."),
        "team": ("teams.team:app", "Check, activate and roll back versions of a team."),
        "eval": ("teams.evaluate:evaluate", "Score a team on labelled tasks."),
        "whatif": ("teams.whatif:whatif", "List the past decisions that another team would change."),
        "dynamics": ("teams.dynamics:dynamics", "Write a report on what the team has learned."),
        "compare": ("teams.compare:compare", "Measure what memory selection and a team gain."),
        "memory": ("memory:app", "Add, select, review, correct and erase memories."),
    },
    "Operate": {
        "setup": ("operate.setup:setup", "Create the tables and the topics."),
        "worker": ("operate.worker:worker", "Run roles on Kafka."),
        "serve": ("operate.serve:serve", "Serve the HTTP API, the console and MCP."),
        "key": ("operate.key:app", "Create, list and revoke API keys."),
        "audit": ("operate.audit:app", "Export what was decided, why, and by whom."),
        "usage": ("operate.usage:usage", "Show volume and cost by tenant and team."),
        "limits": ("operate.limits:app", "Limit a tenant's rate and its model spending."),
        "models": ("operate.models:models", "Download and prepare the small models."),
        "doctor": ("operate.doctor:doctor", "Check every connection, and say what to fix."),
        "dead": ("operate.dead:app", "List dead letters and send them again."),
        "asyncapi": ("operate.asyncapi:asyncapi", "Describe the topics and the teams' inputs in AsyncAPI."),
    },
}


def build(words: Sequence[str]) -> App:
    """The command that `words` names, or else the list of them all."""
    summary = "Decisions with evidence, proofs and a replayable trace. Settings come from VECHE_* variables."
    app = App(name="veche", help=summary, version=lambda: version("veche"), default_parameter=Parameter(negative=""))
    for order, (title, commands) in enumerate(_COMMANDS.items()):
        group = Group(title, sort_key=order)
        for name, (target, summary) in commands.items():
            listing: dict[str, Any] = {} if name in words[:1] else {"help": summary, "group": group}
            app.command(f"{__name__}.{target}", name=name, **listing)
    return app


def _require_text(words: Sequence[str]) -> None:
    """Python passes on bytes that are not UTF-8. Only a file's name can hold them."""
    for word in words:
        if (shown := word.encode(errors="replace").decode()) != word and not Path(word).exists():
            raise CannotStart(f"The argument {shown!r} is not UTF-8 text.")


def _allow_many_connections() -> None:
    """Each model call in flight holds one, and a shell's usual limit is 256 or 1,024 open files."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(most, _OPEN_FILES)), most))


def main() -> int:
    """0 when every record was handled, 1 when some were invalid or failed, 2 when nothing could start."""
    # Modules and steps in flight are all live objects, which the collector's defaults would scan over and over.
    gc.set_threshold(20_000, 20, 20)
    atexit.register(gc.freeze)
    # Our matrices are small, and NumPy's idle threads would spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _allow_many_connections()

    import uvloop

    from veche_consumers.telemetry import configure_logs

    # A command reports a library's failure in its own words.
    configure_logs("warning", libraries=logging.CRITICAL)
    try:
        _require_text(sys.argv[1:])
        return int(uvloop.run(build(sys.argv[1:]).run_async(exit_on_error=False, result_action="return_value")) or 0)
    except CycloptsError:
        return 2
    except (CannotStart, Failure, Unavailable) as error:
        print(f"veche: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
