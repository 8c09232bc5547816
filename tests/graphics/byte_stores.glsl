// Neighbouring pixels store neighbouring bytes, beside helpers.
#ifdef FRAG
#extension GL_EXT_shader_8bit_storage : require
layout(set = 0, binding = 2) buffer Bytes { uint8_t bytes[]; };
OUT(0, vec4 a)
void main() {
  bytes[PLACE] = uint8_t(uint(bytes[4099 + PLACE]) + PIXEL.x);
  a = vec4(dFdxFine(UV.x), UV, 1);
}
#endif
