// Reads of texture objects whose texels come as one, two or four `float`, and surfaces with texels of 4 bytes.
#pragma once

namespace anywarp_cuda {
ANYWARP_DEVICE void narrow(float4 texel, float &part) { part = texel.x; }
ANYWARP_DEVICE void narrow(float4 texel, float2 &part) { part = {texel.x, texel.y}; }
ANYWARP_DEVICE void narrow(float4 texel, float4 &part) { part = texel; }
}  // namespace anywarp_cuda

#define ANYWARP_TEXTURE(name, parameters, geometry, coordinates, ...) \
  template <class T> ANYWARP_DEVICE T name parameters { \
    float4 texel; \
    T part; \
    asm volatile("tex." geometry " {%0, %1, %2, %3}, [%4, " coordinates "];" \
                 : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w) : "l"(texture), __VA_ARGS__); \
    anywarp_cuda::narrow(texel, part); \
    return part; \
  }
ANYWARP_TEXTURE(tex1Dfetch, (cudaTextureObject_t texture, int x), "1d.v4.f32.s32", "{%5}", "r"(x))
ANYWARP_TEXTURE(tex1D, (cudaTextureObject_t texture, float x), "1d.v4.f32.f32", "{%5}", "f"(x))
ANYWARP_TEXTURE(tex2D, (cudaTextureObject_t texture, float x, float y), "2d.v4.f32.f32", "{%5, %6}", "f"(x), "f"(y))
#undef ANYWARP_TEXTURE

// `x` counts bytes.
template <class T> ANYWARP_DEVICE T surf2Dread(cudaSurfaceObject_t surface, int x, int y) {
  unsigned bits;
  asm volatile("suld.b.2d.b32.trap {%0}, [%1, {%2, %3}];" : "=r"(bits) : "l"(surface), "r"(x), "r"(y) : "memory");
  return __builtin_bit_cast(T, bits);
}

template <class T> ANYWARP_DEVICE void surf2Dwrite(T texel, cudaSurfaceObject_t surface, int x, int y) {
  asm volatile("sust.b.2d.b32.trap [%0, {%1, %2}], {%3};" ::"l"(surface), "r"(x), "r"(y), "r"(__builtin_bit_cast(unsigned, texel)) : "memory");
}
