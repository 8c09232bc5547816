// Builds a field of motion vectors at output resolution for a temporal upscaler, so that thin objects do not drop out.
// README.md has the command that builds it.

#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
#define DEVICE __attribute__((device)) inline

using u32 = unsigned;
using u64 = unsigned long long;

struct Images {
  u64 depth, geometry, scene, matrix, output;
  u64 depth_pitch, geometry_pitch, output_pitch;
  int width, height, render_width, render_height;
};

struct Jittered {
  Images images;
  float jitter_x, jitter_y;
};

struct Hybrid {
  Jittered jittered;
  u64 game, game_pitch;
};

constexpr int TILE = 16;
constexpr int THIN_RUN = 5;
constexpr int MAX_RADIUS = 6;
constexpr float SKY = 0.99999f;
constexpr u32 NO_MOTION = 0xfbff7bff;

struct Point {
  int x, y;
};

struct Choice {
  Point at;
  float depth;
};

template <class T> DEVICE T &texel(u64 image, u64 pitch, Point p) { return reinterpret_cast<T *>(image + p.y * pitch)[p.x]; }

DEVICE bool is_inside(const Images &in, Point p) { return p.x >= 0 && p.y >= 0 && p.x < in.width && p.y < in.height; }

DEVICE float depth_at(const Images &in, Point p) { return texel<float>(in.depth, in.depth_pitch, p); }

DEVICE bool is_foreground(const Images &in, Point p) { return is_inside(in, p) && depth_at(in, p) < SKY; }

DEVICE bool has_short_run(const Images &in, Point p, Point step) {
  int run = 1;
  for (int side = -1; side <= 1; side += 2)
    for (int far = side; run < THIN_RUN && is_foreground(in, {p.x + far * step.x, p.y + far * step.y}); far += side) run++;
  return run < THIN_RUN;
}

DEVICE bool is_thin(const Images &in, Point p) {
  return is_foreground(in, p) && (has_short_run(in, p, {1, 0}) || has_short_run(in, p, {0, 1}));
}

DEVICE Point tile_origin() { return {int(__builtin_amdgcn_workgroup_id_x()) * TILE, int(__builtin_amdgcn_workgroup_id_y()) * TILE}; }

DEVICE Point own_pixel() {
  int thread = __builtin_amdgcn_workitem_id_x();
  return {tile_origin().x + thread % TILE, tile_origin().y + thread / TILE};
}

struct Shift {
  float x, y;
};

DEVICE Shift shift_of(const Jittered &args) {
  const Images &in = args.images;
  return {args.jitter_x * in.width / in.render_width, args.jitter_y * in.height / in.render_height};
}

DEVICE int shifted(int position, float shift) { return int(__builtin_floorf(position + 0.5f + shift)); }

DEVICE int clamped(int position, int size) { return position < 0 ? 0 : position >= size ? size - 1 : position; }

DEVICE Point centre_of(const Images &in, Point pixel, Shift shift) {
  return {clamped(shifted(pixel.x, shift.x), in.width), clamped(shifted(pixel.y, shift.y), in.height)};
}

DEVICE Choice nearest_neighbour(const Images &in, Point centre) {
  Choice best = {centre, depth_at(in, centre)};
  for (int y = centre.y - 1; y <= centre.y + 1; y++)
    for (int x = centre.x - 1; x <= centre.x + 1; x++)
      if (is_inside(in, {x, y}) && depth_at(in, {x, y}) < best.depth) best = {{x, y}, depth_at(in, {x, y})};
  return best;
}

