"""Snapshots to image files: one after another, or spread over a Dask cluster."""
