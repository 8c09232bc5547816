//! What it costs to run warps that are wider or narrower than the device's subgroups.
//!
//!     ANYWARP_DEVICE=vulkan cargo bench --bench warp_widths
//!
//! Each kernel does the same work a thread at every guest width. The table gives its time over the
//! time at the device's own width.

use anywarp::{Device, DeviceKind, Launch, Result};
use anywarp_ir::*;
use anywarp_runtime::{Program, load_kernel};

const WIDTHS: [u32; 4] = [8, 16, 32, 64];
const THREADS: u32 = 256;
const TRIPS: u32 = 256;

/// One trip of a kernel's loop: the next state from this one.
type Trip = fn(&Builder, Value) -> Value;

fn scramble(b: &Builder, state: Value) -> Value {
    b.xor(b.mul(state, 0x2c92_77b5), b.shr(state, 15))
}

const KERNELS: [(&str, Trip); 5] = [
    ("arithmetic alone", |b, state| scramble(b, scramble(b, state))),
    ("ballot", |b, state| {
        b.add(
            scramble(b, state),
            b.split(b.ballot(b.slt(state, 0))).into_iter().fold(state, |x, y| b.xor(x, y)),
        )
    }),
    ("shuffle, fixed pattern", |b, state| b.add(scramble(b, state), b.shuffle(state, b.xor(b.lane(), 5)))),
    ("shuffle, any lane", |b, state| b.add(scramble(b, state), b.shuffle(state, b.shr(state, 20)))),
    ("reduction", |b, state| b.add(scramble(b, state), b.reduce(Reduction::Add, state, u64::MAX))),
];

fn kernel(width: u32, trip: Trip) -> Function {
    let mut function = Function::new("bench", width);
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let (state, count, body, done) =
        (b.new_variable(Type::I32), b.new_variable(Type::I32), b.new_block(), b.new_block());
    let thread = b.add(b.mul(b.group_id(Axis::X), THREADS), b.local_index());
    b.set(state, scramble(&b, thread));
    b.set(count, 0);
    b.jump(body);
    b.switch_to(body);
    b.set(state, trip(&b, b.get(state)));
    b.set(count, b.add(b.get(count), 1));
    b.branch(b.ult(b.get(count), TRIPS), body, done);
    b.switch_to(done);
    // One shuffle makes even the first kernel need its warps.
    let result = b.shuffle(b.get(state), b.xor(b.lane(), 1));
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
    b.store(
        Access::new(Space::Global, Size::B4, Order::Plain),
        b.add(base, b.zero_extend(b.shl(thread, 2))),
        result,
    );
    function
}

fn main() -> Result<()> {
    let device = Device::open_default()?;
    let Some(own) = WIDTHS.iter().position(|width| device.info().subgroup_sizes.contains(width)) else {
        println!("{} has no subgroups of {WIDTHS:?} lanes to compare with", device.info().description);
        return Ok(());
    };
    let groups = if device.info().kind == DeviceKind::Gpu { 1 << 15 } else { 1 << 8 };
    let buffer = device.alloc(u64::from(4 * THREADS * groups))?;
    let launch = Launch::new([groups, 1, 1], [THREADS, 1, 1]).args(buffer.address().to_le_bytes());
    println!("{}\n\n| Guest lanes | 8 | 16 | 32 | 64 |\n|---|---|---|---|---|", device.info().description);
    for (name, trip) in KERNELS {
        let mut medians = Vec::new();
        for width in WIDTHS {
            let mut times =
                load_kernel(&device, Program::new(kernel(width, trip), Box::new(|_| None))?.into())
                    .time(&launch, 21)?;
            times.sort();
            medians.push(times[times.len() / 2].as_secs_f64());
        }
        println!(
            "| {name} | {} |",
            medians
                .iter()
                .map(|median| format!("{:.2}", median / medians[own]))
                .collect::<Vec<_>>()
                .join(" | ")
        );
    }
    Ok(())
}
