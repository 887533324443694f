"""The connection to the Vulkan loader, with validation on request."""

from __future__ import annotations

import os
import sys
from functools import cache
from typing import Any

from ..errors import OhaoError, OutOfMemory
from .adapter import Adapter
from .api import NO_DRIVER, VULKAN_1_2, Api, Extension, Handle, fetch, fetch_all, ffi, vk

_VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"
_PORTABILITY = "VK_KHR_portability_enumeration"

validation_messages: list[str] = []
"""The validation layer's messages in this process, with OHAO_VALIDATE=1."""


def _create(validate: bool) -> Handle:
    loader = Api(vk.vkGetInstanceProcAddr, ffi.NULL)
    listed = fetch_all("VkExtensionProperties", loader.EnumerateInstanceExtensionProperties, None)
    portable = any(each["extensionName"] == _PORTABILITY for each in listed)
    extensions = [_PORTABILITY] if portable else []
    info: dict[str, Any] = {
        "pApplicationInfo": {"pEngineName": "OHAO", "apiVersion": VULKAN_1_2},
        "flags": vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR * portable,
        "ppEnabledExtensionNames": extensions,
    }
    if validate:
        extensions += ["VK_EXT_debug_utils", "VK_EXT_validation_features"]
        checks = [vk.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT]
        info["ppEnabledLayerNames"] = [_VALIDATION_LAYER]
        info["pNext"] = Extension("VkValidationFeaturesEXT", {"pEnabledValidationFeatures": checks})
    return fetch("VkInstance", loader.CreateInstance, info, None)


@cache
def _keep_drivers_loaded() -> Handle:
    """With an instance that is never destroyed, since the loader unloads them with the last one.

    On Linux, each load of NVIDIA's uses up thread-local storage, and after some dozens it fails.
    """
    return _create(validate=False)


class Instance:
    def __init__(self) -> None:
        _keep_drivers_loaded()
        validate = os.environ.get("OHAO_VALIDATE") == "1"
        self.handle = _create(validate)
        self.api = Api(vk.vkGetInstanceProcAddr, self.handle)
        self._messenger = None
        try:
            self._messenger = self._listen() if validate else None
        except BaseException:
            self.close()
            raise

    def _listen(self) -> Any:
        @ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT")
        def record(_severity: int, _kind: int, data: Any, _user: Any) -> int:
            validation_messages.append(ffi.string(data.pMessage).decode(errors="replace"))
            print(f"Vulkan validation: {validation_messages[-1]}", file=sys.stderr)
            return 0

        self._callback = record
        info = {
            "messageSeverity": vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            "messageType": vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
            "pfnUserCallback": record,
        }
        create = self.api.CreateDebugUtilsMessengerEXT
        return fetch("VkDebugUtilsMessengerEXT", create, self.handle, info, None)

    def adapters(self) -> list[Adapter]:
        """Every device, the one to prefer first."""
        try:
            handles = fetch_all("VkPhysicalDevice", self.api.EnumeratePhysicalDevices, self.handle)
        except OutOfMemory:
            raise
        except OhaoError as error:
            raise OhaoError(NO_DRIVER) from error
        if not handles:
            raise OhaoError(NO_DRIVER)
        return sorted((Adapter(self.api, each) for each in handles), key=Adapter.rank)

    def close(self) -> None:
        if self._messenger:
            self.api.DestroyDebugUtilsMessengerEXT(self.handle, self._messenger, None)
        self.api.DestroyInstance(self.handle, None)
