"""The add-on's preferences: which devices, and which route."""

import os
from concurrent.futures import Future
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import bpy

from rt_backend.errors import OhaoError
from rt_backend.util.threads import in_background

if TYPE_CHECKING:
    from rt_backend.gpu.selection import DeviceInfo

_POLL_SECONDS = 0.25
# Files store these numbers.
_ROUTES = [
    ("auto", "Auto", "The fastest that the device offers", 0),
    ("hardware", "Hardware", "The driver's ray tracing, or an error without it", 1),
    ("pipeline", "Pipeline", "Ray tracing pipelines", 2),
    ("query", "Query", "Ray queries", 3),
    ("compute", "Compute", "OHAO's own traversal, on any Vulkan 1.2 device", 4),
]


class DeviceList(NamedTuple):
    devices: "list[DeviceInfo]"
    problem: str = ""


@cache
def device_list() -> DeviceList:
    """Starts Vulkan, so it is called only when the devices are shown, or several are ticked."""
    try:
        from rt_backend.gpu.selection import list_devices

        return DeviceList(list_devices())
    except OhaoError as error:
        return DeviceList([], str(error))


def _choices() -> "dict[str, DeviceInfo]":
    """By preference value: the name, or the position if the name also matches an earlier device."""
    devices = device_list().devices
    names = [each.name.lower() for each in devices]
    return {
        str(position) if any(names[position] in n for n in names[:position]) else each.name: each
        for position, each in enumerate(devices)
    }


class ChooseDevice(bpy.types.Operator):
    """Render on this device"""

    bl_idname = "ohao.choose_device"
    bl_label = "Choose Device"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    device: bpy.props.StringProperty()  # type: ignore[valid-type]

    def execute(self, context: Any) -> set[str]:  # type: ignore[override]
        context.preferences.addons[__package__].preferences.device = self.device
        context.preferences.is_dirty = True
        return {"FINISHED"}


class TickDevice(bpy.types.Operator):
    """Share final renders and bakes with this device"""

    bl_idname = "ohao.tick_device"
    bl_label = "Use Device"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    device: bpy.props.StringProperty()  # type: ignore[valid-type]

    def execute(self, context: Any) -> set[str]:  # type: ignore[override]
        preferences = context.preferences.addons[__package__].preferences
        preferences.other_devices = "\n".join(sorted(_ticked() ^ {self.device}))
        context.preferences.is_dirty = True
        return {"FINISHED"}


def _others(main: str) -> "dict[str, DeviceInfo]":
    """The `_choices` that can work beside the main device."""
    if not (devices := device_list().devices):
        return {}
    from rt_backend.gpu.selection import choose_adapter

    try:
        first = choose_adapter(devices, main)
    except OhaoError:  # the render reports it
        first = None
    usable = {key: each for key, each in _choices().items() if None in each.missing.values()}
    return {key: each for key, each in usable.items() if each is not first}


def _check_report(device: str) -> str:
    try:
        from rt_backend.audit.check import check

        return str(check(device))
    except OhaoError as error:
        return str(error)


def _deliver_report() -> float | None:
    """A timer, which runs until the check has ended."""
    assert CheckDevice.latest
    if not CheckDevice.latest.done():
        return _POLL_SECONDS
    device_list.cache_clear()
    manager: Any = bpy.context.window_manager
    manager.clipboard = CheckDevice.latest.result()
    for window in manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()
    return None


class CheckDevice(bpy.types.Operator):
    """Render a few known images on each route, and copy a report. It sends nothing anywhere"""

    bl_idname = "ohao.check_device"
    bl_label = "Check This GPU"

    latest: ClassVar["Future[str] | None"] = None

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return not cls.latest or cls.latest.done()

    def execute(self, _context: Any) -> set[str]:  # type: ignore[override]
        CheckDevice.latest = in_background(partial(_check_report, device_and_route()[0]))
        bpy.app.timers.register(_deliver_report, persistent=True)
        return {"FINISHED"}


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    device: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Device", description="A part of the GPU's name. Leave it empty for the best one"
    )
    other_devices: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Other Devices", description="Those that share final renders, one on each line"
    )
    route: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Route", description="How rays are traced. OHAO_ROUTE overrides this", items=_ROUTES
    )

    def draw(self, _context: bpy.types.Context) -> None:
        if problem := device_list().problem:
            self.layout.label(text=problem, icon="ERROR")
        else:
            _draw_devices(self.layout, self.device)
            _draw_other_devices(self.layout, self.device)
            _draw_routes(self.layout, self)
            _draw_check(self.layout)
        self.layout.operator("ohao.copy_report", icon="COPYDOWN")


