"""A frozen dataclass that costs almost nothing to define.

`@dataclass(frozen=True)` compiles six methods for each class, which would take a third of every
command's start-up time. The methods here are compiled once. `replace`, `fields` and `asdict` work
as they do for any dataclass.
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
    """Make a class behave as `@dataclass(frozen=True)` would."""
    if not cls.__doc__:
        cls.__doc__ = cls.__name__  # Otherwise `dataclass` generates a docstring, which is slow.
    declared = fields(dataclass(init=False, repr=False, eq=False)(cls))  # type: ignore[arg-type]
    defaults = {item.name: item.default for item in declared}
    factories = [(item.name, item.default_factory) for item in declared if item.default is MISSING]
    has_post_init = hasattr(cls, "__post_init__")

    def __init__(self: Any, /, *values: Any, **named: Any) -> None:
        given = dict(zip(defaults, values, strict=False), **named)
        state = defaults | given
        if len(given) != len(values) + len(named) or len(state) != len(defaults):
            names = ", ".join(defaults)
            raise TypeError(f"{cls.__name__} takes each of {names} at most once, and nothing else.")

        if len(given) < len(defaults):
            for name, factory in factories:
                if name in given:
                    continue
                if factory is MISSING:
                    raise TypeError(f"{cls.__name__} needs {name}.")
                state[name] = factory()

        self.__dict__.update(state)
        if has_post_init:
            self.__post_init__()

    def field_values(self: Any) -> object:
        return tuple(map(self.__dict__.get, defaults))

    def __eq__(self: Any, other: object) -> bool:
        return type(other) is type(self) and field_values(self) == field_values(other)

    def __hash__(self: Any) -> int:
        return hash(field_values(self))

    def __repr__(self: Any) -> str:
        shown = {item.name: getattr(self, item.name) for item in declared if item.repr}
        return f"{cls.__name__}{shown}"

    def refuse_change(self: Any, name: str, value: object = None) -> None:
        raise FrozenInstanceError(f"{cls.__name__}.{name} cannot be changed.")

    methods = {
        "__init__": __init__,
        "__eq__": __eq__,
        "__hash__": __hash__,
        "__repr__": __repr__,
        "__setattr__": refuse_change,
        "__delattr__": refuse_change,
    }
    for name, method in methods.items():
        setattr(cls, name, method)
    return cls
