"""Decides which agent each candidate of a `best_of` step gets, and who breaks a tie."""

from dataclasses import replace

from tasuki import runners
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import COMMAND, Access, Profile
from tasuki.workflows.definition import Step


def read_agents(typed: str | None, step: Step | None, model: str | None) -> list[str]:
    """Split a list such as "claude,codex". `step` is the workflow's step with candidates."""
    if not typed:
        return []
    agents = [name.strip() for name in typed.split(",")]
    if not all(agents):
        raise Invalid("best_of.empty_agent", typed=typed)
    for agent in agents:
        runners.require(agent, "agent")
    if len(agents) == 1:
        return agents

    if not step or not step.best_of:
        raise Invalid("best_of.agents_without_candidates", n=len(agents))
    if len(agents) > step.best_of:
        raise Invalid("best_of.more_agents_than_candidates", agents=len(agents), n=step.best_of)
    model = model or step.model
    distinct = list(dict.fromkeys(agents))
    if model and len(distinct) > 1:
        raise Invalid("best_of.model_for_several_agents", model=model, agents=distinct)
    return agents


def on_agents(profile: Profile, agents: list[str]) -> Profile:
    """Put a profile on the first agent. The others take over while that one has no quota."""
    if not agents or profile.runner == COMMAND:
        return profile
    profile = profile.on_runner(agents[0])
    others = [agent for agent in agents if agent != agents[0]]
    return replace(profile, fallback=tuple(dict.fromkeys([*others, *profile.fallback])))


def for_candidates(profile: Profile, agents: list[str], count: int) -> tuple[Profile, ...]:
    """Return each candidate's profile. The agents take turns."""
    if profile.access is not Access.EDIT:
        raise Invalid("best_of.read_only", profile=profile.name)
    if not agents:
        return tuple(profile for _ in range(count))
    return tuple(on_agents(profile, [agents[index % len(agents)]]) for index in range(count))


def for_tie_break(reviewer: Profile) -> Profile:
    """It reads in the goal's own worktree, so it may change nothing whatever its profile says."""
    return replace(reviewer, access=Access.READ_ONLY)
