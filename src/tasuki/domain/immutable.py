"""A frozen dataclass that costs nothing to define.

`@dataclass(frozen=True)` compiles six methods for each class, which would be a third of every command's
start. These are written once. `replace`, `fields` and `asdict` work as ever.
"""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


def stored_as(name: str, *, default: Any = MISSING, default_factory: Any = MISSING) -> Any:
    """Declare a field whose column or JSON key has another name.

    Stored names stay as they are, so that a worker that is running during an upgrade can finish.
    """
    return field(default=default, default_factory=default_factory, metadata={"stored_as": name})


@dataclass_transform(frozen_default=True, field_specifiers=(field, stored_as))
def immutable(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # otherwise one is made up, slowly
    own = fields(dataclass(init=False, repr=False, eq=False)(cls))  # type: ignore[arg-type]
    defaults = {one.name: one.default for one in own}
    unset = [(one.name, one.default_factory) for one in own if one.default is MISSING]

    def __init__(self: Any, /, *values: Any, **named: Any) -> None:
        given = dict(zip(defaults, values, strict=False), **named)
        state = defaults | given
        if len(given) != len(values) + len(named) or len(state) != len(defaults):
            raise TypeError(
                f"{cls.__name__} takes each of {', '.join(defaults)} at most once, and nothing else."
            )
        for name, make in unset if len(given) < len(defaults) else ():
            if name not in given:
                if make is MISSING:
                    raise TypeError(f"{cls.__name__} needs {name}.")
                state[name] = make()
        self.__dict__.update(state)
        if hasattr(cls, "__post_init__"):
            self.__post_init__()

    def values(self: Any) -> tuple[Any, ...]:
        return tuple(map(self.__dict__.get, defaults))

    def refuse(self: Any, name: str, value: object = None) -> None:
        raise FrozenInstanceError(f"{cls.__name__}.{name} cannot be changed.")

    methods = {
        "__init__": __init__,
        "__eq__": lambda self, other: type(other) is type(self) and values(self) == values(other),
        "__hash__": lambda self: hash(values(self)),
        "__repr__": lambda self: (
            f"{cls.__name__}{ {one.name: getattr(self, one.name) for one in own if one.repr} }"
        ),
        "__setattr__": refuse,
        "__delattr__": refuse,
    }
    for name, method in methods.items():
        setattr(cls, name, method)
    return cls
