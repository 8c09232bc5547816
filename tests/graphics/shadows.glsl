// Comparisons with depth.
//! targets=float,float
#ifdef FRAG
SHADOW SHADOWS CUBE_SHADOW
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  float depth = fract(UV.x * 3.0 + UV.y);
  a = vec4(texture(shadow, vec3(UV, depth)), textureLod(shadow, vec3(UV, depth), 1.0), textureOffset(shadow, vec3(UV, depth), ivec2(1, 2)),
           texture(shadows, vec4(UV, PIXEL.x % 3, depth))) + PLACE;
  b = vec4(texture(cubeShadow, vec4(DIRECTION, depth)), texture(shadow, vec3(UV * 2.0, depth), 1.0), 0, 0) + PIXEL.x;
}
#endif
