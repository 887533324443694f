// Half floats in words, which needs no feature of the device.

const float HALF_MAX = 65504.0;

// Some GPUs pack towards zero. Over a network's layers that would darken the image.
uvec2 pack_halves(vec4 values) {
    uvec4 bits = floatBitsToUint(clamp(values, -HALF_MAX, HALF_MAX));
    vec4 rounded = uintBitsToFloat((bits + 0x1000u) & 0xFFFFE000u);
    return uvec2(packHalf2x16(rounded.xy), packHalf2x16(rounded.zw));
}

vec4 unpack_halves(uvec2 words) { return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)); }
