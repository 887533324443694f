"""All that a scene asks the film to collect."""

from __future__ import annotations

from ..scene import Scene
from ..structs import Run, Visibility
from .fields import Record
from .passes import BUILT_IN, GUIDES, PICTURE, SAMPLE_SHARE, Pass, chosen_passes, without_catchers


def has_catchers(scene: Scene) -> bool:
    catcher = Visibility.CATCHER.value
    return any(each.visibility & catcher for each in scene.objects.values())


class Plan:
    def __init__(self, scene: Scene | None = None, has_catchers: bool = False) -> None:
        """Without a scene, the picture alone."""
        self.passes: dict[str, Pass] = {}
        """With Combined only where it is not the film's own picture."""
        if scene:
            film = scene.film
            if has_catchers:
                shows_shadows = "Shadow Catcher" not in film.passes.names
                combined = without_catchers(film.exposure, shows_shadows, not film.transparent)
                self.passes["Combined"] = combined
            self.passes |= chosen_passes(film.passes)
            self.passes |= {name: BUILT_IN[name] for name in GUIDES if scene.denoising.enabled}
        passes = self.passes.values()
        tallies = dict.fromkeys(tally for each in passes for tally in each.tallies)
        self.tallies = [each for each in tallies if each not in (PICTURE, SAMPLE_SHARE)]
        self.record = Record(self.tallies, (note for each in passes for note in each.notes))
        self.runs = sorted({Run.PICTURE, *(each.run for each in self.tallies)})
        """Each batch is traced once for each of them."""
