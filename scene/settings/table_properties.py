"""Blender properties for the options of height tables, most of which may be left out."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...core.tables.options import Numbers, TableOption
from .properties import Holder, from_property_value, make_property, props

LEFT_OUT = "AUTO"
_LENGTHS = {"spacing", "bounds", "origin", "height_range", "fill"}


def switch_name(option: Numbers) -> str:
    """The checkbox that says whether the numbers are given."""
    return f"use_{option.name}"


def _properties(option: TableOption, **extra: Any) -> dict[str, Any]:
    common = {"name": option.label, "description": option.help, **extra}
    if not isinstance(option, Numbers):
        if option.default is not None:
            return {option.name: make_property(option, **extra)}
        left_out = ("None", "No engine") if option.name == "preset" else ("Automatic", "")
        items = [(each.value.upper(), each.label, each.help) for each in option.choices]
        return {option.name: props.EnumProperty(items=[(LEFT_OUT, *left_out), *items], **common)}
    count, most = len(option.parts), float(np.finfo(np.float32).max)
    form: dict[str, Any] = {"min": max(option.low, -most), "max": min(option.high, most)}
    form |= (
        {"size": count, "default": option.example} if count > 1 else {"default": option.example[0]}
    )
    if not option.whole:
        form |= {"precision": 3, "unit": "LENGTH" if option.name in _LENGTHS else "NONE"}
    kind = f"{'Int' if option.whole else 'Float'}{'Vector' if count > 1 else ''}Property"
    return {
        switch_name(option): props.BoolProperty(**common),
        option.name: getattr(props, kind)(**common, **form),
    }


def with_table_options(
    options: Iterable[TableOption], /, **extra: Any
) -> Callable[[Holder], Holder]:
    """A class decorator that adds the properties of each option."""

    def add(holder: Holder) -> Holder:
        for option in options:
            holder.__annotations__.update(_properties(option, **extra))
        return holder

    return add


def is_given(holder: Any, option: Numbers) -> bool:
    """A script that passes numbers means them, unless it also turns their checkbox off."""
    is_set, switch = holder.properties.is_property_set, switch_name(option)
    passed = is_set(option.name, ghost=False) and not is_set(switch, ghost=False)
    return bool(passed or getattr(holder, switch))


def table_option_values(holder: Any, options: Iterable[TableOption]) -> dict[str, Any]:
    """The options that are given, as keyword arguments for the API."""
    values = {}
    for option in options:
        value = getattr(holder, option.name)
        if not isinstance(option, Numbers):
            if value != LEFT_OUT:
                values[option.name] = from_property_value(option, value)
        elif is_given(holder, option):
            # Through the shortest text, so that a typed 0.1 is 0.1 and not its float32.
            numbers = [
                n if option.whole else float(str(np.float32(n))) for n in np.ravel(value).tolist()
            ]
            values[option.name] = numbers if len(numbers) > 1 else numbers[0]
    return values
