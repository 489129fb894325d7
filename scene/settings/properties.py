"""Blender properties made from the declared options, and their registration."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy

from ...core.options import Option

Holder = TypeVar("Holder", bound=type)
props: Any = bpy.props  # the stubs say that its functions return nothing


def to_property_value(option: Option, value: Any) -> Any:
    """Blender's form: choices in capitals, angles in radians, and no limit as the highest one."""
    if value is None:
        value = option.high if math.isfinite(option.high) else 0
    if option.kind == "choice":
        return value.upper()
    return math.radians(value) if option.kind == "degrees" else value


def from_property_value(option: Option, value: Any) -> Any:
    if option.kind == "choice":
        return value.lower()
    if option.kind == "degrees":
        return min(round(math.degrees(value), 4), option.high)
    return value


def make_property(option: Option, **extra: Any) -> Any:
    """A choice needs a default here."""
    default = to_property_value(option, option.default)
    common = {"name": option.label, "description": option.help, "default": default, **extra}
    if option.kind == "choice":
        items = [(each.value.upper(), each.label, each.help) for each in option.choices]
        return props.EnumProperty(items=items, **common)
    if option.kind == "flag":
        return props.BoolProperty(**common)
    for limit, value in (("min", option.low), ("max", option.high)):
        if math.isfinite(value):
            common[limit] = to_property_value(option, value)
    if option.kind == "integer":
        return props.IntProperty(**common)
    subtype: Any = {"factor": "FACTOR", "length": "DISTANCE", "degrees": "ANGLE"}[option.kind]
    return props.FloatProperty(subtype=subtype, **common)


def with_options(options: Iterable[Option], /, **extra: Any) -> Callable[[Holder], Holder]:
    """A class decorator that adds a property for each option."""

    def add(holder: Holder) -> Holder:
        made = {option.name: make_property(option, **extra) for option in options}
        holder.__annotations__ = made | holder.__annotations__
        return holder

    return add


def option_values(holder: Any, options: Iterable[Option]) -> dict[str, Any]:
    """A holder's properties as keyword arguments for the API."""
    return {each.name: from_property_value(each, getattr(holder, each.name)) for each in options}


@contextmanager
def registered(blender_class: Any) -> Iterator[None]:
    bpy.utils.register_class(blender_class)
    try:
        yield
    finally:
        if bpy.app.version < (4, 5) and issubclass(blender_class, bpy.types.PropertyGroup):
            # Blender leaks these classes, and its wheel crashes at exit if they still lead to `bpy`
            # through some globals. Python clears the globals only of modules that are alive then.
            package = __name__.rsplit(".", 3)[0]
            blender_class.kept_modules = [
                module for name, module in sys.modules.items() if name.startswith(package)
            ]
        bpy.utils.unregister_class(blender_class)


@contextmanager
def attached(owner: Any, name: str, definition: Any) -> Iterator[None]:
    """A property on one of Blender's own types, for the length of the block."""
    setattr(owner, name, definition)
    try:
        yield
    finally:
        delattr(owner, name)
