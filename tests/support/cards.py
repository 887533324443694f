"""Stand-ins for the drivers of real cards, which answer Vulkan's queries and nothing else.

None is a capture from hardware. They are written from general knowledge of each driver's layout of
heaps, memory types and queues, with rounded sizes.
"""

from dataclasses import dataclass

from rt_backend.gpu.adapter import Adapter
from rt_backend.gpu.api import VULKAN_1_2, ffi, vk
from rt_backend.gpu.features import PORTABILITY, RECONVERGENCE, ROUTE_NEEDS

LOCAL, VISIBLE, COHERENT, CACHED = 1, 2, 4, 8
MAPPED = VISIBLE | COHERENT
INTEGRATED, DISCRETE, CPU = 1, 2, 4
GRAPHICS_QUEUE, COMPUTE_QUEUE, TRANSFER_QUEUE = 7, 6, 4
_RAY_TRACING = *ROUTE_NEEDS["pipeline"].extensions, *ROUTE_NEEDS["query"].extensions
_MODERN = *_RAY_TRACING, *RECONVERGENCE.extensions


@dataclass(frozen=True)
class Card:
    name: str
    kind: int
    vendor: int
    driver: str
    heaps: tuple[int, ...]
    """In MiB."""
    types: tuple[tuple[int, int], ...]
    """The heap and the flags of each."""
    extensions: tuple[str, ...] = ()
    queues: tuple[int, ...] = (GRAPHICS_QUEUE, COMPUTE_QUEUE, TRANSFER_QUEUE)
    version: int = VULKAN_1_2

    def adapter(self):
        return Adapter(self, None)

    def GetPhysicalDeviceProperties(self, _, out):
        out.deviceName, out.deviceType, out.vendorID = self.name.encode(), self.kind, self.vendor
        out.apiVersion = self.version

    def GetPhysicalDeviceProperties2(self, _, out):
        if ffi.cast("VkBaseOutStructure*", out.pNext).sType == (
            vk.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES
        ):
            properties = ffi.cast("VkPhysicalDeviceVulkan12Properties*", out.pNext)
            properties.driverID = getattr(vk, f"VK_DRIVER_ID_{self.driver}")
        elif ffi.cast("VkBaseOutStructure*", out.pNext).sType == (
            vk.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES
        ):
            properties = ffi.cast("VkPhysicalDeviceVulkan11Properties*", out.pNext)
            properties.subgroupSupportedOperations = 0xFF

    def GetPhysicalDeviceFeatures(self, _, out):
        out.shaderSampledImageArrayDynamicIndexing = True

    def GetPhysicalDeviceFeatures2(self, _, out):
        """The flags that are asked about arrive set, so each is reported as present."""

    def EnumerateDeviceExtensionProperties(self, _, layer, count, out):
        count[0] = len(self.extensions)
        for index, name in enumerate(self.extensions if out else ()):
            out[index].extensionName = name.encode()

    def GetPhysicalDeviceQueueFamilyProperties(self, _, count, out):
        count[0] = len(self.queues)
        for index, flags in enumerate(self.queues if out else ()):
            out[index].queueFlags = flags

    def GetPhysicalDeviceMemoryProperties(self, _, out):
        out.memoryHeapCount, out.memoryTypeCount = len(self.heaps), len(self.types)
        for index, size in enumerate(self.heaps):
            out.memoryHeaps[index].size = size << 20
        for index, (heap, flags) in enumerate(self.types):
            out.memoryTypes[index] = {"heapIndex": heap, "propertyFlags": flags}
            out.memoryHeaps[heap].flags |= flags & LOCAL


# The third heap is the window of 256 MiB that the CPU can write without resizable BAR.
_NVIDIA = (1, 0), (0, LOCAL), (1, MAPPED), (1, MAPPED | CACHED), (2, LOCAL | MAPPED)
_AMD = (0, LOCAL), (1, MAPPED), (2, LOCAL | MAPPED), (1, MAPPED | CACHED)
_ARC = (0, LOCAL), (1, MAPPED), (1, MAPPED | CACHED), (0, LOCAL | MAPPED)
_SHARED = (0, LOCAL), (0, LOCAL | MAPPED), (0, LOCAL | MAPPED | CACHED)
_APPLE = (0, LOCAL), (0, LOCAL | MAPPED | CACHED)
_DOZEN = (1, MAPPED), (1, MAPPED | CACHED), (0, LOCAL)
_ON_NVIDIA, _ON_AMD = (0x10DE, "NVIDIA_PROPRIETARY"), (0x1002, "AMD_PROPRIETARY")
_ON_INTEL = 0x8086, "INTEL_PROPRIETARY_WINDOWS"

RTX = Card("RTX 3060 Laptop", DISCRETE, *_ON_NVIDIA, (6000, 16000, 214), _NVIDIA, _MODERN)
GTX = Card("GTX 1080 Ti", DISCRETE, *_ON_NVIDIA, (11000, 16000, 214), _NVIDIA)
_PIPELINES = ROUTE_NEEDS["pipeline"].extensions
GTX_16 = Card("GTX 1660", DISCRETE, *_ON_NVIDIA, (6000, 16000, 214), _NVIDIA, _PIPELINES)
ARC = Card("Arc A750", DISCRETE, *_ON_INTEL, (8000, 16000), _ARC, _MODERN)
IRIS_XE = Card("Iris Xe", INTEGRATED, *_ON_INTEL, (8000,), _SHARED, queues=(GRAPHICS_QUEUE,))
RX_580 = Card("RX 580", DISCRETE, *_ON_AMD, (7936, 16000, 256), _AMD)
RYZEN = Card("Radeon 680M", INTEGRATED, *_ON_AMD, (256, 7600, 256), _AMD, _RAY_TRACING)
M1 = Card("Apple M1", INTEGRATED, 0x106B, "MOLTENVK", (8192,), _APPLE, PORTABILITY.extensions)
DOZEN = Card("Direct3D12 (RX 580)", DISCRETE, 0x1002, "MESA_DOZEN", (8192, 16000), _DOZEN)
LAVAPIPE = Card("llvmpipe", CPU, 0x10005, "MESA_LLVMPIPE", (32000,), _SHARED[2:], _MODERN)
