"""The page shows a question from its code if that has a translation, and otherwise as it was stored."""

import pytest

from tasuki.domain.messages import template_of
from tasuki.web import language

QUESTION = {"text": "As stored.", "code": "questions.paused", "params": {"steps": "verify"}}


@pytest.fixture(autouse=True)
def one_translation(monkeypatch):
    monkeypatch.setattr(
        language, "JAPANESE", {template_of("questions.paused"): "次は {steps} です。"}
    )


def test_a_question_with_a_translation_is_shown_from_its_code():
    assert language.question_text("ja", QUESTION) == "次は verify です。"


def test_english_is_always_the_stored_text():
    assert language.question_text("en", QUESTION) == "As stored."


@pytest.mark.parametrize(
    "difference",
    [
        {"code": "questions.note_needed"},
        {"code": "questions.of_a_later_version"},
        {"code": "later_area.question"},
        {"params": {}},
        {"params": {"steps": {"code": "later_area.steps", "params": {}}}},
    ],
)
def test_a_question_that_cannot_be_translated_keeps_its_stored_text(difference):
    assert language.question_text("ja", QUESTION | difference) == "As stored."
