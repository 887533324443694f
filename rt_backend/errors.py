"""The exceptions that users are meant to see."""

OUT_OF_HOST_MEMORY = "The computer is out of memory. Close other programs or simplify the scene."


class OhaoError(Exception):
    """A render cannot go on. The message names the cause and what to do about it."""


class OutOfMemory(OhaoError):
    pass


class DeviceLost(OhaoError):
    """The driver has reset the GPU. A new device may work."""


class NotCompiled(OhaoError):
    """The driver has refused a shader."""


class RouteFailed(OhaoError):
    """Trying again will take the next route."""


class DeviceLeftOut(OhaoError):
    """One of several devices has failed. Trying again will take the others."""
