"""What is shipped: the wheel, and the examples in the manual."""

import re
import subprocess
import sys
import zipfile

import pytest
from support.files import python_importing_from, write
from support.paths import ROOT

pytestmark = pytest.mark.sqlite

FILES = (ROOT / "docs/files.md").read_text("utf-8")


@pytest.mark.trial
def test_the_demo_runs_from_the_wheel_alone(tasuki):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tasuki.folder,
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tasuki.folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tasuki.folder / "installed")
    for script in (ROOT / "src").rglob("*.js"):  # The demo does not need the runners'.
        assert (tasuki.folder / "installed" / script.relative_to(ROOT / "src")).exists()
    python = python_importing_from(tasuki.folder / "installed", tasuki.folder / "venv")

    done = subprocess.run(
        [python, "-m", "tasuki", "demo"], cwd="/", env=tasuki.env, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "feat: retry failed requests" in done.stdout


def test_workers_load_all_their_code_without_the_extras_and_the_slow_mcp_sdk():
    script = """
import sys
sys.modules.update(apprise=None, psycopg=None, ray=None, mcp=None, pydantic=None)
from tasuki.host import preload
preload.load_everything()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.smoke
def test_the_manuals_example_files_work(tasuki):
    profile, workflow, of_repo, of_user = re.findall(r"```\w+\n(.*?)```", FILES, re.DOTALL)
    write(
        tasuki.home,
        {"agents/reviewer.md": profile, "workflows/mine.toml": workflow, "config.toml": of_user},
    )
    tasuki.repo({".tasuki/config.toml": of_repo})

    assert tasuki.json("trust")["trusted"] == [
        "a new worktree runs: npm ci",
        "every run gets the variable DATABASE_URL",
    ]
    for kind, text in re.findall(
        r"```(csv|json)\n(.*?)```", (ROOT / "docs/exchange.md").read_text("utf-8"), re.DOTALL
    ):
        assert (
            tasuki.json("import", "-", "--format", kind.replace("json", "jsonl"), stdin=text)[
                "added"
            ]
            == 2
        )
    assert tasuki.json("workflows")[-1]["steps"] == ["implement", "test", "commit"]
    assert tasuki.json("add", "t", "--to", "reviewer")["assignee"] == "reviewer"
