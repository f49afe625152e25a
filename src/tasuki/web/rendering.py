"""Templates, and the filters that keep people's and agents' text only text."""

import json
from datetime import datetime
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nh3
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.requests import Request

from tasuki.board.read.records import get_report
from tasuki.board.read.workspaces import recent_repos
from tasuki.domain import text, times
from tasuki.domain.messages import Message
from tasuki.web import language

LONGEST = 60_000  # bytes of one text on a page

# Without the image rule, a picture is a link that loads nothing until it is followed.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={"a": {"href"}, "ol": {"start"}},
    set_tag_attribute_values={
        "a": {"target": "_blank"},
        "pre": {"tabindex": "0"},
        "table": {"tabindex": "0"},
    },
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)


def render(request: Request, template: str, **context: Any) -> str:
    theme = request.cookies.get("tasuki-theme")
    shared = {"theme": theme if theme in ("light", "dark") else None}
    return _environment(language.of(request)).get_template(template).render(shared | context)


@lru_cache(512)
def markdown(source: str) -> Markup:
    return Markup(_CLEANER.clean(_MARKDOWN.render(text.plain(source))))


def _millis(time: str | int) -> int:
    return time if isinstance(time, int) else round(datetime.fromisoformat(time).timestamp() * 1000)


@cache
def _environment(tongue: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: (
            text.plain(value) if type(value) is str else "" if value is None else value
        ),
    )
    environment.globals |= {"_": partial(language.say, tongue), "language": tongue}
    environment.globals |= {"recent_repos": recent_repos, "get_report": get_report}
    environment.filters |= {
        "label": partial(language.label, tongue),
        "message": Message.from_json,
        "markdown": lambda source: markdown(text.clip(source, LONGEST, "`tasuki show` has it all")),
        "clip": lambda source, most=LONGEST: text.clip(source, most, log=True),
        "line": text.one_line,
        "dollars": text.dollars,
        "span": times.span,
        "iso": times.iso,
        "millis": _millis,
        "when": lambda time: times.local(_millis(time))[:-3],
        "number": "{:,}".format,
        "part": partial(quote, safe=""),
        "json": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
    }
    for name in (
        environment.list_templates()
    ):  # all now, so that an upgrade on disk does not mix with this code
        environment.get_template(name)
    return environment
