"""Commands that bring Tasuki into the agent that a person talks to."""

import click

from tasuki.cli.app import App, command


@command("install", "claude", "codex --undo")
@click.argument("agent", type=click.Choice(["claude", "codex", "gemini"], case_sensitive=False))
@click.option("--undo", is_flag=True, help="Take out again what this added.")
def install(app: App, agent: str, undo: bool) -> None:
    """Add Tasuki's MCP server and the orchestrate skill to your own agent.

    Your other settings are kept. Run it again after moving or upgrading Tasuki.
    """
    from tasuki.config.install import add, remove

    app.require_person()
    if undo:
        changed = remove(agent)
        closing = (
            "Tasuki is no longer installed there." if changed else "There was nothing to take out."
        )
    else:
        changed = add(agent, app.folder)
        closing = (
            f"In a new {agent} session, type: {'$' if agent == 'codex' else '/'}orchestrate GOAL"
        )
    app.reply(
        {"agent": agent, "installed": not undo, "changed": changed}, "\n".join([*changed, closing])
    )


@command("mcp", creates=True)
def mcp(app: App) -> None:
    """Serve your own verbs over MCP on stdio. Inside a run, it serves only that run's board tools."""
    from tasuki.mcp import server

    if app.inside_run:
        server.serve(server.RunTools())
    else:
        from tasuki.mcp.person import PersonTools

        server.serve(PersonTools(app.board))
