"""A profile's notes, and how to search them in English or Japanese."""

import math
import re
import unicodedata
from collections.abc import Sequence

from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

_KANJI = "\u3400-\u9fff々"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_HIRAGANA = "\u3041-\u3096"
_OTHER_WORD = f"[^\\W{_KANJI}{_KATAKANA}{_HIRAGANA}]+[+#]*"  # It matches C++ and C# too.
# Japanese has no spaces, so a query is cut where the script changes.
_SEGMENT = f"([{_KANJI}]+)|([{_HIRAGANA}]+)|([{_KATAKANA}]+|{_OTHER_WORD})"
_HIRAGANA_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_TRAILING_PARTICLE = "(?<=..)[はがのをにでともへ]$"
_LONGEST_PARTICLE = 3

_ACCENT = "[\u0300-\u036f]"
_ENGLISH_ENDING = "(?<=....)(ies|ing|ment|ed|es|[esy])$|(?<=...)s$"
_SHORTEST_PREFIX = 3  # A shorter English word matches only a whole word.
_STOP_WORDS = {
    "a", "an", "and", "are", "do", "does", "for", "how",
    "in", "is", "of", "on", "or", "the", "to", "what",
}  # fmt: skip

_MOST_TERMS = 100


@immutable
class Note:
    """Something that a profile has learnt, which its later runs can use."""

    id: int
    profile: str
    tenant: str  # It is "" for a note without a tenant.
    text: str
    task: int | None  # The note was learnt in this task. It is None if a person wrote the note.
    written_at: int
    repo: str = ""  # It belongs to this repository or `dir:` folder, or to tasks with neither.
    shared: bool = False  # A person has made it available in every repository.


def search(notes: Sequence[Note], query: str) -> list[Note]:
    """Return the notes that share a term with the query, the best first.

    Rare terms count most. Notes with the same score keep their order.
    """
    texts = [_normalized(note.text).translate(_HIRAGANA_TO_KATAKANA) for note in notes]
    scores = [0.0] * len(notes)
    for term in _terms(query):
        matches = [index for index, text in enumerate(texts) if term.search(text)]
        for index in matches:
            scores[index] += math.log(1 + len(notes) / len(matches))

    ranking = sorted(range(len(notes)), key=scores.__getitem__, reverse=True)
    return [notes[index] for index in ranking if scores[index]]


def _normalized(text: str) -> str:
    """Remove the differences of case and width, and the accents of Latin letters."""
    decomposed = unicodedata.normalize("NFD", folded(text))
    return unicodedata.normalize("NFC", re.sub(_ACCENT, "", decomposed))


def _terms(query: str) -> list[re.Pattern[str]]:
    """Return a pattern for each term of a query. Weak terms count only if there are no others."""
    strong: list[str] = []
    weak: list[str] = []
    for kanji, hiragana, word in re.findall(_SEGMENT, _normalized(query)):
        if kanji:
            strong += _pairs(kanji)
        elif hiragana:
            term = re.sub(_TRAILING_PARTICLE, "", hiragana).translate(_HIRAGANA_TO_KATAKANA)
            # After another term, a few hiragana are a particle or the ending of a word.
            if (strong or weak) and len(term) <= _LONGEST_PARTICLE:
                weak.append(term)
            else:
                strong.append(term)
        elif word in _STOP_WORDS:
            weak.append(_english_pattern(word))
        elif word.isascii():
            strong.append(_english_pattern(word))
        else:
            # A word in katakana can be written with or without its last long vowel.
            strong.append(re.escape(word.rstrip("ー") or word))

    distinct = list(dict.fromkeys(strong or weak))
    return [re.compile(term) for term in distinct[:_MOST_TERMS]]


def _pairs(kanji: str) -> list[str]:
    """Cut a compound of kanji into overlapping pairs, since its words cannot be told apart."""
    if len(kanji) == 1:
        return [kanji]
    return [kanji[start : start + 2] for start in range(len(kanji) - 1)]


def _english_pattern(word: str) -> str:
    """Return a pattern for the words that begin with this word's stem."""
    stem = re.escape(re.sub(_ENGLISH_ENDING, "", word))
    if len(word) < _SHORTEST_PREFIX:
        return f"(?<![a-z0-9]){stem}(?![a-z+#])"
    return f"(?<![a-z0-9]){stem}"
