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
        (b"a", "a", "a", "are the same"),
        ("a 請求".encode("cp932"), "a", "合計", "not in UTF-8"),
    ],
)
def test_a_doubtful_edit_changes_nothing(path, content, old, new, words):
    path.write_bytes(content)
    with pytest.raises(Failed, match=words):
        file_script.edit(path, ROOM, old, new)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("before", "after"), [("a\nb", "x\ny"), (r'print("a\nb")', r'print("x\ny")')]
)
def test_an_escaped_line_end_is_a_real_one_unless_the_file_has_it_so(path, before, after):
    path.write_text(before)
    file_script.edit(path, ROOM, r"a\nb", r"x\ny")
    assert path.read_text() == after


@pytest.mark.parametrize(
    ("before", "after"), [(b"a", b"a\nb\n"), (b"a\r\n", b"a\r\nb\r\n"), (b"", b"b\n")]
)
def test_an_empty_old_text_appends(path, before, after):
    path.write_bytes(before)
    file_script.edit(path, ROOM, "", "b\n")
    assert path.read_bytes() == after


def test_the_guard_refuses_to_break_python_but_not_to_change_what_it_cannot_read(tmp_path):
    path = tmp_path / "app.py"
    path.write_text("def main():\n    return 1\n")
    with pytest.raises(Failed, match=r"    if True:\nreturn 2"):
        file_script.edit(path, ROOM, "return 1", "if True:\nreturn 2", is_guarded=True)
    assert path.read_text() == "def main():\n    return 1\n"

    path.write_text("print 1\n")
    file_script.edit(path, ROOM, "1", "2", is_guarded=True)
    assert path.read_text() == "print 2\n"


def test_a_write_keeps_the_byte_order_mark_and_windows_line_ends(path):
    path.write_bytes(b"\xef\xbb\xbfa\r\nb\n")
    file_script.write(path, ROOM, "x\ny\n")
    assert path.read_bytes() == b"\xef\xbb\xbfx\r\ny\r\n"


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
