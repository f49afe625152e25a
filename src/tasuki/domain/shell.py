"""Parses shell commands with tree-sitter-bash, for code that must be sure what a command does.

That parser is made for editors, so it accepts some input that a shell reads differently. `parse`
checks each tree against the text, and returns None if there is any doubt. A caller must then take
the cautious course.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter

# The parser needs quadratic time on some broken input, and quadratic memory on a broken pipeline.
MAX_LENGTH = 10_000
_MAX_PIPES = 200
_MAX_PARENTHESES = 1000
_MAX_DEPTH = 150
# The parser keeps the delimiters of here-documents in 1,024 bytes, and overruns that buffer.
_MAX_DELIMITER_BYTES = 900
_BYTES_PER_DELIMITER = 8
_DELIMITER_LINE = re.compile(r"<<(?=(-?\s*+(?:\\.|[^\n])*+))", re.DOTALL)

# An escape, a lone `$`, or a character that is neither printable ASCII nor a shell's separator.
_MISREAD_CHARACTERS = re.compile(r"\\[^\w'\n]|(?<!\$)\$(?=[ \t])|[^\t\n -~]", re.ASCII)
# The parser takes these for comparisons even outside a test, as in `echo == title ==`.
_COMPARISON = re.compile(r"(?<!\S)=[=~]")
# The shell joins the text on both sides of such a line break, but the parser separates it.
_CONTINUED_WORD = re.compile(r"(?<![ \t])\\\n(?![ \t])")
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*")
_BLANKS_AND_NEWLINES = re.compile(r"(?:[ \t\n]|\\\n)*")
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r"[\"`]|\$[({\[]")
_ACTIVE_IN_BRACES = re.compile(r"(?<!\\)'|[\"`}]|\$[({\[]")
_ACTIVE_IN_A_WORD = re.compile(r"(?<!\\)'|[\"`\s;&|<>()]|\$[{\[]")
_BEFORE_A_WORD = " \t\n;&|("
_ON_ONE_LINE = ("command", "declaration_command", "file_redirect", "redirected_statement")


class Node:
    """A piece of a command. `type` is its name in the grammar of tree-sitter-bash."""

    def __init__(self, source: str, parsed: "tree_sitter.Node", parent: "Node | None") -> None:
        self.source = source  # This is the whole command.
        self.type = parsed.type
        self.is_token = not parsed.is_named  # An operator or a keyword has its text as its type.
        self.start = parsed.start_byte  # The parser sees one byte for each character.
        self.end = parsed.end_byte
        self.parent = parent
        self.children: list[Node] = []

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def ancestors(self) -> Iterator["Node"]:
        """Yield the nodes that contain this one, from the nearest to the root."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all that it contains, in the order of the text."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))


def parse(command: str) -> Node | None:
    """Return the tree of a command, or None if it is broken, too large or possibly misread."""
    if len(command) > MAX_LENGTH:
        return None
    masked = mask(command)
    if not _is_safe_to_parse(masked):
        return None
    return _checked_tree(command, masked) or _checked_tree(command, _COMPARISON.sub("%%", masked))


def _checked_tree(command: str, masked: str) -> Node | None:
    root = _build_tree(command, masked)
    if root and _missed_line_ends(root):
        masked = _with_semicolons(masked, _missed_line_ends(root))
        root = _build_tree(command, masked)

    if root is None or not all(_is_read_correctly(node, masked) for node in root.walk()):
        return None
    return root


def mask(text: str) -> str:
    """Put `%` in place of each character that is plain text to a shell but not to the parser.

    The parser skips an escaped space and a carriage return, and it can crash on a character outside
    ASCII. The length stays the same, so a position in the tree is also one in the original text.
    """
    return _MISREAD_CHARACTERS.sub(lambda match: "%" * len(match[0]), text)


def command_words(command: Node) -> list[Node]:
    """Return the name and the arguments of a simple command, without its redirections."""
    words = []
    for child in [*command.children, *_trailing_redirections(command)]:
        if child.type == "file_redirect":
            words += arguments_after(child)
        elif not child.type.endswith("_redirect"):
            words.append(child)
    return words


def arguments_after(redirection: Node) -> list[Node]:
    """Return `b` for `a >file b`. The parser takes it for a part of the redirection."""
    parts = [child for child in redirection.children if child.type != "file_descriptor"]
    if parts[0].type in (">&-", "<&-"):
        return parts[1:]
    return parts[2:]


def _trailing_redirections(command: Node) -> list[Node]:
    """Return the redirections after a command. The parser gives them to the whole pipeline."""
    for ancestor in command.ancestors():
        if ancestor.type == "redirected_statement" and ancestor.children[0].end == command.end:
            return ancestor.children[1:]
        if ancestor.end != command.end:
            break
    return []


