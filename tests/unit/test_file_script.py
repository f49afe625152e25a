"""The built-in agent's file tools, on files as people really save them."""

import os

import pytest

from tasuki.runners.api.tools import file_script
from tasuki.runners.api.tools.file_script import Failed

ROOM = 1000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\r\nb\r\nc\r\n", b"x\r\ny\r\nc\r\n"),
        (b"\xef\xbb\xbfa\nb", b"\xef\xbb\xbfx\ny"),
        ("a\nb\n# 請求".encode("cp932"), "x\ny\n# 請求".encode("cp932")),
    ],
)
def test_an_edit_keeps_line_ends_and_every_other_byte(path, before, after):
    path.write_bytes(before)
    file_script.edit(path, ROOM, "a\nb", "x\ny")
    assert path.read_bytes() == after


@pytest.mark.parametrize(
    ("content", "old", "new", "words"),
    [
        (b"a a", "a", "b", "2 times"),
        (b"a", "", "b", "is empty"),
        ("a 請求".encode("cp932"), "a", "合計", "not in UTF-8"),
    ],
)
def test_a_doubtful_edit_changes_nothing(path, content, old, new, words):
    path.write_bytes(content)
    with pytest.raises(Failed, match=words):
        file_script.edit(path, ROOM, old, new)
    assert path.read_bytes() == content


def test_the_pages_of_a_long_file_add_up_to_it(path):
    lines = [f"行 {number}" for number in range(1000)]
    path.write_text("\n".join(lines))

    seen = []
    while len(seen) < len(lines):
        page = file_script.read(path, ROOM, len(seen) + 1)["text"].split("\n")
        seen += [line for line in page if not line.startswith("[")]
        assert page[-1] in (lines[-1], f"[There is more. Read on with line {len(seen) + 1}.]")
    assert seen == lines


def test_a_short_file_is_shown_whole_whatever_line_is_asked_for(path):
    path.write_text("a\nb\n")
    assert file_script.read(path, ROOM, 50) == {"text": "a\nb"}


def test_a_pipe_is_not_opened(path):
    os.mkfifo(path)
    with pytest.raises(Failed, match="not a regular file"):
        file_script.read(path, ROOM, 1)
    with pytest.raises(Failed, match="not a regular file"):
        file_script.write(path, ROOM, "x")
