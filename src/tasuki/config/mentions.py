"""`@name` at the start of what a person typed. In any other text it is only text."""

import difflib
import re

from tasuki.config.catalog import Catalog
from tasuki.domain.errors import NotFound
from tasuki.domain.profiles import key

_MENTION = re.compile(r"\s*[@＠](\S+)")
_GOES_ON = re.compile(r"[a-z0-9_/@-]|\.\w")  # as in @types/node. Japanese may follow a name without a space


def split(typed: str, catalog: Catalog) -> tuple[str | None, str]:
    """The profile that is named, and the words after it."""
    if not (found := _MENTION.match(typed)):
        return None, typed
    word = found[1][:100]
    for length in range(len(word), 0, -1):
        if not _GOES_ON.match(key(word[length:]) or " ") and catalog.knows(word[:length]):
            return word[:length], typed[found.start(1) + length :].lstrip(":,、，：　 \t\n")
    name = key(re.split(r"[:,、：]|(?<=[a-zA-Z0-9])(?=[^\x00-\x7f])", word)[0])
    if nearest := difflib.get_close_matches(name, catalog.profiles, n=1, cutoff=0.8):
        raise NotFound(
            f"There is no profile {name!r}. Did you mean @{nearest[0]}? To keep it as text, start with another word."
        )
    catalog.notices.append(f"There is no profile {name!r}, so @{name} is only text.")
    return None, typed
