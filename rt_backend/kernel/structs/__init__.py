"""Every struct and enum that Python and GLSL share. GLSL sees them through `common/frame.glsl`."""

# ruff: noqa: F403
from .bake import *
from .camera import *
from .constants import *
from .denoising import *
from .film import *
from .frame import *
from .geometry import *
from .guiding import *
from .lights import *
from .materials import *
from .volumes import *
from .wavefront import *
