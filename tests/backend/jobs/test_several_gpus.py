"""Two logical devices give the picture of one, however the rows are shared and whichever fails."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import rt_backend
from rt_backend import cli
from rt_backend.errors import DeviceLost
from rt_backend.integrator import guiding
from rt_backend.integrator.bands import Band, divide_rows
from rt_backend.integrator.cell_tables import joined_cells, rehashed
from rt_backend.integrator.renderer import Renderer
from rt_backend.integrator.renderer_group import RendererGroup
from rt_backend.jobs.final import FinalRender
from rt_backend.jobs.group_cache import final_cache
from rt_backend.jobs.renderer_cache import Keep
from rt_backend.scene import Denoising, Film, Passes
from tests.support import scenes

PASSES = Passes(("Depth", "Debug Sample Count"), mattes=("Object",))


@pytest.fixture(scope="module")
def one():
    with closing(final_cache(["0"], "compute", Keep.ALWAYS)) as cache:
        yield cache


@pytest.fixture(scope="module")
def two():
    with closing(final_cache(["0", "0"], "compute", Keep.ALWAYS)) as cache:
        yield cache


@pytest.fixture
def unguided(monkeypatch):
    """What guiding learns depends on the rows, and with it the noise."""
    monkeypatch.setattr(guiding, "UPDATE_SAMPLES", ())


@pytest.fixture
def moves(monkeypatch):
    """The heights of the bands at each start and move. The second device seems a third as fast."""
    heights, measure, divide = [], RendererGroup._measure_speeds, RendererGroup._divide

    def measured(group, samples):
        for band, speed in zip(group.bands, (3e4, 1e4), strict=False):
            band.seconds = band.pixels_left * samples / speed
        group._move_seconds = 0
        return measure(group, samples)

    def divided(group, rows):
        heights.append([each.stop - each.start for each in rows])
        divide(group, rows)

    def update(group, scene, update=RendererGroup.update):
        for band in group.bands:
            band.speed = 1
        update(group, scene)

    monkeypatch.setattr(RendererGroup, "_measure_speeds", measured)
    monkeypatch.setattr(RendererGroup, "_divide", divided)
    monkeypatch.setattr(RendererGroup, "update", update)
    return heights


def balls(**sampling):
    scene = scenes.balls()
    film = Film(20, 70, border=(2, 3, 12, 64), passes=PASSES)
    return replace(scene, film=film, sampling=replace(scene.sampling, **{"samples": 8} | sampling))


def assert_same(passes, expected):
    assert list(passes) == list(expected)
    for name, image in expected.items():
        np.testing.assert_allclose(passes[name], image, rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.usefixtures("unguided")
def test_rows_move_to_the_faster_device_and_the_passes_are_those_of_one(one, two, moves):
    statuses = list(FinalRender(balls(), two, previews=True).run())
    assert moves == [[32, 32], [48, 16]]
    assert_same(statuses[-1].passes, FinalRender(balls(), one).result().passes)
    fractions = [each.progress.fraction for each in statuses]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert " + " in statuses[-1].device


@pytest.mark.usefixtures("unguided")
def test_each_tile_is_shared(one, two, moves, monkeypatch):
    whole = FinalRender(balls(samples=2), one).result().passes
    monkeypatch.setattr(Renderer, "max_pixels", lambda *_: 12 * 32)
    assert_same(FinalRender(balls(samples=2), two).result().passes, whole)
    assert moves == [[16, 16], [16, 16]]


@pytest.mark.slow
@pytest.mark.usefixtures("moves")
def test_adaptive_sampling_guiding_and_denoising_give_the_picture_of_one(one, two):
    scene = balls(samples=96, adaptive_threshold=0.05)
    scene = replace(scene, denoising=Denoising(True, prefilter="FAST", quality="FAST"))
    alone, shared = (FinalRender(scene, each).result().passes for each in (one, two))
    assert np.abs(shared["Combined"] - alone["Combined"]).mean() < 0.01 * alone["Combined"].mean()
    counts = shared["Debug Sample Count"]
    assert counts.mean() == pytest.approx(alone["Debug Sample Count"].mean(), rel=0.25)
    assert counts.mean() < 0.8


def test_at_the_time_limit_all_rows_have_the_same_samples(two):
    status = FinalRender(balls(samples=1 << 20, time_limit=0.3), two).result()
    assert np.unique(status.passes["Debug Sample Count"] * (1 << 20)) == [status.progress.samples]


def test_a_cancelled_render_leaves_both_devices_fit_for_the_next(two):
    end = time.monotonic() + 0.2
    render = FinalRender(
        balls(samples=1 << 20), two, previews=True, is_cancelled=lambda: time.monotonic() > end
    )
    assert not any(each.is_done for each in render.run())
    assert FinalRender(balls(samples=1), two).result().is_done


@pytest.mark.usefixtures("unguided")
@pytest.mark.parametrize(
    "lost", [{1}, *(pytest.param(each, marks=pytest.mark.slow) for each in ({0}, {0, 1}))]
)
def test_lost_devices_lose_no_frame_and_no_samples(one, two, moves, monkeypatch, lost):
    trace, to_lose = Band.trace, set(lost)

    def failing(band, until, *arguments):
        if until > 4 and (position := int(band.rows.start > 0)) in to_lose:
            to_lose.remove(position)
            raise DeviceLost("It is gone.")
        trace(band, until, *arguments)

    monkeypatch.setattr(Band, "trace", failing)
    monkeypatch.setattr("rt_backend.jobs.final._MAX_TIME_READING_BACK", np.inf)
    two._failures.clear()
    statuses = list(FinalRender(balls(), two, state_seconds=0).run())
    assert_same(statuses[-1].passes, FinalRender(balls(), one).result().passes)
    seen = [each.progress.samples for each in statuses]
    assert seen == sorted(seen) and not to_lose
    (warning,) = statuses[-1].warnings
    assert ("goes on without" in warning.text) == (len(lost) == 1)
    assert " + " in FinalRender(balls(samples=1), two).result().device


def test_a_device_that_does_not_open_is_left_out():
    with pytest.warns(UserWarning, match="without the device 'absent'"):
        image = rt_backend.render(scenes.tiles(), device=["absent", "0"], route="compute")
    np.testing.assert_allclose(scenes.tile_colors(image), list(scenes.COLORS.values()))
    with pytest.raises(rt_backend.OhaoError, match="no Vulkan device 'absent'"):
        rt_backend.render(scenes.tiles(), device=["absent", "gone"])


def test_the_command_line_takes_several_devices_and_refuses_a_wrong_one(tmp_path, capsys):
    rt_backend.save(scenes.tiles(), tmp_path / "a.ohao")
    command = ["render", str(tmp_path / "a.ohao"), "-o", str(tmp_path / "a.npy"), "--device", "0"]
    assert cli.main([*command, "--device", "absent"]) == 1
    assert cli.main([*command, "--device", "0"]) == 0
    assert " + " in capsys.readouterr().err
    colors = scenes.tile_colors(np.load(tmp_path / "a.npy"))
    np.testing.assert_allclose(colors, list(scenes.COLORS.values()))


def test_rows_are_divided_by_their_work():
    work = np.repeat([0, 1], [40, 36])
    assert divide_rows(work, [1, 1]) == [slice(0, 56), slice(56, 76)]
    assert divide_rows(np.ones(76), [1, 1000]) == [slice(0, 0), slice(0, 76)]


def test_joined_cells_are_found_in_a_table_of_any_size():
    def cells(keys, first_value):
        keys = np.array(keys, np.uint32)
        values = np.arange(first_value, first_value + 2 * len(keys), dtype=np.uint32)
        return {"keys": keys, "claims": keys, "sums": values, "last_update": np.array([2])}

    table = rehashed(joined_cells([cells([0, 5, 9, 0], 0), cells([9, 0, 21, 0], 10)]), 16)
    assert table["keys"].ravel().tolist() == [0] * 4 + [5, 21, 0, 0, 9] + [0] * 7
    assert table["sums"][[4, 5, 8]].tolist() == [[2, 3], [14, 15], [4, 5]]
