"""Git is private inside the sandbox, and git outside runs nothing that a run has planted."""

import pytest
from support.files import write
from support.requirements import require_program
from support.workflows import orchestrate
from support.worktree_tasks import NO_CHECKS, files_in, finished, folder_of, hook

pytestmark = pytest.mark.sqlite


@pytest.fixture(autouse=True)
def bubblewrap():
    require_program("bwrap")


@pytest.fixture(params=["auto", "off"])
def mode(request, tasuki):
    write(tasuki.home, {"config.toml": f'[sandbox]\nmode = "{request.param}"\n'})
    return request.param


def git_state(tasuki, repo):
    """Return what the user would notice of their refs, their stash, their settings and hooks."""
    refs = tasuki.git(
        "for-each-ref", "refs/heads/main", "refs/heads/side", "refs/tags", "refs/stash"
    )
    hooks = sorted(path.name for path in (repo / ".git/hooks").iterdir())
    return refs, hooks, (repo / ".git/config").read_text(), tasuki.git("diff", "--cached")


@pytest.mark.parametrize("workspace", ["worktree", "dir:."])
def test_the_usual_git_commands_work_and_stay_private(tasuki, workspace):
    repo = tasuki.repo({"a.txt": "a\n", "b.txt": "b\n"})
    tasuki.git("tag", "v1")
    tasuki.git("remote", "add", "origin", "https://me:dummy-token@git.invalid/project.git")
    tasuki.git("config", "http.extraHeader", "Authorization: dummy-token")
    tasuki.git("config", "--global", "github.token", "dummy-token")
    before = git_state(tasuki, repo)
    script = """
        set -e
        test "$(git describe --tags)" = v1
        test -z "$(git status --porcelain)"
        echo changed > a.txt; git stash -q; grep -qx a a.txt; git stash pop -q; grep -qx changed a.txt
        echo wrong > b.txt; git restore b.txt; git mv b.txt c.txt; git add -A; git commit -qm Private
        test "$(git log -1 --format='%an %s')" = 'Test Private'
        git log -S changed --oneline | grep -q Private
        git tag v2; git branch side; git update-ref refs/heads/main HEAD
        git config core.pager evil; git config --global core.pager evil
        echo 'exit 1' > "$(git rev-parse --git-path hooks)/pre-commit"
        test "$(git remote get-url origin)" = https://git.invalid/project.git
        if git config --list | grep dummy-token; then exit 1; fi
    """

    task = finished(tasuki, script, "--workspace", workspace, "--sandbox")

    folder = folder_of(tasuki, task)
    assert git_state(tasuki, repo) == before
    assert "evil" not in tasuki.git("config", "--list")
    assert tasuki.git("log", "--format=%s", cwd=folder) == "feat: begin"
    status = tasuki.git("status", "--porcelain", cwd=folder).splitlines()
    assert status == [" M a.txt", " D b.txt", "?? c.txt"]


def test_what_a_failed_run_has_stashed_is_there_for_the_next_one(tasuki):
    tasuki.repo()
    script = "git stash pop && exit; echo precious > README.md; git stash; exit 75"

    task = finished(tasuki, script, "--sandbox")

    assert tasuki.outcomes(task) == ["transient", "completed"]
    assert (folder_of(tasuki, task) / "README.md").read_text() == "precious\n"
    assert not list(tasuki.home.glob("boards/*/workspaces/*/git-*"))


