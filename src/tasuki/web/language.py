"""English and Japanese. A text is its own key, and ja.toml holds the Japanese."""

import re
import tomllib
from pathlib import Path

from starlette.requests import Request

from tasuki.domain.messages import Message

JAPANESE: dict[str, str] = tomllib.loads((Path(__file__).parent / "ja.toml").read_text("utf-8"))

# States, outcomes, kinds of question and choices whose names do not read well as they stand.
NAMES = {
    "todo": "To do",
    "pr": "Open PR",
    "changes": "Request changes",
    "fix": "Let the agent fix it",
    "manual": "Fix by hand",
    "skip": "Skip the check",
    "raise": "Allow more",
    "once": "Allow once",
    "always": "Always allow",
    "wait": "Keep waiting",
    "cancel": "Cancel task",
    "input": "Question",
    "cap": "Cap reached",
    "slow": "Running long",
    "transient": "Passing error",
    "unreported": "No verdict",
}


def of(request: Request) -> str:
    """What the person chose, or else the first of the two that their browser asks for."""
    wishes = (
        f"{request.cookies.get('tasuki-language', '')},{request.headers.get('accept-language', '')}"
    )
    return next(iter(re.findall(r"(?:^|,)\s*(en|ja)\b", wishes.lower())), "en")


def say(language: str, template: str, /, **values: object) -> str:
    shown = JAPANESE.get(template, template) if language == "ja" else template
    return shown.format(**{name: translate(language, value) for name, value in values.items()})


def translate(language: str, text: object) -> str:
    """Only Tasuki's own phrases: what people and agents wrote stays as it is."""
    if isinstance(text, Message) and language == "ja":
        return text.render(lambda template: JAPANESE.get(template, template))
    return str(text)


def label(language: str, name: str) -> str:
    english = NAMES.get(name) or name.replace("_", " ").capitalize()
    return JAPANESE.get(english, english) if language == "ja" else english