def _is_safe_to_parse(masked: str) -> bool:
    if masked.count("|") > _MAX_PIPES or masked.count(")") > _MAX_PARENTHESES:
        return False
    if _CONTINUED_WORD.search(masked):
        return False

    delimiter_bytes = 0
    for match in _DELIMITER_LINE.finditer(masked):
        delimiter_bytes += len(match[1]) + _BYTES_PER_DELIMITER
        if delimiter_bytes > _MAX_DELIMITER_BYTES:
            return False
    return True


def _build_tree(command: str, masked: str) -> Node | None:
    """Run the parser, and copy its tree without recursion unless that is broken or too deep."""
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    parsed_root = parser.parse(masked.encode("ascii")).root_node
    if parsed_root.has_error:
        return None

    root = Node(command, parsed_root, None)
    root.start = 0
    root.end = len(command)

    pending = [(root, parsed_root, 0)]
    while pending:
        node, parsed, depth = pending.pop()
        if depth > _MAX_DEPTH:
            return None
        if node.type == "heredoc_body":  # The parser misses some of the expansions in it.
            continue
        for parsed_child in parsed.children:
            child = Node(command, parsed_child, node)
            node.children.append(child)
            pending.append((child, parsed_child, depth + 1))
    return root


def _missed_line_ends(root: Node) -> set[int]:
    """Find the newlines that the parser took for blanks, as it may after a pipeline of three."""
    positions = set()
    for node in root.walk():
        if node.type not in _ON_ONE_LINE:
            continue
        for left, right in pairwise(node.children):
            gap = node.source[left.end : right.start]
            if gap.lstrip(" \t").startswith("\n") and left.type != "comment":
                positions.add(left.end + gap.index("\n"))
    return positions


def _with_semicolons(text: str, positions: set[int]) -> str:
    characters = list(text)
    for position in positions:
        characters[position] = ";"
    return "".join(characters)


def _is_read_correctly(node: Node, masked: str) -> bool:
    """Say whether a shell would agree with the parser about where a node begins and ends."""
    if node.parent and not node.children:
        return _is_single_token(node, masked)

    # A shell ends backticks at the next one even within quotes, and reads escapes in them twice.
    is_in_backticks = node.type == "command_substitution" and node.text.endswith("`")
    if is_in_backticks and not re.fullmatch(r"\s*`[^`\\]*`", node.text):
        return False
    return _skips_only_blanks(node, masked)


def _skips_only_blanks(node: Node, masked: str) -> bool:
    """Say whether the parser has left out nothing but blanks between the children of a node."""
    blanks = _BLANKS if node.type in _ON_ONE_LINE else _BLANKS_AND_NEWLINES
    position = node.start
    for child in node.children:
        if not blanks.fullmatch(masked, position, child.start):
            return False
        position = child.end
    return bool(blanks.fullmatch(masked, position, node.end))


def _is_single_token(leaf: Node, masked: str) -> bool:
    """Say whether a leaf is free of anything that a shell would act on."""
    text = masked[leaf.start : leaf.end]
    if leaf.is_token:
        return text.strip() == leaf.type and leaf.type != "``"
    if leaf.type.startswith("heredoc_"):
        return True
    if leaf.type == "string_content":
        return not _ACTIVE_IN_DOUBLE_QUOTES.search(text)

    enclosing = _enclosing_types(leaf)
    if leaf.type in ("raw_string", "ansi_c_string"):
        # dash ends $'...' at an escaped quote, and in "${a:-'b'}" single quotes are plain text.
        return text.count("'") == 2 and "string" not in enclosing
    if "expansion" in enclosing:
        return leaf.type != "comment" and not _ACTIVE_IN_BRACES.search(text)

    starts_a_word = leaf.start == 0 or masked[leaf.start - 1] in _BEFORE_A_WORD
    if leaf.type == "comment":
        return starts_a_word and not enclosing
    if starts_a_word and text.startswith("#"):
        return False
    if re.fullmatch(r"[][{} ]+", text):  # The parser takes `{} {}` for one word, which is harmless.
        return True
    return not _ACTIVE_IN_A_WORD.search(text)


def _enclosing_types(leaf: Node) -> set[str]:
    """Return the kinds of quotes and braces that are open at a leaf, within its own command."""
    types = set()
    for ancestor in leaf.ancestors():
        if ancestor.type == "command_substitution":
            break
        if ancestor.type in ("string", "expansion", "arithmetic_expansion"):
            types.add(ancestor.type)
    return types
