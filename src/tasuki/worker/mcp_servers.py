"""Starts the MCP servers of a run before its agent, and ends them after it."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tasuki.config.mcp_sources import Definition
from tasuki.config.sandbox_access import granted_access
from tasuki.domain.errors import ProgramFailed, RunEnded, StorageError, TasukiError
from tasuki.domain.mcp_settings import OF_THE_RUN
from tasuki.domain.messages import Message, some_of
from tasuki.domain.profiles import Access, Profile
from tasuki.domain.runs import Speaker
from tasuki.domain.sandbox import AccessKind
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git.plain_repositories import RUN_MARK
from tasuki.host import environment
from tasuki.mcp_servers import placement
from tasuki.mcp_servers.link import Link
from tasuki.mcp_servers.offer import Offer
from tasuki.mcp_servers.placement import Site
from tasuki.mcp_servers.session import RpcError
from tasuki.mcp_servers.values import Values
from tasuki.runners.protocol import McpServer, Turn
from tasuki.worker.context import RunContext
from tasuki.workspaces.own_folder import guarded_files

_TIME_TO_END = 1.0  # After this many seconds, the end of the run's processes ends a server too.


@contextmanager
def serving(
    ctx: RunContext, turn: Turn, definitions: Sequence[Definition], folder: Path | None
) -> Iterator[Turn]:
    """Yield the turn with its servers, once each has listed its tools. `folder` is the user's."""
    profile = ctx.resolved.profile
    assert profile
    site = _site(ctx, turn, folder, definitions)
    offers: list[Offer] = []
    try:
        for definition in definitions:  # They start side by side.
            with _errors_naming(ctx, profile, definition):
                offers.append(_start(ctx, profile, definition, site))
        for offer in offers:
            with _errors_naming(ctx, profile, offer.definition):
                _check(ctx, profile, offer)

        confined = [offer for offer in offers if _is_confined(offer)]
        if confined and turn.box:
            # No code of the workspace may run while the agent's program reads its settings. These
            # servers start again at their first call.
            for offer in confined:
                offer.stop_until_called(ctx.supervisor.raise_if_stopped)
            turn.box.stop()
        yield replace(turn, mcp_servers=_register(ctx, turn, offers))
    finally:
        wait([closing for offer in offers for closing in offer.link.close()], _TIME_TO_END)


def _start(ctx: RunContext, profile: Profile, definition: Definition, site: Site) -> Offer:
    if definition.vendor and not definition.repo:  # A change to a repository's file needs trust.
        placement.require_closed(definition.source, site)
    project = str(definition.repo or site.project or site.workspace)
    given = environment.only(os.environ, ["HOME", "USER", "PATH"])
    given |= environment.only(ctx.env, OF_THE_RUN)
    values = Values(
        definition, given | {"PWD": project, "CLAUDE_PROJECT_DIR": project}, site.open_to_runs
    )
    ctx.mask.learn(values.secrets)

    folder = ctx.folder / "mcp" / definition.name
    (folder / "files").mkdir(parents=True, exist_ok=True)
    launch = None
    if values.settings.command:
        launch = placement.launch_of(definition, values, site, folder / "files")

    offer = Offer(
        definition,
        Link(values, launch, folder / "stderr"),
        profile.mcp or [definition.name],
        ctx.transcript.alive,
        only_reading=profile.mcp is None and profile.access is Access.READ_ONLY,
    )

    def on_new_tools() -> None:
        offer.forget_tools()
        ctx.switchboard.announce_new_tools(definition.name)

    offer.link.on_new_tools = on_new_tools
    offer.link.open()
    return offer


def _check(ctx: RunContext, profile: Profile, offer: Offer) -> None:
    try:
        offer.list_tools(ctx.supervisor.raise_if_stopped)
    except (ProgramFailed, RpcError) as error:
        raise ProgramFailed("text.lines", parts=[error, _place_of(offer)]) from None
    ctx.mask.learn(offer.link.secrets)

    for mistake in offer.unmatched_entries():
        if not profile.identity:  # Another tool would ignore such an entry in its own file.
            raise ProgramFailed(mistake)
        ctx.transcript.entry(Speaker.TASUKI, str(mistake))


def _register(ctx: RunContext, turn: Turn, offers: Sequence[Offer]) -> dict[str, McpServer]:
    servers = {}
    for offer in offers:
        name = offer.definition.name
        tools = [tool["name"] for tool in offer.tools]
        if not tools and "resources" not in offer.capabilities:
            note = Message("mcp_servers.nothing_to_offer", name=name)
        else:
            ctx.switchboard.servers[name] = offer
            servers[name] = McpServer(ctx.switchboard.relay_to(name), turn.board_env, tools)
            shown = some_of(tools or ["-"])
            note = Message("mcp_servers.offered", name=name, tools=shown, place=_place_of(offer))
        ctx.transcript.entry(Speaker.TASUKI, str(note))
    return servers


def _is_confined(offer: Offer) -> bool:
    launch = offer.link.launch
    return bool(launch and launch.box)


def _place_of(offer: Offer) -> Message | None:
    """Say where a server runs, if the user may not expect it."""
    if _is_confined(offer):
        return Message("mcp_servers.in_sandbox")
    if offer.link.launch and offer.link.launch.is_on_copy:
        return Message("mcp_servers.on_copy")
    return None


@contextmanager
def _errors_naming(ctx: RunContext, profile: Profile, definition: Definition) -> Iterator[None]:
    try:
        yield
    except (RunEnded, StorageError):
        raise
    except TasukiError as error:
        advice = None
        if profile.mcp is None:
            settings = ctx.board.folder.home / "config.toml"
            advice = Message("mcp_servers.how_to_turn_off", name=definition.name, settings=settings)
        raise ProgramFailed(
            "mcp_servers.not_started",
            name=definition.name,
            place=definition.source,
            error=error,
            advice=advice,
        ) from None


def _site(
    ctx: RunContext, turn: Turn, folder: Path | None, definitions: Sequence[Definition]
) -> Site:
    record = ctx.workspace.record
    project = folder
    if record.kind is WorkspaceKind.DIR:
        project = turn.workspace

    user_folder = Path(record.user_folder) if record.user_folder else None
    grants = granted_access(ctx.board, user_folder, record.id)
    open_to_runs = [turn.workspace]
    open_to_runs += [Path(grant.target) for grant in grants if grant.kind is AccessKind.WRITE]
    if folder and not Path.home().is_relative_to(folder):  # The home may be a repository.
        open_to_runs.append(folder)

    repos = dict.fromkeys([folder, *(definition.repo for definition in definitions)])
    env = environment.only(os.environ, environment.BASICS)
    env |= environment.only(ctx.env, ["TASUKI_*"])
    env["PATH"] = os.pathsep.join(filter(None, [ctx.project.path, *os.get_exec_path()]))
    return Site(
        workspace=turn.workspace,
        project=project,
        open_to_runs=[path.resolve() for path in open_to_runs],
        committed=[repo for repo in repos if repo and _has_users_commits(ctx, repo)],
        sandbox=ctx.workspace.sandbox,
        env_inside=ctx.env,
        env_outside=env,
    )


def _has_users_commits(ctx: RunContext, folder: Path) -> bool:
    dot_git = folder / ".git"
    if not dot_git.exists() or (dot_git / RUN_MARK).exists():
        return False
    return not guarded_files.is_from_live_run(ctx.board.folder, dot_git)
