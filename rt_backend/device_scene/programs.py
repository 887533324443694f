"""A scene's node trees, compiled to programs. This needs no GPU."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ..graph.compiler import Program, Target, compile_material
from ..graph.emit import Code, closure_dispatch
from ..graph.kernel_groups import place_graphs
from ..graph.volumes import volume_dispatch
from ..scene import Material, Object, Scene
from ..scene.node_tree import Tree
from ..util.arithmetic import round_up
from ..util.threads import in_background

_NO_WORLD = Material("", Tree())
_LOBES_A_STEP = 5


class MaterialVariant(NamedTuple):
    """A material as a surface, a lamp or the world. Each has a program of its own."""

    key: str
    target: Target = "MATERIAL"
    solid: bool = False
    """Whether its transparency is dropped, for an object that is set to Opaque."""


WORLD = MaterialVariant("", "WORLD")


def slot_variants(source: Object) -> list[MaterialVariant]:
    return [MaterialVariant(key, solid=source.opacity == "OPAQUE") for key in source.materials]


def surface_variants(scene: Scene) -> set[MaterialVariant]:
    distinct = {(each.materials, each.opacity): each for each in scene.objects.values()}
    return {variant for each in distinct.values() for variant in slot_variants(each)}


def materials_by_variant(
    scene: Scene, surfaces: set[MaterialVariant] | None = None
) -> dict[MaterialVariant, Material]:
    """`surfaces` are the `surface_variants`, if those are known."""
    variants = (surfaces or surface_variants(scene)) | {
        MaterialVariant(lamp.material, "LIGHT") for lamp in scene.lamps.values() if lamp.material
    }
    world = scene.world.material if scene.world else _NO_WORLD
    return {WORLD: world} | {variant: scene.materials[variant.key] for variant in sorted(variants)}


class ScenePrograms(dict[MaterialVariant, Program]):
    """With `specialise_values`, the present values are folded into the code."""

    def __init__(
        self, scene: Scene, surfaces: set[MaterialVariant] | None = None, *, specialise_values: bool
    ) -> None:
        self.materials = materials_by_variant(scene, surfaces)
        self.is_specialised = specialise_values
        aovs = tuple(name for name, _ in scene.film.passes.aovs)
        for variant, material in self.materials.items():
            self[variant] = compile_material(
                material,
                scene.color_space,
                variant.target,
                specialise_values=specialise_values,
                solid=variant.solid,
                aovs=aovs,
            )
        codes = (each.code for each in self.values())
        self.places = place_graphs(codes, share_kernels=specialise_values)
        """For each distinct graph, the kernel that runs it."""
        self.volumes = {variant: each.volume for variant, each in self.items() if each.volume}
        self._volume_cases = sorted({each.code.kernel or "" for each in self.volumes.values()})

    def volume_case(self, variant: MaterialVariant) -> int:
        """Its number in the switch of `run_medium`."""
        return self._volume_cases.index(self.volumes[variant].code.kernel or "")

    def needs(self, kind: str) -> set[str]:
        """The keys of the images or attributes that they read."""
        return {key for program in self.values() for key in program.needs(kind)}

    @property
    def displace(self) -> bool:
        return any(program.displacement for program in self.values())

    def follows_camera(self, code: Code) -> bool:
        """Whether what is baked from it is redone for a new camera. A viewport would stutter."""
        return self.is_specialised and code.reads_camera

    @property
    def bake_the_camera(self) -> bool:
        """Whether the world's map, a displacement or a volume's majorants follow the camera."""
        parts = (part for each in self.values() for part in (each.displacement, each.volume))
        return any(map(self.follows_camera, [self[WORLD].code, *(p.code for p in parts if p)]))

    @property
    def warnings(self) -> list[str]:
        return [line for program in self.values() for line in program.warnings]

    def generated_glsl(self) -> dict[str, str]:
        """Gives a kernel these closures and media, and no others."""
        files = {file for each in self.volumes.values() for file in each.files}
        media = {"generated/media.glsl": volume_dispatch(self._volume_cases, files)}
        return closures_of(*self.values()) | media


def closures_of(*programs: Program) -> dict[str, str]:
    return closure_dispatch(
        {name for each in programs for name in each.closures},
        {part.feature for each in programs for part in each.parts},
        _max_lobes(programs),
    )


def _max_lobes(programs: Sequence[Program]) -> int:
    """Every thread has room for them, so a viewport's grows in steps, as its values need more."""
    possible = max(sum(part.lobes for part in each.parts) for each in programs)
    present = max(sum(part.lobes for part in each.present_parts) for each in programs)
    return min(possible, round_up(max(present, 1), _LOBES_A_STEP))


@contextmanager
def compiling_graphs(scene: Scene | None, *, specialise_values: bool = True) -> Iterator[None]:
    """Fills the node compiler's cache while the caller waits for the driver.

    An error is dropped here, since the renderer's own compile raises it again.
    """
    if scene is None:
        yield
        return
    compiled = in_background(partial(ScenePrograms, scene, specialise_values=specialise_values))
    try:
        yield
    finally:
        compiled.exception()  # waits, so that no graph is compiled twice
