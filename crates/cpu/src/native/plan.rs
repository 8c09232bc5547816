//! Decides how a kernel's threads map to vectors, and what the processor does with denormals.

use super::isa::{Class, Isa};
use crate::lower::{can_be_left_to_processor, is_indifferent};
use crate::tier::Source;
use crate::vectors::InstructionSet;
use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;
use anywarp_opt::order_exchanges;

/// Code for hardware that keeps a warp in order may rely on this many lanes, whatever it declares.
const USUAL_WARP: u32 = 32;
/// Sizes in instructions of a kernel's innermost loops, or of all of it if it has none.
const SMALL: usize = 300;
const LARGE: usize = 1500;
/// A loop's body is taken to run this many times as often as what surrounds it.
const TRIPS: f64 = 8.0;
/// What it costs to change the treatment of denormals and change it back, against flushing one result by hand.
const CHANGE_COST: f64 = 8.0;

pub struct Plan {
    pub set: InstructionSet,
    pub isa: Isa,
    /// The vectors that a gang is made of.
    pub parts: usize,
    /// How many of them alternate from instruction to instruction.
    pub interleaved: usize,
    /// In a workgroup.
    pub gangs: u32,
    /// Whether a gang's lanes may rely on the order of each other's accesses.
    pub is_in_lockstep: bool,
    pub has_barriers: bool,
    /// Whether a loop may be waiting for another warp.
    pub takes_turns: bool,
    /// What the processor does, except around an operation that needs the other.
    pub denormals: Denormals,
    pub nans: Nans,
    /// The guest's shared memory that every launch has.
    pub sure_shared_bytes: u32,
    pub all_shared_bytes: u32,
    pub local_bytes_of_part: u32,
}

/// Each block, with how often it is taken to run.
fn weighed_blocks(function: &Function) -> Result<Vec<(Block, f64)>> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg)?;
    let mut weights = SecondaryMap::with_default(1.0);
    for index in 0..loops.loops.len() {
        loops.blocks(index).iter().for_each(|&block| weights[block] *= TRIPS);
    }
    Ok(cfg.order.iter().map(|&block| (block, weights[block])).collect())
}

/// Old code lets the lanes of a warp exchange data with no barrier, and the interpreter's wide batches allow that.
fn may_rely_on_order(function: &mut Function) -> bool {
    order_exchanges(function);
    let is_volatile =
        |op| matches!(op, Op::Load(access) | Op::Store(access) if access.order == Order::Coherent);
    function.needs_warp() || function.instructions().any(|inst| is_volatile(inst.op))
}

/// How many parts may run side by side. More hide more latency and share more scalar work, until their values no
/// longer fit the registers, or their code the processor's cache of decoded instructions.
fn roomy_parts(function: &Function, isa: Isa) -> Result<u32> {
    let blocks = weighed_blocks(function)?;
    let deepest = blocks.iter().map(|&(_, weight)| weight).fold(1.0, f64::max);
    let hottest =
        blocks.iter().filter(|&&(_, weight)| weight == deepest).map(|&(block, _)| &function.blocks[block]);
    let words =
        |block: &BlockData| block.params.iter().map(|&param| Size::of(function.type_of(param)).words()).sum();
    let carried: usize = hottest.clone().filter(|_| deepest > 1.0).map(words).max().unwrap_or(0);
    let size: usize = hottest.map(|block| block.insts.len()).sum();
    let registers = isa.allocatable(Class::Vector).count_ones() as usize;
    // Values that go around a loop are the first to be spilled, which matters less the longer its body is.
    Ok(match size {
        _ if size > LARGE || carried > registers && (size < 4 * carried || size > SMALL) => 1,
        _ if size > SMALL || size < 8 * carried => 2,
        _ => 4,
    })
}

impl Plan {
    /// Makes a gang the function's warp. [`Plan::choose_denormals`] follows once its floats are legal.
    pub fn new(source: &mut Source) -> Result<Plan> {
        let Source { ref mut function, set, takes_turns, sure_shared_bytes, all_shared_bytes } = *source;
        let mut isa = set.isa().ok_or_else(|| Error::unsupported("native code needs AVX2"))?;
        let (threads, needs_warp) = (function.threads(), function.needs_warp());
        let is_in_lockstep = needs_warp || takes_turns || may_rely_on_order(function);
        if needs_warp && function.warp_width < isa.lanes() as u32 {
            isa = Isa::Avx2;
        }
        let lanes = isa.lanes() as u32;
        let (vectors, roomy) = (threads.div_ceil(lanes), roomy_parts(function, isa)?);
        let parts = match is_in_lockstep {
            _ if needs_warp => function.warp_width / lanes,
            true => (function.warp_width.max(USUAL_WARP) / lanes).min(vectors.next_power_of_two()),
            false => roomy.min(USUAL_WARP / lanes).min(1 << vectors.trailing_zeros()),
        };
        if parts == 0 {
            return Err(Error::unsupported("a warp is narrower than a vector"));
        }
        function.warp_width = parts * lanes;
        let gangs = threads.div_ceil(function.warp_width);
        let local_bytes = function.local_bytes.next_multiple_of(Size::B16.bytes());
        let has_local = function.instructions().any(|inst| inst.op.space() == Some(Space::Local));
        Ok(Plan {
            set,
            isa,
            parts: parts as usize,
            interleaved: roomy as usize,
            gangs,
            is_in_lockstep,
            has_barriers: gangs > 1 && function.instructions().any(|inst| matches!(inst.op, Op::Barrier(_))),
            takes_turns,
            denormals: Denormals::Keep,
            nans: function.nans,
            sure_shared_bytes,
            all_shared_bytes,
            local_bytes_of_part: if has_local { local_bytes.max(Size::B16.bytes()) * lanes } else { 0 },
        })
    }

    pub fn choose_denormals(&mut self, function: &Function) -> Result<()> {
        let mut gain = 0.0;
        for (block, weight) in weighed_blocks(function)? {
            for inst in function.block_instructions(block) {
                let t = inst.op.type_parameter(&inst.operands, function);
                if can_be_left_to_processor(inst.op, t) {
                    gain += weight;
                } else if !is_indifferent(inst.op, t) {
                    gain -= weight * CHANGE_COST;
                }
            }
        }
        if gain > 0.0 && self.set.flushes() {
            self.denormals = Denormals::Flush;
        }
        Ok(())
    }

    /// The lanes in a gang.
    pub fn width(&self) -> u32 {
        (self.parts * self.isa.lanes()) as u32
    }

    /// Of a gang.
    pub fn local_bytes(&self) -> u32 {
        self.parts as u32 * self.local_bytes_of_part
    }
}
