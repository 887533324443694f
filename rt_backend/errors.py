"""The one exception that users are meant to see."""


class OhaoError(Exception):
    """A render cannot go on. The message names the cause and what to do about it."""
