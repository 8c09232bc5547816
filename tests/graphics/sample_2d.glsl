// Implicit, biased and explicit levels, with and without an offset.
//! targets=float,float,float,float,float,float
#ifdef FRAG
PLANES
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d) OUT(4, vec4 e) OUT(5, vec4 f)
void main() {
  a = texture(planes[0], UV * 4.0);
  b = texture(planes[1], UV * 4.0, 1.0);
  c = textureLod(planes[2], UV, PIXEL.x % 4);
  d = textureOffset(planes[0], UV, ivec2(-8, 7));
  e = textureLodOffset(planes[1], UV, 1.0, ivec2(3, -1));
  f = vec4(texture(planes[2], UV).yw, textureLod(planes[0], UV, 0.0).z, textureProj(planes[1], vec3(UV, 2)).x);
}
#endif
