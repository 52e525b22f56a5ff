"""Frozen dataclasses that are quick to define.

`dataclass` compiles six methods for each class, which was half of the time that a command took to
start. Here the methods are shared, and only `__init__` is compiled, when it is first needed.
"""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields, is_dataclass
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


class _Init:
    def __init__(self, cls: type) -> None:
        self._cls = cls

    def __get__(self, instance: object, owner: type) -> Any:
        self._cls.__init__ = init = _compiled_init(self._cls)  # type: ignore[misc]
        return init.__get__(instance, owner)


def _compiled_init(cls: Any) -> Any:
    given = [it for it in fields(cls) if it.init]
    made = {it.name: it.default_factory for it in given if it.default_factory is not MISSING}
    lines = [f"def __init__(self, {', '.join(it.name for it in given)}):"]
    lines += (f" if {name} is _MISSING: {name} = _made[{name!r}]()" for name in made)
    lines += (f" _set(self, {it.name!r}, {it.name})" for it in given)
    lines.append(" self.__post_init__()" if hasattr(cls, "__post_init__") else " pass")
    scope: dict[str, Any] = {"_set": object.__setattr__, "_made": made, "_MISSING": MISSING}
    exec("\n".join(lines), scope)
    init = scope["__init__"]
    optional = (it for it in given if it.default is not MISSING or it.name in made)
    init.__defaults__ = tuple(it.default for it in optional)
    init.__annotations__ = {it.name: it.type for it in given} | {"return": None}
    init.__qualname__ = f"{cls.__qualname__}.__init__"
    return init


def _repr(self: Any) -> str:
    shown = (f"{it.name}={getattr(self, it.name)!r}" for it in fields(self) if it.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """The same as `@dataclass(frozen=True)`."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or it would be made from `__init__`
    inherits = is_dataclass(cls)  # from a frozen one, and then `dataclass` insists on being told
    made: Any = dataclass(init=False, repr=False, eq=False, frozen=inherits)(cls)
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
