// What each program here starts with. crates/testing/src/scene.rs has the contents.
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_samplerless_texture_functions : enable

#define DATA layout(set = 0, binding = 0) uniform Data { vec4 f[16]; uvec4 u[4]; } data;
#define DATAS layout(set = 0, binding = 1) uniform Datas { vec4 f[16]; uvec4 u[4]; } datas[3];
#define WORDS layout(set = 0, binding = 2) buffer Words { uint words[]; };
#define HEAPS layout(set = 0, binding = 3) buffer Heaps { uint words[]; } heaps[2];
#define PUSH layout(push_constant) uniform Push { vec4 f[4]; ivec4 i; } push;

#define FILTERED layout(set = 0, binding = 4) uniform sampler2D filtered;
#define PLANES layout(set = 0, binding = 5) uniform sampler2D planes[3];
#define LINE layout(set = 0, binding = 6) uniform sampler1D line;
#define LINES layout(set = 0, binding = 7) uniform sampler1DArray lines;
#define LAYERS layout(set = 0, binding = 8) uniform sampler2DArray layers;
#define VOLUME layout(set = 0, binding = 9) uniform sampler3D volume;
#define CUBE layout(set = 0, binding = 10) uniform samplerCube cube;
#define CUBES layout(set = 0, binding = 11) uniform samplerCubeArray cubes;
#define SHADOW layout(set = 0, binding = 12) uniform sampler2DShadow shadow;
#define SHADOWS layout(set = 0, binding = 13) uniform sampler2DArrayShadow shadows;
#define CUBE_SHADOW layout(set = 0, binding = 14) uniform samplerCubeShadow cubeShadow;
#define NATURALS layout(set = 0, binding = 15) uniform usampler2D naturals;
#define INTEGERS layout(set = 0, binding = 16) uniform isampler2D integers;
#define TEXELS layout(set = 0, binding = 17) uniform samplerBuffer texels;
#define SAMPLES layout(set = 0, binding = 18) uniform sampler2DMS samples;
#define SAMPLE_LAYERS layout(set = 0, binding = 19) uniform sampler2DMSArray sampleLayers;

#define SEPARATE layout(set = 1, binding = 0) uniform texture2D separate[2];
#define SAMPLERS layout(set = 1, binding = 1) uniform sampler samplers[2];
#define CANVAS layout(set = 1, binding = 2, rgba32f) uniform image2D canvas;
#define COUNTS layout(set = 1, binding = 3, r32ui) uniform uimage2D counts;
#define BALANCES layout(set = 1, binding = 4, r32i) uniform iimage2D balances;
#define BLOCK layout(set = 1, binding = 5, rgba8) uniform image3D block;
#define PAIRS layout(set = 1, binding = 6, rg32ui) uniform uimage2DArray pairs;
#define CELLS layout(set = 1, binding = 7, r32ui) uniform uimageBuffer cells;
#define FACES layout(set = 1, binding = 8, rgba8) uniform imageCubeArray faces;
#define ROW layout(set = 1, binding = 9, r32ui) uniform uimage1D row;
#define ROWS layout(set = 1, binding = 10, r32ui) uniform uimage1DArray rows;

#if defined(VERT)
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 2) in ivec4 signedWords;
layout(location = 3) in uvec4 unsignedWords;
#elif defined(FRAG)
#define PIXEL ivec2(gl_FragCoord.xy)
// Exact, and never on the edge of a texel.
#define UV ((gl_FragCoord.xy + 0.125) / 32.0)
#elif defined(COMP)
layout(local_size_x = 8, local_size_y = 8) in;
#define PIXEL ivec2(gl_GlobalInvocationID.xy)
#define UV ((vec2(PIXEL) + 0.625) / 32.0)
#endif
#define PLACE (PIXEL.y * 32 + PIXEL.x)
#define DIRECTION vec3(UV * 2.0 - 1.0, (PIXEL.x & 1) == 0 ? 0.40625 : -0.71875)

#define IN(place, declaration) layout(location = place) in declaration;
#define OUT(place, declaration) layout(location = place) out declaration;
#define FLAT_IN(place, declaration) layout(location = place) flat in declaration;
#define FLAT_OUT(place, declaration) layout(location = place) flat out declaration;
