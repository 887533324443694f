// The root of all data: settings, and the addresses of every buffer.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_KHR_shader_subgroup_ballot : enable

#include "generated/structs.glsl"

layout(set = 0, binding = 0, scalar) uniform FrameBlock { Frame frame; };

#define IS_NULL(array) (uvec2(array) == uvec2(0))

bool has(uint flags, uint any_of) { return (flags & any_of) != 0u; }
