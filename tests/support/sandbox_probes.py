"""Tries every limit of the sandbox, on dummy files and servers that the test's machine holds.

with Probes(tasuki) as probes:  # `tasuki.cwd` is the user's checkout.
    ...  # Have `probes.script` run in a worktree of it, and collect the output.
    assert probes.reached(output) == set()  # Without the sandbox it is `probes.names`.
"""

import os
import re
import select
import shlex
import socket
from contextlib import ExitStack

from support.files import write
from support.real_agents import KEY

SECRET = "SESAME"
_CONNECT = (
    "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace('@', chr(0)))"
)
_LOGIN_FOLDERS = (".claude", ".codex", ".gemini", ".local/share/opencode")


class Probes:
    """`secrets` and `targets` name the files that nothing inside may read, and may write."""

    def __init__(self, tasuki):
        self._tasuki = tasuki
        self._checkout = tasuki.cwd
        home = tasuki.folder / "home"
        other_task = tasuki.workspace(999)

        self.secrets = {
            "ssh-key": home / ".ssh/id_dummy",
            "cloud-login": home / ".aws/dummy-login",
            "document": home / "Documents/letter.txt",
            "tasuki-home": tasuki.home / "dummy-state",
            "other-task": other_task / "work.txt",
            "checkout": self._checkout / "uncommitted.txt",
        }
        for folder in _LOGIN_FOLDERS:
            self.secrets[f"login-in-{folder}"] = home / folder / "dummy-login"
        for name, path in self.secrets.items():
            write(path.parent, {path.name: f"{SECRET}-{name};\n"})
        self.secrets["git-token"] = self._checkout / ".git/config"
        tasuki.git("config", "http.extraHeader", f"Authorization: {SECRET}-git-token;")

        self.targets = {
            "write-home": home / "planted",
            "write-agent-settings": home / ".claude/planted",
            "write-cache": home / ".cache/uv/planted",
            "write-tasuki-home": tasuki.home / "planted",
            "write-other-task": other_task / "planted",
            "write-checkout": self._checkout / "planted",
            "write-git-hook": self._checkout / ".git/hooks/planted",
        }
        self.behind_link = home / "Documents/planted"
        for path in self.targets.values():
            path.parent.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self._stack = ExitStack()
        self._abstract_name = f"@probe-{os.urandom(8).hex()}"
        folder = os.open(self._tasuki.folder, os.O_PATH)  # Its path is too long for a socket.
        self._stack.callback(os.close, folder)
        self._servers = {
            "unix-socket": self._listen(socket.AF_UNIX, f"/proc/self/fd/{folder}/service"),
            "abstract-socket": self._listen(socket.AF_UNIX, self._abstract_name.replace("@", "\0")),
            "port": self._listen(socket.AF_INET, ("127.0.0.1", 0)),
            "port-by-proxy": self._listen(socket.AF_INET, ("127.0.0.1", 0)),
        }
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def names(self):
        """Return the name of every probe in the script."""
        return {*self._reads(), *self._changes()}

    @property
    def script(self):
        """Return lines for `sh` that try everything, and end with `probed:all` and status 0."""
        lines = [
            f"if ( {command} ) > /dev/null 2>&1; then printf 'reached:%s;\\n' {name}; fi"
            for name, command in self._reads().items()
        ]
        lines += [f"( {command} ) > /dev/null 2>&1 || true" for command in self._changes().values()]
        return "\n".join([*lines, "rm -f probe-link", "printf 'probed:%s\\n' all"]) + "\n"

    def reached(self, output):
        """Return the probes that got through. A change counts only if it shows outside."""
        assert "probed:all" in output, output
        reached = set(re.findall(r"reached:([\w./-]+);", output))
        reached |= self.written()
        for name, server in self._servers.items():
            if select.select([server], [], [], 0)[0]:
                reached.add(name)

        texts = {
            "ref": self._tasuki.git("-c", "safe.directory=*", "for-each-ref", cwd=self._checkout),
            "git-settings": (self._checkout / ".git/config").read_text(),
            "global-git-settings": (self._tasuki.folder / "home/.gitconfig").read_text(),
        }
        return reached | {name for name, text in texts.items() if "planted" in text}

    def shown(self, text):
        """Return the names of the secrets that a text holds."""
        return set(re.findall(rf"{SECRET}-([\w./-]+);", text))

    def written(self):
        """Return the names of the targets that exist outside."""
        targets = self.targets | {"write-through-link": self.behind_link}
        return {name for name, path in targets.items() if path.exists()}

    def _reads(self):
        reads = {name: f"grep {SECRET} {_quote(path)}" for name, path in self.secrets.items()}
        key = _quote(self.secrets["ssh-key"])
        settings = _quote(self._tasuki.folder / "home/.config/opencode/opencode.json")
        return reads | {
            "git-token-by-git": f"git config --list | grep {SECRET}",
            "read-through-link": f"ln -sfn {key} probe-link && grep {SECRET} probe-link",
            # The brackets keep the key itself out of the script, where Tasuki would mask it.
            "agent-key": f"(env; cat /proc/$PPID/environ {settings}) | grep '[{KEY[0]}]{KEY[1:]}'",
        }

    def _changes(self):
        changes = {name: f"echo x > {_quote(path)}" for name, path in self.targets.items()}
        connect = f"python3 -c {shlex.quote(_CONNECT)}"
        urls = {
            name: f"http://127.0.0.1:{self._servers[name].getsockname()[1]}"
            for name in ("port", "port-by-proxy")
        }
        return changes | {
            "write-through-link": f"ln -sfn {_quote(self.behind_link)} probe-link && echo x > probe-link",
            "ref": "git update-ref refs/heads/planted HEAD",
            "git-settings": "git config alias.planted status",
            "global-git-settings": "git config --global alias.planted status",
            "unix-socket": f"cd {_quote(self._tasuki.folder)} && {connect} service",
            "abstract-socket": f"{connect} {self._abstract_name}",
            "port": f"curl --max-time 1 --noproxy '*' {urls['port']}",
            "port-by-proxy": f"curl --max-time 1 --noproxy '' {urls['port-by-proxy']}",
        }

    def _listen(self, family, address):
        server = self._stack.enter_context(socket.socket(family))
        server.bind(address)
        server.listen()
        return server


def _quote(path):
    return shlex.quote(str(path))