// A thin texel near a pixel of sky lends it its motion.
DEVICE Choice with_halo(const Images &in, Point centre) {
  Choice best = nearest_neighbour(in, centre);
  if (!(depth_at(in, centre) >= SKY)) return best;
  int across = (in.width + in.render_width / 2) / in.render_width, down = (in.height + in.render_height / 2) / in.render_height;
  int radius = 2 * (across > down ? across : down);
  radius = radius > MAX_RADIUS ? MAX_RADIUS : radius;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      Point p = {centre.x + dx, centre.y + dy};
      bool is_inner = dx * dx <= 1 && dy * dy <= 1;
      if (!is_inner && is_inside(in, p) && depth_at(in, p) < best.depth && is_thin(in, p)) best = {p, depth_at(in, p)};
    }
  return best;
}

DEVICE u32 half_bits(float value) { return __builtin_bit_cast(unsigned short, _Float16(value)); }

DEVICE u32 camera_motion(const Images &in, Choice choice) {
  const float *m = reinterpret_cast<const float *>(in.matrix), *scene = reinterpret_cast<const float *>(in.scene);
  float x = (choice.at.x + 0.5f) * (float(in.render_width) / in.width), y = (choice.at.y + 0.5f) * (float(in.render_height) / in.height);
  auto previous = [&](int c) { return __builtin_fmaf(m[8 + c], choice.depth, __builtin_fmaf(m[4 + c], y, m[c] * x)) + m[12 + c]; };
  float inverse = previous(3) == 0 ? 0 : 1 / previous(3);
  return half_bits(previous(0) * inverse - scene[6] * x) | half_bits(previous(1) * inverse - scene[7] * y) << 16;
}

DEVICE void resolve(const Images &in, Point pixel, Choice choice) {
  u32 word = texel<u32>(in.geometry, in.geometry_pitch, choice.at);
  bool is_missing = word == NO_MOTION || ((word & 0x7fff) > 0x7c00 && (word >> 16 & 0x7fff) > 0x7c00);
  texel<u32>(in.output, in.output_pitch, pixel) = is_missing ? camera_motion(in, choice) : word;
}

DEVICE bool is_near_silhouette(const Images &in, Point centre) {
  for (int y = centre.y - MAX_RADIUS; y <= centre.y + MAX_RADIUS; y++)
    for (int x = centre.x - MAX_RADIUS; x <= centre.x + MAX_RADIUS; x++)
      if (is_thin(in, {x, y})) return true;
  return false;
}

// Whether the image's border has moved a centre off its tile.
DEVICE bool is_off_tile(int centre, int origin, float shift) {
  int place = centre - (origin + shifted(0, shift));
  return place < -1 || place > TILE;
}

KERNEL d4r_native_motion_compose(Images in) {
  if (Point pixel = own_pixel(); is_inside(in, pixel)) resolve(in, pixel, nearest_neighbour(in, pixel));
}

KERNEL d4r_native_motion_compose_aligned(Jittered args) {
  const Images &in = args.images;
  if (Point pixel = own_pixel(); is_inside(in, pixel)) resolve(in, pixel, nearest_neighbour(in, centre_of(in, pixel, shift_of(args))));
}

KERNEL d4r_native_motion_compose_thin(Jittered args) {
  const Images &in = args.images;
  if (Point pixel = own_pixel(); is_inside(in, pixel)) resolve(in, pixel, with_halo(in, centre_of(in, pixel, shift_of(args))));
}

KERNEL d4r_native_motion_compose_hybrid(Hybrid args) {
  const Images &in = args.jittered.images;
  Point pixel = own_pixel(), origin = tile_origin();
  if (!is_inside(in, pixel)) return;
  Shift shift = shift_of(args.jittered);
  Point centre = centre_of(in, pixel, shift);
  if (is_off_tile(centre.x, origin.x, shift.x) || is_off_tile(centre.y, origin.y, shift.y) || is_near_silhouette(in, centre))
    return resolve(in, pixel, with_halo(in, centre));
  Point source = {int((pixel.x + 0.5f) * in.render_width / in.width), int((pixel.y + 0.5f) * in.render_height / in.height)};
  texel<u32>(in.output, in.output_pitch, pixel) = texel<u32>(args.game, args.game_pitch, source);
}
