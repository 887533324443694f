"""Takes the manual's picture of the viewport: `./dev run python tools/screenshot.py`."""

import shutil
import tempfile
from pathlib import Path

from PIL import Image

from tests.gui.test_gui import run_session

ROOT = Path(__file__).resolve().parents[1]


def main(folder):
    for name in ("tools/demo.py", "tests/parity/kit.py"):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, folder / name)
    run_session(folder, "portrait.py")
    Image.open(folder / "portrait.png").save(ROOT / "docs/images/viewport.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
