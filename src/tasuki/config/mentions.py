"""Finds the `@name` at the start of what a person typed. Anywhere else, `@name` is only text."""

import re

from tasuki.config.catalog import Catalog
from tasuki.domain.errors import NotFound
from tasuki.domain.messages import Message
from tasuki.domain.profiles import key

_MENTION = re.compile(r"\s*[@＠](\S+)")
# A name ends at a space or at punctuation. Japanese may follow without either of those, so a name
# can also end where the script changes.
_END_OF_NAME = r"$|[:,、，：。]|(?<=[!-~！-～])[^!-~！-～]|(?<![\u3041-\u3096])[\u3041-\u3096]"
_AFTER_NAME = ":,、，：。　 \t\n"
_LONGEST_NAME = 100
_TYPO_SIMILARITY = 0.8


def split(typed: str, catalog: Catalog) -> tuple[str | None, str]:
    """Return the profile that the text begins with, if any, and the rest of the text."""
    mention = _MENTION.match(typed)
    if not mention:
        return None, typed

    word = mention[1][:_LONGEST_NAME]
    for length in range(len(word), 0, -1):
        name = word[:length]
        if re.compile(_END_OF_NAME).match(word, length) and catalog.knows(name):
            rest = typed[mention.start(1) + length :]
            return name, rest.lstrip(_AFTER_NAME)

    unknown_name = key(re.split(r"[:,、：]|(?<=[a-zA-Z0-9])(?=[^\x00-\x7f])", word)[0])
    _refuse_typo(unknown_name, catalog)
    catalog.notices.append(Message("catalog.mention_is_text", name=unknown_name))
    return None, typed


def _refuse_typo(name: str, catalog: Catalog) -> None:
    import difflib

    if not re.fullmatch(r"[\w-]+", name):
        return
    nearest = difflib.get_close_matches(name, catalog.profiles, n=1, cutoff=_TYPO_SIMILARITY)
    if nearest:
        raise NotFound("catalog.mention_misspelled", name=name, nearest=nearest[0])
