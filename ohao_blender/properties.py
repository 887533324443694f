"""OHAO's own settings in a .blend file. Everything else is read from Cycles'."""

import bpy

from .callbacks import tag_owner


class ObjectSettings(bpy.types.PropertyGroup):
    opacity: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Opacity",
        description="Whether rays test this object's alpha",
        # Files store these numbers.
        items=[
            ("AUTO", "Auto", "Test alpha only if a material can be transparent", 0),
            ("OPAQUE", "Opaque", "Ignore transparency, which traces fastest", 1),
            ("ALPHA", "Alpha", "Always test alpha", 2),
        ],
        override={"LIBRARY_OVERRIDABLE"},
        update=tag_owner,
    )


def register() -> None:
    bpy.utils.register_class(ObjectSettings)
    bpy.types.Object.ohao = bpy.props.PointerProperty(  # type: ignore[attr-defined]
        type=ObjectSettings, override={"LIBRARY_OVERRIDABLE"}
    )


def unregister() -> None:
    del bpy.types.Object.ohao  # type: ignore[attr-defined]
    bpy.utils.unregister_class(ObjectSettings)
