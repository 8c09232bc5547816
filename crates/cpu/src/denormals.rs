//! The processor's own treatment of denormals.
//!
//! With its two flags for them set, x86 flushes as the IR does: operands first, and then a result that is tiny
//! after rounding. That is several times faster than doing so by hand.
//!
//! The compiler assumes that the flags are clear. That does no harm, since the only float arithmetic between
//! their setting and their clearing is in kernels, which are called through pointers and load their operands.
#![allow(unsafe_code)]

use anywarp_ir::Denormals;
use std::marker::PhantomData;

/// Has the thread's floats round to nearest and trap on nothing, whatever the host program has asked for, until
/// it is dropped.
pub struct FloatUnit {
    denormals: Denormals,
    of_host: u32,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl FloatUnit {
    pub fn take() -> Self {
        let of_host = control::read();
        control::write(control::word(Denormals::Keep));
        FloatUnit { denormals: Denormals::Keep, of_host, _stays_on_its_thread: PhantomData }
    }

    /// `None` is for steps that give the same either way.
    #[inline(always)]
    pub fn set(&mut self, wanted: Option<Denormals>) {
        let other = if self.denormals == Denormals::Keep { Denormals::Flush } else { Denormals::Keep };
        if wanted == Some(other) {
            self.change(other);
        }
    }

    #[cold]
    fn change(&mut self, denormals: Denormals) {
        self.denormals = denormals;
        control::write(control::word(denormals));
    }
}

impl Drop for FloatUnit {
    fn drop(&mut self) {
        control::write(self.of_host);
    }
}

#[cfg(target_arch = "x86_64")]
pub use control::word as control_word;

/// Whether [`FloatUnit::set`] flushes as the IR does. An emulated x86 may not.
pub fn can_flush() -> bool {
    const SIGN: u32 = (-0.0f32).to_bits();
    let [least, one] = [f32::MIN_POSITIVE, 1.0].map(f32::to_bits);
    let products = [
        // A denormal operand; a tiny result that would round up as a denormal; one that is not tiny once rounded.
        (SIGN | (least - 1), 4f32.to_bits(), SIGN),
        (least, one - 1, 0),
        (least + 1, one - 2, least),
    ];
    let multiply: fn(u32, u32) -> u32 = |x, y| (f32::from_bits(x) * f32::from_bits(y)).to_bits();
    let mut unit = FloatUnit::take();
    unit.set(Some(Denormals::Flush));
    products.into_iter().all(|(x, y, product)| std::hint::black_box(multiply)(x, y) == product)
}

#[cfg(target_arch = "x86_64")]
mod control {
    use anywarp_ir::Denormals;
    use std::arch::asm;

    // Fields of MXCSR.
    const ALL_TRAPS_MASKED: u32 = 0x1f80;
    const DENORMALS_ARE_ZERO: u32 = 1 << 6;
    const FLUSH_TO_ZERO: u32 = 1 << 15;

    pub fn word(denormals: Denormals) -> u32 {
        ALL_TRAPS_MASKED | if denormals == Denormals::Flush { DENORMALS_ARE_ZERO | FLUSH_TO_ZERO } else { 0 }
    }

    pub fn read() -> u32 {
        let mut word = 0;
        // SAFETY: it writes only `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut word, options(nostack)) };
        word
    }

    pub fn write(word: u32) {
        // SAFETY: see the module.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &word, options(nostack)) };
    }
}

/// AArch64 tests for tininess before rounding, so its flag is of no use.
#[cfg(not(target_arch = "x86_64"))]
mod control {
    pub fn word(_: anywarp_ir::Denormals) -> u32 {
        0
    }

    pub fn read() -> u32 {
        0
    }

    pub fn write(_: u32) {}
}
