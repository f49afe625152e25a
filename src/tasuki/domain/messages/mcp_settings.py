"""Mistakes in the settings of MCP servers, and in a profile's `mcp`."""

TEXTS = {
    "mcp_settings.bad_entry": (
        "{entry!r} is not an entry for `mcp`. Write SERVER, SERVER/TOOL or !SERVER/TOOL, where "
        "TOOL may have * in it."
    ),
    "mcp_settings.command_or_url": (
        "A server needs either `command`, with its `args`, `env` and `cwd`, or `url`, with its "
        "`headers`."
    ),
    "mcp_settings.found": "{names:commas} (in {place})",
    "mcp_settings.found_untrusted": "{names:commas} (in {place}, not trusted yet)",
    "mcp_settings.in_server": "The MCP server {name} in {place}: {error}",
    "mcp_settings.untrusted": (
        "Runs get none of these MCP servers until you run `tasuki trust` in {repo}: {names:commas}"
    ),
    "mcp_settings.left_out": (
        "The profile {profile} names the MCP server {name}, which is not set up here, so it is "
        "left out."
    ),
    "mcp_settings.missing_program": (
        "The MCP server {name} needs the program {program}, which this shell does not find."
    ),
    "mcp_settings.missing_variables": (
        "The MCP server {name} needs {variables:commas}, which this shell does not have."
    ),
    "mcp_settings.needs_quotes": "Put quotes around each entry of `mcp` that begins with !.",
    "mcp_settings.not_an_address": "`url` must begin with http:// or https://.",
    "mcp_settings.not_ascii": (
        "{name!r} cannot be the name of an MCP server, because it becomes a part of its tools' "
        "names. Use only A-Z, a-z, 0-9, - and _."
    ),
    "mcp_settings.only_for_user": (
        "[mcp] can only be in your own config.toml. A repository's servers go in its .mcp.json."
    ),
    "mcp_settings.only_for_agents": "`mcp` is only for agents, and not for `runner: command`.",
    "mcp_settings.turned_off": "The MCP server {name} is turned off in {place}.",
    "mcp_settings.unknown": (
        "{unknown} The profile {profile} names it. Set it up in your agent, or under [mcp.{name}] "
        "in {settings}.\n{problems:lines}"
    ),
    "mcp_settings.wrong_type": "The `type` {type} does not fit its `command` or `url`.",
    "mcp_settings.reserved_name": (
        "The name {name!r} is for the board's own tools, which every run has."
    ),
}
