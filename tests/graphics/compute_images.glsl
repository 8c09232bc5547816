// A tile of a texture goes through shared memory into an image.
#ifdef COMP
PLANES CANVAS shared vec4 tile[8][8];
void main() {
  uvec2 own = gl_LocalInvocationID.xy;
  tile[own.y][own.x] = textureLod(planes[0], UV, 0.0);
  barrier();
  imageStore(canvas, PIXEL, vec4(tile[own.x][7 - own.y].xyz, gl_NumWorkGroups.x * 16 + gl_NumWorkGroups.z));
}
#endif