def _label(device: "DeviceInfo") -> str:
    return f"{device.name}: {device.kind}, {device.memory / 2**30:.0f} GiB, {device.driver}"


def _draw_device(column: Any, operator: str, key: str, label: str, icon: str) -> None:
    row = column.row()
    row.alignment = "LEFT"
    row.operator(operator, text=label, icon=icon, emboss=False).device = key


def _draw_devices(layout: Any, chosen: str) -> None:
    labels = {"": f"Automatic ({device_list().devices[0].name})"}
    for key, each in _choices().items():
        labels[key] = _label(each)
    labels.setdefault(chosen, chosen)
    layout.label(text="Device")
    column = layout.box().column(align=True)
    for key, label in labels.items():
        icon = "RADIOBUT_ON" if key == chosen else "RADIOBUT_OFF"
        _draw_device(column, ChooseDevice.bl_idname, key, label, icon)


def _draw_other_devices(layout: Any, main: str) -> None:
    if not (others := _others(main)):
        return
    layout.label(text="Also Use for Final Renders")
    column = layout.box().column(align=True)
    for key, each in others.items():
        icon = "CHECKBOX_HLT" if key in _ticked() else "CHECKBOX_DEHLT"
        _draw_device(column, TickDevice.bl_idname, key, _label(each), icon)


def _draw_routes(layout: Any, preferences: Any) -> None:
    from rt_backend.gpu.selection import choose_adapter

    layout.label(text="Route")
    layout.row().prop(preferences, "route", expand=True)
    column = layout.column(align=True)
    if forced := os.environ.get("OHAO_ROUTE"):
        column.label(text=f"OHAO_ROUTE={forced} overrides this choice.", icon="INFO")
    try:
        device = choose_adapter(device_list().devices, preferences.device)
    except OhaoError as error:
        column.label(text=str(error), icon="ERROR")
        return
    for route, reason in device.missing.items():
        state, icon = (f"missing, as {reason}", "X") if reason else ("available", "CHECKMARK")
        if fault := device.verdicts.get(route):
            state, icon = f"has failed. {fault}", "ERROR"
        column.label(text=f"{route.title()}: {state}", icon=icon)


def _draw_check(layout: Any) -> None:
    layout.operator(CheckDevice.bl_idname, icon="CHECKMARK")
    if latest := CheckDevice.latest:
        report = f"{latest.result()}\nThis is on the clipboard." if latest.done() else "Checking..."
        column = layout.box().column(align=True)
        for line in report.splitlines():
            column.label(text=line)


def _saved() -> Preferences | None:
    preferences = bpy.context.preferences
    addon = preferences.addons.get(__package__) if preferences else None
    chosen = addon and addon.preferences
    return chosen if isinstance(chosen, Preferences) else None


def _ticked() -> set[str]:
    return set(saved.other_devices.splitlines()) if (saved := _saved()) else set()


def device_and_route() -> tuple[str, str]:
    """The main device, which also renders the viewport and denoises."""
    return (saved.device, saved.route) if (saved := _saved()) else ("", "auto")


def devices_and_route() -> tuple[tuple[str, ...], str]:
    """Of a final render. A ticked device that is no longer there is passed over."""
    (main, route), ticked = device_and_route(), _ticked()
    return (main, *(key for key in (_others(main) if ticked else ()) if key in ticked)), route


register, unregister = bpy.utils.register_classes_factory(
    (ChooseDevice, TickDevice, CheckDevice, Preferences)
)
