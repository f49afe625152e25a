"""Finds the places in a command where a shell or an interpreter would run a value as code."""

import re
from itertools import dropwhile, takewhile

from tasuki.domain import shell
from tasuki.domain.interpreters import INTERPRETERS, SHELLS
from tasuki.domain.shell import Node

COMMANDS = ("command", "declaration_command", "unset_command", "test_command")

_RUNS_ITS_ARGUMENTS = re.compile(r"(?<!\S)(eval|(\./|\S*bin/)?ssh)(?!\S)")
_SHELL = re.compile(rf"(?<![^\s/]){SHELLS}\s")
_INTERPRETER = re.compile(rf"(?<![^\s/]){INTERPRETERS}\s")
_CODE_OPTION = re.compile(r"(?<!\S)-\w*[ce](?!\S)")
_PIPE_TO_A_SHELL = re.compile(rf"\|\s*([\w/]*/)?{SHELLS}([ \t]+-\w+)*[ \t]*($|[;&|)>`\r\n])")
_SHELL_WITHOUT_A_SCRIPT = re.compile(rf"(sudo )?(\S*/)?{SHELLS}( -\w+)*")
_BEFORE_A_SCRIPT = re.compile(rf"(source|\.|(\S*/)?{INTERPRETERS})( -\w*o \w+| [-+][\w-]*)*")
_BEFORE_A_PROGRAM = re.compile(r"sudo|env|exec|command|\w+=.*")
_SSH = re.compile(r"(\S*/)?ssh")
_SSH_OPTION_WITH_A_VALUE = re.compile(r"-[46AaCfGgKkMNnqsTtVvXxYy]*[BbcDEeFIiJLlmOoPpQRSWw]")
# bash evaluates the subscript in a variable's name, and with it any command that stands there.
_EVALUATING_BUILTINS = ("alias", "let", "read", "trap", "unset")
_EVALUATING_TEST = re.compile(r"\s-(eq|ne|lt|le|gt|ge|v)\s")


def is_code(root: Node, node: Node, position: int) -> bool:
    """Say whether something would evaluate the value at a position, which lies in `node`."""
    is_evaluated = any(_evaluates(ancestor, position) for ancestor in node.ancestors())
    return is_evaluated or _sends_output_to_a_shell(root)


def is_arithmetic(node: Node, position: int) -> bool:
    if node.type == "c_style_for_statement":
        body = node.children[-1]
        return position < body.start
    if node.type in ("command_substitution", "compound_statement", "subshell"):
        return node.text.lstrip().startswith(("$((", "(("))
    return node.type in ("arithmetic_expansion", "subscript")


def _sends_output_to_a_shell(root: Node) -> bool:
    """Say whether there is a `| sh` or a `>(sh)` anywhere. Any command's output may reach it."""
    if _PIPE_TO_A_SHELL.search(root.source):
        return True
    for node in root.walk():
        is_written_to = node.type == "process_substitution" and node.text.startswith(">")
        if is_written_to and any(map(_runs_its_input, _commands_in([node]))):
            return True
    return False


def _evaluates(node: Node, position: int) -> bool:
    """Say whether a node treats the text at a position as code."""
    if is_arithmetic(node, position):
        return True
    if node.type == "file_redirect":
        return _redirection_evaluates(node, position)
    if node.type in ("pipeline", "process_substitution"):
        return any(_runs_its_input(command) for command in _readers_of(node, position))
    if node.type == "array":
        return "]=" in node.text  # It has subscripts.
    if node.type == "test_command" and node.text.startswith("[["):
        return bool(_EVALUATING_TEST.search(node.text))
    if node.type == "test_command":
        return node.source[node.start : position].rstrip(" \t\"'").endswith(" -v")
    return node.type in COMMANDS and _command_evaluates(node, position)


def _redirection_evaluates(redirection: Node, position: int) -> bool:
    arguments = shell.arguments_after(redirection)
    if not arguments or position < arguments[0].start:
        # bash expands the target of `>&` twice.
        return any(child.type == ">&" for child in redirection.children)

    # The text is an argument of the last command before the redirection.
    statement = redirection.parent or redirection
    commands = [node for node in statement.walk() if node.type in COMMANDS]
    owners = [node for node in commands if arguments[0] in shell.command_words(node)]
    return not owners or _command_evaluates(owners[0], position)


