"""Denoising on the device that renders: Open Image Denoise's networks, and a viewport's history."""
