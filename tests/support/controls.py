"""Draws every panel, menu and header of Blender under one engine, and names their controls.

It needs only bpy, so that it also runs beside an installed zip.
"""

import inspect
import re
from types import SimpleNamespace

import bpy

_FUNCTIONS = bpy.types.UILayout.bl_rna.functions
_NEED_A_WINDOW = "PROPERTIES_PT_navigation_bar", "PROPERTIES_HT_header"  # or bpy 4.2 crashes
_DRAWING = "draw_header", "draw_header_preset", "draw"


def _path(owner, name):
    """As from the context, such as "scene.cycles.samples"."""
    if isinstance(owner, bpy.types.View3DShading) or "View3DShading" in type(owner).__name__:
        return f"shading.{name}"
    if not (root := getattr(owner, "id_data", None)) or isinstance(root, bpy.types.Screen):
        return f"{type(owner).__name__}.{name}"
    try:
        inner = re.sub(r"\[.*?\]", "", owner.path_from_id()) if owner != root else ""
    except ValueError:
        inner = type(owner).__name__
    path = ".".join(filter(None, (root.id_type.lower(), inner, name)))
    path = path.replace("scene.CyclesRenderLayerSettings.", "view_layer.cycles.")
    return path.replace("scene.view_layers.", "view_layer.")


class _Recorder:
    """Stands in for a layout, and for the properties of a button's operator."""

    def __init__(self, controls, operator=""):
        self.__dict__.update(controls=controls, button=operator)

    def __setattr__(self, name, value):
        if name == "type" and self.button == "node.add_node":
            self.controls.add(value)

    def __getattr__(self, name):
        if name in bpy.types.UILayout.bl_rna.properties and not self.button:
            return bpy.types.UILayout.bl_rna.properties[name].default
        if self.button:
            group, _, member = self.button.partition(".")
            if name not in getattr(getattr(bpy.ops, group), member).get_rna_type().properties:
                raise AttributeError(name)
        if name not in _FUNCTIONS or self.button:
            return _Recorder(self.controls)

        def call(*positional, **named):
            given = dict(zip(_FUNCTIONS[name].parameters.keys(), positional, strict=False)) | named
            if "data" in given and "property" in given:
                self.controls.add(_path(given["data"], given["property"]))
            elif name == "template_list":
                self.controls.add(_path(given["dataptr"], given["propname"]))
            elif name == "template_node_view":
                self.controls.add(f"{given['node'].bl_idname}.{given['socket'].name}")
            elif name == "template_preview":
                self.controls.add(_path(given["id"], "preview"))
            else:
                self.controls.update(given[k] for k in ("operator", "menu") if k in given)
                self.controls.update([given["panel"]] if name == "popover" else [])
            inner = _Recorder(self.controls, given.get("operator", ""))
            return (inner, inner) if name in ("panel", "panel_prop") else inner

        return call

    def __setitem__(self, *_):
        pass

    def __call__(self, *_, **__):
        return self


class _Instance:
    """Blender makes instances of its own classes only in a window."""

    is_popover, custom_data = False, None

    def __init__(self, kind, layout):
        self.kind, self.layout, self.bl_idname = kind, layout, kind.__name__

    @property
    def __class__(self):  # for `super()`
        return self.kind

    def __getattr__(self, name):
        member = inspect.getattr_static(self.kind, name)
        return member.__get__(self, self.kind) if hasattr(member, "__get__") else member


class _Context(SimpleNamespace):
    def __getattr__(self, name):
        return getattr(bpy.context, name, None)


def _context(area, source):
    members = {"object": source, "active_object": source, "world": bpy.context.scene.world}
    if source.data:
        members[source.data.id_type.lower()] = source.data
    if source.material_slots:
        members |= {"material": source.active_material, "material_slot": source.material_slots[0]}
    region = SimpleNamespace(width=400, type="WINDOW", alignment="LEFT")
    return _Context(area=area, space_data=area.spaces[0], region=region, **members)


def _classes(kind):
    found = (getattr(bpy.types, name) for name in dir(bpy.types) if name not in _NEED_A_WINDOW)
    return [each for each in found if isinstance(each, type) and kind in each.__mro__[1:]]


def _polls(kind, context):
    parent = getattr(bpy.types, getattr(kind, "bl_parent_id", ""), None)
    if parent and not _polls(parent, context):
        return False
    return not hasattr(kind, "poll") or kind.poll(context)


