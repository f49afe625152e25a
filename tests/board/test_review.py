"""The board knows where the last round of a review began."""

from support.boards import own_hosts

from tasuki.board.read.review_rounds import tree_of_last_round
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import WorkspaceFindings, finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.board.tasks.rework import request_rework
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.workflows.definition import parse_workflow


def test_a_reviewers_request_begins_the_round_until_the_person_asks_for_changes(board):
    def finish(task, tree, outcome=Outcome.COMPLETED):
        run = claim_next(board, new_token(), 4, own_hosts(board))
        assert run.task == task
        finish_run(board, run.id, Ending(outcome, "Said."), WorkspaceFindings(tree=tree))

    steps = {"write": {"run": "x"}, "review": {"run": "x", "after": "write", "rework": "write"}}
    root = add_task(
        board, as_workflow(NewTask("goal"), parse_workflow("flow", {"steps": steps}), {})
    )
    finish(2, "first"), finish(3, "first", Outcome.CHANGES_REQUESTED)
    finish(2, "second"), finish(3, "second")
    assert tree_of_last_round(board, root) == "first"

    request_rework(board, root, "More.")
    finish(2, "third"), finish(3, "third", Outcome.CHANGES_REQUESTED)
    assert tree_of_last_round(board, root) == "second"
