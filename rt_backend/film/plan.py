"""All that a scene asks the film to collect."""

from __future__ import annotations

from ..denoising import CATCHER_COVER, guide_passes
from ..scene import Scene
from ..structs import Run, Visibility
from .fields import Record, Tally
from .passes import BACKDROP, BUILT_IN, PICTURE, SAMPLE_SHARE, Pass, chosen_passes, without_catchers


def has_catchers(scene: Scene) -> bool:
    catcher = Visibility.CATCHER.value
    return any(each.visibility & catcher for each in scene.objects.values())


class Plan:
    def __init__(self, scene: Scene | None = None, has_catchers: bool = False) -> None:
        """Without a scene, the picture alone."""
        self.passes: dict[str, Pass] = {}
        """With Combined only where it is not the film's own picture."""
        self.guides: dict[str, Pass] = {}
        """Those of the passes that the denoiser needs."""
        if scene:
            self._choose(scene, has_catchers)
        passes = self.passes.values()
        tallies = dict.fromkeys(tally for each in passes for tally in each.tallies)
        self.tallies = [each for each in tallies if each not in (PICTURE, SAMPLE_SHARE)]
        self.record = Record(self.tallies, (note for each in passes for note in each.notes))
        self.runs = sorted({Run.PICTURE, *(each.run for each in self.tallies)})
        """Each batch is traced once for each of them."""

    def _choose(self, scene: Scene, has_catchers: bool) -> None:
        film = scene.film
        self.passes = chosen_passes(film.passes)
        shows_shadows = has_catchers and "Shadow Catcher" not in self.passes
        if has_catchers:
            combined = without_catchers(film.exposure, shows_shadows, not film.transparent)
            self.passes["Combined"] = combined
            if "Noisy Image" in self.passes:
                self.passes["Noisy Image"] = combined
            if "Environment" in self.passes and not film.transparent:
                self.passes["Environment"] = BACKDROP
        if scene.denoising.enabled:
            self.guides = {name: BUILT_IN[name] for name in guide_passes(scene.denoising)}
            if shows_shadows and film.transparent:
                self.guides[CATCHER_COVER] = Pass("X", (Tally("catcher_cover"),))
            self.passes |= self.guides
