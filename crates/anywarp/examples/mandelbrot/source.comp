#version 460
// To rebuild code.bin: tools/fixtures/sass-compile source.comp /tmp/out && cp /tmp/out/code.bin .
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 16, local_size_y = 16) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Pixels { uint rgba[]; };
layout(push_constant) uniform Arguments { Pixels picture; uvec2 size; };

vec3 shade(vec2 pixel) {
  vec2 c = vec2(-0.7, 0.0) + (pixel - 0.5 * vec2(size)) * (2.5 / float(size.y)), z = vec2(0.0);
  for (int step = 0; step < 200; step++) {
    z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    if (dot(z, z) > 256.0) return 0.5 + 0.5 * cos(3.0 + 0.15 * (float(step) + 4.0 - log2(log2(dot(z, z)))) + vec3(0.0, 0.6, 1.0));
  }
  return vec3(0.0);
}

void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  if (at.x >= size.x || at.y >= size.y) return;
  vec3 sum = vec3(0.0);
  for (int part = 0; part < 4; part++) sum += shade(vec2(at) + 0.25 + 0.5 * vec2(part & 1, part >> 1));
  picture.rgba[at.y * size.x + at.x] = packUnorm4x8(vec4(0.25 * sum, 1.0));
}
