"""Projects build and pass their tests in the sandbox, with the real tools and no settings for it."""

import os
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.files import write
from support.package_mirror import PackageMirror
from support.paths import TOOLS
from support.requirements import require_program

pytestmark = [pytest.mark.sqlite, pytest.mark.trial]

TEST_PACKAGES = sysconfig.get_path("purelib")

# This passes only in the sandbox, where no settings file has the token.
HAS_NO_TOKEN = "! grep -rqs dummy-token ~/.config ~/.npmrc ~/.cargo/*.toml ~/.m2/*.xml"


@dataclass
class Project:
    programs: list[str]
    settings: dict[str, str]  # These are files in the user's home. MIRROR is the mirror's address.
    files: dict[str, str]
    command: str  # This downloads a package and tests with it.
    offline_command: str  # This does the same from the cache.
    user_cache: str


PROJECTS = {
    "uv": Project(
        ["uv"],
        {".config/uv/uv.toml": "# dummy-token\n[[index]]\nurl = 'MIRROR/python'\ndefault = true"},
        {"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\ndependencies = ['two']"},
        "uv run python -c 'import two'",
        "uv run --offline python -c 'import two'",
        ".cache/uv",
    ),
    "pnpm": Project(
        ["pnpm", "node"],
        {".npmrc": "registry=MIRROR/npm/\n//example.invalid/:_authToken=dummy-token"},
        {"package.json": '{"dependencies": {"two": "1.0.0"}}', ".gitignore": "node_modules"},
        "pnpm install && node -e 'require(`two`)' && test ! -e .pnpm-store",
        "pnpm install --offline && node -e 'require(`two`)'",
        ".local/share/pnpm/store",
    ),
    "cargo": Project(
        ["cargo", "cc"],
        {
            ".cargo/config.toml": "[registries.team]\nindex = 'sparse+MIRROR/cargo/'",
            ".cargo/credentials.toml": "[registries.other]\ntoken = 'dummy-token'",
        },
        {
            "Cargo.toml": """
                package = {name = 'app', version = '1.0.0', edition = '2021'}
                dependencies.two = {version = '1', registry = 'team'}
            """,
            "src/lib.rs": "#[test]\nfn is_two() { assert_eq!(two::VALUE, 2); }",
        },
        "cargo test --lib",
        "cargo test --lib --offline",
        ".cargo/registry",
    ),
    "go": Project(
        ["go"],
        {".config/go/env": "# dummy-token\nGOPROXY=MIRROR/go\nGOSUMDB=off\nGOFLAGS=-mod=mod"},
        {
            "go.mod": "module app\n\ngo 1.19\n\nrequire example.invalid/two v1.0.0\n",
            "main.go": 'package main\nimport "example.invalid/two"\nfunc main() { _ = two.Value }',
        },
        "go run .",
        "GOPROXY=off go run .",
        "go/pkg/mod",
    ),
    "maven": Project(
        ["mvn", "java"],
        {
            ".m2/settings.xml": """
                <settings>
                <servers><server><id>other</id><password>dummy-token</password></server></servers>
                <mirrors><mirror><id>team</id><mirrorOf>*</mirrorOf><url>MIRROR/maven</url></mirror>
                </mirrors></settings>
            """
        },
        {
            "pom.xml": """
                <project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
                <parent><groupId>example</groupId><artifactId>two</artifactId><version>1</version>
                </parent></project>
            """
        },
        "mvn -B validate",
        "mvn -B --offline validate",
        ".m2/repository",
    ),
}


@pytest.fixture
def mirror():
    with PackageMirror() as server:
        yield server


def install(tasuki, programs):
    """Make the programs available as links in one folder, as many users do."""
    folders = [TOOLS / name for name in ("python/bin", "pnpm/node_modules/.bin", "go/bin")]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    for name in programs:
        program = require_program(name, path, hint="")
        tasuki.add_to_path(program)
        if name == "cargo":
            tasuki.env["PATH"] += f":{program.parent}"  # rustc is there too.
    tasuki.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    tasuki.env["MAVEN_OPTS"] = f"-Duser.home={tasuki.env['HOME']}"  # Java ignores HOME.


def set_up(tasuki, project, mirror):
    install(tasuki, project.programs)
    settings = {name: text.replace("MIRROR", mirror.url) for name, text in project.settings.items()}
    write(tasuki.folder / "home", settings)
    tasuki.repo(project.files)
    if "pnpm" in project.programs:  # Tasuki knows by the lock file which program installs.
        tasuki.shell(
            "pnpm install --lockfile-only --store-dir ../store; git add .; git commit -m lock"
        )


def run_inside(tasuki, command):
    """Run a command in a new worktree, in the sandbox. Return the worktree."""
    task = tasuki.add("Build", "--repo", ".", "--sandbox", "--run", command)
    tasuki("wait", task)
    assert tasuki.show(task)["runs"][-1]["sandbox"] == "tasuki"
    return tasuki.workspace(task)


