"""`@immutable` behaves as `@dataclass(frozen=True)` does."""

from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace

import pytest

from tasuki.domain.immutable import immutable


@pytest.fixture(params=[immutable, dataclass(frozen=True)], ids=["ours", "the standard one"])
def point(request):
    @request.param
    class Point:
        x: int
        y: int = 2
        secret: tuple = field(default_factory=tuple, repr=False)

        def __post_init__(self):
            if self.x < 0:
                raise ValueError(self.x)

    return Point


def test_it_is_a_value(point):
    assert point(1) == point(y=2, x=1) != point(1, 3) != (1, 3, ())
    assert len({point(1), point(1, 2), point(2)}) == 2
    assert asdict(replace(point(1), y=5)) == {"x": 1, "y": 5, "secret": ()}
    assert "hidden" not in repr(point(1, secret=("hidden",)))
    with pytest.raises(FrozenInstanceError):
        point(1).x = 2
    with pytest.raises(ValueError, match="-1"):
        replace(point(1), x=-1)


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), ((1,), {"x": 1}), ((1,), {"z": 1}), ((1, 2, (), 4), {})]
)
def test_wrong_arguments_are_refused(point, values, named):
    with pytest.raises(TypeError):
        point(*values, **named)
