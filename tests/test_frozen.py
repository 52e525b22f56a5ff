"""`frozen` against the standard decorator that it stands for."""

import inspect
import pickle
from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace

import pytest

from cockpit.frozen import frozen
from cockpit.review.model.request import Size


@pytest.mark.parametrize("decorator", [frozen, dataclass(frozen=True)])
@pytest.mark.parametrize("inner", [frozen, dataclass(frozen=True)])
def test_it_behaves_as_a_frozen_dataclass(decorator, inner):
    @decorator
    class Point:
        x: int
        tags: tuple = field(default_factory=tuple)
        secret: str = field(default="", repr=False, compare=False)

    @inner
    class Deeper(Point):
        z: int = 0

    deeper = Deeper(1, z=2)
    assert (deeper, hash(deeper)) == (replace(Deeper(1), z=2), hash((1, (), 2)))
    assert repr(deeper).endswith("Deeper(x=1, tags=(), z=2)")
    for name in ("x", "z", "other"):
        with pytest.raises(FrozenInstanceError):
            setattr(deeper, name, 2)
    assert list(inspect.signature(Point).parameters) == ["x", "tags", "secret"]
    point = Point(1, secret="a")
    assert point == Point(1) != Point(2)
    assert point != Deeper(1) != Deeper(1, z=1)
    assert hash(point) == hash((1, ()))
    assert repr(point).endswith("Point(x=1, tags=())")
    assert asdict(replace(point, x=3)) == {"x": 3, "tags": (), "secret": "a"}
    assert Point(1, ("given",)).tags == ("given",)
    with pytest.raises(TypeError, match=r"Point\.__init__\(\) missing 1 .* 'x'"):
        Point()
    with pytest.raises(FrozenInstanceError):
        point.x = 2
    with pytest.raises(FrozenInstanceError):
        del point.x


def test_a_value_can_be_pickled():
    assert pickle.loads(pickle.dumps(Size(1, 2, 3))) == Size(1, 2, 3)