@pytest.mark.parametrize("kind", PROJECTS)
def test_a_project_downloads_once_and_also_works_outside(tasuki, mirror, kind):
    project = PROJECTS[kind]
    set_up(tasuki, project, mirror)
    tasuki.shell(HAS_NO_TOKEN, status=1)

    worktree = run_inside(tasuki, f"{HAS_NO_TOKEN} && {project.command}")
    assert not (tasuki.folder / "home" / project.user_cache).exists()

    files, mirror.files = mirror.files, {}
    run_inside(tasuki, project.offline_command)

    if kind in ("uv", "pnpm"):  # The others keep nothing in the worktree that depends on a cache.
        mirror.files = files
        tasuki.cwd = worktree
        assert "Recreating" not in tasuki.shell(project.command)


@pytest.mark.parametrize("kind", ["cargo", "maven"])
def test_the_users_cache_is_lent_and_stays_unchanged(tasuki, mirror, kind):
    project = PROJECTS[kind]
    set_up(tasuki, project, mirror)
    tasuki.shell(project.command)
    mirror.files = {}

    run_inside(tasuki, f"{project.offline_command} && touch ~/{project.user_cache}/changed")
    assert not (tasuki.folder / "home" / project.user_cache / "changed").exists()


def test_make_builds_and_tests(tasuki):
    install(tasuki, ["make", "cc"])
    tasuki.repo({"Makefile": "test: app\n\t./app\n", "app.c": "int main(void) { return 0; }\n"})
    assert (run_inside(tasuki, "make test") / "app").exists()


def test_pip_installs_into_a_new_virtual_environment(tasuki, mirror):
    tasuki.env["PIP_INDEX_URL"] = mirror.url.replace("//", "//me:dummy-token@") + "/python"
    tasuki.repo()
    command = "python -m venv --without-pip new && python -m pip --python new install two"
    tasuki.cwd = run_inside(tasuki, f"! env | grep -q dummy-token && {command}")
    tasuki.shell("new/bin/python -c 'import two'")


def test_a_goal_is_checked_with_the_checkouts_environment_and_its_hooks(tasuki):
    install(tasuki, ["pre-commit"])
    hooks = tasuki.repo(
        {
            ".pre-commit-hooks.yaml": "- {id: stamp, name: stamp, entry: stamp, language: script}",
            "stamp": "#!/bin/sh\ntest ! -e ~/private && touch stamped\n",
        },
        name="hooks",
    )
    tasuki.shell("chmod +x stamp; git commit -qam 'fix: mode'")
    revision = tasuki.git("rev-parse", "HEAD")

    checkout = tasuki.repo(
        {
            ".gitignore": ".venv\n__pycache__\nstamped\n",
            ".pre-commit-config.yaml": (
                f"repos: [{{repo: {hooks}, rev: '{revision}', hooks: [{{id: stamp}}]}}]"
            ),
            "pyproject.toml": "[project]\nname = 'app'\n[tool.ruff.lint]\nselect = ['F']\n",
            "src/app.py": "VALUE = 1\n",
            "test_app.py": "import app\nimport two\n\n\ndef test_app():\n    assert app.VALUE == two.VALUE\n",
        }
    )
    tasuki.shell(f"{sys.executable} -m venv --without-pip .venv")
    [packages] = checkout.glob(".venv/lib/*/site-packages")
    write(packages, {"app.pth": f"{checkout}/src\n{TEST_PACKAGES}\n", "two.py": "VALUE = 2\n"})
    write(checkout, {".venv/bin/pytest": '#!/bin/sh\nexec python -m pytest "$@"\n'})
    (checkout / ".venv/bin/pytest").chmod(0o755)
    tasuki.shell("pre-commit install --install-hooks")
    shutil.rmtree(hooks)  # Now only the user's cache has the hook.
    write(tasuki.folder, {"home/private": ""})

    sandboxed = {"runner": "command", "sandbox": "true"}
    for role in ("planner", "explorer", "committer"):
        tasuki.profile(role, command="echo fine", access="read-only", **sandboxed)
    tasuki.profile("implementer", command="sed -i s/1/2/ src/app.py", **sandboxed)
    goal = tasuki.json("orchestrate", "Make it two")
    tasuki("commit")

    assert tasuki.step(goal["id"], "test")["runs"][-1]["outcome"] == "completed"
    worktree = tasuki.workspace(goal["id"])
    assert tasuki.git("show", "HEAD:src/app.py", cwd=worktree) == "VALUE = 2"
    assert (worktree / "stamped").exists()


def test_a_linters_results_from_another_worktree_do_not_fail_a_check(tasuki):
    install(tasuki, ["go", "golangci-lint"])
    excused = "package app\n\nfunc unused() {} //nolint:unused\n"
    tasuki.repo({"go.mod": "module app\n\ngo 1.19\n", "app.go": excused})
    for _ in range(2):
        run_inside(tasuki, "golangci-lint run --default=none --enable=unused")


def test_gc_removes_the_caches_of_a_repository_that_is_gone(tasuki):
    checkout = tasuki.repo()
    run_inside(tasuki, "touch ~/.cache/uv/download")
    [download] = tasuki.home.glob("caches/*/uv/download")
    assert tasuki.json("gc")["caches"] == []

    tasuki.cwd = tasuki.folder
    shutil.rmtree(checkout)
    assert "and 1 folder of caches" in tasuki("gc").stdout
    assert not download.exists()
