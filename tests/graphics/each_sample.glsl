// A shader that runs for each sample.
//! samples=4 targets=float,float
#ifdef FRAG
layout(location = 0) sample in vec4 tint;
OUT(0, vec4 a) OUT(1, vec4 b)
void main() {
  a = gl_SampleID == PLACE % 4 ? tint : vec4(0);
  b = gl_SampleID == PLACE % 4 ? vec4(gl_SamplePosition, gl_SampleMaskIn[0], gl_FragCoord.x) : vec4(0);
}
#endif
