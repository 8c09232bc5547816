//! Tests each access before it is made, for a device that would not. A bad access is dropped and reported.
//!
//! ```text
//! %x = load.global.b4 %address      becomes      %is_good = <%address is aligned, and in the table>
//!                                                %loaded = load.global.b4 %address if %is_good
//!                                                %x = select %is_good, %loaded, 0
//! ```
//!
//! A thread keeps its first bad access in registers, and writes the report as it exits. So the common case has no
//! branch but the one around the access. [`guard_table`](crate::guard_table) has the layout of the memory.

use crate::guard_table::*;
use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;
use anywarp_opt::access_bytes;
use anywarp_opt::rewrite;
use anywarp_opt::run_passes;

/// Where the runtime gives the address of the table. The function's convention must supply it.
pub const GUARD_TABLE: HiddenArgument =
    HiddenArgument { bank: RUNTIME_BANK, offset: 16, bytes: 8, value: HiddenValue::GuardTable };

/// A thread's first bad access.
#[derive(Clone, Copy)]
struct FirstFault {
    /// 1 plus the index of its site, or 0 while there is none.
    site: Variable,
    address: Variable,
}

/// Gives the sites that a report's number stands for.
pub fn guard_accesses(function: &mut Function) -> Result<Vec<GuardedSite>> {
    let entry = function.entry;
    let start = Builder::new(function, entry);
    let first = FirstFault { site: start.new_variable(Type::I32), address: start.new_variable(Type::I64) };
    let body = std::mem::take(&mut start.function_mut().blocks[entry].insts);
    start.set(first.site, start.word(0));
    start.set(first.address, start.constant(Type::I64, 0));
    body.into_iter().for_each(|inst| start.append(inst));

    let mut sites = Vec::new();
    rewrite(function, |b, inst| guard(b, inst, first, &mut sites));
    leave_loops(function, first)?;
    for block in Cfg::reachable(function) {
        if matches!(function.blocks[block].terminator, Terminator::Exit) {
            report(&Builder::new(function, block), first);
        }
    }
    run_passes!(function; anywarp_opt::promote_variables(), anywarp_opt::clean_up(), anywarp_opt::compact());
    Ok(sites)
}

fn guard(b: &Builder, inst: &Instruction, first: FirstFault, sites: &mut Vec<GuardedSite>) -> Option<Values> {
    let space = inst.op.space()?;
    let address = inst.operands[0];
    let site = GuardedSite {
        space,
        bytes: access_bytes(&b.function(), inst),
        is_write: inst.op.writes(space),
        may_be_unaligned: inst.op.is_unaligned(),
        origin: inst.origin,
    };
    let is_good = b.unguarded(|| b.and(is_aligned(b, site, address), is_inside(b, site, address)));
    if b.as_constant(is_good) == Some(1) {
        return None;
    }
    sites.push(site);
    let is_made = inst.guard.unwrap_or(b.boolean(true));
    b.unguarded(|| {
        let wide = if b.type_of(address) == Type::I64 { address } else { b.zero_extend(address) };
        let is_first = b.and(b.and(is_made, b.not(is_good)), b.eq(b.get(first.site), 0));
        b.set(first.site, b.select(is_first, sites.len() as u32, b.get(first.site)));
        b.set(first.address, b.select(is_first, wide, b.get(first.address)));
    });
    let results = b.guarded(is_good, || b.emit(inst.op, &inst.operands));
    let dropped = |result| match inst.op {
        // It seems to succeed, so that a loop around it ends.
        Op::CompareExchange(_) => inst.operands[1],
        _ => b.constant(b.type_of(result), 0),
    };
    Some(results.into_iter().map(|result| b.select(is_good, result, dropped(result))).collect())
}

fn is_aligned(b: &Builder, site: GuardedSite, address: Value) -> Value {
    let alignment = if site.may_be_unaligned { 1 } else { site.bytes };
    b.eq(b.and(b.split(address)[0], alignment - 1), 0)
}

