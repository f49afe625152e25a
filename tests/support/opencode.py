"""Changes the settings of the real OpenCode on a test's machine."""

import json
import shutil

from support.paths import TOOLS

FOLDER = "home/.config/opencode"
SETTINGS = f"{FOLDER}/opencode.json"


def change_settings(tasuki, **changes):
    path = tasuki.folder / SETTINGS
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def install_downloads(tasuki):
    """Put in place what OpenCode would download for its searches and skills."""
    ripgrep = next(TOOLS.glob("node_modules/@openai/*/vendor/*/codex-path/rg"))
    (tasuki.folder / "home/.cache/opencode/bin").mkdir(parents=True)
    shutil.copy(ripgrep, tasuki.folder / "home/.cache/opencode/bin")


def installed_packages(folder):
    """Return the files by which OpenCode sees that a folder of settings needs no installation."""
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    return {f"{folder}/node_modules/.keep": "", f"{folder}/package-lock.json": json.dumps(lock)}
