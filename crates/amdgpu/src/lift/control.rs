//! Branch conditions, barriers, waits and the wave's MODE register.

use super::{Lifter, refuse, unsupported};
use crate::decode::{Bits, VCC};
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
        Ok(match self.inst.stem().trim_start_matches("cbranch_") {
            "scc0" => b.not(r.scc()),
            "scc1" => r.scc(),
            "vccz" => b.not(r.any(r.bit(VCC))),
            "vccnz" => r.any(r.bit(VCC)),
            "execz" => b.not(r.any(r.exec())),
            "execnz" => r.any(r.exec()),
            // No debugger is ever attached.
            name if name.starts_with("cdbg") => b.boolean(false),
            _ => return unsupported(),
        })
    }

    pub fn program_control(self) -> Result<()> {
        let (mode, immediate) = (self.mode.get(), self.inst.immediate());
        match self.inst.stem() {
            "barrier" => self.b.barrier(Ordered::All),
            "round_mode" => self.mode.set(mode.with(0, 4, immediate)),
            "denorm_mode" => self.mode.set(mode.with(4, 4, immediate)),
            "sendmsg" if immediate == INTERRUPT_MESSAGE && self.context.has_host_calls => {
                let buffer = super::entry::packet_address(self.b, crate::convention::HOST_CALLS_ADDRESS);
                anywarp_devicelib::host_calls::answer(self.b, buffer, self.r.exec())
            }
            "sendmsg" if matches!(immediate, INTERRUPT_MESSAGE | FREE_REGISTERS_MESSAGE) => {}
            "wait_idle" => self.release(),
            // Instructions complete in order here, and nothing is scheduled, cached or traced.
            "nop"
            | "sleep"
            | "wakeup"
            | "clause"
            | "delay_alu"
            | "waitcnt"
            | "waitcnt_depctr"
            | "setprio"
            | "singleuse_vdst"
            | "trap"
            | "set_inst_prefetch_distance"
            | "icache_inv"
            | "incperflevel"
            | "decperflevel"
            | "ttracedata"
            | "ttracedata_imm" => {}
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

    pub fn hardware_register(self) -> Result<()> {
        let (b, bits) = (self.b, Bits(self.inst.immediate().into()));
        let (first, width) = (bits.field(6, 5), (bits.field(11, 5) + 1).min(32 - bits.field(6, 5)));
        let (is_mode, part) =
            (bits.field(0, 6) == MODE_REGISTER, |word| b.field(word, first, width, Signedness::Unsigned));
        match self.inst.stem() {
            "sendmsg_rtn" if self.inst.immediate() == REAL_TIME_MESSAGE => {
                self.write(b.join(&b.split(self.clock())[..self.inst.row.data.registers() as usize]))
            }
            "getreg" if is_mode => self.write(part(b.word(self.mode.get().0))),
            "getreg" if bits.field(0, 6) == CYCLES_REGISTER => {
                self.write(part(b.and(b.low(self.clock()), (1u32 << CYCLES_BITS) - 1)))
            }
            "setreg" | "setreg_imm32" if is_mode => {
                let Some(value) = b.as_constant(self.bits(self.inst.sources[1])) else {
                    return refuse("a float mode that is only known at run time is not supported");
                };
                let mode = self.mode.get().with(first, width, value as u32);
                if mode.0 >> KNOWN_MODE_BITS != 0 {
                    return refuse(
                        "of MODE, only the rounding, denormal, clamp and IEEE fields are supported",
                    );
                }
                self.mode.set(mode);
            }
            _ => return refuse("this hardware register or message has no meaning on another device"),
        }
        Ok(())
    }
}
