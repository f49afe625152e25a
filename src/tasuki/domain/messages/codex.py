"""Why Codex cannot do a run, and what a person can do about it."""

TEXTS = {
    "codex.no_tools": (
        "Codex left out these MCP servers of the run: {servers}. An administrator's "
        "requirements.toml may allow only certain servers. Have them allowed, then retry."
    ),
    "codex.set_variable": (
        "Codex's provider takes its key from {variable}. Set that where Tasuki's dispatcher is "
        "started, then retry. After `tasuki install`, install again."
    ),
}
