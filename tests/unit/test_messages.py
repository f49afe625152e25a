"""Every code in the source has a text, and every text gets the parameters that it names."""

import ast
import json
import re
from pathlib import Path
from string import Formatter

import pytest
from support.messages import catalog

import tasuki
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, one_of, some_of, unknown
from tasuki.domain.messages.formatting import FORMATS

SOURCE = Path(tasuki.__file__).parent
CATALOG = catalog()
TAKES_A_CODE = re.compile(
    r"Message|Invalid|Refused|NotFound|OverLimit|RunEnded|Program(Failed|Killed)|StorageError"
)


@pytest.fixture(scope="module")
def nodes():
    """Every node of the source outside the catalog, with its file."""
    paths = [path for path in SOURCE.rglob("*.py") if "\nTEXTS" not in path.read_text()]
    return [(path, node) for path in paths for node in ast.walk(ast.parse(path.read_text()))]


def calls_with_a_literal(nodes):
    for path, node in nodes:
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            yield f"{path.relative_to(SOURCE)}:{node.lineno}", node, node.args[0].value


def parameters_of(code):
    forms = CATALOG[code]
    names = {name for form in forms for _, name, _, _ in Formatter().parse(form) if name}
    return names | {"count"} if len(forms) > 1 else names


def test_every_code_in_the_source_has_a_text(nodes):
    for place, call, code in calls_with_a_literal(nodes):
        if TAKES_A_CODE.fullmatch(ast.unparse(call.func)):
            assert code in CATALOG, place


def test_no_error_is_built_from_a_formatted_sentence(nodes):
    for path, node in nodes:
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.JoinedStr):
            is_a_noun = ast.unparse(node.args[0]).startswith("f'nouns.")
            assert is_a_noun or not TAKES_A_CODE.fullmatch(ast.unparse(node.func)), (
                f"{path}:{node.lineno}"
            )


def test_every_message_gets_the_parameters_that_its_text_names(nodes):
    for place, call, code in calls_with_a_literal(nodes):
        given = {keyword.arg for keyword in call.keywords}
        if TAKES_A_CODE.fullmatch(ast.unparse(call.func)) and code in CATALOG and None not in given:
            assert parameters_of(code) <= given, place


def test_every_text_is_used(nodes):
    literals = {node.value for _, node in nodes if isinstance(node, ast.Constant)}
    unused = [
        code
        for code in CATALOG
        if code not in literals and not code.startswith(("nouns.", "text."))
    ]
    assert unused == []


def test_every_format_exists():
    for code, forms in CATALOG.items():
        for form in forms:
            for _, _, spec, _ in Formatter().parse(form):
                assert not spec or spec in FORMATS or not spec.isalpha() or len(spec) == 1, code


def test_a_stored_message_reads_the_same():
    cause = Invalid(unknown("step", "tset", ["test", "lint"]))
    message = Message(
        "text.lines",
        parts=[cause, Path("/a {b}"), None, some_of(list("abcd"), 2), one_of(list("xyz"))],
    )
    stored = Message.from_json(json.loads(json.dumps(message.to_json())))
    assert stored == message
    assert str(stored).splitlines() == [
        "Unknown step 'tset'. Did you mean 'test'? The known names are: lint, test.",
        "/a {b}",
        "a, b and 2 more",
        "x, y or z",
    ]


def test_only_templates_are_translated_and_only_parameters_are_masked():
    message = Message("text.sentences", parts=[one_of(["or", "key"])])
    assert message.render(lambda template: template.replace(" or ", " / ")) == "or / key"
    assert str(message.with_texts(str.upper)) == "OR or KEY"
