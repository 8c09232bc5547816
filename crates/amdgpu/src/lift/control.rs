//! Branch conditions, barriers, waits and the wave's MODE register.

use super::{Lifter, refuse, unsupported};
use crate::decode::{Bits, VCC};
use crate::opcode::{Condition, Control, Opcode};
use anywarp_ir::*;

/// The MODE register. It is known at each instruction, or the kernel is refused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mode(pub u32);

const MODE_REGISTER: u32 = 1;
const CYCLES_REGISTER: u32 = 29;
const CYCLES_BITS: u32 = 20;
/// Rounding, denormals, clamping of NaN and IEEE mode.
const KNOWN_MODE_BITS: u32 = 10;

const INTERRUPT_MESSAGE: u32 = 1;
const FREE_REGISTERS_MESSAGE: u32 = 3;
const REAL_TIME_MESSAGE: u32 = 0x83;

const NO_MEANING: &str = "this hardware register or message has no meaning on another device";

/// The bits of a hardware register that an immediate names.
struct RegisterField {
    register: u32,
    first: u32,
    width: u32,
}

impl Mode {
    /// `f16` and `f64` share their fields.
    pub fn of(self, ty: Type) -> Result<FloatMode> {
        let (bits, shift) = (Bits(self.0.into()), if ty == Type::F32 { 0 } else { 2 });
        let denormals = match bits.field(4 + shift, 2) {
            0 => Denormals::Flush,
            3 => Denormals::Keep,
            _ => return refuse("a mode that flushes only operands or only results is not supported"),
        };
        let rounding =
            [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::Zero][bits.field(shift, 2) as usize];
        Ok(FloatMode { rounding, denormals })
    }

    pub fn clamps_nan(self) -> bool {
        Bits(self.0.into()).flag(8)
    }

    pub fn is_ieee(self) -> bool {
        Bits(self.0.into()).flag(9)
    }

    fn with(self, first: u32, width: u32, value: u32) -> Mode {
        let mask = u32::MAX >> (32 - width) << first;
        Mode(self.0 & !mask | value << first & mask)
    }
}

impl Lifter<'_, '_> {
    pub fn branch_condition(self) -> Result<Value> {
        let (b, r) = (self.b, self.r);
        let Opcode::BranchIf(condition) = self.inst.opcode() else { return unsupported() };
        Ok(match condition {
            Condition::SccClear => b.not(r.scc()),
            Condition::SccSet => r.scc(),
            Condition::VccZero => b.not(r.any(r.bit(VCC))),
            Condition::VccNotZero => r.any(r.bit(VCC)),
            Condition::ExecZero => b.not(r.any(r.exec())),
            Condition::ExecNotZero => r.any(r.exec()),
            // No debugger is ever attached.
            Condition::Debugged => b.boolean(false),
        })
    }

    pub fn control(self, control: Control) -> Result<()> {
        let mode = self.mode.get();
        match control {
            Control::Barrier => self.b.barrier(Ordered::All),
            Control::RoundMode => self.mode.set(mode.with(0, 4, self.inst.immediate())),
            Control::DenormMode => self.mode.set(mode.with(4, 4, self.inst.immediate())),
            Control::SendMessage => self.send_message()?,
            Control::SendMessageReturning if self.inst.immediate() == REAL_TIME_MESSAGE => {
                let words = self.b.split(self.clock());
                self.write(self.b.join(&words[..self.inst.row.data.registers() as usize]))
            }
            Control::SendMessageReturning => return refuse(NO_MEANING),
            Control::GetRegister => self.get_register()?,
            Control::SetRegister => self.set_register()?,
            Control::WaitForStores => self.release(),
            Control::Wait | Control::Nop => {}
        }
        Ok(())
    }

    fn send_message(self) -> Result<()> {
        match self.inst.immediate() {
            INTERRUPT_MESSAGE if self.context.has_host_calls => {
                let buffer = super::entry::packet_address(self.b, crate::convention::HOST_CALLS_ADDRESS);
                let heap = self.b.function().convention.find(HiddenValue::Heap);
                let heap = heap.map(|hidden| self.b.read_hidden(hidden));
                anywarp_devicelib::host_calls::answer(self.b, buffer, heap, self.r.exec())
            }
            INTERRUPT_MESSAGE | FREE_REGISTERS_MESSAGE => {}
            _ => return unsupported(),
        }
        Ok(())
    }

    /// A wait for stores is all that shows of a release, whatever its scope.
    pub fn release(self) {
        self.b.fence(if self.context.acquires { Scope::Device } else { Scope::Workgroup });
    }

    /// The same in every lane.
    fn clock(self) -> Value {
        let b = self.b;
        b.join(&b.split(b.clock()).into_iter().map(|word| b.shuffle(word, 0)).collect::<Values>())
    }

    fn register_field(self) -> RegisterField {
        let bits = Bits(self.inst.immediate().into());
        let first = bits.field(6, 5);
        let width = (bits.field(11, 5) + 1).min(32 - first);
        RegisterField { register: bits.field(0, 6), first, width }
    }

    fn get_register(self) -> Result<()> {
        let b = self.b;
        let RegisterField { register, first, width } = self.register_field();
        let word = match register {
            MODE_REGISTER => b.word(self.mode.get().0),
            CYCLES_REGISTER => b.and(b.low(self.clock()), (1u32 << CYCLES_BITS) - 1),
            _ => return refuse(NO_MEANING),
        };
        self.write(b.field(word, first, width, Signedness::Unsigned));
        Ok(())
    }

    fn set_register(self) -> Result<()> {
        let RegisterField { register: MODE_REGISTER, first, width } = self.register_field() else {
            return refuse(NO_MEANING);
        };
        let Some(value) = self.b.as_constant(self.bits(self.inst.sources[1])) else {
            return refuse("a float mode that is only known at run time is not supported");
        };
        let mode = self.mode.get().with(first, width, value as u32);
        if mode.0 >> KNOWN_MODE_BITS != 0 {
            return refuse("of MODE, only the rounding, denormal, clamp and IEEE fields are supported");
        }
        self.mode.set(mode);
        Ok(())
    }
}
