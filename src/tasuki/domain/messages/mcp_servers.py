"""What happens to the MCP servers of a run."""

TEXTS = {
    "mcp_servers.call_failed": (
        "The MCP server {name} failed, so this call may or may not have had its effect. The next "
        "call starts the server again. {error}"
    ),
    "mcp_servers.cancelled": "The agent cancelled the request.",
    "mcp_servers.how_to_turn_off": (
        "To work without this server of the repository, put `enabled = false` under [mcp.{name}] "
        "in {settings}."
    ),
    "mcp_servers.http_error": "Its address answered with the HTTP status {status}.",
    "mcp_servers.in_sandbox": (
        "It belongs to the project, so it runs in the sandbox, with the same limits as a command."
    ),
    "mcp_servers.linked_file": "{path} is reached by a link that a run may have made.",
    "mcp_servers.needs_login": (
        "It refused the login (HTTP {status}). Put a valid token in its `headers`. Tasuki can also "
        "use an OAuth login that your agent keeps in a file, until that expires: use the server "
        "once in your agent to renew it. Tasuki cannot use a login in the system's keychain. For "
        "a login that lasts, start the server's address through a bridge such as mcp-remote."
    ),
    "mcp_servers.no_answer": "It did not answer within {seconds:duration}. {output}",
    "mcp_servers.no_match": "The entry {entry!r} of `mcp` matches none of its tools: {tools}.",
    "mcp_servers.not_installed": (
        "The program {program} was not found. Folders that a run can change are not searched."
    ),
    "mcp_servers.not_offered": "This run may not use the tool {tool}.",
    "mcp_servers.not_started": (
        "The MCP server {name} from {place} cannot be used, so the agent was not started. "
        "{error}\n{advice}"
    ),
    "mcp_servers.nothing_to_offer": "The MCP server {name} has no tool that this run may use.",
    "mcp_servers.offered": "The MCP server {name} offers: {tools}. {place}",
    "mcp_servers.on_copy": (
        "It runs outside the sandbox, on a copy of your last commit, without any ignored file."
    ),
    "mcp_servers.open_to_runs": (
        "It depends on {path}, which a run can change. Move that out of the task's folders."
    ),
    "mcp_servers.output": "Its last output was:\n{output}",
    "mcp_servers.secret_and_project": (
        "It names {path}, which a run can change. A server that has a secret, or that belongs to "
        "another folder than the task's, may only use committed files. Commit the server's code, "
        "or install the server elsewhere."
    ),
    "mcp_servers.stopped": "It stopped ({cause}). {output}",
    "mcp_servers.unreachable": "Its address cannot be reached ({cause}).",
    "mcp_servers.variable_not_set": (
        "It needs the variable {variable}, which is not set where the dispatcher runs. Set it, and "
        "restart the dispatcher if you keep one running."
    ),
}
