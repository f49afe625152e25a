"""Parses the YAML at the top of a profile, and refuses what is ambiguous or would exhaust the parser."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import KIB
from tasuki.domain.text import folded, one_line

if TYPE_CHECKING:
    import yaml

_LONGEST = 64 * KIB
_MOST_VALUES = 2000
_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


def split(text: str) -> re.Match[str] | None:
    """Match a file that has front matter. The first group is that, and the second is the rest."""
    found = _FENCED.match(text)
    if found and len(found[1]) > _LONGEST:
        raise Invalid(f"its front matter is longer than {_LONGEST:,} characters.")
    return found


def parse(text: str, is_setting: Callable[[str], bool] = lambda _: True) -> Any:
    """Return every value as the text that was typed, or raise `yaml.YAMLError`.

    YAML's own types would turn `command: true` or `name: no` into something else.
    A top-level key may be repeated only if `is_setting` says that it has no meaning.
    """
    import yaml

    loader = yaml.BaseLoader(text)
    root = loader.get_single_node()
    if root is None:
        return None
    _check_values(root)
    if isinstance(root, yaml.MappingNode):
        refuse_repeats(filter(is_setting, _keys(root)))
    return loader.construct_document(root)


def refuse_repeats(keys: Iterable[str], spelling: Callable[[str], str] | None = None) -> None:
    """Refuse a key that is given twice. By default, its case and its word breaks make no difference."""
    seen = set()
    for key in keys:
        name = (spelling or bare)(key)
        if name in seen:
            raise Invalid(f"it gives {one_line(key)} twice. Keep only one.")
        seen.add(name)


def bare(name: str) -> str:
    """Return a key without the differences between its spellings."""
    return re.sub(r"[-_\s]", "", folded(name))


def _check_values(root: "yaml.Node") -> None:
    """Visit every value as often as aliases repeat it, and stop as soon as that is too much."""
    import yaml

    waiting = [root]
    values = characters = 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            characters += len(node.value)
        elif isinstance(node, yaml.SequenceNode):
            values += len(node.value)
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            values += len(node.value)
            waiting += [part for pair in node.value for part in pair]
            if "<<" in _keys(node):
                raise Invalid("it merges keys with `<<`. Write each key out.")
            if node is not root:
                refuse_repeats(_keys(node), spelling=str)
        if values > _MOST_VALUES or characters > _LONGEST:
            raise Invalid(
                f"its front matter has more than {_MOST_VALUES:,} values or {_LONGEST:,} characters, "
                "counting each use of an alias."
            )


def _keys(mapping: "yaml.MappingNode") -> list[str]:
    return [key.value for key, _ in mapping.value if isinstance(key.value, str)]
