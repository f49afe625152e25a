"""The usual ways to set up hooks, filters and merge drivers work in the sandbox as they do outside."""

import pytest
from support.files import write
from support.requirements import require_program
from support.worktree_tasks import NO_CHECKS, finished, hook

pytestmark = [pytest.mark.sqlite, pytest.mark.trial]


@pytest.fixture(autouse=True)
def bubblewrap():
    require_program("bwrap")


def program(path, script):
    write(path.parent, {path.name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)


@pytest.mark.parametrize("folder", [".git/hooks", ".git/my-hooks"])
def test_hooks_run_when_the_settings_name_a_folder_in_the_git_folder(tasuki, folder):
    repo = tasuki.repo(NO_CHECKS)
    program(repo / folder / "post-checkout", "touch by-hook")
    tasuki.git("config", "core.hooksPath", folder)

    finished(tasuki, "test -f by-hook", "--sandbox")


def test_a_hook_finds_the_scripts_in_a_folder_beside_it(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    hook(repo, "post-checkout", 'for part in "$0".d/*; do test -x "$part" && "$part"; done; true')
    program(repo / ".git/hooks/post-checkout.d/copied", "touch by-file")
    program(repo / "scripts/linked.sh", "touch by-link")
    (repo / ".git/hooks/post-checkout.d/linked").symlink_to("../../../scripts/linked.sh")

    finished(tasuki, "test -f by-file && test -f by-link", "--sandbox")


def test_a_linked_hook_runs_when_the_hooks_folder_is_a_link_too(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    program(repo / "tools/check.sh", "touch by-hook")
    (repo / "tools/hooks").mkdir()
    (repo / "tools/hooks/post-checkout").symlink_to("../check.sh")
    tasuki.shell("rm -rf .git/hooks; ln -s ../tools/hooks .git/hooks")

    finished(tasuki, "test -f by-hook", "--sandbox")


def test_husky_can_install_itself_again_in_the_users_folder_but_that_does_not_last(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    write(repo, {".husky/_/.gitignore": "*", ".husky/_/h": "old\n"})
    tasuki.git("config", "core.hooksPath", ".husky/_")

    finished(tasuki, "echo new > .husky/_/h", "--workspace", "dir:.", "--sandbox")

    assert (repo / ".husky/_/h").read_text() == "old\n"


def test_filters_give_the_same_result_as_outside(tasuki):
    filters = {
        "script": "~/tools/upper.sh",
        "quoted": "sed 's/NAME/%f/'",
        "nested": "sh -c 'echo %f'",
        "percent": "printf '%%s %%f' 100",
    }
    attributes = "".join(f"{name}.txt filter={name}\n" for name in filters)
    tasuki.repo({**NO_CHECKS, ".gitattributes": attributes})
    tasuki.home = tasuki.folder / "100%free"
    tasuki.env["TASUKI_HOME"] = str(tasuki.home)
    program(tasuki.folder / "home/tools/upper.sh", "tr a-z A-Z")
    for name, command in filters.items():
        tasuki.git("config", f"filter.{name}.clean", command)
    script = f"for name in {' '.join(filters)}; do echo my NAME > $name.txt; done"

    task = finished(tasuki, script, "--sandbox")

    saved = tasuki("diff", task).stdout
    tasuki.shell(script)
    tasuki.git("add", "-A")
    assert added_lines(saved) == added_lines(tasuki.git("diff", "--cached"))


def added_lines(diff):
    return [line for line in diff.splitlines() if line.startswith("+")]


def test_a_merge_driver_may_start_a_shell_of_its_own(tasuki):
    repo = tasuki.repo({**NO_CHECKS, ".gitattributes": "log merge=both\n", "log": "old\n"})
    tasuki.git("config", "merge.both.driver", "sh -c 'cat %B >> %A'")
    task = finished(tasuki, "echo theirs > log", "--sandbox")
    write(repo, {"log": "ours\n"})
    tasuki.git("commit", "-qam", "docs: change the log")

    tasuki("land", task)

    assert (repo / "log").read_text() == "ours\ntheirs\n"


@pytest.mark.trial
def test_large_files_come_from_the_users_server_and_never_from_one_that_the_work_names(tasuki):
    tasuki.add_to_path(require_program("git-lfs"))
    repo = tasuki.repo(NO_CHECKS)
    server, other = tasuki.folder / "server.git", tasuki.folder / "other.git"
    tasuki.git("init", "-q", "--bare", server)
    tasuki.git("remote", "add", "origin", server)
    tasuki.git("lfs", "install")
    tasuki.git("lfs", "track", "*.bin")
    write(repo, {"old.bin": "old data", ".lfsconfig": f"[lfs]\nurl = file://{server}\n"})
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "chore: add data")
    tasuki.git("push", "-q", "origin", "main")
    tasuki.shell(f"cp -r {server} {other}; git rm -q .lfsconfig old.bin; git commit -qm Remove")
    tasuki.git("branch", "without")
    tasuki.git("revert", "--no-edit", "HEAD")
    tasuki.shell("rm -r .git/lfs/objects")
    reader = tasuki.add("Read", "--repo", ".", "--run", "grep data old.bin", "--sandbox")
    tasuki.git("switch", "-q", "without")
    tasuki.dispatch_until_idle()
    assert tasuki.show(reader)["status"] == "done"

    planting = f"git config -f .lfsconfig lfs.url file://{other}; git show main:old.bin > new.bin"
    planter = finished(tasuki, f"{planting}; echo '*.bin filter=lfs' > .gitattributes", "--sandbox")
    tasuki.shell("rm -r .git/lfs/objects")
    dependant = tasuki.add("Next", "--repo", ".", "--run", "true", "--after", planter)
    tasuki.dispatch_until_idle()

    assert not list(repo.glob(".git/lfs/objects/*/*/*"))
    assert "filter lfs failed" in tasuki("show", dependant).stdout


def test_a_file_that_the_git_settings_include_on_another_branch_cannot_be_changed(tasuki):
    repo = tasuki.repo({".gitconfig": "[dummy]\nvalue = mine\n"})
    tasuki.git("config", "includeIf.onbranch:release.path", "../.gitconfig")

    finished(tasuki, "! echo planted >> .gitconfig", "--workspace", "dir:.", "--sandbox")

    assert "planted" not in (repo / ".gitconfig").read_text()
