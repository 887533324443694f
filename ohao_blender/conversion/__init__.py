"""From Blender's evaluated data to the back end's `Scene`. Nothing here writes to the user's."""
