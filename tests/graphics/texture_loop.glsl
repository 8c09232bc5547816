// A loop over an array of textures, with a branch between two others.
#ifdef FRAG
PLANES LAYERS PUSH
OUT(0, vec4 a)
void main() {
  a = vec4(0);
  for (int i = 0; i < push.i.w; i++) a += floor(textureLod(planes[i], UV, i) * 16.0);
  if (PIXEL.x > 12) a += floor(textureLod(layers, vec3(UV, 1), 0.0) * 16.0); else a -= floor(textureLod(planes[0], UV.yx, 0.0) * 16.0);
}
#endif
