// A matrix from a uniform buffer, and one from push constants.
#ifdef VERT
DATA PUSH
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  tint = mat4(data.f[0], data.f[1], data.f[2], data.f[3]) * (mat4(push.f[0], push.f[1], push.f[2], push.f[3]) * colour);
}
#endif
