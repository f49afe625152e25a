"""The mounts for tools fit in with the workspace and the grants, and a run cannot widen them."""

from support.files import write

from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.sandbox import layout
from tasuki.sandbox.mounts import Mode, Mount


def view_for(folder, workspace="app", grants=(), **variables):
    write(folder, {"bin/java": "", f"{workspace}/file": ""})
    (folder / "bin/java").chmod(0o755)
    env = {"HOME": str(folder / "home"), "PATH": str(folder / "bin"), **variables}
    described = layout.Layout(
        workspace=folder / workspace,
        mounts=[Mount(folder / workspace, Mode.WRITE)],
        hidden=[],
        grants=[SandboxAccess(kind, str(folder / path)) for kind, path in grants],
        env=env,
        variables={},
        cache_folder=folder / "caches",
        checkout=None,
    )
    return layout.view_of(described, folder / "box", [], overlays=True)


def test_nothing_is_created_in_a_granted_folder(tmp_path):
    write(tmp_path, {"home/.m2/toolchains.xml": ""})
    view = view_for(tmp_path, grants=[(AccessKind.WRITE, "home/.m2")])
    assert view.mount_of(tmp_path / "home/.m2/settings.xml").path == tmp_path / "home/.m2"


def test_a_grant_of_a_settings_file_replaces_its_cleaned_copy(tmp_path):
    write(tmp_path, {"home/.npmrc": "_auth=SECRET\n"})
    assert not view_for(tmp_path).can_read(tmp_path / "home/.npmrc")
    view = view_for(tmp_path, grants=[(AccessKind.READ, "home/.npmrc")])
    assert view.can_read(tmp_path / "home/.npmrc")


def test_a_home_as_the_workspace_keeps_its_tokens_and_caches(tmp_path):
    private = ["home/.npmrc", "home/.ssh/id", "home/.cache/uv/file"]
    write(tmp_path, dict.fromkeys(private, ""))
    view = view_for(tmp_path, workspace="home")
    assert [name for name in private if view.can_read(tmp_path / name)] == []


def test_nothing_is_mounted_in_a_cache_that_runs_share(tmp_path):
    write(tmp_path, {"home/.cache/uv/env/pyvenv.cfg": "", "home/.cache/uv/env/bin/python": ""})
    view = view_for(tmp_path, VIRTUAL_ENV=str(tmp_path / "home/.cache/uv/env"))
    assert view.can_read(tmp_path / "home/.cache/uv/env/bin/python")
    assert view.outside_path(tmp_path / "home/.cache/uv") is None


def test_links_and_settings_that_a_run_left_show_nothing_more(tmp_path):
    taxes = tmp_path / "home/taxes"
    write(tmp_path, {"home/taxes/2026": "", "app/.venv/pip.conf": f"find-links = {taxes}\n"})
    (tmp_path / "app/folder").symlink_to(taxes)
    (tmp_path / "app/settings").symlink_to(taxes / "2026")
    view = view_for(
        tmp_path,
        PATH=str(tmp_path / "app/.venv/bin"),
        PIP_CONFIG_FILE=str(tmp_path / "app/settings"),
        **dict.fromkeys(
            ["LD_LIBRARY_PATH", "PRE_COMMIT_HOME", "PIP_FIND_LINKS"], str(tmp_path / "app/folder")
        ),
    )
    assert view.outside_path(taxes / "2026") is None
