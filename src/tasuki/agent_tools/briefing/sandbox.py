"""Tells an agent what its commands can do in the sandbox, and how to ask for more."""

from tasuki.agent_tools.briefing.sections import Section
from tasuki.board.read.resolved_task import ResolvedTask
from tasuki.domain.profiles import Tool

_COMMANDS = (
    "Your commands run in a sandbox, and need nobody's permission. Run whatever helps: tests, "
    "builds, package installs, scripts, git, and servers in the background."
)
_EDITS = "Only changes in the workspace last. /tmp and the home folder are temporary."
_ONLY_READS = (
    "Nothing that your commands change is kept, not even in the workspace. If a tool must write "
    "and cannot, point it to /tmp."
)
_GIT = (
    "git works on a private copy, so commits, branches and the index are discarded after this "
    "run. Only the files count: undo any `git stash` or `git checkout` before you finish."
)
_LIMITS = (
    "Apart from their tools, the person's files are hidden, and look as if they did not exist. "
    "Their services on localhost cannot be reached. The network reaches only their package "
    "registries, and the hosts that they have allowed."
)
_HOW_TO_ASK = (
    "If you cannot do without something that is refused, call `block` and name it in `hosts`, "
    "`read`, `write` or `ports`. The person may be away for hours, so first finish all that you "
    "can. Do not look for a way around the sandbox."
)


def sandbox_section(resolved: ResolvedTask) -> Section:
    rules = []
    if resolved.profile and Tool.SHELL in resolved.profile.possible_tools:
        what_lasts = _ONLY_READS
        if resolved.edits:
            what_lasts = _EDITS
        rules += [_COMMANDS, what_lasts, _GIT]
    rules += [_LIMITS, _HOW_TO_ASK]
    return Section("Sandbox", "\n".join(f"- {rule}" for rule in rules), is_standing=True)
