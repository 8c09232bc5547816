// A least level, with and without a bias and a layer.
//! targets=float,float,float maxwell=no
#ifdef FRAG
#extension GL_ARB_sparse_texture_clamp : require
PLANES LAYERS
OUT(0, vec4 a) OUT(1, vec4 b) OUT(2, vec4 c)
void main() {
  a = textureClampARB(planes[0], UV, PIXEL.x % 4);
  b = textureClampARB(planes[1], UV * 2.0, PIXEL.y % 3, 1.0);
  c = textureClampARB(layers, vec3(UV, PIXEL.y % 5), PIXEL.x % 3);
}
#endif
