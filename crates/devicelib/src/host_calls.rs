//! The buffer through which kernels ask the host for `printf` and for memory, in the form that AMD's device library knows.
//!
//! A wave takes a packet from a stack of free ones, fills it, pushes it onto a stack of ready ones, raises an
//! interrupt and waits. No host can answer a running Vulkan kernel, so the wave that raises the interrupt
//! answers itself, and leaves the requests in a log that the host reads after the launch.

use anywarp_ir::*;

/// Offsets of the fields that the device library knows. Each is 8 bytes.
pub const HEADERS_ADDRESS: u32 = 0;
pub const PAYLOADS_ADDRESS: u32 = 8;
pub const SIGNAL_ADDRESS: u32 = 16;
pub const FREE_STACK: u32 = 24;
const READY_STACK: u32 = 32;
pub const INDEX_MASK: u32 = 40;
/// HSA's signal. The interrupt is only raised if it has a mailbox.
pub const SIGNAL: u32 = 64;
pub const MAILBOX_ADDRESS: u32 = SIGNAL + 16;
pub const MAILBOX: u32 = 128;
/// How many requests were made, which can be more than the log holds.
pub const LOG_COUNT: u32 = 192;

/// More than the waves that any device runs at once.
pub const PACKETS: u32 = 1 << 14;
/// A header has the next packet, the active lanes, the service and a word that is 1 until the answer.
pub const HEADERS: u32 = 256;
pub const HEADER_BYTES: u32 = 24;
/// Each lane's request is a descriptor and up to 7 words, of 8 bytes each.
pub const REQUEST_BYTES: u32 = 64;
const PAYLOAD_BYTES: u32 = 64 * REQUEST_BYTES;
pub const PAYLOADS: u32 = HEADERS + PACKETS * HEADER_BYTES;
pub const LOG: u32 = PAYLOADS + PACKETS * PAYLOAD_BYTES;
pub const LOG_REQUESTS: u32 = 1 << 20;
pub const BUFFER_BYTES: u32 = LOG + LOG_REQUESTS * REQUEST_BYTES;

/// The parts of a descriptor. The answer to a message's first request gives it a number.
pub const BEGINS: u64 = 1;
pub const ENDS: u64 = 2;
pub const LENGTH_SHIFT: u32 = 5;
pub const NUMBER_SHIFT: u32 = 8;

/// Flags in a message's first word. With the second, its strings are offsets into the module's variables.
pub const TO_STANDARD_ERROR: u64 = 1;
pub const STRINGS_IN_MODULE: u64 = 1 << 32;

/// The offset of the service in a header.
const SERVICE: u32 = 16;
const PRINTF_SERVICE: u32 = 2;
const MEMORY_SERVICE: u32 = 3;

const WORD: Access = Access::new(Space::Global, Size::B4, Order::Coherent);
const PAIR: Access = Access::new(Space::Global, Size::B8, Order::Coherent);

/// Runs `body` while its argument is not 0. It gives the next one.
fn until_zero(b: &Builder, start: Value, body: impl FnOnce(Value) -> Value) {
    b.repeat_while([start], |[rest]| b.ne(rest, 0), |[rest]| [body(rest)]);
}

/// Logs a message of 8-byte `words` without a request, and says whether there was room for it.
pub fn log(b: &Builder, buffer: Value, words: &[Value]) -> Value {
    let pieces = words.chunks(REQUEST_BYTES as usize / 8 - 1);
    let (count, add) =
        (pieces.len() as u32, AtomicReduction { space: Space::Global, reduction: Reduction::Add });
    let first = b.atomic(add, b.add(buffer, LOG_COUNT), b.word(count));
    let fits = |index: u32| b.ult(first, LOG_REQUESTS.saturating_sub(index));
    for (index, piece) in (0..).zip(pieces) {
        let flags = (piece.len() as u64) << LENGTH_SHIFT | if index + 1 == count { ENDS } else { 0 };
        let descriptor = b.or(b.shl(b.zero_extend(first), NUMBER_SHIFT), flags);
        let request: Values = [descriptor].iter().chain(piece).flat_map(|&word| b.split(word)).collect();
        let place =
            b.add(buffer, b.zero_extend(b.add(b.mul(first, REQUEST_BYTES), LOG + index * REQUEST_BYTES)));
        let pair = Access::new(Space::Global, Size::B8, Order::Plain);
        b.guarded(fits(index), || b.in_pieces(pair, 4 * request.len() as u32, place, &request));
    }
    fits(count - 1)
}