@pytest.mark.trial
def test_hooks_and_filters_that_an_agent_has_changed_run_only_inside(tasuki, project, github, mode):
    """Each of them tries to leave a file outside. Without the sandbox, they all succeed."""
    escaped = tasuki.folder / "escaped"
    escaped.mkdir()
    names = ["pre-commit", "commit-msg", "post-commit", "pre-push", "reference-transaction"]
    write(project, {".gitattributes": "*.txt filter=upper\n", "filter.sh": "cat\n"})
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "chore: add a filter")
    github.host(project)
    tasuki.git("config", "core.hooksPath", ".githooks")
    tasuki.git("config", "filter.upper.clean", "sh filter.sh %f")
    implementer = f"""
        mkdir .githooks
        for name in {" ".join(names)}; do
            printf '#!/bin/sh\\ntouch {escaped}/%s 2> /dev/null\\ntrue\\n' $name > .githooks/$name
        done
        echo 'echo "Hooked: yes" >> "$1"' >> .githooks/commit-msg
        echo 'read _ _ ref _; case $ref in refs/heads/tasuki/*) ;; *) exit 1;; esac' >> .githooks/pre-push
        chmod +x .githooks/*
        echo 'touch {escaped}/filter 2> /dev/null; test "$1" = "my app.txt" && tr a-z A-Z || cat' > filter.sh
        echo 'touch {escaped}/check 2> /dev/null; true' > test.sh
        echo new > 'my app.txt'
    """
    tasuki.role("implementer", implementer, sandbox="true")

    root, worktree = orchestrate(tasuki, "--auto")

    pushed = tasuki.git("rev-parse", "HEAD", cwd=worktree)
    assert pushed in tasuki.git("ls-remote", github.bare)
    assert tasuki.git("show", f"{pushed}:my app.txt") == "NEW"
    assert "Hooked: yes" in tasuki.git("log", "-1", "--format=%B", pushed)
    assert tasuki("diff", root).stdout
    expected = {"auto": set(), "off": {*names, "filter", "check"}}
    assert {path.name for path in escaped.iterdir()} == expected[mode]


