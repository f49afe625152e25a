"""Parses the YAML at the top of a profile.

It refuses YAML that is ambiguous, or that would exhaust the parser.
"""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import KIB
from tasuki.domain.text import folded, one_line

if TYPE_CHECKING:
    import yaml

_MOST_CHARACTERS = 64 * KIB
_MOST_VALUES = 2000
_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


def split(text: str) -> re.Match[str] | None:
    """Match a file that has front matter. The first group is that, and the second is the rest."""
    match = _FENCED.match(text)
    if match and len(match[1]) > _MOST_CHARACTERS:
        raise Invalid("profile_files.front_matter_too_long", most=_MOST_CHARACTERS)
    return match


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
        refuse_repeats(key for key in _keys(root) if is_setting(key))
    return loader.construct_document(root)


def bare(name: str) -> str:
    """Return a key without the differences between its spellings."""
    return re.sub(r"[-_\s]", "", folded(name))


def refuse_repeats(keys: Iterable[str], spelling: Callable[[str], str] = bare) -> None:
    """Refuse a key that is given twice. By default, case and word breaks make no difference."""
    seen = set()
    for key in keys:
        name = spelling(key)
        if name in seen:
            raise Invalid("profile_files.key_given_twice", key=one_line(key))
        seen.add(name)


def _check_values(root: "yaml.Node") -> None:
    """Visit every value as often as aliases repeat it, and stop as soon as that is too much."""
    import yaml

    to_visit = [root]
    value_count = 0
    character_count = 0
    while to_visit:
        node = to_visit.pop()
        if isinstance(node, yaml.ScalarNode):
            character_count += len(node.value)
        elif isinstance(node, yaml.SequenceNode):
            value_count += len(node.value)
            to_visit.extend(node.value)
        elif isinstance(node, yaml.MappingNode):
            value_count += len(node.value)
            for key_and_value in node.value:
                to_visit.extend(key_and_value)
            if "<<" in _keys(node):
                raise Invalid("profile_files.merged_keys")
            if node is not root:
                refuse_repeats(_keys(node), spelling=str)

        if value_count > _MOST_VALUES or character_count > _MOST_CHARACTERS:
            raise Invalid(
                "profile_files.too_many_values", values=_MOST_VALUES, characters=_MOST_CHARACTERS
            )


def _keys(mapping: "yaml.MappingNode") -> list[str]:
    return [key.value for key, _ in mapping.value if isinstance(key.value, str)]
