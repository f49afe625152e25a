"""The tests themselves, on a machine without `make agents` and as a background job."""

import os
import shutil
import subprocess
import sys

import pytest
from support.paths import ROOT
from support.requirements import require_program

pytestmark = pytest.mark.sqlite


def run_pytest(folder, *arguments, before=""):
    """Run pytest on a copy of the tests that has no `.tools` beside it, outside CI."""
    shutil.copytree(ROOT / "tests", folder / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    command = ["sh", "-c", f'{before} exec "$@"', "sh", sys.executable, "-m", "pytest", *arguments]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    return subprocess.run(
        [*command, f"--basetemp={folder}/temporary", "-pno:schemathesis"],
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
    )


def test_without_githubs_schema_its_tests_are_skipped_with_the_reason(tmp_path):
    require_program("gh")
    done = run_pytest(tmp_path, "tests/e2e/test_github.py", "--exitfirst")
    assert done.returncode == 0, done.stdout
    assert "schema.json is not installed. `make agents`" in done.stdout
    assert "timeout: 600.0s" in done.stdout


def test_ctrl_c_reaches_a_command_although_the_tests_run_as_a_background_job(tmp_path):
    done = run_pytest(
        tmp_path, "tests/e2e/test_terminal.py", "-k", "ctrl_c", before="trap '' INT QUIT HUP;"
    )
    assert "1 passed" in done.stdout, done.stdout
