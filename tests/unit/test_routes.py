"""A route notices every way in which its path can lead elsewhere for a while, and little else."""

import pytest
from support.files import write

from tasuki.runners.routes import Route


@pytest.fixture
def top(tmp_path):
    write(tmp_path, {"a/b/file": "", "other/file": ""})
    (tmp_path / "link").symlink_to("other/../a")
    return tmp_path


def replace_for_a_while(path):
    aside = path.with_name("aside")
    exists = path.exists()
    if exists:
        path.rename(aside)
    path.symlink_to("/")
    path.unlink()
    if exists:
        aside.rename(path)


@pytest.mark.parametrize(
    ("path", "replaced"),
    [
        ("a/b/file", "a"),
        ("a/b/file", "a/b"),
        ("a/b/file", "a/b/file"),
        ("a/b/new", "a/b/new"),
        ("a/new/file", "a/new"),
        ("link/b/file", "link"),
        ("link/b/file", "other"),
        ("link/b/file", "a/b"),
    ],
)
def test_a_name_that_was_replaced_and_put_back_is_noticed(top, path, replaced):
    route = Route(top / path)
    assert not route.has_changed()
    replace_for_a_while(top / replaced)
    assert route.has_changed()


@pytest.mark.parametrize("written", ["a/b/file", "a/b/neighbour", "a/neighbour", "neighbour"])
def test_a_file_that_grows_or_gets_a_neighbour_keeps_its_route(top, written):
    route = Route(top / "link/b/file")
    (top / written).write_text("more")
    assert not route.has_changed()


def test_a_circle_of_links_is_never_certain(top):
    (top / "circle").symlink_to("circle")
    assert Route(top / "circle").has_changed()
