// Special functions, as a lit surface uses them.
//! tolerance=2e-3 targets=float,float
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  vec3 normal = normalize(tint.xyz + 0.125), light = normalize(vec3(UV, 1));
  a = vec4(pow(max(dot(reflect(-light, normal), vec3(0, 0, 1)), 0.001), 4.0), sqrt(tint.w), exp(-tint.x), log(tint.y + 1.0));
  b = vec4(sin(UV.x * 20.0), cos(UV.y * 20.0), 1.0 / (tint.z + 1.0), smoothstep(0.1, 0.9, tint.x));
}
#endif
