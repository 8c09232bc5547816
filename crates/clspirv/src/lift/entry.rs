//! A kernel's start: its arguments, and what it asks of the runtime.

use super::bits::Bits;
use super::pointer::Pointer;
use super::*;
use crate::provenance::Placed;
use crate::types::{IMAGE_WORDS, Kind, SAMPLER_WORDS};
use crate::{Argument, ArgumentKind, SHARED_ALIGNMENT, SUBGROUP_SIZES};
use anywarp_devicelib::sampler::SAMPLER_WORD;
use anywarp_ir::{Access, Axis, Convention, Function, HiddenArgument, HiddenValue, Order, Size, Space};
use anywarp_ir::{MAX_SHARED_BYTES, MAX_THREADS};

const SUPPLY_BANK: u32 = 2;

fn hidden_arguments() -> impl Iterator<Item = HiddenArgument> {
    let along_axes = [HiddenValue::Threads, HiddenValue::Groups, HiddenValue::GridThreads]
        .into_iter()
        .flat_map(|number| Axis::ALL.iter().copied().map(number));
    let all = [HiddenValue::DataAddress, HiddenValue::HostCalls, HiddenValue::OwnShared]
        .into_iter()
        .chain(along_axes);
    (0..).step_by(8).zip(all).map(|(offset, value)| HiddenArgument {
        bank: SUPPLY_BANK,
        offset,
        bytes: 8,
        value,
    })
}

/// As an `i64`.
pub fn read_hidden(b: &Builder, wanted: HiddenValue) -> Value {
    hidden_arguments()
        .find(|hidden| hidden.value == wanted)
        .map_or(b.unspecified(Type::I64), |hidden| b.read_hidden(hidden))
}

/// `count` bytes from any offset of a bank.
pub fn bank_bits<'a, 'f>(b: &'a Builder<'f>, bank: u32, offset: u32, count: u32) -> Bits<'a, 'f> {
    let (word, mut bits) = (Access::new(Space::Constant, Size::B4, Order::ReadOnly), Bits::new(b));
    for start in (offset & !3..offset + count).step_by(4) {
        let (loaded, skipped) =
            (b.load(word, u64::from(bank) << 32 | u64::from(start))[0], 8 * offset.saturating_sub(start));
        bits.push(8 * start.saturating_sub(offset), 32 - skipped, b.shr(loaded, skipped));
    }
    bits
}

impl Module {
    pub fn lift(&self, kernel: usize) -> Result<anywarp_ir::Module> {
        self.lift_placing(kernel).map(|(module, _)| module)
    }

    /// Also gives where the variables lie.
    pub(crate) fn lift_placing(&self, kernel: usize) -> Result<(anywarp_ir::Module, Vec<Placed>)> {
        let kernel = &self.kernels[kernel];
        self.check_modes(kernel.function)?;
        if !SUBGROUP_SIZES.contains(&kernel.subgroup_size()) {
            let asked = kernel.subgroup_size();
            return Err(Error::unsupported(format!("a subgroup has 8, 16 or 32 lanes, not {asked}")));
        }
        let mut function = Function::new(&kernel.name, kernel.subgroup_size());
        let has =
            |is_it: fn(ArgumentKind) -> bool| kernel.arguments.iter().any(|argument| is_it(argument.kind));
        let pointers = kernel.arguments.iter().filter(|argument| argument.kind != ArgumentKind::Value);
        function.convention = Convention {
            has_variables_in_memory: true,
            has_independent_lanes: true,
            has_unlimited_grid: true,
            marks_atomic_stores: true,
            declares_pointers: true,
            hidden_arguments: hidden_arguments().collect(),
            argument_bytes: kernel.argument_bytes,
            pointers: pointers.map(|argument| argument.offset).collect(),
            has_images: has(|kind| matches!(kind, ArgumentKind::Image(..))),
            required_workgroup: kernel.workgroup,
            max_threads: Some(MAX_THREADS),
            max_shared_bytes: Some(MAX_SHARED_BYTES),
            ..Convention::default()
        };
        let locate = |error: Error| match error.origin.and_then(|offset| self.binary.at_offset(offset)) {
            Some(inst) => crate::module::located(inst)(error).at(None),
            None => error,
        };
        let (mut module, placed) = self.lift_code(kernel, function).map_err(locate)?;
        if has(|kind| kind == ArgumentKind::Shared) {
            module.kernel.shared_bytes = module.kernel.shared_bytes.next_multiple_of(SHARED_ALIGNMENT);
        }
        module.share_header();
        Ok((module, placed))
    }

    /// `function` has only its header.
    fn lift_code(
        &self,
        kernel: &crate::EntryPoint,
        mut function: Function,
    ) -> Result<(anywarp_ir::Module, Vec<Placed>)> {
        let mut shared = self.lift_callees(&function, kernel.function)?;
        let local_start = self.frame_start(kernel.function, &shared)?;
        let entry = function.entry;
        let b = Builder::new(&mut function, entry);
        let mut lifter = Lifter::new(self, &b, &mut shared, local_start);
        lifter.kernel(kernel)?;
        function.local_bytes = lifter.local_top;
        function.shared_bytes = shared.shared_bytes;
        function.convention.atomic_origins = shared.atomic_origins;
        Ok((anywarp_ir::Module { kernel: function, functions: shared.functions }, shared.placed))
    }
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    pub(super) fn new(
        module: &'m Module,
        b: &'a Builder<'f>,
        shared: &'a mut function::Shared,
        local_top: u32,
    ) -> Self {
        let (entry, variables, first) = (b.block(), read_hidden(b, HiddenValue::DataAddress), b.new_block());
        b.jump(first);
        b.switch_to(first);
        let (constants, frame) = Default::default();
        Lifter { module, b, shared, entry, constants, frame, open: Vec::new(), local_top, variables }
    }

    fn kernel(&mut self, kernel: &crate::EntryPoint) -> Result<()> {
        let mut values = Vec::new();
        for (argument, &index) in kernel.arguments.iter().zip(&self.module.body(kernel.function)?.parameters)
        {
            let parameter = self.module.binary.at(index);
            let ty = self.module.ty(parameter.ty)?;
            let parts = self.argument(argument, parameter.result, ty)?;
            values.push(self.typed(ty, parts)?);
        }
        self.body(kernel.function, values)
    }

    fn argument(&mut self, argument: &Argument, id: Id, ty: &'m Ty) -> Result<Values> {
        let (b, bits) = (self.b, bank_bits(self.b, 0, argument.offset, argument.size));
        let object_words = |first: usize, count: usize| {
            let access = Access::new(Space::Global, Size::B8, Order::ReadOnly);
            b.in_pieces(access, 4 * count as u32, b.add(bits.integer(0, 64), 4 * first as u32), &[])
        };
        Ok(match (argument.kind, &ty.kind) {
            (ArgumentKind::Shared, _) => {
                one(b.add(b.low(read_hidden(b, HiddenValue::OwnShared)), bits.integer(0, 32)))
            }
            (ArgumentKind::Image(..), _) => object_words(0, IMAGE_WORDS),
            (ArgumentKind::Sampler, _) => object_words(SAMPLER_WORD, SAMPLER_WORDS),
            (ArgumentKind::Value, Kind::Pointer(..)) => {
                let (_, value) = self.module.pointee(ty)?;
                let address = b.word(self.allocate_local(value.size, self.module.alignment(id, value))?);
                self.write(
                    Pointer::new(Space::Local, address, 4),
                    0..argument.size.next_multiple_of(4),
                    &bits,
                );
                one(address)
            }
            _ => bits.unpack(&ty.slots()?, 8),
        })
    }
}
