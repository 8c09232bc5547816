// A fragment's coordinates, its face and its primitive.
//! targets=float,float
#ifdef FRAG
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  a = gl_FragCoord;
  b = vec4(gl_FrontFacing ? 3 : 5, gl_PrimitiveID, gl_HelperInvocation ? 1 : 2, 0);
}
#endif
