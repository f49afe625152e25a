"""Gives the real agents ten goals at once, answers nothing, and expects ten pull requests.

    PYTHONPATH=tests python -m support.overnight [--goals N] [AGENT...]

The model is scripted and GitHub is a stand-in. Every role runs commands that a person would have
been asked about without the sandbox, and each implementer is also refused a host.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path

from support import real_agents
from support.github_server import GitHub
from support.machine import AGENTS, Machine
from support.network import loopback_only
from support.requirements import require_program
from support.scripted_model import Model, Move, board, shell
from support.worktree_tasks import hook

PROJECT = {
    "Makefile": "test:\n\tpython3 -m unittest discover -s tests -t .\nlint:\n\tpython3 -m compileall -q app\n",
    "app/__init__.py": "",
    "tests/__init__.py": "",
    ".gitignore": "__pycache__\n",
    ".tasuki/config.toml": '[checks]\ntest = "make test"\nlint = "make lint"\n',
}
WRITE_MODULE = """cat > app/part{goal}.py <<'END'
def number():
    return 0
END
cat > tests/test_part{goal}.py <<'END'
import unittest
from app.part{goal} import number

class Test(unittest.TestCase):
    def test_number(self):
        self.assertEqual(number(), {goal})
END
true"""
COMMANDS = {
    "planner": ["git log -S unittest --oneline | head -3", "python3 -c 'import app'"],
    "explorer": ["find . -name '*.py' | xargs wc -l", "make lint"],
    "implementer": [
        WRITE_MODULE,
        "! make test",
        "! curl -fsS --max-time 20 http://docs.invalid/",
        "sed -i 's/return 0/return {goal}/' app/part{goal}.py && make test",
        "git add -A && git commit -qm wip && git show --stat",
    ],
    "committer": ["git diff --stat"],
    "pr-creator": ["git log --oneline -2"],
}


def next_move(role):
    """Return a move that goes on from the commands which have succeeded in its conversation."""

    def move(asked):
        goal = re.search(r"Add part (\d+)", asked.text)[1]
        done = len(set(re.findall(r"succeeded-\d+", asked.text)))
        if "Recorded. Do nothing more" in asked.text:
            return Move()
        if done == len(COMMANDS[role]):
            return board("complete", summary=f"feat: add part {goal}")
        command = COMMANDS[role][done].replace("{goal}", goal)
        return shell(f"{command} && printf 'succeeded-%s\\n' {done}")

    return move


def set_up(tasuki, model, github, agents):
    for agent in agents:
        real_agents.set_up(agent, tasuki, model.url)
    tasuki.add_to_path(require_program("gh"))
    tasuki.env |= {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy", "HTTP_PROXY": github.url}

    repo = tasuki.repo(PROJECT)
    hook(repo, "pre-commit", "make lint")
    github.bare = tasuki.folder / "remote.git"
    tasuki.git("init", "-q", "--bare", github.bare)
    tasuki.git("remote", "add", "origin", "http://github.localhost/acme/project.git")
    tasuki.git("config", "remote.origin.pushurl", github.bare)
    tasuki.git("push", "-q", "origin", "main")


def run(tasuki, model, agents, goals):
    for role in COMMANDS:
        # A command is given again if an agent, such as Codex, reports back before it has ended.
        model.script(role, *[next_move(role)] * goals * 50)
    roots = [
        tasuki.json("orchestrate", f"Add part {goal}", "--auto", "--detach", "--agent", agent)["id"]
        for goal, agent in zip(range(1, goals + 1), cycle(agents))
    ]
    assert tasuki.start("dispatch", "--until-idle").wait() == 0

    shown = [tasuki.show(root) for root in roots]
    assert all(root["status"] == "done" for root in shown), tasuki("inbox").stdout
    runs = [
        run for root in shown for step in root["steps"] for run in tasuki.show(step["id"])["runs"]
    ]
    assert {(run["outcome"], run["sandbox"]) for run in runs} == {("completed", "tasuki")}
    assert sum("docs.invalid" in str(run["denied"]) for run in runs) == goals
    assert (
        len(tasuki.git("ls-remote", "--heads", tasuki.folder / "remote.git").splitlines())
        == goals + 1
    )
    return Counter(run["runner"] for run in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goals", type=int, default=10)
    parser.add_argument("agents", nargs="*", default=AGENTS)
    options = parser.parse_args()

    began = time.monotonic()
    with (
        loopback_only(),
        Model() as model,
        GitHub() as github,
        tempfile.TemporaryDirectory() as folder,
    ):
        tasuki = Machine(Path(folder).resolve())
        try:
            set_up(tasuki, model, github, options.agents)
            runs = run(tasuki, model, options.agents, options.goals)
        finally:
            tasuki.shut_down()
    seconds = time.monotonic() - began
    print(f"{options.goals} pull requests and no question, in {seconds:.0f} s. Runs: {dict(runs)}")


if __name__ == "__main__":
    main()
