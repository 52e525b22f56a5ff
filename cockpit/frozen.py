"""Frozen dataclasses that are quick to define.

`dataclass` compiles six methods for each class, which was half of the time that a command took to
start. Here the methods are shared, and `__init__` is compiled when it is first needed.
"""

from dataclasses import FrozenInstanceError, dataclass, field, fields, is_dataclass
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


class _Init:
    def __init__(self, cls: type) -> None:
        self._cls = cls

    def __get__(self, instance: object, owner: type) -> Any:
        twin: Any = type(self._cls.__name__, (self._cls,), {"__doc__": "A twin."})
        init = dataclass(twin, frozen=True, eq=False, repr=False).__init__
        self._cls.__init__ = init  # type: ignore[misc]
        return init.__get__(instance, owner)


def _repr(self: Any) -> str:
    shown = (f"{it.name}={getattr(self, it.name)!r}" for it in fields(self) if it.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """The same as `@dataclass(frozen=True)`."""
    if is_dataclass(cls):  # by inheritance
        return dataclass(frozen=True)(cls)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or it would be made from `__init__`
    made: Any = dataclass(init=False, repr=False, eq=False)(cls)
    key = attrgetter("__class__", *(it.name for it in fields(made) if it.compare))

    def equals(self: object, other: object) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    def refuse(self: object, name: str, *value: object) -> None:
        if type(self) is cls or name in made.__dataclass_fields__:
            raise FrozenInstanceError(f"cannot change field {name!r}")
        (object.__setattr__ if value else object.__delattr__)(self, name, *value)

    shared = {"__init__": _Init(cls), "__repr__": _repr, "__eq__": equals, "__setattr__": refuse}
    shared |= {"__delattr__": refuse, "__hash__": lambda self: hash(key(self)[1:])}
    for name in shared.keys() - vars(cls).keys():
        setattr(cls, name, shared[name])
    made.__dataclass_params__.frozen = True
    return cls
