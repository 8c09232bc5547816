//! A thread's inputs, and operations across lanes. Predication has already masked their operands.

use crate::file::each_lane;
use crate::file::{File, ROW, Register, Row, Rows, Words};
use crate::lanes::Lane;
use crate::program::{Context, Step};
use crate::vectors::{Primitive, Vectors, primitive};
use anywarp_ir::*;
use std::sync::LazyLock;
use std::sync::atomic::{Ordering, fence};
use std::time::Instant;

pub fn primitive(op: Op) -> Option<Primitive> {
    Some(match op {
        Op::LocalIndex => primitive!(|file, step, context| local_index(file, step, context)),
        Op::GroupId(_) => primitive!(|file, step, context| group_id(file, step, context)),
        Op::AnyLane => primitive!(|file, step, context| any_lane(file, step, context)),
        Op::Ballot => primitive!(|file, step, context| ballot(file, step, warp_width(context))),
        Op::Shuffle => primitive!(|file, step, context| shuffle::<V>(file, step, warp_width(context))),
        Op::Reduce(_) => primitive!(|file, step, context| reduce::<V>(file, step, warp_width(context))),
        Op::Note(_) | Op::NoteStore(_) | Op::Alarm(_) | Op::Answer(_) => crate::watch::primitive(op),
        Op::Clock => primitive!(|file, step, _| clock(file, step)),
        Op::Fence(_) => primitive!(|_, _, _| fence(Ordering::SeqCst)),
        _ => return None,
    })
}

#[inline(always)]
fn warp_width(context: &Context) -> usize {
    context.surroundings.program.warp_width as usize
}

#[inline(always)]
fn local_index(file: File, step: &Step, context: &Context) {
    for row in step.rows.iter() {
        file.write(
            step.outputs[0],
            row,
            each_lane(|lane| context.first_thread + (row.first_lane() + lane) as u32),
        );
    }
}

#[inline(always)]
fn group_id(file: File, step: &Step, context: &Context) {
    if let Op::GroupId(axis) = step.op {
        file.write(step.outputs[0], Row::FIRST, [context.surroundings.group[axis as usize]; ROW]);
    }
}

fn clock(file: File, step: &Step) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let (low, high) = (START.elapsed().as_nanos() as u64).to_words();
    for row in step.rows.iter() {
        file.write(step.outputs[0], row, [low; ROW]);
        file.write(step.outputs[1], row, [high; ROW]);
    }
}

#[inline(always)]
fn any_lane(file: File, step: &Step, context: &Context) {
    let rows = Rows::of_width(context.surroundings.program.width);
    let (truth, _) = (!file.lanes(step.inputs[0], rows).is_empty()).to_words();
    file.write(step.outputs[0], Row::FIRST, [truth; ROW]);
}

#[inline(always)]
fn ballot(file: File, step: &Step, width: usize) {
    for row in step.rows.iter() {
        let first = row.first_lane() & !(width - 1);
        let bits = |offset| u32::from(file.bits(step.inputs[0], Row::of_lane(first + offset)));
        let word = |offset| bits(offset) | bits(offset + ROW) << ROW;
        let own = u32::MAX >> 32usize.saturating_sub(width);
        file.write(step.outputs[0], row, each_lane(|lane| word(0) >> (lane & !(width - 1)) & own));
        if width > 32 {
            file.write(step.outputs[1], row, [word(32); ROW]);
        }
    }
}

/// The 32 lanes among which `lane` is.
#[inline(always)]
fn rows_around(file: File, register: Register, lane: usize) -> [Words; 2] {
    [file.read(register, Row::of_lane(lane & !ROW)), file.read(register, Row::of_lane(lane | ROW))]
}

#[inline(always)]
fn shuffle<V: Vectors>(file: File, step: &Step, width: usize) {
    let within_warp = width as u32 - 1;
    for row in step.rows.iter() {
        let (first, wanted) = (row.first_lane(), file.read(step.inputs[1], row));
        let sources = each_lane(|lane| (first + lane) as u32 & !within_warp | wanted[lane] & within_warp);
        let mut words = V::pick(rows_around(file, step.inputs[0], first), sources);
        if width > 32 {
            let far = V::pick(rows_around(file, step.inputs[0], first ^ 32), sources);
            words = each_lane(
                |lane| if (sources[lane] ^ first as u32) & 32 == 0 { words[lane] } else { far[lane] },
            );
        }
        file.write(step.outputs[0], row, words);
    }
}

/// Folds a warp's rows into one, and that in a butterfly.
#[inline(always)]
fn reduce<V: Vectors>(file: File, step: &Step, width: usize) {
    let Op::Reduce(reduction) = step.op else { return };
    let span = width.max(ROW);
    for first in (0..step.rows.lanes()).step_by(span) {
        let rows = (first..first + span).step_by(ROW).map(Row::of_lane);
        let mut total = [reduction.identity(Type::I32) as u32; ROW];
        for row in rows.clone() {
            total = combine_rows(reduction, total, file.read(step.inputs[0], row));
        }
        for bit in 0..width.min(ROW).ilog2() {
            total =
                combine_rows(reduction, total, V::pick([total; 2], each_lane(|lane| lane as u32 ^ 1 << bit)));
        }
        for row in rows {
            file.write(step.outputs[0], row, total);
        }
    }
}

/// Chooses the reduction outside the loop over lanes, which can then be vectorised.
#[inline(always)]
fn combine_rows(reduction: Reduction, x: Words, y: Words) -> Words {
    macro_rules! each_of {
        ($($name:ident),*) => {
            match reduction {$(
                Reduction::$name => each_lane(
                    #[inline(always)]
                    |lane| combine(Reduction::$name, Type::I32, x[lane].into(), y[lane].into()) as u32,
                ),
            )*}
        };
    }
    each_of!(Add, And, Or, Xor, UMin, UMax, SMin, SMax)
}

#[inline(always)]
pub fn combine(reduction: Reduction, ty: Type, x: u64, y: u64) -> u64 {
    let signed = |bits: u64| if ty == Type::I64 { bits as i64 } else { (bits as i32).into() };
    match reduction {
        Reduction::Add => x.wrapping_add(y),
        Reduction::And => x & y,
        Reduction::Or => x | y,
        Reduction::Xor => x ^ y,
        Reduction::UMin => x.min(y),
        Reduction::UMax => x.max(y),
        Reduction::SMin => signed(x).min(signed(y)) as u64,
        Reduction::SMax => signed(x).max(signed(y)) as u64,
    }
}
