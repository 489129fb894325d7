"""Blender properties made from the declared options."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import bpy
import numpy as np

from ...core.options import Option, Value

LEFT_OUT = "AUTO"  # the item for no choice
props: Any = bpy.props  # the stubs say that its functions return nothing

Holder = TypeVar("Holder", bound=type)
Definition = object  # what `bpy.props` returns, for a class to be annotated with
OptionHolder = bpy.types.Operator | bpy.types.PropertyGroup

_LARGEST_FLOAT = float(np.finfo(np.float32).max)
_ANGLE_DIGITS = 4  # of degrees, which float32 radians hold
_SUBTYPES = {"factor": "FACTOR", "length": "DISTANCE", "degrees": "ANGLE"}


def switch_name(option: Option) -> str:
    """The checkbox that says whether an option with an `example` is given."""
    return f"use_{option.name}"


def to_property_value(option: Option, value: Value) -> Value:
    """Blender's form: choices in capitals, angles in radians, and never None."""
    if option.kind == "choice":
        return LEFT_OUT if value is None else value.upper()
    if option.kind == "text":
        return value or ""
    if value is None and option.example:
        value = option.example if option.count > 1 else option.example[0]
    elif value is None:
        value = option.high
    return math.radians(value) if option.kind == "degrees" else value


def from_property_value(option: Option, value: Value) -> Value:
    if option.kind == "choice":
        return None if value == LEFT_OUT and option.default is None else value.lower()
    if option.kind == "text":
        return value or option.default
    if option.kind == "degrees":
        return min(round(math.degrees(value), _ANGLE_DIGITS), option.high)
    if option.parts:
        numbers = np.ravel(value).tolist()
        if option.kind != "integer":
            # Through the shortest text, so that a typed 0.1 is 0.1 and not its float32.
            numbers = [float(str(np.float32(number))) for number in numbers]
        return numbers if option.count > 1 else numbers[0]
    return value


def make_property(option: Option, **extra: object) -> Definition:
    default = to_property_value(option, option.default)
    form = {"name": option.label, "description": option.help, "default": default, **extra}
    if option.kind == "choice":
        items = [(each.value.upper(), each.label, each.help) for each in option.choices]
        if option.default is None:
            items.insert(0, (LEFT_OUT, *option.left_out))
        return props.EnumProperty(items=items, **form)
    if option.kind == "flag":
        return props.BoolProperty(**form)
    if option.kind == "text":
        return props.StringProperty(**form)
    for limit, value in (("min", option.low), ("max", option.high)):
        if abs(value) < _LARGEST_FLOAT:
            form[limit] = to_property_value(option, value)
    if option.kind == "integer":
        if option.count > 1:
            return props.IntVectorProperty(size=option.count, **form)
        return props.IntProperty(**form)
    if option.parts:
        form["precision"] = 3
    if option.count > 1:
        unit = "LENGTH" if option.kind == "length" else "NONE"
        return props.FloatVectorProperty(size=option.count, unit=unit, **form)
    return props.FloatProperty(subtype=_SUBTYPES.get(option.kind, "NONE"), **form)


def with_options(options: Iterable[Option], /, **extra: object) -> Callable[[Holder], Holder]:
    """A class decorator that adds each option's properties, where the class has none itself."""

    def add(holder: Holder) -> Holder:
        made = {}
        for option in options:
            if option.example:
                switch = props.BoolProperty(name=option.label, description=option.help, **extra)
                made[switch_name(option)] = switch
            made[option.name] = make_property(option, **extra)
        holder.__annotations__ = made | holder.__annotations__
        return holder

    return add


def is_given(holder: OptionHolder, option: Option) -> bool:
    """A script that passes an operator numbers means them, unless it also turns their box off."""
    switch = switch_name(option)
    if not option.example or getattr(holder, switch):
        return True
    if not isinstance(holder, bpy.types.Operator):
        return False
    is_set = holder.properties.is_property_set
    return is_set(option.name, ghost=False) and not is_set(switch, ghost=False)


def option_values(holder: OptionHolder, options: Iterable[Option]) -> dict[str, Value]:
    """The options that a holder's properties give, as keyword arguments for the API."""
    values = {
        option.name: from_property_value(option, getattr(holder, option.name))
        for option in options
        if is_given(holder, option)
    }
    return {name: value for name, value in values.items() if value is not None}


def copy_options(source: OptionHolder, target: OptionHolder, options: Iterable[Option]) -> None:
    for option in options:
        for name in [option.name, switch_name(option)] if option.example else [option.name]:
            setattr(target, name, getattr(source, name))
