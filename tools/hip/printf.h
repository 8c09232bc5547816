// The three functions that clang turns a kernel's printf into, on the buffer of crates/ir/src/host_calls.rs.
// Packets are not given back, since a test needs few.
#pragma once
#include "prelude.h"

using Word = unsigned long;

namespace host_calls {

struct Header {
  Word next, lanes;
  unsigned service, is_waiting;
};
struct Request {
  Word descriptor, words[7];
};
struct Buffer {
  Header *headers;
  Request (*requests)[64];
  Word signal, free, ready, index_mask;
};
enum : Word { BEGINS = 1, ENDS = 2, LENGTH_SHIFT = 5, PRINTF_SERVICE = 2, BUFFER_ARGUMENT = 10 };

BUILT_IN Word load(Word *place) { return __atomic_load_n(place, __ATOMIC_ACQUIRE); }
BUILT_IN bool replace(Word *place, Word old, Word value) {
  return __atomic_compare_exchange_n(place, &old, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

// Gives the descriptor for the message's next request.
BUILT_IN Word send(Request request, Word length, bool is_last) {
  Buffer *buffer = ((Buffer **)__builtin_amdgcn_implicitarg_ptr())[BUFFER_ARGUMENT];
  unsigned lane = __lane_id(), lanes = __builtin_amdgcn_ballot_w32(true);
  bool leads = lane == __builtin_ctz(lanes);
  Word packet = 0;
  if (leads) {
    do packet = load(&buffer->free);
    while (!replace(&buffer->free, packet, load(&buffer->headers[packet & buffer->index_mask].next)));
  }
  unsigned index = __builtin_amdgcn_readfirstlane(packet & buffer->index_mask);
  Header *header = &buffer->headers[index];
  request.descriptor = (request.descriptor & ~(7ul << LENGTH_SHIFT)) | length << LENGTH_SHIFT | (is_last ? ENDS : 0);
  buffer->requests[index][lane] = request;
  if (leads) {
    *header = {0, lanes, PRINTF_SERVICE, 1};
    do header->next = load(&buffer->ready);
    while (!replace(&buffer->ready, header->next, packet));
    __builtin_amdgcn_s_sendmsg(1, 0);
  }
  while (__builtin_amdgcn_readfirstlane(__atomic_load_n(&header->is_waiting, __ATOMIC_ACQUIRE))) {}
  return load(&buffer->requests[index][lane].descriptor);
}

} // namespace host_calls

#define LIBRARY_FUNCTION extern "C" __device__ __attribute__((used, noinline))

extern "C" __device__ int printf(const char *, ...);

LIBRARY_FUNCTION Word __ockl_printf_begin(Word version) { return host_calls::send({host_calls::BEGINS, {version}}, 1, false); }

LIBRARY_FUNCTION Word __ockl_printf_append_args(Word descriptor, unsigned count, Word a, Word b, Word c, Word d, Word e, Word f, Word g,
                                                unsigned is_last) {
  return host_calls::send({descriptor, {a, b, c, d, e, f, g}}, count, is_last);
}

LIBRARY_FUNCTION Word __ockl_printf_append_string_n(Word descriptor, const char *text, Word length, unsigned is_last) {
  for (Word done = 0; done < length; done += 8) {
    Word word = 0;
    for (Word byte = 0; byte < 8 && done + byte < length; byte++) word |= Word((unsigned char)text[done + byte]) << 8 * byte;
    descriptor = host_calls::send({descriptor, {word}}, 1, is_last && done + 8 >= length);
  }
  return descriptor;
}
