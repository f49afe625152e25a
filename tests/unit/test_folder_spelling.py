"""On macOS a folder can be typed in any case, and Tasuki stores the spelling on the disk."""

import sys
import unicodedata
from pathlib import Path

import pytest

from tasuki.config.new_workspace import parse_workspace


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    """`chosen(typed)` returns the folder of a task with `--workspace dir:TYPED`, as on macOS."""
    (tmp_path / "Code" / unicodedata.normalize("NFD", "データ")).mkdir(parents=True)
    monkeypatch.setattr(sys, "platform", "darwin")

    def folder(typed):
        record = parse_workspace(f"dir:{typed}", tmp_path, None, None)
        return str(Path(record.path).relative_to(tmp_path.resolve()))

    return folder


def test_the_stored_spelling_is_used(chosen, monkeypatch):
    with monkeypatch.context() as disk_that_ignores_case:
        disk_that_ignores_case.setattr(Path, "exists", lambda path: path.name != "New")
        assert chosen("code/データ") == unicodedata.normalize("NFD", "Code/データ")
        assert chosen("CODE/New") == "Code/New"


def test_a_disk_that_tells_cases_apart_gets_a_new_folder(chosen, tmp_path):
    if (tmp_path / "code").exists():
        pytest.skip("This disk ignores case.")
    assert chosen("code") == "code"
