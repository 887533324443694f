"""Draws panels without a window, on a layout that checks each call against Blender's own API.

It needs only bpy, so that it also runs beside an installed zip.
"""

from types import SimpleNamespace

import bpy

_LAYOUT = bpy.types.UILayout.bl_rna


class Layout:
    def __init__(self, drawn=None):
        self.__dict__["drawn"] = drawn or SimpleNamespace(props=[], texts=[], buttons=[])

    def __setattr__(self, name, value):
        assert name in _LAYOUT.properties, name

    def __getattr__(self, name):
        parameters = {p.identifier: p for p in _LAYOUT.functions[name].parameters}

        def call(*positional, **named):
            given = dict(zip(parameters, positional, strict=False)) | named
            for key, value in given.items():
                if parameters[key].type == "ENUM":
                    assert value in parameters[key].enum_items, value
            if "data" in given and "property" in given:
                assert given["property"] in given["data"].bl_rna.properties, given
                self.drawn.props.append((given["data"], given["property"]))
            self.drawn.texts.append(given.get("text", ""))
            if name != "operator":
                return Layout(self.drawn)
            self.drawn.buttons.append(
                Button(given["operator"], given.get("text"), given.get("icon"))
            )
            return self.drawn.buttons[-1]

        return call


class Button:
    def __init__(self, name, text, icon):
        group, _, member = name.partition(".")
        operator = getattr(getattr(bpy.ops, group), member)
        known = operator.get_rna_type().properties
        self.__dict__.update(operator=operator, known=known, text=text, icon=icon, arguments={})

    def __setattr__(self, name, value):
        assert name in self.known, name
        self.arguments[name] = value

    def press(self):
        return self.operator(**self.arguments)


def context_for(source=None):
    """What an editor hands its panels while `source` is the active object."""
    scene = bpy.context.scene
    areas = (area for screen in bpy.data.screens for area in screen.areas)
    return SimpleNamespace(
        engine=scene.render.engine,
        scene=scene,
        view_layer=bpy.context.view_layer,
        world=scene.world,
        object=source,
        material=source and source.active_material,
        light=source.data if source and source.type == "LIGHT" else None,
        camera=source.data if source and source.type == "CAMERA" else None,
        volume=source.data if source and source.type == "VOLUME" else None,
        space_data=next(area.spaces[0] for area in areas if area.type == "VIEW_3D"),
        region=SimpleNamespace(width=400),
        preferences=SimpleNamespace(system=SimpleNamespace(ui_scale=1)),
    )


def draw(function, context):
    """Calls a function that is appended to one of Blender's panels."""
    panel = SimpleNamespace(layout=Layout())
    function(panel, context)
    return panel.layout.drawn


def draw_panels(classes, context):
    """Returns the properties that were drawn."""
    layout, shown = Layout(), set()
    for each in classes:
        parent = getattr(each, "bl_parent_id", "")
        if (parent in shown or not parent.startswith("OHAO")) and each.poll(context):
            shown.add(each.__name__)
            # Blender makes instances of its own classes only in a window.
            members = {"panel": each.panel, "subject": each.subject, "layout": layout}
            panel = type("Shown", each.__bases__[:1], members)()
            panel.draw_header(context)
            panel.draw_header_preset(context)
            panel.draw(context)
    return layout.drawn.props


def tour(ui):
    """Draws everything for many kinds of object. Returns the settings that name no property."""
    bpy.context.scene.render.engine = "OHAO"
    sources = [None, bpy.data.objects["Cube"], bpy.data.objects["Camera"]]
    for kind in ("POINT", "SUN", "SPOT", "AREA"):
        sources.append(bpy.data.objects.new(kind, bpy.data.lights.new(kind, kind)))
    sources.append(bpy.data.objects.new("Volume", bpy.data.volumes.new("Volume")))
    bpy.data.objects["Cube"].modifiers.new("Subdivision", "SUBSURF").show_render = False
    contexts = [context_for(each) for each in (*sources, bpy.data.objects.new("Empty", None))]
    shading = contexts[0].space_data.shading
    shading.type, shading.use_scene_world_render = "RENDERED", False
    for context in contexts:
        assert draw_panels(ui.panels.CLASSES, context)
        assert draw(ui.status.draw_status, context).buttons
        draw(ui.status.draw_pause, context)
    settings = [setting for _, setting in ui.panels.all_settings() if setting.exists]
    return [each.path for each in settings if not any(_names(each, c) for c in contexts)]


def _names(setting, context):
    try:
        owner, name = setting.locate(context)
        return name in owner.bl_rna.properties
    except AttributeError:
        return False
