"""`@name` at the start of what a person typed. In any other text it is only text."""

import re

from tasuki.config.catalog import Catalog
from tasuki.domain.errors import NotFound
from tasuki.domain.profiles import key

_MENTION = re.compile(r"\s*[@＠](\S+)")
# A name ends at a space or a pause. Japanese may follow without one, where the script changes.
_ENDS = re.compile(r"$|[:,、，：。]|(?<=[!-~！-～])[^!-~！-～]|(?<![\u3041-\u3096])[\u3041-\u3096]")


def split(typed: str, catalog: Catalog) -> tuple[str | None, str]:
    """The profile that is named, and the words after it."""
    import difflib

    if not (found := _MENTION.match(typed)):
        return None, typed
    word = found[1][:100]
    for length in range(len(word), 0, -1):
        if _ENDS.match(word, length) and catalog.knows(word[:length]):
            return word[:length], typed[found.start(1) + length :].lstrip(":,、，：。　 \t\n")
    name = key(re.split(r"[:,、：]|(?<=[a-zA-Z0-9])(?=[^\x00-\x7f])", word)[0])
    if re.fullmatch(r"[\w-]+", name) and (
        nearest := difflib.get_close_matches(name, catalog.profiles, n=1, cutoff=0.8)
    ):
        raise NotFound(
            f"There is no profile {name!r}. Did you mean @{nearest[0]}? To keep it as text, start with another word."
        )
    catalog.notices.append(f"There is no profile {name!r}, so @{name} is only text.")
    return None, typed
