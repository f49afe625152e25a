"""What a repository may do only with the user's trust.

The record of trust depends on these codes and on the names of their parameters, but not on the
texts.
"""

TEXTS = {
    "privileges.agent_file": "{program} loads {path} ({digest})",
    "privileges.agent_hook": "{program} runs the hook for {event}: {command}",
    "privileges.mcp_server": "runs get the MCP server {name} of {path} ({digest}): {start}",
    "privileges.profile_allows": "profile {profile} may run: {command}",
    "privileges.profile_command": "profile {profile} runs: {command}",
    "privileges.profile_mcp": "profile {profile} may use the MCP tools {entry}",
    "privileges.profile_unsandboxed": "profile {profile} runs outside the sandbox",
    "privileges.profile_variable": "profile {profile} gets the variable {variable}",
    "privileges.profile_web": "profile {profile} uses the web without asking you",
    "privileges.sandbox_host": "commands in the sandbox may connect to {target}",
    "privileges.sandbox_port": "commands in the sandbox may connect to port {target} of localhost",
    "privileges.sandbox_read": "commands in the sandbox may read {target}",
    "privileges.sandbox_write": "commands in the sandbox may write to {target}",
    "privileges.step_action": (
        "workflow {workflow}, step {step} does the action {action} without asking you"
    ),
    "privileges.step_command": "workflow {workflow}, step {step} runs: {command}",
    "privileges.step_unsandboxed": "workflow {workflow}, step {step} runs outside the sandbox",
    "privileges.variable": "every run gets the variable {variable}",
    "privileges.workflow_folder": "workflow {workflow} works in {workspace}",
    "privileges.worktree_setup": "a new worktree runs: {command}",
}
