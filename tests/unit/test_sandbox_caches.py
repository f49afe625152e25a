"""A sandbox's tools write in Tasuki's caches, and may borrow from the user's."""

import os
import time

import pytest
from support.files import write

from tasuki.sandbox.mounts import Mode, View
from tasuki.sandbox.user_tools import cache_folders, caches


def view_for(tmp_path, programs, has_overlay=True, **variables):
    write(tmp_path / "bin", dict.fromkeys(programs, ""))
    for name in programs:
        (tmp_path / "bin" / name).chmod(0o755)
    env = {"HOME": str(tmp_path / "home"), "PATH": str(tmp_path / "bin"), **variables}
    return View(caches.mounts(env, tmp_path / "own", has_overlay))


def test_caches_follow_the_users_settings_and_links(tmp_path):
    write(tmp_path, {"home/.npmrc": "store-dir = ~/store\n", "disk/uv/file": ""})
    (tmp_path / "home/.cache").symlink_to(tmp_path / "disk")
    view = view_for(tmp_path, ["go", "pnpm"], GOPATH=f"{tmp_path}/go:/other")

    assert view.outside_path(tmp_path / "disk/uv") == tmp_path / "own/uv"
    assert view.outside_path(tmp_path / "go/pkg/mod") == tmp_path / "own/go-modules"
    assert view.outside_path(tmp_path / "home/store") == tmp_path / "own/pnpm-store"
    written = [mount for mount in view.mounts if mount.mode is Mode.WRITE]
    assert {mount.outside.parent for mount in written} == {tmp_path / "own"}


def test_a_cache_never_covers_a_home(tmp_path):
    view = view_for(tmp_path, [], UV_CACHE_DIR=str(tmp_path / "home"), PIP_CACHE_DIR="/dev/null")
    assert view.mount_of(tmp_path / "home") is None
    assert "/dev/null" not in [str(mount.path) for mount in view.mounts]


@pytest.mark.parametrize(
    ("has_overlay", "maven", "hooks"),
    [(True, Mode.OVERLAY, Mode.OVERLAY), (False, Mode.WRITE, Mode.READ)],
)
def test_a_warm_cache_is_lent_but_never_written(tmp_path, has_overlay, maven, hooks):
    home = tmp_path / "home"
    write(home, {".m2/repository/a.jar": "", ".cache/pre-commit/db.db": ""})
    view = view_for(tmp_path, ["java"], has_overlay)

    assert view.mount_of(home / ".m2/repository").mode is maven
    assert view.mount_of(home / ".cache/pre-commit").mode is hooks
    assert not view.can_write(home / ".m2/repository/a.jar")


def test_pnpms_global_tools_show_without_an_overlay(tmp_path):
    store = tmp_path / "home/.local/share/pnpm/store"
    write(store, {"v11/links/tool/index.js": ""})
    view = view_for(tmp_path, ["pnpm"], has_overlay=False)
    assert view.can_read(store / "v11/links/tool/index.js")
    assert view.mount_of(store) is None


def test_clean_up_removes_the_caches_of_repositories_that_are_gone_or_unused(tmp_path):
    write(tmp_path, {"used/file": "", "old/file": ""})
    used, old, gone = (
        cache_folders.use(tmp_path, tmp_path / name) for name in ("used", "old", "gone")
    )
    long_ago = time.time() - (cache_folders.UNUSED_DAYS + 1) * 24 * 3600
    os.utime(old / "repository", (long_ago, long_ago))
    write(gone, {"go-modules/module/file": ""})
    (gone / "go-modules/link").symlink_to(tmp_path / "used")
    (gone / "go-modules/module").chmod(0o555)
    (gone / "go-modules/closed").mkdir(mode=0)

    assert set(cache_folders.clean_up(tmp_path, dry_run=True)) == {old, gone}
    assert gone.exists()
    cache_folders.clean_up(tmp_path, dry_run=False)
    assert list((tmp_path / "caches").iterdir()) == [used]
    assert (tmp_path / "used/file").exists()
