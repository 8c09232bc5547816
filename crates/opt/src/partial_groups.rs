//! Lets a grid end in workgroups that have fewer threads, for a guest with masks.
//!
//! Its hardware packs the threads of such a workgroup into the first lanes, and starts only the warps that have one. Here every
//! workgroup has its full size, so the rest become padding:
//!
//! ```text
//! %x = local_id.x    becomes    %size = umin 64, (grid_threads.x - 64 * group_id.x)
//!                               if the warp starts at or after %size { exit }
//!                               %x = local_index % %size
//! ```

use crate::rewrite_values;
use anywarp_ir::*;

pub fn allow_partial_groups(kernel: &mut Function) -> Result<()> {
    let missing = || Error::unsupported("its grid cannot end in a partial workgroup");
    let place_of = |value| kernel.convention.find(value).map(HiddenArgument::address).ok_or_else(missing);
    let first_padding = place_of(HiddenValue::FirstPadding)?;
    let grid =
        Axis::ALL.iter().map(|&axis| place_of(HiddenValue::GridThreads(axis))).collect::<Result<Vec<_>>>()?;
    let (workgroup, warp_width) = (kernel.workgroup.ok_or_else(missing)?, kernel.warp_width);
    let word = Access::new(Space::Constant, Size::B4, Order::ReadOnly);
    let size = |b: &Builder, axis: Axis| {
        let (full, all) = (workgroup[axis as usize], b.load(word, grid[axis as usize])[0]);
        if full == 1 { b.word(1) } else { b.umin(b.sub(all, b.mul(b.group_id(axis), full)), full) }
    };
    let threads = |b: &Builder| b.mul(b.mul(size(b, Axis::X), size(b, Axis::Y)), size(b, Axis::Z));
    rewrite_values(kernel, |b, inst| match inst.op {
        Op::LocalId(axis) => {
            let inner = &Axis::ALL[..axis as usize];
            let row = inner.iter().fold(b.local_index(), |index, &inner| b.udiv(index, size(b, inner)));
            Some(b.sub(row, b.mul(b.udiv(row, size(b, axis)), size(b, axis))))
        }
        Op::Load(access) if access == word && b.as_constant(inst.operands[0]) == Some(first_padding) => {
            Some(threads(b))
        }
        _ => None,
    });

    let [start, exit] = [(); 2].map(|()| kernel.new_block());
    let body = std::mem::replace(&mut kernel.entry, start);
    let b = Builder::new(kernel, start);
    let warp = b.shr(b.local_index(), warp_width.ilog2());
    b.branch(b.ult(b.mul(warp, warp_width), threads(&b)), body, exit);
    Ok(())
}
