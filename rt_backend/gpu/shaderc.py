"""GLSL to SPIR-V through libshaderc, cached on disk."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from functools import cache

from ..errors import OhaoError
from ..util import disk_cache
from .libraries import load_shaderc, shaderc_path
from .spirv import with_aligned_addresses

_KINDS = {"comp": 2, "rgen": 14, "rahit": 15, "rchit": 16, "rmiss": 17, "rint": 18}
_VULKAN, _VULKAN_1_2 = 0, (1 << 22) | (2 << 12)
_SIGNATURES = {
    "compiler_initialize": (c_void_p, []),
    "compile_options_initialize": (c_void_p, []),
    "compile_options_set_target_env": (None, [c_void_p, c_int, c_int]),
    "compile_into_spv": (
        c_void_p,
        [c_void_p, c_char_p, c_size_t, c_int, c_char_p, c_char_p, c_void_p],
    ),
    "result_get_compilation_status": (c_int, [c_void_p]),
    "result_get_error_message": (c_char_p, [c_void_p]),
    "result_get_length": (c_size_t, [c_void_p]),
    "result_get_bytes": (c_void_p, [c_void_p]),
    "result_release": (None, [c_void_p]),
}


@cache
def _compiler() -> tuple[ctypes.CDLL, int, int]:
    """The library, a compiler and its options, which threads may share."""
    library = load_shaderc()
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, f"shaderc_{name}")
        function.restype, function.argtypes = result, arguments
    options = library.shaderc_compile_options_initialize()
    library.shaderc_compile_options_set_target_env(options, _VULKAN, _VULKAN_1_2)
    return library, library.shaderc_compiler_initialize(), options


@cache
def _compiler_identity() -> str:
    """So that a faulty compiler's output does not outlive it. This does not load the library."""
    path = shaderc_path()
    return f"{path} {os.path.getsize(path) if os.path.isfile(path) else 0}"


def compile_glsl(source: str, stage: str) -> bytes:
    """`stage` is the usual file ending, such as "comp"."""
    key = f"{_compiler_identity()}\n{stage}\n{source}"
    if spirv := disk_cache.load(key):
        return spirv
    library, compiler, options = _compiler()
    text = source.encode()
    result = library.shaderc_compile_into_spv(
        compiler, text, len(text), _KINDS[stage], b"kernel", b"main", options
    )
    try:
        if library.shaderc_result_get_compilation_status(result):
            log = library.shaderc_result_get_error_message(result).decode(errors="replace")
            raise OhaoError(
                "A shader did not compile, which is a fault in OHAO. Please report this, with the "
                f"scene if you can:\n{log[:2000]}"
            )
        size = library.shaderc_result_get_length(result)
        spirv = ctypes.string_at(library.shaderc_result_get_bytes(result), size)
    finally:
        library.shaderc_result_release(result)
    if sys.platform == "win32":  # elsewhere OHAO brings its own compiler
        spirv = with_aligned_addresses(spirv)
    disk_cache.store(key, spirv)
    return spirv


@cache
def knows_extension(name: str) -> bool:
    """The compiler that Blender ships for Windows may be years old."""
    try:
        compile_glsl(f"#version 460\n#extension {name} : require\nvoid main() {{}}", "comp")
    except OhaoError:
        return False
    return True
