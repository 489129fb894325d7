"""Rules on objects and collections.

A rule is a plain custom property, so it is saved and read with or without the add-on.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import bpy
from bpy.types import Collection, Object

from ...core import TerrainSnapError
from ...core.options import Value
from ...core.seating.settings import DEFAULTS, OPTIONS, RULE_OPTIONS, Settings, Use, options_for
from ...core.shaping.options import SHAPING_RULE_OPTIONS

PROPERTY = "terrain_snap_rule"
FORMAT_VERSION = 3

Holder = Object | Collection
Fields = dict[str, Value]

# A pin keeps the contact that it was measured with, and leaves the rule's own offset for Unpin.
_PIN_OPTIONS = {option.name: option for option in options_for(Use.PINNED)}
PIN_FIELDS = (*_PIN_OPTIONS, "pin_contact")
ALL_RULE_OPTIONS = (*RULE_OPTIONS, *SHAPING_RULE_OPTIONS)
_FIELDS = {option.name: option for option in ALL_RULE_OPTIONS} | _PIN_OPTIONS
_FIELDS["pin_contact"] = OPTIONS["contact"]
# A rule is stored as the first version that has all it needs, so that older releases read what
# they can. Each version has more fields and choices, and no other difference.
_FIRST_FIELDS = {"contact", "align", "max_tilt", "offset", "layer", "pin_height", "pin_contact"}
_SECOND_FIELDS = _FIRST_FIELDS | {
    *("align_axis", "stack", "grouping", "max_move", "max_slope", "max_gap", "ignore", "scatter"),
    *("shaping", "kind", "mode", "margin", "bank", "reach", "width", "balance", "max_gradient"),
}
_FIRST_CONTACTS = {"rest", "sink", "origin"}
# With one of these and no contact, a rule means "rest", since Auto would have no use for them.
_OF_REST = {"align", "offset"}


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
        holder[PROPERTY] = {"version": _version_for(checked), **checked}
    elif holds_rule(holder):
        del holder[PROPERTY]


def _version_for(fields: Fields) -> int:
    contacts = {fields[name] for name in ("contact", "pin_contact") if name in fields}
    if not (contacts <= _FIRST_CONTACTS and fields.keys() <= _SECOND_FIELDS):
        return FORMAT_VERSION
    return 1 if fields.keys() <= _FIRST_FIELDS else 2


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
        self._inherited: dict[tuple[Collection, ...], Settings] = {
            (): _stacking_under_auto(default)
        }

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


def _stacking_under_auto(settings: Settings) -> Settings:
    return replace(settings, stack=True) if settings.contact == "auto" else settings


def _laid_over(settings: Settings, holder: Holder) -> Settings:
    fields = read_rule(holder)
    pin = {name: fields.pop(name) for name in PIN_FIELDS if name in fields}
    if settings.contact == "auto" and fields.keys() & _OF_REST:
        fields.setdefault("contact", "rest")
    settings = replace(settings, **{name: fields[name] for name in fields.keys() & OPTIONS.keys()})
    if "pin_height" not in pin:
        return _stacking_under_auto(settings)
    contact = pin.pop("pin_contact", settings.contact)
    if "pin_hold" in pin:
        return replace(settings, **pin, contact="auto", stack=True, direction="down")
    # This pin is a height above the terrain, whatever the prop stands on.
    return replace(
        settings,
        offset=pin["pin_height"],
        contact=contact if contact in _FIRST_CONTACTS else "rest",
        stack=False,
        direction="down",
        pin_hold=None,
    )
