"""On macOS a new home has no space in its path, and a home in the old place keeps working."""

import subprocess

import pytest
from support.files import shell_blocks
from support.macos import simulate_macos
from support.requirements import require_program

pytestmark = pytest.mark.sqlite

OLD = "home/Library/Application Support/tasuki"
NEW = "home/.local/share/tasuki"
PROJECT = {
    "Makefile": "test:\n\tcat $(CURDIR)/README.md\n",
    "README.md": "A project.\n",
    ".tasuki/config.toml": 'checks.test = "make"\nworktree.setup = "echo ready > set-up.txt"\n',
    ".gitignore": "set-up.txt\n",
}


@pytest.fixture
def python(tasuki):
    """Simulate a Mac whose user reaches their folder through a link."""
    (tasuki.folder / "link").symlink_to(tasuki.folder)  # So do /tmp and /var.
    tasuki.env["HOME"] = str(tasuki.folder / "link/home")
    return simulate_macos(tasuki)


@pytest.mark.parametrize(
    ("existing", "variables", "expected"),
    [
        ([], {}, NEW),
        ([], {"XDG_DATA_HOME": "data"}, "data/tasuki"),
        ([OLD], {}, OLD),
        ([OLD, NEW], {}, OLD),
        ([OLD], {"TASUKI_HOME": "mine"}, "mine"),
    ],
)
def test_which_folder_is_the_home(tasuki, python, existing, variables, expected):
    for name in existing:
        (tasuki.folder / name).mkdir(parents=True)
    env = {"HOME": tasuki.env["HOME"]}
    env |= {name: str(tasuki.folder / value) for name, value in variables.items()}
    code = "from tasuki.host import folders; print(folders.home())"
    printed = subprocess.check_output([python, "-c", code], env=env, text=True)
    assert printed == f"{tasuki.folder / expected}\n"


def use_home(tasuki, name):
    tasuki.home = tasuki.folder / name
    tasuki.env["TASUKI_HOME"] = str(tasuki.home)


def warnings(tasuki):
    return [one["name"] for one in tasuki.json("doctor") if one["status"] == "warning"]


@pytest.mark.trial
def test_an_old_home_works_and_can_be_moved_as_the_manual_says(tasuki, python):
    require_program("make")
    use_home(tasuki, OLD)
    repo = tasuki.repo(PROJECT)
    tasuki("trust")
    build = tasuki.add(
        "Build", "--repo", ".", "--run", "echo new > new.txt; cat set-up.txt && make"
    )
    tasuki.dispatch_until_idle()
    assert tasuki.outcomes(build) == ["failed"]
    assert "home" in warnings(tasuki)

    [move] = [block for block in shell_blocks("docs/macos.md") if "ln -s" in block]
    tasuki.shell(move)
    use_home(tasuki, NEW)

    assert "home" not in warnings(tasuki)
    # An MCP entry or a service file may still name the old place.
    tasuki("retry", build, env={"TASUKI_HOME": str(tasuki.folder / OLD)})
    trusted = tasuki.add("Set up", "--repo", ".", "--run", "cat set-up.txt")
    tasuki.dispatch_until_idle()
    assert tasuki.outcomes(build) == ["failed", "completed"]
    assert tasuki.outcomes(trusted) == ["completed"]

    tasuki("land", build)
    tasuki.dispatch_until_idle()
    assert (repo / "new.txt").exists()
    tasuki("gc")
    assert len(tasuki.git("worktree", "list").splitlines()) == 1
