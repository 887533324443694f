"""The passes of a scene, and the buffers and batches that they need."""

from __future__ import annotations

from collections.abc import Iterable

from ..kernel.structs import NOISE, VEC4, BakeFilter, BatchKind, Visibility
from ..scene import Film, Sampling, Scene
from . import catchers, subpixels
from .denoising import CATCHER_COVER, ViewportDenoising, denoising_pass_names
from .fields import PathPassData
from .media import behind_media, depends_on_media, has_media
from .passes import (
    BAKED_LIGHT,
    BUILT_IN,
    FOR_PREVIEWS,
    IMAGE,
    SAMPLE_SHARE,
    VARIANCE_SAVED,
    Pass,
    PassBuffer,
    chosen_passes,
    render_time,
)


def has_catchers(scene: Scene) -> bool:
    catcher = Visibility.CATCHER.value
    if bake := scene.film.bake:  # whose paths see no other object directly
        return bake.is_all_light and bool(scene.objects[bake.object].visibility & catcher)
    return any(each.visibility & catcher for each in scene.objects.values())


class PassLayout:
    def __init__(
        self,
        scene: Scene | None = None,
        has_catchers: bool = False,
        path_fields: Iterable[str] = (),
    ) -> None:
        """Without a scene, the layout has only the film's own RGBA.

        `path_fields` are scratch fields that the integrator needs, whatever the passes.
        """
        self.passes: dict[str, Pass] = {}
        """With Combined only where it is not the film's own RGBA."""
        self.denoising_passes: dict[str, Pass] = {}
        """Those of the passes that the denoiser needs."""
        self.is_all_light_denoised = False
        """Whether the image is denoised, and no pass holds a noisy part of its light."""
        self.has_subpixels = False
        if scene:
            self._choose(scene, has_catchers)
        passes = self.passes.values()
        buffers = dict.fromkeys(buffer for each in passes for buffer in each.buffers)
        the_films_own = IMAGE, SAMPLE_SHARE, *subpixels.BUFFERS
        self.pass_buffers = [each for each in buffers if each not in the_films_own]
        if scene and scene.sampling.adaptive_threshold and self.is_all_light_denoised:
            self.pass_buffers.append(VARIANCE_SAVED)
        scratch_fields = (field for each in passes for field in each.scratch_fields)
        in_results = self.pass_buffers + [subpixels.PLACE] * self.has_subpixels
        self.pass_data = PathPassData(in_results, {*scratch_fields, *path_fields})
        self.batch_kinds = sorted(
            {BatchKind.IMAGE, *(each.batch_kind for each in self.pass_buffers)}
        )
        """Each batch is traced once for each kind."""

    @property
    def summed_buffers(self) -> list[PassBuffer]:
        return [*self.pass_buffers, *subpixels.BUFFERS * self.has_subpixels]

    def bytes_for_a_pixel(self, sampling: Sampling) -> list[int]:
        """In each of the film's arrays."""
        noise = NOISE.size * (sampling.adaptive_threshold > 0)
        return [4, 4, VEC4.size, VEC4.size, noise, *(each.size for each in self.summed_buffers)]

    def _choose(self, scene: Scene, has_catchers: bool) -> None:
        film = scene.film
        self.passes = chosen_passes(film.passes)
        bake = film.bake
        if bake and bake.is_component and bake.has_light and BakeFilter.COLOR not in bake.filters:
            self.passes["Combined"] = BAKED_LIGHT
        reweighted = {name: each for name, each in self.passes.items() if depends_on_media(each)}
        if reweighted and has_media(scene):
            self.passes |= {name: behind_media(each) for name, each in reweighted.items()}
        shows_shadows = has_catchers and "Shadow Catcher" not in self.passes
        if has_catchers:
            self._add_catchers(film, shows_shadows)
        if scene.denoising.enabled:
            self.is_all_light_denoised = not any(p.uses_exposure for p in self.passes.values())
            names = denoising_pass_names(scene.denoising)
            self.denoising_passes = {name: self.passes.get(name, BUILT_IN[name]) for name in names}
            if shows_shadows and film.transparent:
                self.denoising_passes[CATCHER_COVER] = Pass("X", (catchers.COVER,))
            is_final = not isinstance(scene.denoising, ViewportDenoising)
            self.denoising_passes |= {} if is_final else FOR_PREVIEWS
            if is_final and not has_catchers and subpixels.are_worthwhile(scene):
                self.has_subpixels = True
                self.denoising_passes |= subpixels.PASSES
            self.passes |= self.denoising_passes
        if "Render Time" in self.passes:
            kinds = {buffer.batch_kind for each in self.passes.values() for buffer in each.buffers}
            self.passes["Render Time"] = render_time(sorted(kinds))

    def _add_catchers(self, film: Film, shows_shadows: bool) -> None:
        passes = self.passes
        has_backdrop = not film.transparent and (shows_shadows or "Environment" in passes)
        passes["Combined"] = catchers.combined(film.exposure, shows_shadows, has_backdrop)
        if "Noisy Image" in passes:
            passes["Noisy Image"] = passes["Combined"]
        if "Environment" in passes:
            passes["Environment"] = catchers.environment(has_backdrop)
        if "Emission" in passes:
            passes["Emission"] = catchers.emission()
        if albedo := passes.get("Denoising Albedo"):
            passes["Denoising Albedo"] = catchers.denoising_albedo(albedo, has_backdrop)