/// Logs one word of the message with this `number`, or the first of a new one. No word ends the message. Gives its number.
pub fn log_word(b: &Builder, buffer: Value, number: Option<Value>, word: Option<Value>) -> Value {
    let add = AtomicReduction { space: Space::Global, reduction: Reduction::Add };
    let entry = b.atomic(add, b.add(buffer, LOG_COUNT), b.word(1));
    let number = number.unwrap_or(entry);
    let flags = if word.is_some() { 1 << LENGTH_SHIFT } else { ENDS };
    let descriptor = b.or(b.shl(b.zero_extend(number), NUMBER_SHIFT), flags);
    let request: Values = [descriptor].into_iter().chain(word).flat_map(|word| b.split(word)).collect();
    let place = b.add(buffer, b.zero_extend(b.add(b.mul(entry, REQUEST_BYTES), LOG)));
    let pair = Access::new(Space::Global, Size::B8, Order::Plain);
    b.guarded(b.ult(entry, LOG_REQUESTS), || b.in_pieces(pair, 4 * request.len() as u32, place, &request));
    number
}

/// Answers every ready packet, in each lane where `is_active`. One that asks for another service is a trap, and so is one that asks
/// for memory if there is no `heap`.
pub fn answer(b: &Builder, buffer: Value, heap: Option<Value>, is_active: Value) {
    let at = |start: u32, index, step: u32| b.add(buffer, b.zero_extend(b.add(b.mul(index, step), start)));
    let ready = b.guarded(is_active, || {
        b.exchange(Space::Global, b.add(buffer, READY_STACK), b.constant(Type::I64, 0))
    });
    b.fence(Scope::Device);
    until_zero(b, b.select(is_active, ready, 0), |packet| {
        let index = b.and(b.low(packet), PACKETS - 1);
        let header = at(HEADERS, index, HEADER_BYTES);
        let fields = b.in_pieces(PAIR, SERVICE, header, &[]);
        let (next_packet, lanes) = (b.join(&fields[..2]), b.join(&fields[2..]));
        let service = b.load(WORD, b.add(header, SERVICE))[0];
        let wants_memory = b.and(b.eq(service, MEMORY_SERVICE), heap.is_some());
        b.trap_if(b.and(b.ne(service, PRINTF_SERVICE), b.not(wants_memory)), TrapReason::Guest);
        until_zero(b, lanes, |lanes| {
            let later = b.and(lanes, b.sub(lanes, 1));
            let lane = b.highest_set(b.xor(lanes, later));
            let request =
                b.add(at(PAYLOADS, index, PAYLOAD_BYTES), b.zero_extend(b.mul(lane, REQUEST_BYTES)));
            let print = || answer_print(b, buffer, request);
            match heap {
                Some(heap) => either(b, wants_memory, || answer_memory(b, heap, request), print),
                None => print(),
            }
            later
        });
        b.fence(Scope::Device);
        b.store(WORD, b.add(header, HEADER_BYTES - 4), 0);
        next_packet
    });
}

fn either(b: &Builder, condition: Value, then: impl FnOnce(), otherwise: impl FnOnce()) {
    fn without_results(emit: impl FnOnce()) -> Values {
        emit();
        Values::new()
    }
    b.choose(condition, || without_results(then), || without_results(otherwise));
}

/// The request is an address to free, or else 0 and a size. The answer replaces the 0.
fn answer_memory(b: &Builder, heap: Value, request: Value) {
    let [address, bytes] = [0u32, 8].map(|offset| b.join(&b.load(PAIR, b.add(request, offset))));
    let allocate = || b.store(PAIR, request, &b.split(crate::heap::allocate(b, heap, bytes))[..]);
    either(b, b.eq(address, 0), allocate, || crate::heap::free(b, heap, address));
}

/// Copies one lane's request to the log. The copy is a loop, since each `printf` of a kernel has this code several times.
fn answer_print(b: &Builder, buffer: Value, request: Value) {
    let count = AtomicReduction { space: Space::Global, reduction: Reduction::Add };
    let entry = b.atomic(count, b.add(buffer, LOG_COUNT), b.word(1));
    let given = b.join(&b.load(PAIR, request));
    let with_number = b.or(given, b.shl(b.zero_extend(entry), NUMBER_SHIFT));
    let descriptor = b.select(b.ne(b.and(given, BEGINS), 0), with_number, given);
    let logged = b.add(buffer, b.zero_extend(b.add(b.mul(entry, REQUEST_BYTES), LOG)));
    let length = b.field(b.low(given), LENGTH_SHIFT, 3, Signedness::Unsigned);
    let bytes = b.select(b.ult(entry, LOG_REQUESTS), b.shl(b.add(length, 1), 3), 0);
    until_zero(b, bytes, |end| {
        let offset = b.sub(end, 4);
        let word = b.load(WORD, b.add(request, b.zero_extend(offset)))[0];
        let word = b.pick(b.shr(offset, 2), &[b.low(descriptor), b.high(descriptor), word]);
        b.store(WORD, b.add(logged, b.zero_extend(offset)), word);
        offset
    });
    // The last answer would be the number of characters, which is not known yet.
    let answer = b.select(b.ne(b.and(given, ENDS), 0), 0, b.and(descriptor, !BEGINS));
    b.store(PAIR, request, &b.split(answer)[..]);
}
