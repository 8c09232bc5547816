// Hashes, ciphers and hash tables. Round constants are random, since only their use matters here.
#include "harness.h"

__device__ uint32_t rotate_right(uint32_t x, int count) { return x >> count | x << (32 - count); }
__device__ uint64_t rotate_left(uint64_t x, int count) { return x << count | x >> (64 - count) % 64; }

__constant__ uint32_t sha_constants[64];

// The compression function of SHA-256, on one block for each thread.
__global__ void sha256(const uint32_t *blocks, uint32_t *out, int count) {
  int i = THREAD;
  if (i >= count) return;
  uint32_t w[16], s[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  for (int k = 0; k < 16; k++) {
    uint32_t word = blocks[k * count + i];
    w[k] = word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
  }
#pragma unroll
  for (int k = 0; k < 64; k++) {
    if (k >= 16) {
      uint32_t x = w[(k + 1) % 16], y = w[(k + 14) % 16];
      w[k % 16] += (rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3) + w[(k + 9) % 16] + (rotate_right(y, 17) ^ rotate_right(y, 19) ^ y >> 10);
    }
    uint32_t a = s[0], e = s[4];
    uint32_t first = s[7] + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + ((e & s[5]) ^ (~e & s[6])) + sha_constants[k] + w[k % 16];
    uint32_t second = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + ((a & s[1]) ^ (a & s[2]) ^ (s[1] & s[2]));
    for (int j = 7; j > 0; j--) s[j] = s[j - 1];
    s[4] += first, s[0] = first + second;
  }
  for (int k = 0; k < 8; k++) out[k * count + i] = s[k];
}

CASE(sha256) {
  int count = run.size(1 << 22);
  uint32_t constants[64], *in = run.words(16 * count), *out = run.empty<uint32_t>(8 * count);
  for (uint32_t &constant : constants) constant = run.random();
  OK(MemcpyToSymbol(sha_constants, constants, sizeof constants));
  run.time([&] { sha256<<<blocks(count), 256>>>(in, out, count); });
  run.check(out, 8 * count);
}

__global__ __launch_bounds__(128) void keccak(const uint64_t *constants, uint64_t *out, int count) {
  int i = THREAD;
  if (i >= count) return;
  uint64_t s[25] = {uint64_t(i), 1};
  for (int round = 0; round < 24; round++) {
    uint64_t parity[5], moved[25];
    for (int x = 0; x < 5; x++) parity[x] = s[x] ^ s[x + 5] ^ s[x + 10] ^ s[x + 15] ^ s[x + 20];
#pragma unroll
    for (int k = 0; k < 25; k++) s[k] ^= parity[(k + 4) % 5] ^ rotate_left(parity[(k + 1) % 5], 1);
    moved[0] = s[0];
#pragma unroll
    for (int step = 0, x = 1, y = 0; step < 24; step++) {
      int row = (2 * x + 3 * y) % 5;
      moved[y + 5 * row] = rotate_left(s[x + 5 * y], (step + 1) * (step + 2) / 2 % 64);
      x = y, y = row;
    }
#pragma unroll
    for (int k = 0; k < 25; k++) s[k] = moved[k] ^ (~moved[k / 5 * 5 + (k + 1) % 5] & moved[k / 5 * 5 + (k + 2) % 5]);
    s[0] ^= constants[round];
  }
  out[i] = s[0];
}

CASE(keccak) {
  int count = run.size(1 << 21);
  uint64_t *constants = (uint64_t *)run.words(48), *out = run.empty<uint64_t>(count);
  run.time([&] { keccak<<<blocks(count, 128), 128>>>(constants, out, count); });
  run.check((uint32_t *)out, 2 * count);
}

__global__ void crc32(const uint8_t *messages, uint32_t *out, int count, int length) {
  __shared__ uint32_t table[256];
  uint32_t entry = threadIdx.x;
  for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
  table[threadIdx.x] = entry;
  __syncthreads();
  int i = THREAD;
  if (i >= count) return;
  uint32_t crc = ~0u;
  for (int k = 0; k < length; k++) crc = table[(crc ^ messages[(size_t)k * count + i]) & 255] ^ crc >> 8;
  out[i] = ~crc;
}

CASE(crc32) {
  int count = run.size(1 << 20), length = 128;
  uint32_t *messages = run.words(count * length / 4), *out = run.empty<uint32_t>(count);
  run.time([&] { crc32<<<blocks(count), 256>>>((uint8_t *)messages, out, count, length); });
  run.check(out, count);
}

// Counts keys in a table with linear probing, which has room for all of them.
__device__ uint32_t first_slot(uint32_t key, uint32_t capacity) {
  key = (key ^ key >> 16) * 0x85ebca6b;
  key = (key ^ key >> 13) * 0xc2b2ae35;
  return (key ^ key >> 16) % capacity;
}

__global__ void hash_insert(const uint32_t *keys, uint2 *table, int count, uint32_t capacity) {
  int i = THREAD;
  if (i >= count) return;
  for (uint32_t slot = first_slot(keys[i], capacity), tries = 0; tries < capacity; slot = (slot + 1) % capacity, tries++) {
    uint32_t found = atomicCAS(&table[slot].x, 0u, keys[i]);
    if (found == 0 || found == keys[i]) {
      atomicAdd(&table[slot].y, 1u);
      return;
    }
  }
}

__global__ void hash_find(const uint32_t *keys, const uint2 *table, uint32_t *out, int count, uint32_t capacity) {
  int i = THREAD;
  if (i >= count) return;
  uint32_t slot = first_slot(keys[i], capacity);
  while (table[slot].x != keys[i] && table[slot].x != 0) slot = (slot + 1) % capacity;
  out[i] = table[slot].y;
}

CASE(hash_table) {
  int count = run.size(1 << 22), capacity = count + 3;
  uint32_t *keys = run.made<uint32_t>(count, [&] { return 1 + run.random() % count; }), *out = run.empty<uint32_t>(count);
  uint2 *table = run.empty<uint2>(capacity);
  run.time([&] {
    run.clear(table, capacity);
    hash_insert<<<blocks(count), 256>>>(keys, table, count, capacity);
    hash_find<<<blocks(count), 256>>>(keys, table, out, count, capacity);
  });
  run.check(out, count);
}

// A power modulo an odd number of 63 bits, by Montgomery's products.
__global__ void modular_power(const uint64_t *bases, uint64_t *out, int count, uint64_t exponent, uint64_t modulus, uint64_t inverse) {
  int i = THREAD;
  if (i >= count) return;
  auto times = [&](uint64_t x, uint64_t y) {
    uint64_t high = __umul64hi(x, y), excess = __umul64hi(x * y * inverse, modulus);
    return high < excess ? high - excess + modulus : high - excess;
  };
  uint64_t base = bases[i] >> 2, power = 1;
  for (; exponent; exponent /= 2, base = times(base, base))
    if (exponent & 1) power = times(power, base);
  out[i] = power;
}

CASE(modular_power) {
  int count = run.size(1 << 21);
  uint64_t modulus = (1ull << 63) - 25, inverse = modulus;
  for (int step = 0; step < 5; step++) inverse *= 2 - modulus * inverse;
  uint64_t *bases = (uint64_t *)run.words(2 * count), *out = run.empty<uint64_t>(count);
  run.time([&] { modular_power<<<blocks(count), 256>>>(bases, out, count, modulus / 3, modulus, inverse); });
  run.check((uint32_t *)out, 2 * count);
}
