"""OHAO's path tracer. It needs no Blender."""
