"""Knows where each vendor's program keeps its settings, agents and skills."""

import os
from pathlib import Path

NAMES = ("claude", "codex", "gemini", "opencode")


def user_folder(vendor: str) -> Path:
    """Return the folder in which a vendor's program keeps the user's own files."""
    home = Path.home()
    folders = {
        "claude": _from_variable("CLAUDE_CONFIG_DIR", home / ".claude"),
        "codex": _from_variable("CODEX_HOME", home / ".codex"),
        "gemini": _from_variable("GEMINI_CLI_HOME", home) / ".gemini",
        "opencode": _from_variable("XDG_CONFIG_HOME", home / ".config") / "opencode",
    }
    return folders[vendor]


def agent_files(vendor: str, folder: Path, *, follow_links: bool) -> list[Path]:
    """List the files that define agents in one of a vendor's folders.

    With `follow_links`, linked subfolders count too, since dotfile managers make those.
    """
    agent_folders = [folder / "agents"]
    if vendor == "opencode":
        agent_folders.append(folder / "agent")

    if vendor == "gemini":
        paths = _glob_in_each(agent_folders, "[!._]*")  # Gemini looks into no subfolder.
    else:
        paths = _glob_in_each(agent_folders, "**/[!.]*")
        if follow_links:
            linked = [path for path in paths if path.is_symlink() and path.is_dir()]
            paths += _glob_in_each(linked, "**/[!.]*")

    suffix = ".toml" if vendor == "codex" else ".md"
    return sorted({path for path in paths if path.suffix.lower() == suffix})


def skill_places(repo: Path) -> list[Path]:
    """List the folders in which a repository may keep skills."""
    return [repo / f".{name}" / "skills" for name in ("tasuki", "agents", *NAMES)]


def skill_folders(home: Path, repo: Path | None) -> list[Path]:
    """List the folders of all skills: first the repository's, then Tasuki's, then the user's."""
    in_repo = []
    if repo:
        in_repo = skill_places(repo)
    of_user = [top / "skills" for top in (home, Path.home() / ".agents", *map(user_folder, NAMES))]

    folders = []
    for place in [*in_repo, *of_user]:
        for file in sorted(place.glob("[!.]*/SKILL.md")):
            # A link in a repository must not bring in a file from outside it.
            if repo and place in in_repo and not file.resolve().is_relative_to(repo):
                continue
            folders.append(file.parent)
    return folders


def _from_variable(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default)


def _glob_in_each(folders: list[Path], pattern: str) -> list[Path]:
    return [path for folder in folders for path in folder.glob(pattern)]
