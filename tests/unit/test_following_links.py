"""A link can lead to another file inside a sandbox than outside."""

from pathlib import Path

import pytest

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
