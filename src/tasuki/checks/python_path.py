"""Makes Python import a worktree's code where the user's environment has the checkout installed."""

import json
import os
import shutil
from pathlib import Path

from tasuki.checks.manifests import PYTHON_LOCKS, PYTHON_MANIFESTS
from tasuki.host.environment import Env
from tasuki.sandbox.commands import Purpose, Sandbox

_TOP = Path()

# An editable install adds to sys.path. With setuptools, it may map packages to folders instead.
# Python leaves a folder out of sys.path if the sandbox hides it, so the .pth files are read too.
_PRINT_IMPORT_FOLDERS = """
import glob, json, os, sys
folders = sys.path[1:]
for folder in sys.path[1:]:
    for path in glob.glob(os.path.join(glob.escape(folder), "*.pth")):
        folders += [line.strip() for line in open(path, errors="replace") if line.startswith("/")]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        folders += [os.path.dirname(path) for path in getattr(module, "MAPPING", {}).values()]
print(json.dumps(folders))
"""


def for_package(
    checkout: Path, workspace: Path, folder: str, env: Env, sandbox: Sandbox
) -> dict[str, str]:
    """Return the environment for the Python package that a folder of the workspace belongs to."""
    env = dict(env)
    package = _enclosing_package(workspace, Path(folder))
    if package != _TOP:
        _choose_virtual_env(env, checkout / package, workspace / package)
    if workspace == checkout:
        return env

    projects = _projects(workspace, package)
    if not projects:
        return env
    folders = _installed_folders(checkout, workspace, env, sandbox)
    folders += [_source_folder(project) for project in projects]

    entries = [str(path) for path in dict.fromkeys(folders) if path.is_dir()]
    if env.get("PYTHONPATH"):
        entries.append(env["PYTHONPATH"])
    if entries:
        env["PYTHONPATH"] = os.pathsep.join(entries)
    return env


def _enclosing_package(workspace: Path, folder: Path) -> Path:
    for candidate in (folder, *folder.parents):
        if _has_any(workspace / candidate, PYTHON_MANIFESTS):
            return candidate
    return _TOP


def _choose_virtual_env(env: dict[str, str], in_checkout: Path, in_workspace: Path) -> None:
    """Change `env` for a package below the top, which may have a virtual environment of its own."""
    virtual_env = in_checkout / ".venv"
    if _has_any(in_workspace, PYTHON_LOCKS):
        # Poetry would install the worktree into it, in place of the user's checkout.
        env.pop("VIRTUAL_ENV", None)
    elif (virtual_env / "pyvenv.cfg").exists():
        env["VIRTUAL_ENV"] = str(virtual_env)
        env["PATH"] = f"{virtual_env / 'bin'}{os.pathsep}{env['PATH']}"


def _projects(worktree: Path, package: Path) -> list[Path]:
    """List the package, and the Python projects at or near the top of the worktree."""
    near_top: set[Path] = set()
    for name in PYTHON_MANIFESTS:
        for pattern in (name, f"*/{name}", f"packages/*/{name}"):
            near_top.update(path.parent for path in worktree.glob(pattern))

    projects = sorted(near_top)
    if worktree in projects:
        projects = [worktree]
    if package != _TOP:
        projects.insert(0, worktree / package)
    return projects


def _installed_folders(checkout: Path, worktree: Path, env: Env, sandbox: Sandbox) -> list[Path]:
    """Ask Python which folders of the checkout it imports from, and return the worktree's."""
    python = shutil.which("python3", path=env["PATH"])
    if not python:
        return []
    answer = sandbox.capture(Purpose.CHECK, [python, "-c", _PRINT_IMPORT_FOLDERS], worktree, env)
    if answer.returncode != 0:
        return []

    folders = []
    for entry in json.loads(answer.stdout.splitlines()[-1]):
        path = Path(entry).resolve()
        if path.is_relative_to(checkout) and "site-packages" not in path.parts:
            folders.append(worktree / path.relative_to(checkout))
    return folders


def _source_folder(project: Path) -> Path:
    """Return the project's `src`, unless it has none or that is itself a package."""
    source = project / "src"
    if source.is_dir() and not (source / "__init__.py").exists():
        return source
    return project


def _has_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).is_file() for name in names)
