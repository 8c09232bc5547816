// It is built with and without the optimiser. The tests work out what each kernel gives.
typedef struct { char tag; float4 vector; short list[5]; } Record;
typedef struct __attribute__((packed)) { uchar tag; uint word; } Packed;

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
global int calls[] = {7, 40};
global int *global counter = &calls[1];

kernel void arguments(global int *out, char small, Record record, short3 three, local int *scratch, long large) {
  int id = get_local_id(0);
  scratch[id] = record.list[id % 5];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = small + record.tag + (int)record.vector.z + three.z + scratch[7 - id] + (large >> 40);
}

__attribute__((noinline)) static void twice(int *number) { *number *= 2; }

kernel void spaces(global int *out) {
  local int shared[8];
  int id = get_local_id(0), own[3] = {1, 2, 3};
  out[id] = 100, shared[id] = 10;
  int *chosen = id % 3 == 0 ? (int *)&out[id] : id % 3 == 1 ? (int *)&shared[id] : &own[id / 3];
  int *volatile stored = chosen;
  twice(stored);
  atomic_fetch_add((atomic_int *)stored, primes[id]);
  local int *none = to_local(chosen);
  out[id] = *chosen + 1000 * (none != 0) + 2000 * (to_global(chosen) != 0) + 4000 * (to_private(chosen) != 0);
}

kernel void variables(global int *out) {
  int ticket = atomic_inc(counter);
  out[ticket % 8] = ticket;
}

kernel void count(global int *out) { out[get_global_id(0)] = *counter; }

static Record changed(Record record, int id) {
  record.list[id % 5] = id;
  return record;
}

kernel void flow(global int *out) {
  int id = get_global_id(0), sum = 0, history[12] = {0};
  Record record = {1, 0, {9, 9, 9, 9, 9}};
  for (int step = 0;; step++) {
    switch ((id + step) % 7) {
    case 0: sum += 1;
    case 1: sum += 10; break;
    case 3: continue;
    case 5: if (step > id) goto done;
    default: sum += 100;
    }
    history[step % 12] += sum;
  }
done:
  out[id] = sum + history[id] + changed(record, id).list[1] + record.list[id % 5];
}

kernel void bytes(global uchar *out) {
  int id = get_global_id(0);
  ((global Packed *)out)[id] = (Packed){id, 0x01020304 * id};
  vstore3((uchar3)(id, 2 * id, 3 * id), id, out + 41);
  vstore_half_rtz(id + 1.0009f, id, (global half *)(out + 66));
  global ushort *swapped = (global ushort *)(out + 82) + id;
  *swapped = __builtin_bswap16(0x1234 * id);
  if (id % 2) *swapped = __builtin_bswap16(*swapped + 1);
}

kernel void copies(global int *out) {
  local int staged[20];
  event_t event = async_work_group_strided_copy(staged, out + 1, 20, 2, 0);
  wait_group_events(1, &event);
  barrier(CLK_GLOBAL_MEM_FENCE);
  event = async_work_group_copy(out, staged, 20, 0);
  wait_group_events(1, &event);
}

kernel void place(global uint *out) {
  global uint *own = out + 4 * get_global_linear_id();
  own[0] = get_global_id(0), own[1] = get_global_id(1), own[2] = get_work_dim();
  own[3] = get_global_size(1) * 100 + get_num_groups(0) * 10 + get_local_size(get_work_dim());
}

kernel void sample(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
  const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 given = read_imagef(from, sampler, convert_float2(at) + (float2)(1, 0.5f));
  float is_bgra = get_image_channel_order(to) == CLK_BGRA && get_image_channel_data_type(to) == CLK_UNORM_INT8;
  write_imagef(to, at, (float4)(given.x, read_imagef(from, border, at - 1).x, get_image_width(from) / 255.0f, is_bgra));
}
