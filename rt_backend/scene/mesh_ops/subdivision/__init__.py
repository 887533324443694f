"""Adaptive subdivision: from a control mesh to triangles of a given size."""