fn is_inside(b: &Builder, site: GuardedSite, address: Value) -> Value {
    let capacity = match site.space {
        Space::Global | Space::Generic => return is_allocated(b, address, site.bytes),
        // What lies past a bank's end reads as 0.
        Space::Constant => return b.boolean(true),
        Space::Shared => b.function().shared_bytes,
        Space::Local => b.function().local_bytes,
    };
    match capacity.checked_sub(site.bytes) {
        Some(last_start) => b.ule(address, last_start),
        None => b.boolean(false),
    }
}

fn is_allocated(b: &Builder, address: Value, bytes: u32) -> Value {
    let table = b.read_hidden(GUARD_TABLE);
    let read = |size, base, offset| {
        b.load(Access::new(Space::Global, size, Order::ReadOnly), b.add(base, b.zero_extend(offset)))
    };
    let region = b.field(b.high(address), 0, INDEX_BITS, Signedness::Unsigned);
    let leaf_offset = read(Size::B8, table, b.add(b.mul(region, DIRECTORY_ENTRY_BYTES), DIRECTORY));
    let leaf = b.add(table, b.join(&leaf_offset));
    let page = b.shr(b.low(address), PAGE_BITS);
    let entry = read(Size::B16, leaf, b.mul(page, LEAF_ENTRY_BYTES));
    let offset = b.sub(address, b.join(&entry[..2]));
    let size = b.join(&entry[2..]);
    b.and(b.ult(offset, size), b.ule(bytes, b.sub(size, offset)))
}

/// Makes a thread with a fault leave its loops, since one that has run off the end of an array may never find what it
/// seeks. It stays in a loop where other threads wait for it.
fn leave_loops(function: &mut Function, first: FirstFault) -> Result<()> {
    let loops = Loops::new(function, &Cfg::new(function))?;
    let may_leave = |index: usize| {
        let insts = || loops.blocks(index).iter().flat_map(|&block| function.block_instructions(block));
        let has_site = insts().any(|inst| inst.op == Op::Set(first.site));
        has_site && !insts().any(|inst| matches!(inst.op.effect(), Effect::Sync | Effect::CrossLane))
    };
    let may_leave: Vec<bool> = (0..loops.loops.len()).map(may_leave).collect();
    for &block in &loops.order {
        let Terminator::Branch(condition, edges) = function.blocks[block].terminator.clone() else {
            continue;
        };
        let Some(innermost) = loops.innermost[block] else { continue };
        let stays_in = |index: usize, edge: &Edge| loops.contains(index, edge.target);
        let Some(exit) = edges.iter().position(|edge| !stays_in(innermost, edge)) else { continue };
        let enclosing = std::iter::successors(Some(innermost), |&index| loops.loops[index].parent);
        if !enclosing.take_while(|&index| !stays_in(index, &edges[exit])).all(|index| may_leave[index]) {
            continue;
        }
        let b = Builder::new(function, block);
        let has_fault = b.ne(b.get(first.site), 0);
        let condition =
            if exit == 0 { b.or(condition, has_fault) } else { b.and(condition, b.not(has_fault)) };
        b.terminate(Terminator::Branch(condition, edges));
    }
    Ok(())
}

/// The first thread to get here with a fault writes it.
fn report(b: &Builder, first: FirstFault) {
    let site = b.get(first.site);
    let has_fault = b.ne(site, 0);
    let record = b.add(b.read_hidden(GUARD_TABLE), REPORT);
    let earlier = b.guarded(has_fault, || b.compare_exchange(Space::Global, record, 0, site));
    let address = b.get(first.address);
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| b.group_id(axis));
    let details = [b.local_index(), b.low(address), b.high(address), x, y, z];
    let word = Access::new(Space::Global, Size::B4, Order::Plain);
    b.guarded(b.and(has_fault, b.eq(earlier, 0)), || {
        b.in_pieces(word, REPORT_BYTES - 4, b.add(record, 4), &details);
    });
}
