"""Makes Python import a worktree's code where the user's environment has the checkout installed."""

import json
import shutil
from pathlib import Path

from tasuki.host import processes
from tasuki.host.environment import Env
from tasuki.workspaces.detection import PYTHON_MANIFESTS

# An editable install adds to sys.path, or (setuptools) maps packages to folders in a finder module.
_WHERE_IMPORTS_COME_FROM = """
import json, os, sys
finders = [module for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
mapped = [os.path.dirname(path) for finder in finders for path in getattr(finder, "MAPPING", {}).values()]
print(json.dumps(sys.path[1:] + mapped))
"""


def for_worktree(checkout: Path, worktree: Path, env: Env) -> list[Path]:
    """The folders to put on PYTHONPATH."""
    projects = sorted({path.parent for name in PYTHON_MANIFESTS for path in _near_top(worktree, name)})
    if not projects:
        return []
    folders = []
    if python := shutil.which("python3", path=env["PATH"]):
        answer = processes.capture([python, "-c", _WHERE_IMPORTS_COME_FROM], worktree, env)
        imported = [] if answer.returncode else json.loads(answer.stdout.splitlines()[-1])
        for path in (Path(entry).resolve() for entry in imported):
            if path.is_relative_to(checkout) and "site-packages" not in path.parts:
                folders.append(worktree / path.relative_to(checkout))
    for project in [worktree] if worktree in projects else projects:
        has_src = (project / "src").is_dir() and not (project / "src" / "__init__.py").exists()
        folders.append(project / "src" if has_src else project)
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _near_top(top: Path, name: str) -> list[Path]:
    return [*top.glob(name), *top.glob(f"*/{name}"), *top.glob(f"packages/*/{name}")]
