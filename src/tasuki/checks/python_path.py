"""Makes Python import a worktree's code where the user's environment has the checkout installed."""

import json
import os
import shutil
from pathlib import Path

from tasuki.checks.detection import PYTHON_LOCKS, PYTHON_MANIFESTS
from tasuki.host.environment import Env
from tasuki.sandbox.commands import Purpose, Sandbox

# An editable install adds to sys.path, or (setuptools) maps packages to folders in a finder module.
_WHERE_IMPORTS_COME_FROM = """
import json, os, sys
finders = [module for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
mapped = [os.path.dirname(path) for finder in finders for path in getattr(finder, "MAPPING", {}).values()]
print(json.dumps(sys.path[1:] + mapped))
"""


def for_package(
    checkout: Path, workspace: Path, folder: str, env: Env, sandbox: Sandbox
) -> dict[str, str]:
    """Return the environment for the Python package that a folder of the workspace belongs to."""
    env = dict(env)
    places = (Path(folder), *Path(folder).parents)
    package = next((place for place in places if _has(workspace / place, PYTHON_MANIFESTS)), Path())
    virtual_env = checkout / package / ".venv"
    if package.parts and _has(workspace / package, PYTHON_LOCKS):
        env.pop(
            "VIRTUAL_ENV", None
        )  # Poetry would install the worktree into it, in place of the user's checkout.
    elif package.parts and (virtual_env / "pyvenv.cfg").exists():
        env |= {
            "VIRTUAL_ENV": str(virtual_env),
            "PATH": f"{virtual_env / 'bin'}{os.pathsep}{env['PATH']}",
        }
    if workspace != checkout and (
        folders := _import_folders(checkout, workspace, package, env, sandbox)
    ):
        env["PYTHONPATH"] = os.pathsep.join(
            [*map(str, folders), *filter(None, [env.get("PYTHONPATH")])]
        )
    return env


def _import_folders(
    checkout: Path, worktree: Path, package: Path, env: Env, sandbox: Sandbox
) -> list[Path]:
    """The folders to put on PYTHONPATH."""
    projects = sorted(
        {path.parent for name in PYTHON_MANIFESTS for path in _near_top(worktree, name)}
    )
    if worktree in projects:
        projects = [worktree]
    if package.parts:
        projects.insert(0, worktree / package)
    if not projects:
        return []
    folders = []
    if python := shutil.which("python3", path=env["PATH"]):
        answer = sandbox.capture(
            Purpose.CHECK, [python, "-c", _WHERE_IMPORTS_COME_FROM], worktree, env
        )
        imported = [] if answer.returncode else json.loads(answer.stdout.splitlines()[-1])
        for path in (Path(entry).resolve() for entry in imported):
            if path.is_relative_to(checkout) and "site-packages" not in path.parts:
                folders.append(worktree / path.relative_to(checkout))
    for project in projects:
        has_src = (project / "src").is_dir() and not (project / "src" / "__init__.py").exists()
        folders.append(project / "src" if has_src else project)
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _has(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).is_file() for name in names)


def _near_top(top: Path, name: str) -> list[Path]:
    return [*top.glob(name), *top.glob(f"*/{name}"), *top.glob(f"packages/*/{name}")]
