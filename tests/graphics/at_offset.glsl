// An input at a fixed and at a varying offset, in the sixteenths that every device has.
//! targets=float,float
#ifdef FRAG
IN(0, vec4 tint)
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  a = interpolateAtOffset(tint, vec2(0.25, -0.375));
  b = interpolateAtOffset(tint, vec2(PIXEL % 15 - 7) / 16.0);
}
#endif
