"""Vulkan: devices, memory, commands, pipelines and the shader compiler."""
