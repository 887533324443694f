"""What every kernel can reach: one uniform block, the textures and their samplers.

Buffers and acceleration structures are reached by address, from the uniform block.
"""

from __future__ import annotations

from typing import Any

from .api import Extension, Handle, fetch, ffi, new, vk
from .commands import Commands
from .device import Device
from .memory import BufferRange

PUSH_CONSTANT_WORDS = 8
_PUSH_CONSTANTS = ffi.typeof(f"uint32_t[{PUSH_CONSTANT_WORDS}]")
_MAX_TEXTURES = 1 << 14
_UNIFORMS, _SAMPLERS, _TEXTURES = range(3)

# In the order of `Edge` in kernel/structs/materials.py, which picks a sampler together with the
# filter.
_ADDRESS_MODES = (
    vk.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
    vk.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
)


def address_words(*addresses: int) -> list[int]:
    """As push constants, where they must start at an even word."""
    return [word for each in addresses for word in (each & 0xFFFFFFFF, each >> 32)]


def _sizes(samplers: int, textures: int) -> list[dict[str, int]]:
    return [
        {"type": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, "descriptorCount": 1},
        {"type": vk.VK_DESCRIPTOR_TYPE_SAMPLER, "descriptorCount": samplers},
        {"type": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "descriptorCount": textures},
    ]


def _set_layout(sizes: list[dict[str, int]]) -> dict[str, Any]:
    bindless = (
        vk.VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT
        | vk.VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT
    )
    flags = {"pBindingFlags": [0, 0, bindless]}
    return {
        "pNext": Extension("VkDescriptorSetLayoutBindingFlagsCreateInfo", flags),
        "flags": vk.VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
        "pBindings": [
            {
                "binding": binding,
                "descriptorType": size["type"],
                "descriptorCount": size["descriptorCount"],
                "stageFlags": vk.VK_SHADER_STAGE_ALL,
            }
            for binding, size in enumerate(sizes)
        ],
    }


class Bindings:
    def __init__(self, device: Device, uniforms: BufferRange) -> None:
        self._device = device
        samplers = [
            device.create(
                "Sampler", magFilter=kind, minFilter=kind, addressModeU=mode, addressModeV=mode
            )
            for mode in _ADDRESS_MODES
            for kind in (vk.VK_FILTER_LINEAR, vk.VK_FILTER_NEAREST)
        ]
        self.texture_limit = self._most_textures(len(samplers))
        sizes = _sizes(len(samplers), self.texture_limit)
        self._types = [size["type"] for size in sizes]
        set_layout = device.create("DescriptorSetLayout", **_set_layout(sizes))
        push = {"stageFlags": vk.VK_SHADER_STAGE_ALL, "size": 4 * PUSH_CONSTANT_WORDS}
        self.layout = device.create(
            "PipelineLayout", pSetLayouts=[set_layout], pPushConstantRanges=[push]
        )
        pool = device.create(
            "DescriptorPool",
            flags=vk.VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
            maxSets=1,
            pPoolSizes=sizes,
        )
        info = {"descriptorPool": pool, "pSetLayouts": [set_layout]}
        self._set = fetch("VkDescriptorSet", device.api.AllocateDescriptorSets, device.handle, info)
        block = {"buffer": uniforms.buffer, "offset": uniforms.offset, "range": uniforms.size}
        self._write(_UNIFORMS, 0, "pBufferInfo", [block])
        self._write(_SAMPLERS, 0, "pImageInfo", [{"sampler": each} for each in samplers])

    def _most_textures(self, samplers: int) -> int:
        """Past `maxPerSetDescriptors`, which is low on Metal, the driver has to be asked."""
        device = self._device
        wanted = min(
            _MAX_TEXTURES, device.limits["maxPerStageDescriptorUpdateAfterBindSampledImages"]
        )
        promised = device.limits["maxPerSetDescriptors"] - samplers - 1
        if wanted <= promised:
            return wanted
        answer, layout = new("VkDescriptorSetLayoutSupport"), _set_layout(_sizes(samplers, wanted))
        device.api.GetDescriptorSetLayoutSupport(device.handle, layout, answer)
        return wanted if answer.supported else promised

    def _write(self, binding: int, index: int, field: str, items: list[dict[str, Handle]]) -> None:
        write = {
            "dstSet": self._set,
            "dstBinding": binding,
            "dstArrayElement": index,
            "descriptorCount": len(items),
            "descriptorType": self._types[binding],
            field: items,
        }
        self._device.api.UpdateDescriptorSets(self._device.handle, 1, write, 0, None)

    def set_texture(self, index: int, view: Handle) -> None:
        image = {"imageView": view, "imageLayout": vk.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}
        self._write(_TEXTURES, index, "pImageInfo", [image])

    def bind(self, commands: Commands, bind_point: int, pipeline: Handle) -> None:
        commands.add("BindPipeline", bind_point, pipeline)
        if bind_point not in commands.bind_points:
            commands.bind_points.add(bind_point)
            commands.add("BindDescriptorSets", bind_point, self.layout, 0, 1, [self._set], 0, None)

    def push(self, commands: Commands, words: tuple[int, ...]) -> None:
        data, size = ffi.new(_PUSH_CONSTANTS, words), 4 * PUSH_CONSTANT_WORDS
        commands.add("PushConstants", self.layout, vk.VK_SHADER_STAGE_ALL, 0, size, data)
