"""What a task may need, as far as can be told before intake has worked on it."""

from weakref import WeakKeyDictionary

from veche_pipeline.ledger.waiting import Need
from veche_pipeline.roles.duties import agents_on_duty
from veche_pipeline.teams.team import Team


class Needs:
    def __init__(self, *, has_model: bool) -> None:
        self._has_model = has_model
        self._of_team: WeakKeyDictionary[Team, tuple[Need, Need]] = WeakKeyDictionary()

    def of(self, team: Team, *, only_asks: bool) -> Need:
        """Raises Failure when this process cannot load the team's tools."""
        if (needs := self._of_team.get(team)) is None:
            has_model = self._has_model and any(agent.engine == "llm" for agent in team.config.agents.values())
            of_question, on_duty = Need.MODEL if has_model else Need.ROLES, agents_on_duty(team)
            # An agent that is on duty only for its inspectors is asked nothing.
            of_ask = of_question if any(agent.duty for agent in on_duty) else Need.ROLES if on_duty else Need.RULES
            needs = self._of_team[team] = of_question, of_ask
        return needs[only_asks]
