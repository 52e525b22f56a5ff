"""The ways in which moving code, word for word, can still change what it means."""

import re
from collections.abc import Iterator

from cockpit.review.folds.halves import Half, Run
from cockpit.review.folds.units import Item, Unit, Version
from cockpit.review.names.outline import Room
from cockpit.text import encode

_DIRECTIVE = re.compile(rb"#(?:if|el|endif|undef|define|pragma)")
_CONDITION = re.compile(rb"#(?:if|pragma(?! once))")


def _item(half: Half, run: list[int]) -> Item:
    return half.version.items[half.units[run[0]].item]


def may_move(old: Run, new: Run) -> bool:
    (source, run), (target, arrival) = old, new
    item, there = _item(*old), _item(*new)
    if not target.other.units:  # a new file: all that is around the item shows, as added
        return True
    place = source.units[run[-1]].place
    namesakes = {unit.item for unit in target.units if item.is_definition and unit.place == place}
    if item.acts or len(namesakes) > 1 or not {*there.setting} <= {*item.setting}:
        return False
    if target is source.other:
        return item.is_definition and item == there and not _order_matters(old, arrival[0])
    loose = (
        unit for unit in target.units[: arrival[0]] if not _in_a_function(target.version, unit)
    )
    return not any(_CONDITION.match(b" ".join(unit.words)) for unit in loose)


def _in_a_function(version: Version, unit: Unit) -> bool:
    """Whether it runs only when called. A signature and its decorators run as the file loads."""
    outline, at = version.outline, unit.offsets[0]
    assert outline
    scopes = (
        it
        for it in outline.outward(outline.scope_at(at))
        if outline.scopes[it].room is Room.FUNCTION
    )
    return any(not (opener := outline.opener(it)) or at >= opener.body for it in scopes)


def _order_matters(old: Run, arrival: int) -> bool:
    """Whether an item passed a directive, a decorator like its own, or what uses it while loading."""
    source, run = old
    target, version = source.other, source.version
    stayed = (
        j for j in range(arrival - 1, -1, -1) if j in target.twins and target.units[j].has_substance
    )
    after = next((target.twins[j][1] for j in stayed), -1)
    passed = source.units[after + 1 : run[0]] or source.units[run[-1] + 1 : after + 1]
    own = [unit for unit in (source.units[i] for i in run) if not _in_a_function(version, unit)]
    loading = [unit for unit in passed if not _in_a_function(version, unit)]
    name, names = (
        encode(_item(*old).name),
        {encode(version.items[it.item].name) for it in passed if it.item >= 0},
    )
    routes = {
        it.words[:2]
        for it in own
        if it.words[0] == b"@" and b"(" in it.words and b"pytest" not in it.words
    }
    return (
        any(
            _DIRECTIVE.match(it.words[0]) or name in it.words or it.words[:2] in routes
            for it in loading
        )
        or any(names.intersection(unit.words) for unit in own)
        or any(name + b" !" in b" ".join(unit.words) for unit in passed)  # a macro of Rust's
    )


def rebound(old: Run, new: Run) -> Iterator[tuple[Half, int]]:
    """The moved units with a name that already meant something else in the file that they went to."""
    (source, run), (target, _) = old, new
    here, there = source.bindings, target.other.bindings
    changed = {name for name in here.keys() & there.keys() if here[name] != there[name]}
    return ((source, index) for index in run if changed.intersection(source.units[index].words))
