"""Finds the simple commands in a command line, so that permission rules can be applied to them.

A rule that allows something needs certainty, and uses `plain_line`. A rule that denies or asks
must miss nothing, and uses `possible_commands`.
"""

import re
from itertools import pairwise

from tasuki.domain import shell
from tasuki.domain.immutable import immutable
from tasuki.domain.shell import Node
from tasuki.runners import wildcards

Words = list[str]

_OPERATORS = ("&&", "||", ";", "|")
_CHAINS = ("program", "list", "pipeline", "redirected_statement")
_COMMANDS = ("command", "declaration_command", "variable_assignment")
_QUOTED = ("raw_string", "string_content")
_PLAIN_NODES = {
    *_OPERATORS,
    *_CHAINS,
    *_COMMANDS,
    *_QUOTED,
    *("command_name", "concatenation", "word", "number", "string", '"'),
    *("export", "variable_name", "=", "=="),
    *("file_redirect", "file_descriptor", ">", ">&"),
}
# These redirections write to no file.
_HARMLESS_REDIRECTION = r"(?:2>&1|2?>[ \t]*/dev/null)(?![^\s;&|])"
_SEPARATE_REDIRECTION = re.compile(rf"(?<=[ \t]){_HARMLESS_REDIRECTION}")
_ONLY_REDIRECTIONS = re.compile(rf"(?:[ \t]+{_HARMLESS_REDIRECTION})*")

_QUOTING = r"""\\.|'[^']*+'|"(?:\\.|[^"\\])*+\""""
_QUOTED_TEXT = re.compile(_QUOTING, re.DOTALL)
_ROUGH_TOKEN = re.compile(
    rf"""(?P<word>(?:{_QUOTING}|[^'"\\();<>|&`\n \t\r])++)|(?P<unclosed>['"\\])|[();<>|&`\n]""",
    re.DOTALL,
)


@immutable
class PlainLine:
    """A command line that holds only literal words, joined by `&&`, `||`, `;` and `|`."""

    commands: list[Words]
    operators: set[str]
    patterns: set[str]  # The shell expands these words, which have a wildcard outside quotes.


def plain_line(line: str) -> PlainLine | None:
    """Return what a line runs, or None if its text alone does not determine that."""
    if re.search(r"[$`\n\0]", line):
        return None
    root = shell.parse(line)
    if root is None or not all(_is_plain(node) for node in root.walk()):
        return None

    commands = []
    patterns = set()
    for command in _simple_commands(root):
        words = shell.command_words(command)
        if not words or any(left.end == right.start for left, right in pairwise(words)):
            return None  # The parser has split what is one word to the shell.
        commands.append([_unquote(word.text) for word in words])
        patterns |= {_unquote(word.text) for word in words if _is_pattern(word)}

    operators = {node.type for node in root.walk() if node.type in _OPERATORS}
    return PlainLine(commands, operators, patterns)


def possible_commands(line: str) -> list[Words]:
    """Return every simple command that a line may run, and some text that only looks like one."""
    commands = _guess_commands(line)
    for words in _parsed_commands(line):
        commands.append(words)
        program_and_arguments = _without_assignments(words)
        if program_and_arguments and program_and_arguments != words:
            commands.append(program_and_arguments)
    return commands


def listed_commands(line: str) -> list[Words]:
    """Return the simple commands that a person allows by allowing a line.

    Both readings must agree, so that neither a file's name nor a command in quotes is among them.
    """
    guessed = {tuple(words) for words in _guess_commands(line)}
    return [words for words in _parsed_commands(line) if tuple(words) in guessed]


def is_same_line(line: str, other: str) -> bool:
    """Say whether `line` is `other`, apart from redirections at its end that write to no file."""
    return line.startswith(other) and bool(_ONLY_REDIRECTIONS.fullmatch(line, len(other)))


def split_at_operators(line: str) -> list[str]:
    """Return the text of each command in a list or a pipeline. An unclear line stays whole."""
    root = shell.parse(line)
    if root is None:
        return [line.strip()]

    cuts = [(statement.end, statement.end) for statement in root.children]
    for node in root.walk():
        if node.is_token and all(ancestor.type in _CHAINS for ancestor in node.ancestors()):
            cuts.append((node.start, node.end))

    parts = []
    position = 0
    for start, end in sorted(cuts):
        parts.append(line[position:start].strip())
        position = end
    return [part for part in parts if part]


def _is_plain(node: Node) -> bool:
    if node.type == "file_redirect":
        return _is_harmless_redirection(node)
    if node.type == "redirected_statement" and node.children[0].type == "file_redirect":
        return False  # No command stands before it.
    if node.type == "word":
        return " " not in shell.mask(node.text)  # The parser joins brackets across a blank.
    if node.type == "concatenation":
        return all(left.end == right.start for left, right in pairwise(node.children))
    return node.type in _PLAIN_NODES


def _is_harmless_redirection(redirection: Node) -> bool:
    match = _SEPARATE_REDIRECTION.match(redirection.source, redirection.start)
    if match is None:
        return False
    arguments = shell.arguments_after(redirection)
    target = redirection.children[-len(arguments) - 1]
    # After anything but a command, the arguments would belong to no command that is judged.
    statement = redirection.parent
    is_attached = statement is not None and statement.type in ("command", "redirected_statement")
    return is_attached and target.end == match.end()


def _simple_commands(root: Node) -> list[Node]:
    """Return the simple commands at any depth. An assignment that stands alone counts as one."""
    commands = []
    for node in root.walk():
        is_argument = node.parent is not None and node.parent.type in _COMMANDS
        if node.type in _COMMANDS and not is_argument:
            commands.append(node)
    return commands


def _is_pattern(word: Node) -> bool:
    unquoted = [node for node in word.walk() if not node.children and node.type not in _QUOTED]
    return any(wildcards.has_wildcard(shell.mask(node.text)) for node in unquoted)


def _parsed_commands(line: str) -> list[Words]:
    root = shell.parse(line)
    if root is None:
        return []
    return [
        [_unquote(word.text) for word in shell.command_words(command)]
        for command in _simple_commands(root)
    ]


def _guess_commands(line: str) -> list[Words]:
    """Split a line at everything outside quotes that looks like an operator.

    This never allows anything. It lets a deny rule see a line that cannot be parsed, of which a
    shell may still run a part, and the body of a here-document, which may be fed to a shell.
    """
    commands: list[Words] = [[]]
    for token in _ROUGH_TOKEN.finditer(_SEPARATE_REDIRECTION.sub("", line)):
        if token["unclosed"]:
            return []
        if token["word"]:
            commands[-1].append(_unquote(token["word"]))
        else:
            commands.append([])
    return [words for words in commands if words]


def _without_assignments(words: Words) -> Words:
    """Return `make` for `CC=gcc make`."""
    for index, word in enumerate(words):
        if not re.match(r"\w+=", word):
            return words[index:]
    return []


def _unquote(word: str) -> str:
    """Return a word as its program gets it, if it holds no expansion."""
    return _QUOTED_TEXT.sub(_remove_quoting, word)


def _remove_quoting(match: re.Match[str]) -> str:
    quoted = match[0]
    if quoted.startswith("\\"):
        return quoted[1]
    if quoted.startswith("'"):
        return quoted[1:-1]
    return re.sub(r'\\(["\\])', r"\1", quoted[1:-1])
