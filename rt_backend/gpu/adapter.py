"""What a physical device can do, and so which routes it offers."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from . import minimum
from .api import VULKAN_1_2, Api, Handle, as_dict, fetch_all, new, vk
from .features import (
    COOPERATIVE_MATRIX,
    CORE_FEATURES,
    PORTABILITY,
    RECONVERGENCE,
    ROUTE_NEEDS,
    Needs,
    feature_struct,
)

_KINDS = {
    vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: "discrete GPU",
    vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: "integrated GPU",
    vk.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: "virtual GPU",
    vk.VK_PHYSICAL_DEVICE_TYPE_OTHER: "other",
    vk.VK_PHYSICAL_DEVICE_TYPE_CPU: "CPU",
}
_AMD = 0x1002
_LOCAL = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
_CACHED = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
_MAPPED = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_EXTENSION_LIMITS = {
    "VK_KHR_acceleration_structure": "VkPhysicalDeviceAccelerationStructurePropertiesKHR",
    "VK_KHR_ray_tracing_pipeline": "VkPhysicalDeviceRayTracingPipelinePropertiesKHR",
}
_HALVES_INTO_FLOATS = {
    **dict.fromkeys(("AType", "BType"), vk.VK_COMPONENT_TYPE_FLOAT16_KHR),
    **dict.fromkeys(("CType", "ResultType"), vk.VK_COMPONENT_TYPE_FLOAT32_KHR),
    "scope": vk.VK_SCOPE_SUBGROUP_KHR,
    "saturatingAccumulation": 0,
}


class Adapter:
    def __init__(self, api: Api, handle: Handle) -> None:
        self._api, self.handle = api, handle
        properties = new("VkPhysicalDeviceProperties")
        api.GetPhysicalDeviceProperties(handle, properties)
        self.properties = as_dict(properties[0])
        self.name: str = self.properties["deviceName"]
        self.kind = _KINDS[self.properties["deviceType"]]
        listed = fetch_all(
            "VkExtensionProperties", api.EnumerateDeviceExtensionProperties, handle, None
        )
        self.extensions = {each["extensionName"] for each in listed}
        memory = new("VkPhysicalDeviceMemoryProperties")
        api.GetPhysicalDeviceMemoryProperties(handle, memory)
        self.memory_types = as_dict(memory[0])["memoryTypes"][: memory.memoryTypeCount]
        # An integrated GPU may call only the firmware's few hundred MiB its own.
        self.memory_size, self.heap = max(
            (int(heap.size), index)
            for index, heap in enumerate(memory.memoryHeaps[0 : memory.memoryHeapCount])
            if heap.flags & vk.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT or self.kind == "integrated GPU"
        )
        self._is_recent = self.properties["apiVersion"] >= VULKAN_1_2
        self.limits: dict[str, Any] = self.properties["limits"]
        if self._is_recent:
            names = ["VkPhysicalDeviceVulkan11Properties", "VkPhysicalDeviceVulkan12Properties"]
            names += [name for needs, name in _EXTENSION_LIMITS.items() if needs in self.extensions]
            for name in names:
                self.limits |= self._query("Properties2", name)
        if minimum.is_imposed():
            self.limits |= minimum.LIMITS
        self.missing = {route: self._lacks(needs) for route, needs in ROUTE_NEEDS.items()}
        """Why each route is missing, or None where it is there."""
        self.has_subgroup_ballot = not self._lacks(RECONVERGENCE) and bool(
            self.limits["subgroupSupportedOperations"] & vk.VK_SUBGROUP_FEATURE_BALLOT_BIT
        )
        """In compute shaders, and with the reconvergence that sharing an atomic relies on."""

    def _query(self, group: str, name: str, **fields: int) -> dict[str, Any]:
        wanted = new(name, **fields)
        query = getattr(self._api, f"GetPhysicalDevice{group}")
        query(self.handle, new(f"VkPhysicalDevice{group}", pNext=wanted))
        return as_dict(wanted[0])

    def _lacks(self, needs: Needs) -> str | None:
        if not self._is_recent:
            return "the driver is older than Vulkan 1.2"
        for extension in needs.extensions:
            if extension not in self.extensions:
                return f"the driver lacks {extension}"
        core = new("VkPhysicalDeviceFeatures")
        self._api.GetPhysicalDeviceFeatures(self.handle, core)
        for flag in CORE_FEATURES:
            if not getattr(core, flag):
                return f"the driver lacks the feature {flag}"
        for struct, flags in needs.features.items():
            for flag in flags:
                name, fields = feature_struct(struct, (flag,))
                reported = self._query("Features2", name, **fields)
                if not all(reported[member] for member in fields):
                    return f"the driver lacks the feature {flag}"
        return None

    @cached_property
    def matrix_shape(self) -> tuple[int, int, int] | None:
        """M, N and K of its largest cooperative product of halves into floats, up to 16 each."""
        if self._lacks(COOPERATIVE_MATRIX):
            return None
        query = self._api.GetPhysicalDeviceCooperativeMatrixPropertiesKHR
        shapes = [
            (each["MSize"], each["NSize"], each["KSize"])
            for each in fetch_all("VkCooperativeMatrixPropertiesKHR", query, self.handle)
            if _HALVES_INTO_FLOATS.items() <= each.items()
        ]
        return max((each for each in shapes if {8, 16}.issuperset(each)), default=None)

    def needs(self, route: str) -> Needs:
        """What a device for this route enables."""
        needs = ROUTE_NEEDS[route]
        if self.has_subgroup_ballot:
            needs += RECONVERGENCE
        if self.matrix_shape:
            needs += COOPERATIVE_MATRIX
        if self.extensions.issuperset(PORTABILITY.extensions):
            needs += PORTABILITY
        return needs

    @property
    def routes(self) -> list[str]:
        return [route for route, reason in self.missing.items() if reason is None]

    @property
    def uuid(self) -> bytes:
        return bytes(self.limits["deviceUUID"])

    @property
    def driver(self) -> str:
        return f"{self.limits.get('driverName', '')} {self.limits.get('driverInfo', '')}".strip()

    @property
    def is_metal(self) -> bool:
        return bool(self.limits["driverID"] == vk.VK_DRIVER_ID_MOLTENVK)

    @property
    def is_on_direct3d(self) -> bool:
        """Microsoft's Dozen lists each GPU a second time, without ray tracing."""
        return bool(self.limits.get("driverID") == vk.VK_DRIVER_ID_MESA_DOZEN)

    def rank(self) -> tuple[int, ...]:
        """The lowest is the one to prefer."""
        return (
            not self.routes,
            self.kind == "CPU",
            self.is_on_direct3d,
            list(_KINDS.values()).index(self.kind),
            self.routes == ["compute"],
            -self.memory_size,
        )

    def _allowed_types(self, allowed: int) -> dict[int, dict[str, int]]:
        return {index: kind for index, kind in enumerate(self.memory_types) if allowed >> index & 1}

    def gpu_memory_type(self, allowed: int) -> int:
        """The first of those in the mask `allowed`, if possible in the heap of the budget."""
        types = self._allowed_types(allowed)
        return min(
            types,
            key=lambda i: (types[i]["heapIndex"] != self.heap, ~types[i]["propertyFlags"] & _LOCAL),
        )

    def host_memory_type(self, allowed: int) -> int:
        types = self._allowed_types(allowed)
        return min(types, key=lambda i: types[i]["propertyFlags"] & _LOCAL)

    def mapped_memory_type(self, allowed: int) -> int:
        """Coherent, and if possible cached."""
        lacking = {i: ~kind["propertyFlags"] for i, kind in self._allowed_types(allowed).items()}
        return min(lacking, key=lambda i: (lacking[i] & _MAPPED, lacking[i] & _CACHED))

    def free_memory(self, heap: int) -> int | None:
        """What this process can still allocate, if the driver tells."""
        if "VK_EXT_memory_budget" not in self.extensions:
            return None
        heaps = self._query("MemoryProperties2", "VkPhysicalDeviceMemoryBudgetPropertiesEXT")
        return int(heaps["heapBudget"][heap] - heaps["heapUsage"][heap])

    def compute_queue_family(self) -> int:
        families = fetch_all(
            "VkQueueFamilyProperties", self._api.GetPhysicalDeviceQueueFamilyProperties, self.handle
        )
        flags = [each["queueFlags"] for each in families]
        usable = [i for i, each in enumerate(flags) if each & vk.VK_QUEUE_COMPUTE_BIT]
        if self.properties["vendorID"] == _AMD:  # its compute queues run beside Blender's drawing
            usable.sort(key=lambda i: flags[i] & vk.VK_QUEUE_GRAPHICS_BIT)
        return usable[0]

    def filters_linearly(self, image_format: int) -> bool:
        if minimum.is_imposed():
            return image_format in minimum.FILTERED_FORMATS
        properties = new("VkFormatProperties")
        self._api.GetPhysicalDeviceFormatProperties(self.handle, image_format, properties)
        linear = vk.VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT
        return bool(properties.optimalTilingFeatures & linear)
