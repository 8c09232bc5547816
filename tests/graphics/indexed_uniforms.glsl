// Uniforms and push constants at offsets that vary.
#ifdef VERT
DATA PUSH
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  tint = data.f[unsignedWords.x & 15] + push.f[gl_VertexIndex & 3] * data.f[push.i.y][unsignedWords.y & 3];
}
#endif
