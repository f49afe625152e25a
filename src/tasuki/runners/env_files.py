"""Tells an application's ordinary .env from one that could steer an agent which loads it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.errors import Invalid
from tasuki.host import environment, input_files

if TYPE_CHECKING:
    from tasuki.runners.protocol import Runner

NAME = ".env"

# These choose code that a program loads or starts, its settings, or where it connects to.
_STEERING = environment.names("""
    LD_* DYLD_* GCONV_PATH GLIBC_* LOCPATH NLSPATH HOSTALIASES RES_OPTIONS OPENSSL_* SSL*
    PATH HOME SHELL* BASH* ENV IFS PS4 CDPATH PROMPT_COMMAND ZDOTDIR TMP* TEMP XDG_* TERMINFO*
    EDITOR VISUAL PAGER BROWSER LESS* *ASKPASS* *PROXY *_CA_BUNDLE
    NODE_OPTIONS NODE_PATH NODE_EXTRA_* NODE_TLS_* NODE_USE_* NODE_COMPILE_* NODE_V8_* NODE_ICU_*
    NODE_REDIRECT_* NODE_PRESERVE_* NPM_CONFIG_* BUN_* PYTHON* _PYTHON* __PYVENV_* PERL* RUBY*
    *JAVA_*OPTIONS GIT_* RIPGREP_* OTEL_* GRPC_* GCE_* METADATA_* CLOUDSDK_*
    *SANDBOX* SEATBELT_* *GEMINI_* CODE_ASSIST_* TASUKI_*
""")
# The programs that read such a file differ, so this finds more than any of them would.
_ASSIGNED = re.compile(r"(?<![\w.-])([\w.-]+)\s*[=:]", re.ASCII)


def is_ordinary(path: Path, runner: "Runner") -> bool:
    """Say whether a file is a .env that sets nothing which the runner's program acts on."""
    if path.name != NAME or path.is_symlink():
        return False
    try:
        text = input_files.read_text(path, errors="replace")
    except (Invalid, OSError):
        return False

    lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
    text = re.sub(r"[^\x21-\x7e]", " ", "\n".join(lines))
    variables = dict.fromkeys((name.upper() for name in _ASSIGNED.findall(text)), "")
    return not environment.only(variables, [*_STEERING, *runner.VARIABLES])
