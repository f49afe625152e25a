"""A link can lead to another file inside a sandbox than outside."""

from pathlib import Path

import pytest

from tasuki.domain.profiles import Tool
from tasuki.runners.rights import Rights, Wish
from tasuki.sandbox.mounts import Mode, Mount, View


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("file", "/work/file"),
        ("../tmp/back", "/work/file"),
        ("/bin/sh", "/usr/bin/sh"),
        ("/home/me/login", "/home/me/login"),
        ("/proc/self/cwd/../../../work/file", "/proc/self/cwd"),
        ("link", "/"),
    ],
)
def test_a_link_is_followed_only_as_far_as_the_view_shows(tmp_path, target, expected):
    mounts = [Mount(Path("/bin"), Mode.LINK, Path("usr/bin")), Mount(Path("/home/me"), Mode.EMPTY)]
    for name in ("work", "tmp", "usr"):
        (tmp_path / name).mkdir()
        mounts.append(Mount(Path("/", name), Mode.WRITE, tmp_path / name))
    (tmp_path / "tmp/back").symlink_to("/work/file")
    (tmp_path / "work/link").symlink_to(target)

    assert View(mounts).follow(Path("/work/link")) == Path(expected)


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("file", True), ("deep/file", True), ("here/bin/key", False), ("deep/../../key", False)],
)
def test_a_file_tool_is_refused_a_path_that_can_mean_two_files(
    tmp_path, monkeypatch, path, allowed
):
    """The worker's folder is `/`, but the agent's is the workspace, where `bin` can be a link."""
    monkeypatch.chdir("/")
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "deep").symlink_to("a/b")
    (tmp_path / "here").symlink_to("/proc/self/cwd")
    shown = [Mount(Path(folder), Mode.READ) for folder in ("/usr", "/bin")]
    view = View([*shown, Mount(tmp_path, Mode.WRITE)])

    rights = Rights(tmp_path, frozenset(Tool), asks=False, view=view)

    assert rights.judge(Wish(Tool.READ, path)) is allowed
