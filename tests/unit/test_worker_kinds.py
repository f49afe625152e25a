"""A worker knows what to do for every kind of task."""

import pytest

from tasuki.domain.task_kinds import TaskKind
from tasuki.worker import kinds


@pytest.mark.parametrize("kind", TaskKind)
def test_every_kind_has_a_module_with_both_functions(kind):
    module = kinds.load(kind)
    assert callable(module.attempt)
    assert callable(module.finish)
