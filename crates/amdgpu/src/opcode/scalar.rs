//! Control flow, the wave's state, and the scalar unit's arithmetic.

use super::{Alu, Compare, Logic, Opcode, Operands, UNSUPPORTED, stems};

stems! {
    pub enum Jump {
        Branch = "branch",
        Call = "call",
        /// To the address in a pair of registers.
        SetPc = "setpc",
        /// A call to the address in a pair of registers.
        SwapPc = "swappc",
        End = "endpgm",
        Trap = "trap",
        /// The wave stops, and nothing here can start it again.
        Halt = "code_end" | "sethalt",
    }

    pub enum Condition {
        SccClear = "cbranch_scc0",
        SccSet = "cbranch_scc1",
        VccZero = "cbranch_vccz",
        VccNotZero = "cbranch_vccnz",
        ExecZero = "cbranch_execz",
        ExecNotZero = "cbranch_execnz",
        Debugged = "cbranch_cdbgsys" | "cbranch_cdbguser" | "cbranch_cdbgsys_or_user" | "cbranch_cdbgsys_and_user",
    }

    pub enum Control {
        Barrier = "barrier",
        RoundMode = "round_mode",
        DenormMode = "denorm_mode",
        SendMessage = "sendmsg",
        SendMessageReturning = "sendmsg_rtn",
        GetRegister = "getreg",
        SetRegister = "setreg" | "setreg_imm32",
        WaitForStores = "waitcnt_vscnt" | "wait_idle",
        /// Instructions complete in order here.
        Wait = "waitcnt" | "waitcnt_depctr" | "waitcnt_vmcnt" | "waitcnt_expcnt" | "waitcnt_lgkmcnt",
        /// Nothing is scheduled, cached or traced here.
        Nop = "nop" | "sleep" | "wakeup" | "clause" | "delay_alu" | "setprio" | "singleuse_vdst" | "version"
            | "set_inst_prefetch_distance" | "icache_inv" | "incperflevel" | "decperflevel" | "ttracedata" | "ttracedata_imm",
    }

    pub enum ScalarMove {
        Move = "mov",
        MoveIf = "cmov",
        Select = "cselect",
        GetPc = "getpc",
        /// M0 is added to the number of the source, or of the destination.
        FromIndexed = "movrels",
        ToIndexed = "movreld",
    }

    pub enum ScalarInteger {
        Add = "add", AddImmediate = "addk", AddWithCarry = "addc", Sub = "sub", SubWithBorrow = "subb",
        Shift1Add = "lshl1_add", Shift2Add = "lshl2_add", Shift3Add = "lshl3_add", Shift4Add = "lshl4_add",
        Abs = "abs", AbsDifference = "absdiff", Min = "min", Max = "max",
        Mul = "mul", MulImmediate = "mulk", MulHigh = "mul_hi",
        ShiftLeft = "lshl", ShiftRight = "lshr", ShiftRightSigned = "ashr",
        ExtractField = "bfe", FieldMask = "bfm", ClearBit = "bitset0", SetBit = "bitset1",
        CountZeros = "bcnt0", CountOnes = "bcnt1", ReverseBits = "brev",
        LeadingZeros = "clz", TrailingZeros = "ctz", LeadingSigns = "cls",
        WholeQuads = "wqm", QuadMask = "quadmask", ReplicateBits = "bitreplicate",
        /// Reading the source extends its sign.
        Extend = "movk" | "sext",
        MoveImmediateIf = "cmovk",
        PackLowLow = "pack_ll", PackLowHigh = "pack_lh", PackHighLow = "pack_hl", PackHighHigh = "pack_hh",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Move(ScalarMove),
    Not,
    Logic(Logic),
    /// Combines the source into EXEC. The result is the old EXEC.
    SaveExec(Logic),
    /// The same, but the result is the new EXEC.
    WriteExec(Logic),
    Integer(ScalarInteger),
}

impl Scalar {
    fn from_stem(stem: &str) -> Option<Self> {
        let before = |ending| Logic::from_stem(stem.strip_suffix(ending)?);
        (stem == "not")
            .then_some(Scalar::Not)
            .or(ScalarMove::from_stem(stem).map(Scalar::Move))
            .or(Logic::from_stem(stem).map(Scalar::Logic))
            .or(before("_saveexec").map(Scalar::SaveExec))
            .or(before("_wrexec").map(Scalar::WriteExec))
            .or(ScalarInteger::from_stem(stem).map(Scalar::Integer))
    }
}

const REFUSED: &[&str] = &[
    "rfe",
    "movrelsd_2",
    "subvector_loop_begin",
    "subvector_loop_end",
    "setkill",
    "wait_event",
    "sendmsghalt",
    "endpgm_saved",
    "endpgm_ordered_ps_done",
];

pub(super) fn opcode(stem: &str, operands: Operands) -> Option<Opcode> {
    let arithmetic = match operands.has_floats {
        true => Alu::from_stem(stem, operands).map(Opcode::Alu),
        false => Scalar::from_stem(stem).map(Opcode::Scalar),
    };
    arithmetic
        .or(Jump::from_stem(stem).map(Opcode::Jump))
        .or(Condition::from_stem(stem).map(Opcode::BranchIf))
        .or(Control::from_stem(stem).map(Opcode::Control))
        .or(Compare::from_stem(stem).map(Opcode::Compare))
        .or(REFUSED.contains(&stem).then_some(Opcode::Unsupported(UNSUPPORTED)))
}