def _readers_of(node: Node, position: int) -> list[Node]:
    """Return the commands that may read what is printed at a position, by `|` or by `< <(...)`."""
    if node.type == "pipeline":
        parts = [part for part in node.children if part.start > position]
    elif node.parent and node.parent.parent and node.parent.type == "file_redirect":
        parts = [node.parent.parent]
    else:
        parts = []
    return _commands_in(parts)


def _commands_in(parts: list[Node]) -> list[Node]:
    return [inner for part in parts for inner in part.walk() if inner.type == "command"]


def _runs_its_input(command: Node) -> bool:
    """Say whether a command is a shell without a script, on this host or through `ssh`."""
    words = [_without_quotes(word.text) for word in shell.command_words(command)]
    words = list(dropwhile(_BEFORE_A_PROGRAM.fullmatch, words))
    if words and _SSH.fullmatch(words[0]):
        words = _remote_command(words[1:])
        if not words:
            return True
    return bool(_SHELL_WITHOUT_A_SCRIPT.fullmatch(" ".join(words)))


def _remote_command(ssh_arguments: list[str]) -> list[str]:
    """Return the words that follow the options and the host."""
    has_host = False
    remaining = iter(ssh_arguments)
    for word in remaining:
        if _SSH_OPTION_WITH_A_VALUE.fullmatch(word):
            next(remaining, None)
        elif not word.startswith("-"):
            if has_host:
                return [word, *remaining]
            has_host = True
    return []


def _command_evaluates(command: Node, position: int) -> bool:
    words = [word for word in shell.command_words(command) if word.start <= position]
    if not words or words[-1].end <= position:  # It is in a redirection.
        return False

    word = words[-1]
    earlier = [_without_quotes(other.text) for other in words[:-1]]
    if command.type == "declaration_command":
        has_options = any(other.startswith("-") for other in earlier)
        return has_options or word.type != "variable_assignment"
    if word.type == "command_name":
        return "/" not in word.text  # The cell could name any program or builtin.

    if _is_code_for_a_builtin(earlier):
        return True
    if word.text.startswith("<(") and _is_followed_by_a_script(earlier):
        return True

    beginning = re.sub("[\"']", " ", command.source[word.start : position])
    as_written = command.source[command.start : position]
    unquoted = " ".join([*earlier, beginning])
    if _follows_eval_or_ssh(earlier, unquoted, as_written):
        return True
    return _is_code_for_an_interpreter(earlier, beginning, unquoted)


def _is_followed_by_a_script(earlier: list[str]) -> bool:
    """Say whether the argument after these words is a file to run, as it is after `bash -e`."""
    words = dropwhile(_BEFORE_A_PROGRAM.fullmatch, earlier)
    return bool(_BEFORE_A_SCRIPT.fullmatch(" ".join(words)))


def _is_code_for_a_builtin(earlier: list[str]) -> bool:
    """Say whether the argument after these words is code, or the name of a variable."""
    words = [word for word in earlier if "=" not in word and word not in ("builtin", "command")]
    if not words:
        return False
    if words[0] in ("printf", "test"):
        return words[-1] == "-v"
    return words[0] in _EVALUATING_BUILTINS


def _follows_eval_or_ssh(earlier: list[str], unquoted: str, as_written: str) -> bool:
    """Say whether `eval` or `ssh` comes before the cell. Both texts are the command up to it.

    It may stand anywhere, because a program such as `sudo` or `xargs` may start it. At the start of
    a quoted text, as in `rsync -e "ssh -p 2"`, it counts only if a shell gets that text.
    """
    if any(_RUNS_ITS_ARGUMENTS.fullmatch(word) for word in earlier):
        return True
    if _SHELL.search(unquoted):
        return bool(_RUNS_ITS_ARGUMENTS.search(unquoted))
    return bool(_RUNS_ITS_ARGUMENTS.search(as_written))


def _is_code_for_an_interpreter(earlier: list[str], beginning: str, unquoted: str) -> bool:
    """Say whether the cell is in the code of `sh -c`, `python -c`, `node -e` or the like.

    `beginning` is the cell's word up to the cell, and `unquoted` is the command up to it.
    """
    if not _INTERPRETER.search(unquoted):
        return False
    if _CODE_OPTION.search(beginning):
        return True
    if beginning.startswith("--"):  # The cell is the value of a long option.
        return False

    options = list(takewhile(lambda word: word.startswith("-"), reversed(earlier)))
    if not _SHELL.search(unquoted):  # Only a shell takes other options between -c and the code.
        options = options[:1]
    return any(_CODE_OPTION.search(option) for option in options)


def _without_quotes(word: str) -> str:
    return re.sub(r"[\"'\\]", "", word)
