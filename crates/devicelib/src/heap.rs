//! The memory behind a kernel's `malloc`.
//!
//! AMD's device library cuts small blocks from slabs by itself, and asks the host for slabs and for large blocks. No host can
//! answer a running Vulkan kernel, so this does. A block is a power of two of pages. It comes from a stack of the free ones of its
//! size, or else from the pages that were never used.

use anywarp_ir::*;

/// The heap starts with the device library's own state. These are the offsets of what follows: the address of the first page,
/// the number of pages, and how many were ever handed out.
pub const PAGES_ADDRESS: u32 = 128 << 10;
pub const PAGE_COUNT: u32 = PAGES_ADDRESS + 8;
const USED_PAGES: u32 = PAGE_COUNT + 4;
/// For each size, 1 plus the first page of the top block, and a count of changes that fails a stale exchange.
const FREE_STACKS: u32 = USED_PAGES + 4;
/// For each page that starts a block, the logarithm of its pages, and its link in a stack.
pub const PAGE_TABLE: u32 = FREE_STACKS + 8 * SIZES;
pub const PAGE_ENTRY_BYTES: u32 = 8;

pub const PAGE_BITS: u32 = 12;
/// The library finds a block's slab by rounding its address down to this.
pub const SLAB_BYTES: u32 = 2 << 20;
const SIZES: u32 = 20;

const WORD: Access = Access::new(Space::Global, Size::B4, Order::Coherent);

fn field(b: &Builder, heap: Value, offset: u32) -> Value {
    b.load(WORD, b.add(heap, offset))[0]
}

fn first_page(b: &Builder, heap: Value) -> Value {
    b.pack(field(b, heap, PAGES_ADDRESS), field(b, heap, PAGES_ADDRESS + 4))
}

fn entry(b: &Builder, heap: Value, page: Value) -> Value {
    b.add(heap, b.zero_extend(b.add(b.mul(page, PAGE_ENTRY_BYTES), PAGE_TABLE)))
}

fn stack(b: &Builder, heap: Value, size_class: Value) -> Value {
    b.add(heap, b.zero_extend(b.add(b.mul(size_class, 8), FREE_STACKS)))
}

/// 1 plus the first page of a free block, or 0.
fn pop(b: &Builder, heap: Value, size_class: Value) -> Value {
    let rest = |top: Value| {
        let is_there = b.ne(b.low(top), 0);
        b.fence(Scope::Device);
        let link = b.guarded(is_there, || b.load(WORD, b.add(entry(b, heap, b.sub(b.low(top), 1)), 4)))[0];
        b.select(is_there, b.pack(link, b.add(b.high(top), 1)), top)
    };
    b.low(b.atomic_update(Space::Global, Type::I64, stack(b, heap, size_class), rest))
}

/// The same for a block that was never used.
fn extend(b: &Builder, heap: Value, size_class: Value) -> Value {
    const SLAB_PAGES: u32 = SLAB_BYTES >> PAGE_BITS;
    let (pages, count) = (b.shl(b.word(1), size_class), field(b, heap, PAGE_COUNT));
    let rounding = b.select(b.eq(pages, SLAB_PAGES), b.word(SLAB_PAGES - 1), 0);
    let start = |used: Value| b.and(b.add(used, rounding), b.not(rounding));
    let fits = |used: Value| b.ule(b.add(start(used), pages), count);
    let grown = |used: Value| b.select(fits(used), b.add(start(used), pages), used);
    let used = b.atomic_update(Space::Global, Type::I32, b.add(heap, USED_PAGES), grown);
    b.select(fits(used), b.add(start(used), 1), 0)
}

/// The address of at least `bytes`, or 0 if there is no room.
pub fn allocate(b: &Builder, heap: Value, bytes: Value) -> Value {
    let last_byte = b.or(b.sub(bytes, 1), (1u64 << PAGE_BITS) - 1);
    let size_class = b.sub(b.highest_set(last_byte), PAGE_BITS - 1);
    let one = |value| Values::from_slice(&[value]);
    let find = || {
        let reused = pop(b, heap, size_class);
        b.choose(b.ne(reused, 0), || one(reused), || one(extend(b, heap, size_class)))
    };
    let found = b.choose(b.ult(size_class, SIZES), find, || one(b.word(0)))[0];
    let (is_found, page) = (b.ne(found, 0), b.sub(found, 1));
    b.guarded(is_found, || b.store(WORD, entry(b, heap, page), size_class));
    b.select(is_found, b.add(first_page(b, heap), b.shl(b.zero_extend(page), PAGE_BITS)), 0)
}

/// An address outside the heap is a trap.
pub fn free(b: &Builder, heap: Value, address: Value) {
    let page = b.shr(b.sub(address, first_page(b, heap)), PAGE_BITS);
    let is_inside = b.ult(page, b.zero_extend(field(b, heap, PAGE_COUNT)));
    b.trap_if(b.not(is_inside), TrapReason::Guest);
    let push = || {
        let own = entry(b, heap, b.low(page));
        let on_top = |top: Value| {
            b.store(WORD, b.add(own, 4), b.low(top));
            b.fence(Scope::Device);
            b.pack(b.add(b.low(page), 1), b.add(b.high(top), 1))
        };
        b.atomic_update(Space::Global, Type::I64, stack(b, heap, b.load(WORD, own)[0]), on_top);
        Values::new()
    };
    b.choose(is_inside, push, Values::new);
}
