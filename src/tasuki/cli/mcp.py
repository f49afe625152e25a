"""The install and mcp commands, which bring Tasuki into the agent that a person talks to."""

import os

import click

from tasuki.cli.app import App, command


@command("install", "claude", "codex --undo")
@click.argument("agent", type=click.Choice(["claude", "codex", "gemini"], case_sensitive=False))
@click.option("--undo", is_flag=True, help="Remove what this command added.")
def install(app: App, agent: str, undo: bool) -> None:
    """Add Tasuki's MCP server and the orchestrate skill to your own agent.

    Your other settings are kept. Run it again after moving or upgrading Tasuki.
    """
    from tasuki.config.install import add, remove

    app.require_person()
    if undo:
        changes = [str(change) for change in remove(agent)]
        closing = "There was nothing to remove."
        if changes:
            closing = "Tasuki is no longer installed there."
    else:
        changes = [str(change) for change in add(agent, app.folder)]
        skill_prefix = "$" if agent == "codex" else "/"
        closing = f"In a new {agent} session, type: {skill_prefix}orchestrate GOAL"

    document = {"agent": agent, "installed": not undo, "changed": changes}
    app.reply(document, "\n".join([*changes, closing]))


@command("mcp", creates=True)
def mcp(app: App) -> None:
    """Serve your own tools over MCP on stdio. Inside a run, it serves only that run's board
    tools.
    """
    from tasuki.mcp import server

    if app.inside_run:
        server.serve(server.RunTools())
        return

    from tasuki.mcp.person import PersonTools

    _drop_empty_variables()
    server.serve(PersonTools(app.board.folder))


def _drop_empty_variables() -> None:
    """A client sets each variable that its settings name, and uses "" for one that is not set.

    Git and the agents would take such a value at its word.
    """
    for name, value in list(os.environ.items()):
        if not value:
            del os.environ[name]
