// Textures and samplers that are paired in the shader.
//! targets=float,float,float,float
#ifdef FRAG
SEPARATE SAMPLERS PUSH
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c) OUT(3, vec4 d)
void main() {
  a = texture(sampler2D(separate[0], samplers[1]), UV * 2.0 - 0.5);
  b = texture(sampler2D(separate[push.i.x], samplers[push.i.z]), UV * 2.0 - 0.5);
  c = textureLod(nonuniformEXT(sampler2D(separate[PIXEL.x & 1], samplers[PIXEL.y & 1])), UV * 2.0 - 0.5, 0.0);
  d = texelFetch(separate[1], PIXEL & 7, 0) + textureSize(separate[0], 0).x;
}
#endif
