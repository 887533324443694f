"""The add-on's preferences: which device, and which route."""

import bpy


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    device: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Device", description="A part of the GPU's name. Leave it empty for the best one"
    )
    route: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Route",
        description="How rays are traced. OHAO_ROUTE overrides this",
        items=[
            ("auto", "Auto", "The fastest that the device offers", 0),
            ("hardware", "Hardware", "The driver's ray tracing, or an error without it", 1),
            ("pipeline", "Pipeline", "Ray tracing pipelines", 2),
            ("query", "Query", "Ray queries", 3),
            ("compute", "Compute", "OHAO's own traversal, on any Vulkan 1.2 device", 4),
        ],
    )

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.prop(self, "device")
        self.layout.prop(self, "route")


def device_and_route() -> tuple[str, str]:
    preferences = bpy.context.preferences
    addon = preferences.addons.get(__package__) if preferences else None
    chosen = addon and addon.preferences
    return (chosen.device, chosen.route) if isinstance(chosen, Preferences) else ("", "auto")


def register() -> None:
    bpy.utils.register_class(Preferences)


def unregister() -> None:
    bpy.utils.unregister_class(Preferences)
