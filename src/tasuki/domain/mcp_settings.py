"""How an MCP server is started or reached, as `[mcp.NAME]` in the user's settings says it.

Other tools' settings are translated into the same form. Any text in it can name something:

    ${NAME}            a variable, which must be set
    ${NAME:-default}   a variable that may be missing or empty
    ${file:PATH}       the content of a file
    $${                the two characters ${
"""

import re
from collections.abc import Callable
from dataclasses import field, replace
from enum import StrEnum

from tasuki.domain.errors import Invalid
from tasuki.domain.fields import Argument, Duration
from tasuki.domain.immutable import immutable

REFERENCE = r"""(?x)
    \$\$\{
  | \$\{file:(?P<file>[^}]+)\}
  | \$\{(?P<variable>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}
"""

OF_THE_RUN = ("TASUKI_TASK", "TASUKI_RUN", "TASUKI_PORT")  # Settings can also name these.


class Transport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"
    SSE = "sse"


@immutable
class ServerSettings:
    command: str = ""
    args: tuple[Argument, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    type: Transport | None = None  # Without it, an address is tried with HTTP and then with SSE.
    enabled: bool = True
    startup_timeout: Duration = 120  # The first start of `npx` or `uvx` downloads the server.

    @property
    def texts(self) -> list[str]:
        """Return every text that can name a variable or a path."""
        values = [*self.env.values(), *self.headers.values()]
        return [text for text in (self.command, *self.args, self.cwd, self.url, *values) if text]

    @property
    def variables(self) -> list[str]:
        """Return the names of the variables that it needs."""
        matches = [match for text in self.texts for match in re.finditer(REFERENCE, text)]
        return list(dict.fromkeys(match["variable"] for match in matches if match["variable"]))

    @property
    def required_variables(self) -> list[str]:
        """Return the names of the variables that have no default."""
        return [name for name in self.variables if f"${{{name}}}" in "".join(self.texts)]

    def with_texts(self, change: Callable[[str], str]) -> "ServerSettings":
        """Return a copy with `change` applied to each of its texts."""
        return replace(
            self,
            command=change(self.command),
            args=tuple(map(change, self.args)),
            env={name: change(value) for name, value in self.env.items()},
            cwd=change(self.cwd),
            url=change(self.url),
            headers={name: change(value) for name, value in self.headers.items()},
        )

    def check(self) -> None:
        """Refuse settings that describe neither a program nor an address, or a mixture of both."""
        is_program = any((self.command, self.args, self.env, self.cwd))
        is_address = any((self.url, self.headers))
        if not (self.enabled or is_program or is_address):
            return  # This only turns off a repository's server of the same name.
        if is_program == is_address or not (self.command or self.url):
            raise Invalid("mcp_settings.command_or_url")
        if self.type and is_program != (self.type is Transport.STDIO):
            raise Invalid("mcp_settings.wrong_type", type=self.type)
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise Invalid("mcp_settings.not_an_address")
        for name in self.env:
            if not name or "=" in name or "\0" in name:
                raise Invalid("settings_files.not_a_variable", name=name)


def literal(text: str) -> str:
    """Return a text that stands for itself, whatever it seems to name."""
    return text.replace("${", "$${")
