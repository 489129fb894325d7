"""Rules on objects and collections.

A rule is a plain custom property, so it is saved and read with or without the add-on.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import bpy
from bpy.types import Collection, Object

from ...core import TerrainSnapError
from ...core.options import Option, Value
from ...core.seating.settings import DEFAULTS, OPTIONS, RULE_OPTIONS, Settings
from ...core.shaping.options import SHAPING_RULE_OPTIONS

PROPERTY = "terrain_snap_rule"
FORMAT_VERSION = 2

Holder = Object | Collection
Fields = dict[str, Value]

# A pin keeps the contact that it was measured with, and leaves the rule's own offset for Unpin.
PIN_FIELDS = ("pin_height", "pin_contact")
ALL_RULE_OPTIONS = (*RULE_OPTIONS, *SHAPING_RULE_OPTIONS)
_FIELDS = {option.name: option for option in ALL_RULE_OPTIONS} | {
    "pin_height": Option("pin_height", "Pinned Height", "Height above the ground", "length", 0.0),
    "pin_contact": OPTIONS["contact"],
}
# A rule with only these is stored as version 1, which the first release can read too. Version 2
# has more fields and no other difference.
_FIRST_FIELDS = {"contact", "align", "max_tilt", "offset", "layer", *PIN_FIELDS}


class RuleError(TerrainSnapError):
    """`reason` says the same as a report would."""

    def __init__(self, holder: Holder, fault: str) -> None:
        super().__init__(f'The rule on "{holder.name}" is {fault}.')
        self.reason = f'the rule on "{holder.name}" is {fault}'


def holds_rule(holder: Holder) -> bool:
    return PROPERTY in holder  # type: ignore[operator]  # the stubs mistype custom properties


def read_rule(holder: Holder) -> Fields:
    """The fields that this object or collection sets itself."""
    stored = holder.get(PROPERTY)
    if stored is None:
        return {}
    fields = stored.to_dict() if hasattr(stored, "to_dict") else {}
    version = fields.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise RuleError(holder, "from a newer Terrain Snap; update the add-on")
    if version not in range(1, FORMAT_VERSION + 1):
        raise RuleError(holder, "damaged (it has no version); remove it and set it again")
    checked = {}
    for name in (name for name in _FIELDS if name in fields):
        try:
            checked[name] = _FIELDS[name].checked(fields[name])
        except TerrainSnapError:
            fault = f"damaged (its {name} is {fields[name]!r:.40}); remove it and set it again"
            raise RuleError(holder, fault) from None
    return checked


def readable_rule(holder: Holder) -> Fields:
    """For drawing and for sorting objects out. A workflow names the rule that cannot be read."""
    with suppress(RuleError):
        return read_rule(holder)
    return {}


def check_holder(holder: object) -> None:
    if not isinstance(holder, Holder):
        raise TerrainSnapError(
            f"Expected an object or a collection to hold a rule, got {holder!r}."
        )


def write_rule(holder: Holder, fields: Fields) -> None:
    """Replace the holder's rule; no fields is no rule. None leaves a field out."""
    if not holder.is_editable:
        raise TerrainSnapError(
            f'"{holder.name}" is linked from a library; put the rule on a local collection.'
        )
    unknown = sorted(set(fields) - set(_FIELDS))
    if unknown:
        known = ", ".join(option.name for option in ALL_RULE_OPTIONS)
        raise TerrainSnapError(f'A rule has no "{unknown[0]}"; it can set {known}.')
    checked = {name: _FIELDS[name].checked(value) for name, value in fields.items()}
    if checked.get("max_tilt", 0) is None:  # no limit, whatever a collection says
        checked["max_tilt"] = float(OPTIONS["max_tilt"].high)
    checked = {name: value for name, value in checked.items() if value is not None}
    if checked:
        version = 1 if checked.keys() <= _FIRST_FIELDS else FORMAT_VERSION
        holder[PROPERTY] = {"version": version, **checked}
    elif holds_rule(holder):
        del holder[PROPERTY]


def ruling_collections() -> dict[Object, tuple[Collection, ...]]:
    """For each object, the collections with a rule that hold it, nearest first, then by name."""
    depths: dict[Object, dict[Collection, int]] = defaultdict(dict)
    for ruler in (bpy.context.scene.collection, *bpy.data.collections):
        generation = {ruler} if holds_rule(ruler) else set()
        depth = 0
        while generation:
            for collection in generation:
                for obj in collection.objects:
                    depths[obj].setdefault(ruler, depth)
            generation = {child for each in generation for child in each.children}
            depth += 1
    return {obj: _nearest_first(rulers) for obj, rulers in depths.items()}


def _nearest_first(depths: dict[Collection, int]) -> tuple[Collection, ...]:
    return tuple(sorted(depths, key=lambda each: (depths[each], each.name_full)))


class Rulebook:
    """Settles each option from an object's rule, else its nearest collection's, else `default`."""

    def __init__(self, default: Settings = DEFAULTS) -> None:
        self._rulers = ruling_collections()
        self._inherited: dict[tuple[Collection, ...], Settings] = {(): default}

    def settings_for(self, obj: Object) -> Settings:
        chain = self._rulers.get(obj, ()) if self._rulers else ()
        if chain not in self._inherited:
            settings = self._inherited[()]
            for collection in reversed(chain):
                settings = _laid_over(settings, collection)
            self._inherited[chain] = settings
        settings = self._inherited[chain]
        return _laid_over(settings, obj) if holds_rule(obj) else settings

    def readable_settings_for(self, obj: Object) -> Settings:
        """As `readable_rule`."""
        try:
            return self.settings_for(obj)
        except RuleError:
            return self._inherited[()]

    def ignores(self, obj: Object) -> bool:
        return self.has_rule(obj) and self.readable_settings_for(obj).ignore

    def has_rule(self, obj: Object) -> bool:
        return holds_rule(obj) or obj in self._rulers

    def says_how_to_seat(self, obj: Object) -> bool:
        """A rule that is only about a terrain's scatter does not make a prop of anything."""
        holders: tuple[Holder, ...] = (obj, *self._rulers.get(obj, ()))
        return any(
            holds_rule(each) and readable_rule(each).keys() != {"scatter"} for each in holders
        )

    def setter_of(self, obj: Object, name: str) -> Holder | None:
        """The holder whose rule decides an option for this object; None if the call does."""
        holders: tuple[Holder, ...] = (obj, *self._rulers.get(obj, ()))
        return next((each for each in holders if name in readable_rule(each)), None)


def _laid_over(settings: Settings, holder: Holder) -> Settings:
    fields = read_rule(holder)
    height, contact = (fields.pop(name, None) for name in PIN_FIELDS)
    settings = replace(settings, **{name: fields[name] for name in fields.keys() & OPTIONS.keys()})
    if height is None:
        return settings
    # A pin is a height above the terrain, whatever the prop stands on.
    contact = contact or settings.contact
    return replace(settings, offset=height, contact=contact, stack=False, direction="down")
