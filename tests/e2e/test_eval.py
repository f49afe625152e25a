"""`make eval` tells solved, failed and stopped goals apart."""

import json
import sys

import pytest
from support.paths import ROOT
from support.requirements import require_program

pytestmark = [pytest.mark.sqlite, pytest.mark.trial]

FIX = "sed -i 's|/ len(scores)|/ max(len(scores), 1)|' scores.py; echo Fixed."
WRONG_OR_UNSURE = """
    if [ -e scores.py ]; then
        echo '# Fixed.' >> scores.py; echo Fixed.
    else
        sed -i 's/> FREE/>= FREE/' shipping.py; tasuki block 'Is this right?'
    fi
"""


def test_solved_failed_and_stopped_goals_are_told_apart(tasuki, project):
    require_program("bwrap")
    tasuki.role("implementer", FIX)
    tasuki.role("bare", WRONG_OR_UNSURE)
    folder = tasuki.folder / "results"
    command = (
        f"{sys.executable} {ROOT}/evals/run.py --results {folder} --roles {tasuki.home}/agents"
    )

    tasuki.shell(f"{command} average")
    output = tasuki.shell(f"{command} average ja-shipping --mode bare")

    results = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    keys = ("board", "verdict", "reason", "hidden_tests_pass")
    assert [tuple(result[key] for key in keys) for result in results] == [
        ("average.orchestrate", "solved", None, True),
        ("average.bare", "failed", None, False),
        ("ja-shipping.bare", "stopped", "runs.agent_question", True),
    ]
    assert "Commits: 1. Commits whose own checks fail: 0." in output
    assert not (tasuki.home / "boards").exists()
