"""Writes the briefing, which is everything that an agent is told about its task.

The other modules of this package write its sections. This one puts them in order.
"""

from pathlib import Path

from tasuki.agent_tools.briefing import goal, history, memory
from tasuki.agent_tools.briefing.files import attachments_section, proof_section, workspace_sections
from tasuki.agent_tools.briefing.sandbox import sandbox_section
from tasuki.agent_tools.briefing.sections import Briefing, Section
from tasuki.board import Board
from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.resolved_task import resolve_task
from tasuki.domain.proof import Proof
from tasuki.domain.task_kinds import TaskKind
from tasuki.workspaces.workspace import Workspace


def briefing(
    board: Board,
    workspace: Workspace,
    inputs_folder: Path | None = None,
    roster: str = "",
    instructions: str = "",
    *,
    is_confined: bool = False,
    proof: Proof | None = None,
    place: str = "",
) -> Briefing:
    """Return the briefing for the task of a workspace.

    `inputs_folder` is where a run has its copies of the attachments and skills. `roster` describes
    the profiles that it can hand work to, and `instructions` are the repository's. `is_confined`
    says that its commands run in the sandbox. `proof` is about the work that it is to review.
    `place` is what the workspace is called, if not by its path.
    """
    resolved = resolve_task(board, workspace.task.id)
    data = get_briefing_data(board, workspace.task.id)

    sections = [
        *goal.goal_sections(resolved, data, inputs_folder),
        Section(
            "The repository's instructions", instructions, "the files have it all", is_standing=True
        ),
        Section(
            "Profiles that you can hand work to",
            roster,
            "the delegate tool lists them too",
            is_standing=True,
        ),
        *history.feedback_sections(data),
        *history.dependency_sections(data),
        *history.attempt_sections(resolved.task, data),
    ]
    if proof:
        sections.append(proof_section(proof))
    if resolved.task.kind is TaskKind.TIE_BREAK:
        from tasuki.agent_tools.briefing.candidates import candidate_sections

        sections += candidate_sections(board, workspace)
    if resolved.has_memory:
        sections += memory.memory_sections(board, resolved.task, data)
    sections.append(attachments_section(data, inputs_folder))
    if is_confined and resolved.task.by_agent:
        sections.append(sandbox_section(resolved))
    sections += workspace_sections(resolved, workspace, place or str(workspace.path))
    return Briefing(goal.title(resolved, data), goal.rules(resolved), sections)