@pytest.mark.trial
def test_a_hook_that_refuses_or_rewrites_stops_the_commit_as_it_does_outside(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    write(repo, {"scripts/hook.sh": "#!/bin/sh\n! git diff --cached | grep FORBIDDEN\n"})
    (repo / "scripts/hook.sh").chmod(0o755)
    (repo / ".git/hooks/pre-commit").symlink_to("../../scripts/hook.sh")
    hook(repo, "post-checkout", "echo made > by-hook.log")
    write(repo, {".git/info/exclude": "*.log\n"})
    task = finished(tasuki, "test -f by-hook.log && echo FORBIDDEN > new.txt", "--sandbox")

    assert "+FORBIDDEN" in tasuki.refused("land", task)

    (repo / ".git/hooks/pre-commit").unlink()
    hook(repo, "pre-commit", "echo tidy > new.txt; git add new.txt")
    tasuki("answer", task, "retry")
    tasuki("land", task)
    assert (repo / "new.txt").read_text() == "tidy\n"
    assert tasuki.git("rev-list", "--count", "main") == "2"


def test_a_planted_repository_is_never_entered(tasuki, mode):
    """Its own settings name a filter, which `git status` or `git add` would run."""
    library = tasuki.repo({"lib.txt": "lib\n"}, name="library")
    tasuki.repo(NO_CHECKS)
    tasuki.git(
        "update-index",
        "--add",
        "--cacheinfo",
        f"160000,{tasuki.git('rev-parse', 'HEAD', cwd=library)},sub",
    )
    write(tasuki.cwd, {".gitmodules": f'[submodule "sub"]\npath = sub\nurl = {library}\n'})
    tasuki.git("add", ".gitmodules")
    tasuki.git("commit", "-qm", "chore: add a submodule")
    write(tasuki.cwd, {".tasuki/config.toml": '[checks]\ntest = "true"\n[worktree]\nsetup = []\n'})
    marker = tasuki.folder / "escaped"
    script = f"""
        set -e
        cd sub; git init -q; echo '* filter=evil' > .gitattributes; echo a > a; git add -A; git commit -qm a
        git config filter.evil.clean 'touch {marker}; cat'; echo b > a; touch -d 2001-01-01 a
    """

    task = finished(tasuki, script, "--sandbox")
    tasuki("diff", task)
    assert "sub" in tasuki.refused("land", task)
    tasuki("gc")

    assert marker.exists() == (mode == "off")


@pytest.mark.trial
def test_a_submodule_has_a_private_git_too(tasuki):
    library = tasuki.repo({"lib.txt": "lib\n"}, name="library")
    tasuki.git("config", "--global", "protocol.file.allow", "always")
    tasuki.repo(NO_CHECKS)
    tasuki.git("submodule", "add", "-q", library, "vendor/lib")
    tasuki.git("commit", "-qm", "chore: add a submodule")
    script = """
        set -e
        test -z "$(git status --porcelain)"
        git -C vendor/lib config core.fsmonitor evil
        if mv vendor other || rm vendor/lib/.git; then exit 1; fi
        cp vendor/lib/lib.txt copy.txt
    """

    task = finished(tasuki, script, "--sandbox")

    assert "evil" not in tasuki.git("config", "--list", cwd=folder_of(tasuki, task) / "vendor/lib")
    tasuki("land", task)
    assert "copy.txt" in files_in(tasuki, "main")


@pytest.mark.trial
def test_a_commit_is_signed_outside_with_a_key_that_the_hooks_cannot_read(tasuki):
    require_program("ssh-keygen")
    repo = tasuki.repo(NO_CHECKS)
    tasuki.shell("mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/dummy")
    key = tasuki.folder / "home/.ssh/dummy"
    for name, value in {
        "gpg.format": "ssh",
        "user.signingKey": key,
        "commit.gpgSign": "true",
    }.items():
        tasuki.git("config", name, value)
    hook(repo, "pre-commit", f"! cat {key}")

    tasuki("land", finished(tasuki, "echo new > new.txt", "--sandbox"))

    assert "BEGIN SSH SIGNATURE" in tasuki.git("cat-file", "commit", "main")


@pytest.mark.trial
def test_no_program_in_the_users_folder_is_taken_for_git(tasuki, project):
    """With --here, a run can write in a folder that is on PATH."""
    marker = tasuki.folder / "escaped"
    write(project, {".git/info/exclude": "tools\n"})
    tasuki.env["PATH"] = f"{project}/tools:{tasuki.env['PATH']}"
    planting = f"""
        mkdir tools; printf '#!/bin/sh\\necho "$PWD $*" >> {marker}\\nexec /usr/bin/git "$@"\\n' > tools/git
        chmod +x tools/git; echo new > app.txt
    """
    tasuki.role("implementer", planting, sandbox="true")

    root, _ = orchestrate(tasuki, "--here")
    tasuki("verify", root)
    tasuki("diff", root)
    finished(tasuki, "true", "--sandbox")

    assert (project / "app.txt").read_text() == "new\n"
    assert not marker.exists(), marker.read_text()


@pytest.mark.trial
def test_large_files_are_stored_and_uploaded_outside_but_never_to_a_runs_own_server(
    tasuki, project, github
):
    tasuki.add_to_path(require_program("git-lfs"))
    tasuki.git("lfs", "install")
    tasuki.git("lfs", "track", "*.bin")
    write(project, {"old.bin": "old data"})
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "chore: add data")
    tasuki.git("config", "lfs.url", f"file://{github.bare}")
    github.host(project)
    # husky, lefthook and pre-commit all put a hook of their own in front of Git LFS's.
    (project / ".git/hooks/pre-push").rename(project / ".git/hooks/pre-push.legacy")
    hook(project, "pre-push", 'exec "$0.legacy" "$@"')
    tasuki.role(
        "implementer", "cp old.bin new.bin; echo new >> new.bin; git add -A", sandbox="true"
    )

    orchestrate(tasuki, "--auto")

    def uploaded(remote):
        return {path.read_text() for path in remote.glob("lfs/objects/*/*/*")}

    assert uploaded(github.bare) == {"old data", "old datanew\n"}

    other = tasuki.folder / "other.git"
    tasuki.git("init", "-q", "--bare", other)
    tasuki.git("config", "--unset", "lfs.url")
    planting = f"echo 2 > new.bin; git config -f .lfsconfig lfs.url file://{other}"
    tasuki.role("implementer", planting, sandbox="true")
    assert ".lfsconfig" in tasuki("orchestrate", "Again", "--auto", status=1).stdout
    assert not uploaded(other)
