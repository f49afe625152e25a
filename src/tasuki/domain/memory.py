"""A profile's notes, and finding them again in English or Japanese."""

import math
import re
import unicodedata
from collections.abc import Sequence

from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

_KANJI, _KATAKANA, _HIRAGANA = "\u3400-\u9fff々", "\u30a1-\u30fa\u30fc", "\u3041-\u3096"
_RUNS = (
    f"([{_KANJI}]+)|([{_HIRAGANA}]+)|([{_KATAKANA}]+|[^\\W{_KANJI}{_KATAKANA}{_HIRAGANA}]+[+#]*)"
)
_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_FILLERS = {
    "a",
    "an",
    "and",
    "are",
    "do",
    "does",
    "for",
    "how",
    "in",
    "is",
    "of",
    "on",
    "or",
    "the",
    "to",
    "what",
}
_MOST_TERMS = 100


@immutable
class Note:
    id: int
    profile: str
    tenant: str  # "" for none
    text: str
    task: int | None  # where it was learnt; None if a person wrote it
    written_at: int
    repo: str = ""  # The repository or `dir:` folder that it belongs to; "" for tasks with neither.
    shared: bool = False  # A person has made it available in every repository.


def search(notes: Sequence[Note], query: str) -> list[Note]:
    """Those that share a term with the query. Rare terms count most, and equals keep their order."""
    texts = [_plain(note.text).translate(_TO_KATAKANA) for note in notes]
    scores = [0.0] * len(notes)
    for term in _terms(query):
        holders = [index for index, text in enumerate(texts) if term.search(text)]
        for index in holders:
            scores[index] += math.log(1 + len(notes) / len(holders))
    ranked = sorted(zip(scores, notes, strict=True), key=lambda pair: -pair[0])
    return [note for score, note in ranked if score]


def _plain(text: str) -> str:
    """Without the accents of Latin letters."""
    return unicodedata.normalize(
        "NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", folded(text)))
    )


def _terms(query: str) -> list[re.Pattern[str]]:
    """Japanese has no spaces, so it is cut where the script changes, and compounds of kanji into pairs."""
    telling, weak = list[str](), list[str]()
    for kanji, hiragana, word in re.findall(_RUNS, _plain(query)):
        if kanji:
            telling += [kanji[start : start + 2] for start in range(max(len(kanji) - 1, 1))]
        elif hiragana:  # after another script, short runs are particles and endings
            word = re.sub("(?<=..)[はがのをにでともへ]$", "", hiragana)
            (telling if len(word) > 3 or not (telling or weak) else weak).append(
                word.translate(_TO_KATAKANA)
            )
        elif word.isascii():  # from the start of a word, and without its ending
            stem = re.escape(re.sub("(?<=....)(ies|ing|ment|ed|es|[esy])$|(?<=...)s$", "", word))
            (weak if word in _FILLERS else telling).append(
                f"(?<![a-z0-9]){stem}" + "(?![a-z+#])" * (len(word) < 3)
            )
        else:
            telling.append(re.escape(word.rstrip("ー") or word))
    return [re.compile(term) for term in list(dict.fromkeys(telling or weak))[:_MOST_TERMS]]
