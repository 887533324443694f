import subprocess
import sys

import pytest

from tests.fixtures import FIXTURES

# The fixture has hair, points, voxels, motion blur, light linking and passes.
_PARITY_SCENES = (
    "core.cornell",
    "closures.mix_and_add",
    "light.world_nodes",
    "matter.slots_and_instances",
    "matter.subsurface_methods",
    "nodes.lit_and_reflected",
    "workflows.caustics_with_fog_and_added_occlusion",
)


@pytest.fixture(scope="session")
def snapshots(tmp_path_factory):
    paths = {"fixture": FIXTURES / "version-2.ohao"}
    for name in _PARITY_SCENES:
        folder = tmp_path_factory.mktemp(name)
        command = [sys.executable, "-m", "tests.parity.snapshots", "export", folder, name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        paths[name] = folder / "0.ohao"
    return paths
