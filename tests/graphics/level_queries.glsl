// The level that would be read. The hardware reports it in steps of 1/256.
//! tolerance=4e-3
#ifdef FRAG
FILTERED LAYERS
OUT(0, vec4 a)
void main() {
  a = vec4(textureQueryLod(filtered, UV * UV * 6.0), textureQueryLod(layers, UV.yx * 0.25));
}
#endif
