"""`veche team`."""

import sys
from dataclasses import asdict

from cyclopts import App

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.cli.teams import rollout, versions
from veche_consumers.cli.teams.examining import examine, show_report
from veche_consumers.cli.teams.init import team_schema

app = App(name="team", help="Check, activate, shadow and roll back versions of your teams.")


@app.command
async def check(team: str, /, *, strict: bool = False, json: AsJson = False) -> int:
    """Load a team, run its rule tests, and look for untested rules and unused axioms. This runs its tools.py.

    Parameters
    ----------
    team
        A team's folder or a bundled name.
    strict
        Fail on warnings too.
    """
    loaded, report = await examine(team)
    passed = not (report.errors or (strict and report.warnings))
    if json:
        print_json({"passed": passed, "version": loaded.version if loaded else "", **asdict(report)})
    else:
        show_report(report)
        name = f"{loaded.name} (version {loaded.version})" if loaded else team
        out.print(plain(f"{name} {'passes' if passed else 'fails'} its checks.", "bold"), soft_wrap=True)
    return int(not passed)


@app.command
def schema() -> int:
    """Print the JSON Schema of team.yaml, for editors."""
    sys.stdout.write(team_schema())
    return 0


app.command(versions.activate)
app.command(versions.list_versions, name="list")
app.command(versions.history)
app.command(versions.rollback)
app.command(versions.retire)
app.command(versions.drop_rows)
app.command(rollout.shadow)
app.command(rollout.promote)
app.command(rollout.discard)
