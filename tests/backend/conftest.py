"""Fixtures that tests of several folders share."""

from contextlib import closing

import pytest

from rt_backend.jobs.renderer_cache import Keep, RendererCache


@pytest.fixture(scope="module")
def kept_renderer():
    with closing(RendererCache("", "compute", interactive=False, keep=Keep.ALWAYS)) as made:
        yield made
