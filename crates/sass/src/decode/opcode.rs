//! What an instruction does. Instructions of different generations share an opcode wherever they mean the same.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Opcode {
    // Floats.
    Fadd, Fmul, Ffma, Fmnmx, Fsel, Fcmp, Fset, Fsetp, Fswzadd, Mufu, Rro,
    Dadd, Dmul, Dfma, Dmnmx, Dset, Dsetp,
    Hadd2, Hmul2, Hfma2, Hmnmx2, Hset2, Hsetp2,
    // Conversions.
    F2f, Frnd, F2i, I2f, I2i, F2fp,
    // Integers, with carries in predicates.
    Iadd3, Lea, Imad, ImadWide, ImadHi, Isetp, Iset, Icmp, Imnmx, Iabs, Idp4,
    // Integers, with the carry in a flag.
    Iadd, Iscadd, LeaHi, Iadd3Halves, Imul, Xmad,
    // Bits and predicates.
    Lop, Lop3, Plop3, Psetp, Pset, Csetp, Cset, Shf, Shl, Shr, Prmt, Bmsk, Sgxt, Bfe, Bfi, Brev, Flo, Popc,
    // Moves.
    Mov, Sel, Up2ur, P2r, R2p, Lepc, S2r, S2ur, Cs2r,
    // Memory.
    Ldg, Stg, Lds, Sts, Ldl, Stl, Ldc, Atomg, Red, AtomgCas, Atoms, AtomsInc, AtomsCas, Membar, Cctl,
    // Textures and surfaces.
    Tex, Tld4, Tld, Tmml, Txd, Txq, Suld, SuldRaw, Sust, SustRaw, Suatom, SuatomCas, Sured,
    // A graphics stage's interface.
    Ald, Ast, Al2p, Isberd, Isbewr, Out, Ipa, Ldtram, Pixld, Kill,
    // Across a warp.
    Shfl, Vote, Voteu, Match, Redux, R2ur, Hmma, Imma, Ldsm, Movm,
    // Control.
    Bra, Brx, Call, Ret, Exit, AtExit, Bar, Nop,
    // Reconvergence through barrier registers.
    Bssy, Bsync, Break, BmovOut, BmovIn, BmovFromActive, BmovToActive, Warpsync,
    // Reconvergence through a stack.
    Push(Token), Pop(Token),
}

/// The kinds of entry on Maxwell's reconvergence stack. A pop goes to the target of the latest push of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Sync,
    Break,
    Continue,
}
