"""Classes and properties that Blender knows for the length of a block."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from .properties import Definition

PACKAGE = __name__.rsplit(".", 3)[0]  # an extension's package name depends on its repository


@contextmanager
def registered(blender_class: type) -> Iterator[None]:
    bpy.utils.register_class(blender_class)
    try:
        yield
    finally:
        if bpy.app.version < (4, 5) and issubclass(blender_class, bpy.types.PropertyGroup):
            # Blender leaks these classes, and its wheel crashes at exit if they still lead to `bpy`
            # through some globals. Python clears the globals only of modules that are alive then.
            ours = [module for name, module in sys.modules.items() if name.startswith(PACKAGE)]
            blender_class.kept_modules = ours
        bpy.utils.unregister_class(blender_class)


@contextmanager
def attached(owner: type, name: str, definition: Definition) -> Iterator[None]:
    """A property on one of Blender's own types."""
    setattr(owner, name, definition)
    try:
        yield
    finally:
        delattr(owner, name)
