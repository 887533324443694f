"""AMD's compiler accepts every kernel, and the validation layer accepts its use on those cards."""

import subprocess
import sys

import pytest

from tests.support import radv

pytestmark = pytest.mark.vendors
_TARGETS = [(name, route) for name, card in radv.CARDS.items() for route in card.routes]
_MAX_SCRATCH = 29 << 10  # for a wave


@pytest.mark.parametrize(("card", "route"), _TARGETS)
def test_every_kernel_compiles(card, route, snapshots, capsys):
    worst = {}
    for name, path in snapshots.items():
        for interactive in (False, True) if name == "core.cornell" else (False,):
            for kernel, row in radv.statistics(card, route, path, interactive=interactive).items():
                worst[kernel] = list(map(max, row, worst.get(kernel, row)))
    with capsys.disabled():
        print(f"\n{card}, {route}\n{radv.formatted(worst)}")
    assert {"shade_surface", "shade_volume", "intersect_subsurface"} <= worst.keys()


@pytest.fixture(scope="module")
def race_plans(tmp_path_factory):
    path = tmp_path_factory.mktemp("race") / "plans"
    command = [sys.executable, "-m", "benchmarks.race_plans", path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


@pytest.mark.parametrize(("card", "route"), _TARGETS)
def test_no_stage_of_the_race_spills(card, route, race_plans):
    table = radv.statistics(card, route, race_plans)
    assert {"shade_surface", "shade_volume", "intersect_subsurface"} <= table.keys()
    _, spilled_vgprs, spilled_sgprs, scratch = map(max, zip(*table.values(), strict=True))
    assert spilled_vgprs == spilled_sgprs == 0 and scratch <= _MAX_SCRATCH, radv.formatted(table)
