//! `wmma`. The manual leaves its layouts open, and here they are those of `mma`.

use super::matrix::{Matrix, cell_in_lane, factor_layout, slot_bits};
use super::memory::Target;
use super::*;
use anywarp_ir::{Layout, Order, Signedness};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    A,
    B,
    Sum,
}

fn layout(role: Role, ty: Ty, [m, n, k]: [u32; 3]) -> Result<Layout> {
    require_type(
        ty.elements == 1 && ty.bits <= 64 && ty != PRED && (role == Role::Sum || ty.bits * k <= 512),
    )?;
    match role {
        Role::A => factor_layout(ty, m, k),
        Role::B => factor_layout(ty, n, k),
        Role::Sum => require_type(ty.bits >= 16).map(|()| Layout::of_ptx(m, n, 2)),
    }
}

impl Lifter<'_, '_> {
    /// Loads or stores a matrix, in pieces that are as long as the order in memory allows.
    fn transfer_matrix(&self, shape: [u32; 3], is_store: bool) -> Result<()> {
        let (b, ty) = (self.b, self.any_ty()?);
        let role = self.choice(&[("a", Role::A), ("b", Role::B), ("c", Role::Sum), ("d", Role::Sum)])?;
        let (layout, bits) = (layout(role, ty, shape)?, slot_bits(ty));
        let is_by_rows = self.is_by_rows()? != (role == Role::B);
        require_type(is_by_rows || ty.bits >= 8)?;
        let Target::Memory { space, address, is_read_only } =
            self.target(usize::from(!is_store), self.state_space())?
        else {
            return Err(undefined_for_type());
        };
        let stride = match self.optional_operand(2) {
            Some(stride) => b.udiv(self.read(stride, U32)?, bits / ty.bits),
            None => b.word(layout.size()[usize::from(is_by_rows)]),
        };
        let run = if is_by_rows { (32 / bits).max(1) } else { 1 };
        let stored = if is_store { self.read_matrix(1, ty, layout.clone())?.words } else { Values::new() };
        let pieces = (1 << layout.slots.len()) / run;
        let data = if is_store { unpacked(b, run * bits, pieces as usize, &stored) } else { Values::new() };
        let mut loaded = Values::new();
        for piece in 0..pieces {
            let [row, column] = cell_in_lane(b, &layout, piece * run);
            let [major, minor] = if is_by_rows { [row, column] } else { [column, row] };
            let index = b.add(b.mul(major, stride), minor);
            let offset = if bits < 8 { b.udiv(index, 8 / bits) } else { b.mul(index, bits / 8) };
            let address = b.add(address, resized(b, offset, b.type_of(address), Signedness::Unsigned));
            let words = data.get(piece as usize).map(|&element| b.split(element)).unwrap_or_default();
            let found = self.transfer(
                Target::Memory { space, address, is_read_only },
                Order::Plain,
                run * bits / 8,
                &words,
            )?;
            loaded.extend((!is_store).then(|| b.join(&found)));
        }
        if is_store {
            Ok(())
        } else {
            self.write_matrix(&Matrix { ty, words: packed(b, run * bits, &loaded), layout })
        }
    }

    pub fn warp_matrix(&self) -> Result<()> {
        let shape = self.matrix_shape()?;
        if let Some(is_store) = self.option(&[("load", false), ("store", true)]) {
            // The lanes exchange data through memory, and the instruction brings them together.
            self.b.warp_sync(anywarp_ir::Ordered::All);
            self.transfer_matrix(shape, is_store)?;
            self.b.warp_sync(anywarp_ir::Ordered::All);
            return Ok(());
        }
        self.choice(&[("mma", ())])?;
        self.ignore(|word| ["row", "col"].contains(&word));
        let (to, second) = (self.ty()?, self.any_ty()?);
        // Factors of `f16` are not named.
        let [left, right, sum] = match self.any_ty() {
            Ok(third) => [second, third, self.ty()?],
            Err(_) => [F16, F16, second],
        };
        let read = |index, role, ty| self.read_matrix(index, ty, layout(role, ty, shape)?);
        self.multiply(to, [read(1, Role::A, left)?, read(2, Role::B, right)?, read(3, Role::Sum, sum)?])
    }
}
