// Linear filters between texels and levels.
//! tolerance=1e-2 targets=float,float
#ifdef FRAG
IN(0, vec4 tint) FILTERED
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  a = texture(filtered, tint.xy * 3.0);
  b = textureLod(filtered, UV * 2.0 - 0.5, UV.x * 3.0);
}
#endif
