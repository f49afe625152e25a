"""Where each vendor's program keeps its user's files, and a repository's."""

import os
from pathlib import Path

NAMES = ("claude", "codex", "gemini", "opencode")


def of_user(vendor: str) -> Path:
    def named(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default)

    home = Path.home()
    return {
        "claude": named("CLAUDE_CONFIG_DIR", home / ".claude"),
        "codex": named("CODEX_HOME", home / ".codex"),
        "gemini": named("GEMINI_CLI_HOME", home) / ".gemini",
        "opencode": named("XDG_CONFIG_HOME", home / ".config") / "opencode",
    }[vendor]


def agent_files(vendor: str, folder: Path, *, follow_links: bool) -> list[Path]:
    suffix = ".toml" if vendor == "codex" else ".md"
    pattern = "[!._]*" if vendor == "gemini" else "**/[!.]*"
    shelves = [folder / "agents", *[folder / "agent"] * (vendor == "opencode")]
    if follow_links and vendor != "gemini":  # as dotfile managers make them
        shelves += [
            path
            for shelf in shelves
            for path in shelf.glob(pattern)
            if path.is_symlink() and path.is_dir()
        ]
    return sorted(
        {path for shelf in shelves for path in shelf.glob(pattern) if path.suffix.lower() == suffix}
    )


def skill_folders(home: Path, repo: Path | None) -> list[Path]:
    """The nearest first."""
    theirs = [repo / f".{name}" for name in ("tasuki", "agents", *NAMES)] if repo else []
    places = [*theirs, home, Path.home() / ".agents", *map(of_user, NAMES)]
    found = [
        path.parent for place in places for path in sorted(place.glob("skills/[!.]*/SKILL.md"))
    ]
    return [
        path
        for path in found
        if not repo
        or path.parents[1] not in theirs
        or (path / "SKILL.md").resolve().is_relative_to(repo)
    ]
