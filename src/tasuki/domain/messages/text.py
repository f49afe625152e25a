"""Pieces that join other texts."""

TEXTS = {
    "text.verbatim": "{text}",
    "text.list": "{names:commas}",
    "text.and_more": "{names:commas} and {count:,} more",
    "text.alternatives": "{names:commas} or {last}",
    "text.sentences": "{parts:sentences}",
    "text.lines": "{parts:lines}",
    "text.paragraphs": "{parts:paragraphs}",
}
