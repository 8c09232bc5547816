// The timed kernels of ../hip, line for line, but for hgemm: OpenCL has no matrix instructions.
#define KERNEL(name, In, Out) kernel void name(global const In *a, global const In *b, global Out *o, uint n)
#define WARP_KERNEL __attribute__((intel_reqd_sub_group_size(32))) KERNEL
#define sync() barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(bitonic, uint, uint) {
  local uint s[512];
  uint t = get_local_id(0), base = get_group_id(0) * 512;
  s[t] = a[base + t], s[t + 256] = a[base + t + 256];
  for (uint size = 2; size <= 512; size <<= 1)
    for (uint d = size >> 1; d > 0; d >>= 1) {
      sync();
      uint at = 2 * t - (t & (d - 1)), x = s[at], y = s[at + d];
      if ((x > y) == ((at & size) == 0)) s[at] = y, s[at + d] = x;
    }
  sync();
  o[base + t] = s[t], o[base + t + 256] = s[t + 256];
}

static int weight(int distance) { return 3 - (distance < 0 ? -distance : distance); }

KERNEL(blur, float, float) {
  int x = get_global_id(0), y = get_global_id(1), size = n;
  if (x >= size || y >= size) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) sum += a[clamp(y + dy, 0, size - 1) * size + clamp(x + dx, 0, size - 1)] * (weight(dx) * weight(dy));
  o[y * size + x] = sum / 81.0f;
}

KERNEL(histogram, uint, uint) {
  local uint s[256];
  uint t = get_local_id(0), group = get_group_id(0);
  s[t] = 0;
  sync();
  for (uint k = 0; k < 64; k++) {
    uint i = (group * 64 + k) * 256 + t;
    if (i < n) atomic_add(&s[a[i] >> 24], 1u);
  }
  sync();
  atomic_add(&o[t], s[t]);
}

KERNEL(mandelbrot, uint, uint) {
#pragma OPENCL FP_CONTRACT OFF
  uint px = get_global_id(0), py = get_global_id(1), k = 0;
  float step = as_float((97 + clz(n)) << 23), cx = px * step - 1.5f, cy = py * step - 1.0f, x = 0, y = 0;
  for (; k < 256; k++) {
    float xx = x * x, yy = y * y;
    if (xx + yy > 4.0f) break;
    y = 2 * x * y + cy, x = xx - yy + cx;
  }
  o[py * n + px] = k;
}

KERNEL(nbody, float4, float4) {
  local float4 s[128];
  uint t = get_local_id(0), i = get_global_id(0);
  float4 me = a[i], pull = 0;
  for (uint base = 0; base < n; base += 128) {
    s[t] = a[base + t];
    sync();
    for (uint j = 0; j < 128; j++) {
      float x = s[j].x - me.x, y = s[j].y - me.y, z = s[j].z - me.z;
      float r = rsqrt(x * x + y * y + z * z + 0.5f), force = s[j].w * r * r * r;
      pull.x += x * force, pull.y += y * force, pull.z += z * force;
    }
    sync();
  }
  o[i] = pull;
}

WARP_KERNEL(reduce, uint, uint) {
  local uint s[8];
  uint sum = 0, t = get_local_id(0), group = get_group_id(0);
  for (uint k = 0; k < 16; k++) {
    uint i = (group * 16 + k) * 256 + t;
    if (i < n) sum += a[i];
  }
  sum = sub_group_reduce_add(sum);
  if (t % 32 == 0) s[t / 32] = sum;
  sync();
  if (t == 0) {
    for (uint w = 1; w < 8; w++) sum += s[w];
    atomic_add(o, sum);
  }
}

KERNEL(saxpy, float4, float4) {
  uint i = get_global_id(0);
  if (i * 4 >= n) return;
  o[i] = fma(2.5f, a[i], b[i]);
}

KERNEL(scan, uint, uint) {
  local uint s[256];
  uint t = get_local_id(0), i = get_global_id(0);
  s[t] = a[i];
  for (uint d = 1; d < 256; d <<= 1) {
    sync();
    uint add = t >= d ? s[t - d] : 0;
    sync();
    s[t] += add;
  }
  o[i] = s[t];
}

KERNEL(sgemm, float, float) {
  local __attribute__((aligned(16))) float left[16][17][4], right[16][16][4];
  uint t = get_local_id(0), tx = t & 15, ty = t >> 4, row = get_group_id(1) * 64, col = get_group_id(0) * 64;
  float sum[4][4] = {};
  for (uint k0 = 0; k0 < n; k0 += 16) {
    for (uint j = 0; j < 4; j++) {
      left[tx][ty][j] = a[(row + ty * 4 + j) * n + k0 + tx];
      right[ty][tx][j] = b[(k0 + ty) * n + col + tx * 4 + j];
    }
    sync();
    for (uint k = 0; k < 16; k++)
      for (uint j = 0; j < 4; j++)
        for (uint l = 0; l < 4; l++) sum[j][l] = fma(left[k][ty][j], right[k][tx][l], sum[j][l]);
    sync();
  }
  for (uint j = 0; j < 4; j++)
    for (uint k = 0; k < 4; k++) o[(row + ty * 4 + j) * n + col + tx * 4 + k] = sum[j][k];
}

WARP_KERNEL(softmax, float, float) {
  uint t = get_local_id(0), group = get_group_id(0), lane = t % 32, row = (group * 4 + t / 32) * n;
  float top = -1e30f, sum = 0;
  for (uint j = lane; j < n; j += 32) top = fmax(top, a[row + j]);
  top = sub_group_reduce_max(top);
  for (uint j = lane; j < n; j += 32) sum += exp(a[row + j] - top);
  sum = sub_group_reduce_add(sum);
  for (uint j = lane; j < n; j += 32) o[row + j] = exp(a[row + j] - top) / sum * 100.0f;
}

KERNEL(transpose, uint, uint) {
  local uint s[32][33];
  uint x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
  for (uint k = 0; k < 32; k += 8) s[y + k][x] = a[(top + y + k) * n + left + x];
  sync();
  for (uint k = 0; k < 32; k += 8) o[(left + y + k) * n + top + x] = s[x][y + k];
}
