// Fine derivatives of inputs and of computed values.
//! targets=float,float
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  a = vec4(dFdxFine(tint.xy), dFdyFine(tint.zw));
  float bowl = UV.x * UV.x * 4.0 + UV.y * UV.x;
  b = vec4(dFdxFine(bowl), dFdyFine(-bowl), fwidthFine(bowl), dFdxFine(abs(UV.x - 0.5)));
}
#endif
