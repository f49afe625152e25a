"""A sandbox shows the user's toolchains wherever they are installed, and nothing beside them."""

from pathlib import Path

import pytest
from support.files import write

from tasuki.sandbox.mounts import Mode, Mount, View
from tasuki.sandbox.user_tools import credentials, toolchains

PRIVATE = ".ssh/id .local/share/app/notes .config/app/token Documents/letter .cargo/credentials"

# Each has its PATH, the files that must show, its links, and the files that must not show.
INSTALLATIONS = {
    "pyenv": (".pyenv/shims", ".pyenv/shims/python .pyenv/versions/3/lib/os.py", {}, ""),
    "rustup": (".cargo/bin", ".cargo/bin/cargo .rustup/toolchains/stable/bin/rustc", {}, ""),
    "mise": (".local/share/mise/shims", ".local/share/mise/installs/go/1/bin/go", {}, ""),
    "conda": ("mini/bin", "mini/bin/python mini/conda-meta/history mini/ssl/cert.pem", {}, ""),
    "pip install --user": (
        ".local/bin",
        ".local/bin/black .local/lib/python3/site-packages/black.py",
        {},
        ".local/state/history",
    ),
    "a tool of uv's or pipx's": (
        ".local/bin",
        "tools/black/bin/black tools/black/pyvenv.cfg py/bin/python3 py/lib/os.py py/share/man",
        {".local/bin/black": "tools/black/bin/black", "tools/black/bin/python": "py/bin/python3"},
        "tools/notes py/notes",
    ),
    "fnm": (
        "shells/123/bin",
        "node/bin/node node/lib/node_modules/npm/cli.js",
        {"shells/123": "node"},
        "shells/other",
    ),
    "bun": (
        ".bun/bin",
        ".bun/global/node_modules/tsc/cli.js .bun/global/node_modules/dependency/index.js",
        {".bun/bin/tsc": ".bun/global/node_modules/tsc/cli.js"},
        "",
    ),
    "pnpm": (
        ".local/share/pnpm",
        ".local/share/pnpm/pnpm .local/share/pnpm/global/5/tool.js",
        {},
        ".local/share/pnpm/store/v10/file",
    ),
    "Homebrew": ("brew/bin", "brew/bin/brew brew/.git/HEAD brew/Cellar/jq/1/bin/jq", {}, ""),
    "a plain bin": ("work/bin", "work/bin/script", {}, "work/notes work/share/photo"),
    "a checkout's bin": ("app/bin", "app/bin/rails", {}, "app/.git/HEAD app/lib/app.rb app/.env"),
    "a checkout itself": ("app", "app/run.js", {}, "app/.git/HEAD app/.env"),
    "the home itself": ("", "run.js", {}, ""),
    "a link to one program": ("bin", "Downloads/tool.js", {"bin/tool": "Downloads/tool.js"}, ""),
    "a link to a document": ("bin", "bin/script", {"bin/letter": "Documents/letter"}, ""),
    "a link to other files": ("app/.bin", "", {"app/.bin": "taxes"}, "taxes/2026"),
    "a library that is a link": ("app/bin", "app/bin/x", {"app/lib": "taxes"}, "taxes/2026"),
    "a loop of links": ("loop", "", {"loop": "loop"}, ""),
}


@pytest.fixture
def home(tmp_path):
    install(tmp_path / "home", PRIVATE)
    return tmp_path / "home"


def install(home, files, links=None):
    write(home, dict.fromkeys(files.split(), ""))
    for name in files.split():
        if "bin/" in name or name.endswith(".js"):
            (home / name).chmod(0o755)
    for name, target in (links or {}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).symlink_to(home / target)


def view_for(home, folder, **variables):
    env = {"HOME": str(home), "PATH": f"{home / folder}:/usr/bin:.", **variables}
    return View(toolchains.mounts(env))


@pytest.mark.parametrize("kind", INSTALLATIONS)
def test_an_installation_shows_and_what_lies_beside_it_does_not(home, kind):
    folder, needed, links, private = INSTALLATIONS[kind]
    install(home, f"{needed} {private}", links)
    view = view_for(home, folder)

    assert [name for name in needed.split() if not view.can_read(home / name)] == []
    assert [name for name in f"{PRIVATE} {private}".split() if view.can_read(home / name)] == []
    assert {mount.mode for mount in view.mounts} <= {Mode.READ, Mode.LINK}


def test_links_on_the_way_are_made_again_unless_their_folder_shows(home):
    install(home, "real/bin/a other/bin/b", {"current": "real", "real/bin/b": "other/bin/b"})
    assert view_for(home, "current/bin").mounts == [
        Mount(home / "current", Mode.LINK, home / "real"),
        Mount(home / "other/bin", Mode.READ),
        Mount(home / "real/bin", Mode.READ),
    ]


@pytest.mark.parametrize("start", ["#!{} -u\n", "#!/bin/sh\n'''exec' '{}' \"$0\" \"$@\"\n"])
def test_a_script_brings_its_interpreter(home, start):
    install(home, "bin/tool env/pyvenv.cfg env/lib/tool.py py/bin/python3 py/lib/os.py")
    install(home, "", {"env/bin/python": "py/bin/python3"})
    (home / "bin/tool").write_text(start.format(home / "env/bin/python"))
    view = view_for(home, "bin")
    assert view.can_read(home / "env/lib/tool.py")
    assert view.can_read(home / "py/lib/os.py")


def test_a_virtual_environment_brings_its_python_but_not_its_checkout(home):
    install(home, "app/.env app/.venv/bin/python app/.venv/lib/x.py py/bin/python3 py/lib/os.py")
    write(home, {"app/.venv/pyvenv.cfg": f"home = {home}/py/bin\n"})
    view = view_for(home, "bin", VIRTUAL_ENV=str(home / "app/.venv"))
    assert view.can_read(home / "app/.venv/lib/x.py")
    assert view.can_read(home / "py/lib/os.py")
    assert not view.can_read(home / "app/.env")


def test_a_variable_shows_its_place_unless_that_holds_too_much(home):
    install(home, "certificates/ca.pem")
    view = view_for(
        home,
        "bin",
        SSL_CERT_FILE=str(home / "certificates/ca.pem"),
        JAVA_HOME=str(home),
        GOROOT="/",
        RUSTUP_HOME=str(home / ".local"),
        LD_LIBRARY_PATH=f":relative:{home.parent}",
    )
    assert view.mounts == [Mount(home / "certificates/ca.pem", Mode.READ)]


def test_credentials_are_found_where_they_really_are(home):
    install(home, "moved/credentials.toml keys/netrc codex/auth.json", {".netrc": "keys/netrc"})
    env = {
        "HOME": str(home),
        "CARGO_HOME": str(home / "moved"),
        "CODEX_HOME": str(home / "codex"),
        "KUBECONFIG": "/dev/null",
        "GNUPGHOME": str(home),
    }
    found = {path for path in credentials.hidden(env) if not path.is_relative_to(Path("/etc"))}
    names = [".ssh", ".cargo/credentials", "moved/credentials.toml", "keys/netrc", "codex"]
    assert found == {home / name for name in names}
