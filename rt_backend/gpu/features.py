"""The extensions and features that OHAO asks of a device."""

from __future__ import annotations

from dataclasses import dataclass, field

from .api import Extension, ffi

_RECONVERGENCE = "VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR"
_PORTABILITY = "VkPhysicalDevicePortabilitySubsetFeaturesKHR"
# The structs that the binding lacks: the `sType`, and the position of each flag that OHAO uses.
_UNDECLARED = {
    _RECONVERGENCE: (1000434000, {"shaderMaximalReconvergence": 0}),
    _PORTABILITY: (1000163000, {"imageViewFormatSwizzle": 3}),
}
# Every feature struct is a header and a list of flags, so a long one can stand in for those.
_STAND_IN = "VkPhysicalDeviceVulkan12Features"


def feature_struct(name: str, flags: tuple[str, ...]) -> Extension:
    """With these flags set."""
    if name not in _UNDECLARED:
        return Extension(name, dict.fromkeys(flags, True))
    tag, positions = _UNDECLARED[name]
    members = [member for member, _ in ffi.typeof(_STAND_IN).fields[2:]]
    return Extension(_STAND_IN, {"sType": tag} | {members[positions[each]]: True for each in flags})


@dataclass(frozen=True)
class Needs:
    extensions: tuple[str, ...] = ()
    features: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Flags by their struct. Those of Vulkan 1.0 are in CORE_FEATURES."""

    def __add__(self, other: Needs) -> Needs:
        joined = {name: self.features.get(name, ()) + each for name, each in other.features.items()}
        return Needs(self.extensions + other.extensions, self.features | joined)

    def chain(self) -> Extension | None:
        """For the `pNext` of a new device."""
        chain = None
        for name, flags in self.features.items():
            struct = feature_struct(name, flags)
            chain = Extension(struct.name, {"pNext": chain, **struct.fields})
        return chain


CORE_FEATURES = ("shaderSampledImageArrayDynamicIndexing",)
_SHADING = Needs(
    features={
        "VkPhysicalDeviceVulkan12Features": (
            "bufferDeviceAddress",
            "scalarBlockLayout",
            "runtimeDescriptorArray",
            "descriptorBindingPartiallyBound",
            "descriptorBindingSampledImageUpdateAfterBind",
            "shaderSampledImageArrayNonUniformIndexing",
        )
    }
)
_ACCELERATION = Needs(
    ("VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"),
    {"VkPhysicalDeviceAccelerationStructureFeaturesKHR": ("accelerationStructure",)},
)
_PIPELINE = Needs(
    ("VK_KHR_ray_tracing_pipeline",),
    {
        "VkPhysicalDeviceRayTracingPipelineFeaturesKHR": (
            "rayTracingPipeline",
            "rayTracingPipelineTraceRaysIndirect",
        )
    },
)
_QUERY = Needs(("VK_KHR_ray_query",), {"VkPhysicalDeviceRayQueryFeaturesKHR": ("rayQuery",)})

# In order of preference.
ROUTE_NEEDS = {
    "pipeline": _PIPELINE + _ACCELERATION + _SHADING,
    "query": _QUERY + _ACCELERATION + _SHADING,
    "compute": _SHADING,
}

# These are enabled where the device has them.
RECONVERGENCE = Needs(
    ("VK_KHR_shader_maximal_reconvergence",), {_RECONVERGENCE: ("shaderMaximalReconvergence",)}
)
PORTABILITY = Needs(("VK_KHR_portability_subset",), {_PORTABILITY: ("imageViewFormatSwizzle",)})
COOPERATIVE_MATRIX = Needs(
    ("VK_KHR_cooperative_matrix", "VK_EXT_subgroup_size_control"),
    {
        "VkPhysicalDeviceCooperativeMatrixFeaturesKHR": ("cooperativeMatrix",),
        "VkPhysicalDeviceSubgroupSizeControlFeatures": ("computeFullSubgroups",),
        "VkPhysicalDeviceVulkan12Features": (
            "shaderFloat16",
            "vulkanMemoryModel",
            "vulkanMemoryModelDeviceScope",  # which the other kernels' atomics then need
        ),
    },
)
