"""Opens the stores and models that every door works with."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

from veche_consumers.database import open_database
from veche_consumers.settings import DEFAULT_TEAM, Settings, read
from veche_pipeline.access.vouching import Vouchers, load_vouchers
from veche_pipeline.core.clock import Clock, system_clock
from veche_pipeline.core.giving_way import GivingWay
from veche_pipeline.database.pool import Pool
from veche_pipeline.engines.llm.same_key import SameKeyModel
from veche_pipeline.flow.accepting import Acceptor
from veche_pipeline.flow.admission.admitting import Admitter
from veche_pipeline.flow.admission.rates import Rates
from veche_pipeline.flow.admission.starting import Starter
from veche_pipeline.flow.admission.turns import Turns
from veche_pipeline.flow.commands import TaskCommands
from veche_pipeline.flow.needs import Needs
from veche_pipeline.flow.remembering import Remembering
from veche_pipeline.flow.stepping import Stepper
from veche_pipeline.flow.sweeping import Sweeper
from veche_pipeline.formats.registry import Registry
from veche_pipeline.formats.settings import RegistrySettings
from veche_pipeline.learning.experience import Experience
from veche_pipeline.learning.feedback import FeedbackRecorder
from veche_pipeline.learning.upkeep import LearningUpkeep
from veche_pipeline.ledger.further_senders import FurtherSenders
from veche_pipeline.ledger.limits import LimitStore
from veche_pipeline.ledger.shadows import Shadows
from veche_pipeline.ledger.steps import Steps
from veche_pipeline.ledger.tasks import Tasks
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.ledger.waiting import WaitingTasks
from veche_pipeline.memory.parts import MemoryParts, open_memory
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.models.chat.endpoints import open_chat
from veche_pipeline.models.chat.settings import ChatSettings
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_pipeline.sandbox.archive import Archive
from veche_pipeline.sandbox.replay import Replayer
from veche_pipeline.sandbox.sandbox import Sandbox
from veche_pipeline.sandbox.shadowing import Shadowing
from veche_pipeline.steps.step import Services
from veche_pipeline.teams.checks import require_endpoints
from veche_pipeline.teams.mcp_checks import require_mcp_servers
from veche_pipeline.teams.team import BUNDLED, Team, load_team
from veche_pipeline.tools.mcp.servers import McpServers
from veche_pipeline.tools.mcp.settings import McpSettings


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    pool: Pool
    clock: Clock
    services: Services
    memory: MemoryParts
    teams: TeamVersions
    tasks: Tasks
    steps: Steps
    limits: LimitStore
    waiting: WaitingTasks
    acceptor: Acceptor
    admitter: Admitter
    starter: Starter
    stepper: Stepper
    sweeper: Sweeper
    commands: TaskCommands
    experience: Experience
    learning_upkeep: LearningUpkeep
    shadows: Shadows
    shadowing: Shadowing
    registry: Registry | None
    vouchers: Vouchers


@asynccontextmanager
async def open_runtime(
    settings: Settings | None = None,
    *,
    team: Team | None = None,
    deploy: bool = False,
    memory_settings: MemorySettings | None = None,
    clock: Clock = system_clock,
) -> AsyncIterator[Runtime]:
    """`team`, or else VECHE_TEAM, holds for this process alone. With `deploy` it is activated for every worker."""
    settings = settings or read(Settings)
    memory_settings = memory_settings or read(MemorySettings)
    model_settings, chat_settings = read(SmallModelSettings), read(ChatSettings)
    chosen = team is not None or settings.team is not None
    team = team or load_team(settings.team or BUNDLED / DEFAULT_TEAM)
    async with AsyncExitStack() as stack:
        chat = await stack.enter_async_context(open_chat(chat_settings))
        require_endpoints(team, chat)
        mcp = McpServers(read(McpSettings).mcp_servers)
        if chat:
            require_mcp_servers(team, mcp)
        if registry := Registry.configured(read(RegistrySettings)):
            stack.push_async_callback(registry.close)
        pool = await stack.enter_async_context(open_database(settings))
        teams = TeamVersions(pool, team, pinned=chosen and not deploy)
        if chosen and deploy:
            await teams.deploy(team)
        for name, folder in settings.teams.items() if deploy else ():
            further = load_team(folder).serving(name)
            require_endpoints(further, chat)
            if chat:
                require_mcp_servers(further, mcp)
            await teams.deploy(further)
        models = await stack.enter_async_context(SmallModels(model_settings))
        same_key = SameKeyModel(chat) if chat else None
        memory = await stack.enter_async_context(
            open_memory(
                pool, models, memory_settings, data=settings.data, clock=clock, same_key=same_key, versions=teams
            )
        )
        experience = Experience(pool, has_model=chat is not None)
        services = Services(memory.reader, models, chat, experience, mcp, memory_writer=memory.writer)
        tasks, steps = Tasks(pool), Steps(pool, lease_seconds=settings.lease_seconds)
        await stack.enter_async_context(steps.renewing())
        remembering = Remembering(memory.log, memory.views)
        shadows = Shadows(pool)
        waiting = WaitingTasks(pool, limits := LimitStore(pool))
        needs = Needs(has_model=chat is not None)
        senders = FurtherSenders(pool)
        acceptor = Acceptor(tasks, senders, teams, memory.reader, experience, remembering, memory.answers, needs, clock)
        admitter = Admitter(
            *(acceptor, waiting, Turns(settings.open_tasks), Rates(limits, clock), giving_way := GivingWay()),
            patience=timedelta(seconds=settings.arrival_seconds),
            longest_wait=timedelta(days=settings.waiting_days),
        )

        def new_replayer() -> Replayer:
            memory.views.others.add(archive := Archive(pool))
            return Replayer(Sandbox(services, tasks, memory.reader, memory.history, archive), teams)

        yield Runtime(
            *(settings, pool, clock, services, memory, teams, tasks, steps, limits, waiting, acceptor, admitter),
            starter=Starter(admitter, limits, lease_seconds=settings.lease_seconds),
            stepper=Stepper(tasks, steps, teams, services, remembering, giving_way, clock),
            sweeper=Sweeper(
                tasks, waiting, senders, memory.answers, pool, clock, timedelta(days=settings.retention_days)
            ),
            commands=TaskCommands(tasks, FeedbackRecorder(pool, tasks, teams, memory.commands, clock), clock),
            experience=experience,
            learning_upkeep=LearningUpkeep(memory.log, teams),
            shadows=shadows,
            shadowing=Shadowing(shadows, new_replayer),
            registry=registry,
            vouchers=await load_vouchers(pool),
        )
