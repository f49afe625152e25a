"""Works out how a shell would treat a variable at some place in a command.

A cell reaches a command as a variable. That keeps it text only if the variable is quoted to suit
its place, and if nothing there evaluates the value. A place of any other kind is refused.
"""

from enum import Enum, auto

from tasuki.config.shell_evaluation import COMMANDS, is_arithmetic, is_code
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.shell import Node


class Quoting(Enum):
    """What surrounds a variable."""

    NONE = auto()
    SINGLE = auto()
    DOUBLE = auto()
    ARITHMETIC = auto()
    HERE_DOCUMENT = auto()
    UNKNOWN = auto()


@immutable
class Place:
    quoting: Quoting
    is_code: bool = False  # Something would evaluate the value, so only a number is safe.


# These pass the value of a variable on as it is.
_TRANSPARENT = {
    *COMMANDS,
    *("program", "list", "pipeline", "subshell", "compound_statement", "negated_command"),
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
    *("for_statement", "while_statement", "c_style_for_statement", "do_group"),
    "function_definition",
    *("redirected_statement", "file_redirect", "command_substitution", "process_substitution"),
    *("command_name", "variable_assignment", "variable_assignments", "array"),
    *("concatenation", "string", "translated_string"),
    *("unary_expression", "binary_expression", "parenthesized_expression", "ternary_expression"),
}
_TEXT_OPERATORS = ("-", ":-", "+", ":+", "#", "##", "%", "%%")  # As in ${name:-text}.


def place_of(root: Node, start: int, end: int) -> Place:
    """Describe the place of the `${variable}` that stands between two positions of a command."""
    if _follows_here_document(root, start):
        return Place(Quoting.HERE_DOCUMENT)

    node = _innermost_node(root, start, end)
    if node.type == "comment":
        return Place(Quoting.NONE)
    is_expanded = node.type == "expansion" and node.text.strip() == root.source[start:end]
    if not (is_expanded or node.type == "raw_string"):
        return Place(Quoting.UNKNOWN)
    if not all(_is_understood(ancestor, start) for ancestor in node.ancestors()):
        return Place(Quoting.UNKNOWN)

    return Place(_quoting_of(node), is_code(root, node, start))


def quote(reference: str, place: Place, placeholder: str) -> str:
    """Quote `${variable}` to suit its place, or refuse the placeholder that it stands for."""
    match place.quoting:
        case Quoting.NONE:
            return f'"{reference}"'
        case Quoting.SINGLE:
            return f"'\"{reference}\"'"
        case Quoting.DOUBLE | Quoting.ARITHMETIC:
            return reference
        case Quoting.HERE_DOCUMENT:
            raise Invalid("templating.cell_in_here_document", placeholder=placeholder)
        case Quoting.UNKNOWN:
            raise Invalid("templating.unclear_place", placeholder=placeholder)


def _follows_here_document(root: Node, position: int) -> bool:
    """Take a here-document to last to the end, because the parser can be wrong about its end."""
    redirections = ("heredoc_redirect", "herestring_redirect")
    return any(node.type in redirections and node.start < position for node in root.walk())


def _innermost_node(root: Node, start: int, end: int) -> Node:
    containing = [node for node in root.walk() if node.start <= start and end <= node.end]
    return containing[-1]


def _is_understood(node: Node, position: int) -> bool:
    if node.type == "expansion":
        operators = [child for child in node.children[1:] if child.is_token]
        return operators[0].type in _TEXT_OPERATORS and operators[0].end <= position
    return node.type in _TRANSPARENT or is_arithmetic(node, position)


def _quoting_of(node: Node) -> Quoting:
    if node.type == "raw_string":
        return Quoting.SINGLE
    for ancestor in node.ancestors():
        if ancestor.type == "string":
            return Quoting.DOUBLE
        if is_arithmetic(ancestor, node.start):
            return Quoting.ARITHMETIC
        if ancestor.type in ("command_substitution", "expansion"):  # Quotes start again in these.
            break
    return Quoting.NONE