def _editor(kind):
    """The area's type. A menu has none but in its name."""
    prefix = kind.__name__.partition("_")[0]
    of_menus = {"VIEW3D": "VIEW_3D", "NODE": "NODE_EDITOR", "OUTLINER": "OUTLINER"}
    return getattr(kind, "bl_space_type", None) or of_menus.get(prefix, "PROPERTIES")


class Interface:
    def __init__(self):
        kinds = bpy.types.Panel, bpy.types.Menu, bpy.types.Header
        self.classes = [each for kind in kinds for each in _classes(kind)]
        self.areas = {area.type: area for screen in bpy.data.screens for area in screen.areas}
        self.controls, self.drawn, self.errors = set(), set(), {}
        """Controls are pairs of an editor and a name."""

    def draw(self, source, editors=None):
        """While `source` is the active object."""
        contexts = {name: _context(area, source) for name, area in self.areas.items()}
        for kind in self.classes:
            if editors is None or _editor(kind) in editors:
                self._draw(kind, contexts.get(_editor(kind), contexts["PROPERTIES"]))

    def _draw(self, kind, context):
        names = set()
        try:
            if not _polls(kind, context):
                return
            instance = _Instance(kind, _Recorder(names))
            for method in (getattr(kind, name) for name in _DRAWING if hasattr(kind, name)):
                for function in getattr(method, "_draw_funcs", [method]):
                    function(instance, context)
            self.drawn.add(kind.__name__)
        except Exception as error:  # many need a tool, a mode or a window that is not there
            self.errors[kind.__name__] = repr(error)
        self.controls.update((_editor(kind), name) for name in names)


def _add(kind, data):
    bpy.context.scene.collection.objects.link(added := bpy.data.objects.new(kind, data))
    return added


def _sources():
    """An object of each kind, in the factory's scene."""
    data, cube = bpy.data, bpy.data.objects["Cube"]
    cube.modifiers.new("Subdivision", "SUBSURF")
    cube.light_linking.receiver_collection = data.collections.new("Receivers")
    cube.light_linking.blocker_collection = data.collections.new("Blockers")
    lamps = [_add(kind, data.lights.new(kind, kind)) for kind in ("POINT", "SUN", "SPOT", "AREA")]
    others = data.volumes.new(""), data.hair_curves.new(""), data.curves.new("", "FONT"), None
    return [cube, data.objects["Camera"], *lamps, *(_add("Other", each) for each in others)]


def _each_value(owner, name):
    """Sets a switch or a menu to each of its values, and then back."""
    about, old = owner.bl_rna.properties[name], getattr(owner, name)
    for value in (not old,) if about.type == "BOOLEAN" else about.enum_items.keys():
        setattr(owner, name, value)
        yield
    setattr(owner, name, old)


def _switch_on(*owners):
    for owner in owners:
        for each in owner.bl_rna.properties:
            is_switch = each.type == "BOOLEAN" and not each.is_readonly and not each.is_array
            if is_switch and each.identifier != "preview_pause":  # that needs a window
                setattr(owner, each.identifier, True)


def everything(engine):
    """The interface for each kind of object, as it starts and with what its switches reveal.

    It needs the factory's scene, and changes it.
    """
    scene, layer, preferences = bpy.context.scene, bpy.context.view_layer, bpy.context.preferences
    scene.render.engine = engine
    interface, (cube, camera, *_) = Interface(), (sources := _sources())
    interface.areas["NODE_EDITOR"].spaces[0].tree_type = "ShaderNodeTree"
    shading = interface.areas["VIEW_3D"].spaces[0].shading
    shading.type, shading.use_scene_world_render = "RENDERED", False
    interface.draw(cube)

    preferences.view.show_developer_ui = preferences.experimental.use_cycles_debug = True
    _switch_on(scene.cycles, layer, layer.cycles)
    scene.render.use_simplify, scene.render.compositor_device, layer.samples = True, "GPU", 1
    if hasattr(scene.cycles, "feature_set"):
        scene.cycles.feature_set = "EXPERIMENTAL"
    interface.draw(cube)
    for source in sources[1:]:
        interface.draw(source, ("PROPERTIES", "NODE_EDITOR"))

    bake, lamp = scene.render.bake, sources[5]
    multires = (bake, "use_multires") if hasattr(bake, "use_multires") else None
    camera.data.type = "PANO"
    for source, *setting in (
        (camera, camera.data, "type"),
        (camera, camera.data, "panorama_type"),
        (lamp, lamp.data, "shape"),
        (cube, scene.cycles, "bake_type"),
        (cube, bake, "use_cage"),
        (cube, *(multires or (scene.render, "use_bake_multires"))),
    ):
        for _ in _each_value(*setting):
            interface.draw(source, ("PROPERTIES",))
    return interface
