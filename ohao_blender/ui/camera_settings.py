"""The settings of a camera that OHAO honours, beyond those in Blender's own panels."""

from __future__ import annotations

from .model import Panel, Setting, equals, properties_tab
from .widgets import bone_picker, distance_picker, focuses_on_armature

_FISHEYES = "FISHEYE_EQUIDISTANT", "FISHEYE_EQUISOLID", "FISHEYE_LENS_POLYNOMIAL"


def _for_panorama(names: str, *kinds: str) -> list[Setting]:
    shown = equals("camera.panorama_type", *kinds)
    return [Setting(f"camera.{name}", shown=shown) for name in names.split()]


CAMERA = properties_tab(
    "data",
    "camera",
    Panel(
        "Panorama",
        Setting("camera.panorama_type", "Type"),
        *_for_panorama("latitude_min latitude_max longitude_min longitude_max", "EQUIRECTANGULAR"),
        *_for_panorama("fisheye_lens", "FISHEYE_EQUISOLID"),
        *_for_panorama("fisheye_fov", *_FISHEYES),
        *_for_panorama(" ".join(f"fisheye_polynomial_k{k}" for k in range(5)), _FISHEYES[2]),
        *(
            Setting(
                f"camera.central_cylindrical_{name}",
                shown=equals("camera.panorama_type", "CENTRAL_CYLINDRICAL"),
                since=(4, 3),
            )
            for name in ("range_v_min", "range_v_max", "range_u_min", "range_u_max", "radius")
        ),
        shown=equals("camera.type", "PANO"),
    ),
    Panel(
        "Depth of Field",
        Setting("camera.dof.focus_object", "Focus on Object"),
        Setting("camera.dof.focus_subtarget", shown=focuses_on_armature, widget=bone_picker),
        Setting("camera.dof.focus_distance", widget=distance_picker),
        Panel(
            "Aperture",
            *(
                Setting(f"camera.dof.aperture_{n}")
                for n in ("fstop", "blades", "rotation", "ratio")
            ),
        ),
        switch=Setting("camera.dof.use_dof"),
    ),
)
