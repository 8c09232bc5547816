// Signed and unsigned texels.
//! targets=uint,sint,uint
#ifdef FRAG
NATURALS INTEGERS OUT(0, uvec4 a) OUT(1, ivec4 b) OUT(2, uvec4 c)
void main() {
  a = texture(naturals, UV);
  b = texelFetch(integers, PIXEL % 4, 1) + textureLod(integers, UV, 0.0) * 1000;
  c = textureGather(naturals, UV, 1);
}
#endif
