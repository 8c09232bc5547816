// The draw starts at vertex 3 and instance 5.
//! instances=2
#ifdef VERT
OUT(0, vec4 tint)
void main() {
  gl_Position = position;
  gl_Position.x += gl_InstanceIndex == 6 ? position.w * 0.25 : 0.0;
  tint = vec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex * 16 + gl_BaseInstance, gl_DrawID + 1);
}
#endif
