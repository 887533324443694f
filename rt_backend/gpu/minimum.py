"""The least that Vulkan 1.2 guarantees. OHAO_LIMITS=minimum makes any device report it."""

from __future__ import annotations

import os

from .api import vk

LIMITS = {
    "maxImageDimension2D": 4096,
    "maxImageDimension3D": 256,
    "maxUniformBufferRange": 1 << 14,
    "maxPushConstantsSize": 128,
    "maxMemoryAllocationCount": 4096,
    "maxMemoryAllocationSize": 1 << 30,
    "maxComputeSharedMemorySize": 1 << 14,
    "maxComputeWorkGroupCount": [65535] * 3,
    "maxComputeWorkGroupInvocations": 128,
    "maxPerStageDescriptorUpdateAfterBindSampledImages": 500_000,
    "subgroupSupportedOperations": vk.VK_SUBGROUP_FEATURE_BASIC_BIT,
    "maxInstanceCount": (1 << 24) - 1,
    "maxPrimitiveCount": (1 << 29) - 1,
    "minAccelerationStructureScratchOffsetAlignment": 256,
    "shaderGroupBaseAlignment": 64,
}
FILTERED_FORMATS = (
    vk.VK_FORMAT_R8_UNORM,
    vk.VK_FORMAT_R8G8B8A8_UNORM,
    vk.VK_FORMAT_R16_SFLOAT,
    vk.VK_FORMAT_R16G16B16A16_SFLOAT,
)


def is_imposed() -> bool:
    return os.environ.get("OHAO_LIMITS") == "minimum"
