//! The compile-time part of an operation, written in the text form as `.word` suffixes.

use crate::{BindingId, FunctionId, Type, Variable};
use smallvec::{SmallVec, smallvec};
use std::iter::Peekable;
use std::str::Split;

pub type Words<'a> = Peekable<Split<'a, char>>;

pub trait Attribute: Sized {
    fn print(&self, out: &mut String);
    /// Consumes the attribute's words, and nothing if the first word is not one of them.
    fn parse(words: &mut Words) -> Option<Self>;
}

/// Declares an enum whose variants are single words in the text form.
#[macro_export]
macro_rules! keywords {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            pub fn from_name(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == word)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }

        impl $crate::Attribute for $name {
            fn print(&self, out: &mut String) {
                out.extend([".", self.name()]);
            }

            fn parse(words: &mut $crate::Words) -> Option<Self> {
                let variant = Self::from_name(words.peek()?)?;
                words.next();
                Some(variant)
            }
        }
    )*};
}

/// Declares a struct whose fields are printed in order. A field with `= default` is left out when it
/// has that value, and a flag prints as its name when it is set.
macro_rules! records {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$doc:meta])* $field:ident: $ty:ty $(= $default:expr)?),* $(; flags $($flag:ident),*)?
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$doc])* pub $field: $ty,)* $($(pub $flag: bool),*)? }

        impl $crate::attribute::Attribute for $name {
            fn print(&self, out: &mut String) {
                $(if true $(&& self.$field != $default)? { self.$field.print(out) })*
                $($(if self.$flag { out.push_str(concat!(".", stringify!($flag))) })*)?
            }

            fn parse(words: &mut $crate::attribute::Words) -> Option<Self> {
                Some(Self {
                    $($field: <$ty>::parse(words)$(.or(Some($default)))??,)*
                    $($($flag: words.next_if_eq(&stringify!($flag)).is_some()),*)?
                })
            }
        }
    )*};
}
pub(crate) use records;

keywords! {
    pub enum Rounding { Nearest = "rn", Down = "rd", Up = "ru", Zero = "rz" }

    pub enum Denormals {
        Keep = "keep",
        /// Denormal operands and tiny results become zeros of the same sign. A result is tiny if, rounded
        /// as though the exponent had no bound, it is less than the least normal number.
        Flush = "ftz",
    }

    pub enum Signedness { Unsigned = "u", Signed = "s" }

    /// The variant's number is the set of relations that satisfy it: 1 less, 2 equal, 4 greater, 8 unordered.
    pub enum Relation {
        Never = "never", Lt = "lt", Eq = "eq", Le = "le", Gt = "gt", Ne = "ne", Ge = "ge", Ordered = "ord",
        Unordered = "uno", ULt = "ult", UEq = "ueq", ULe = "ule", UGt = "ugt", UNe = "une", UGe = "uge", Always = "always",
    }

    /// Approximated functions. `docs/ir.md` gives their error bounds.
    pub enum SpecialFunction {
        Reciprocal = "rcp", Sqrt = "sqrt", ReciprocalSqrt = "rsqrt", Exp2 = "exp2", Log2 = "log2",
        /// The sine of an angle in whole turns.
        Sin = "sin",
        /// The cosine of an angle in whole turns.
        Cos = "cos",
        Tanh = "tanh",
    }

    pub enum Axis { X = "x", Y = "y", Z = "z" }

    pub enum Space {
        /// Addressed by 64-bit device addresses.
        Global = "global",
        /// One per workgroup, addressed from 0.
        Shared = "shared",
        /// One per thread, addressed from 0.
        Local = "local",
        /// Read-only banks. The address has the bank in its high half; reads past a bank's end give 0.
        Constant = "constant",
        /// Shared or local memory if the address's high half is that space's [`Space::aperture`], and otherwise global.
        /// An access's [`Order`] is that for global memory. In shared memory it is coherent, and in local memory plain.
        Generic = "generic",
    }

    pub enum TrapReason {
        /// The guest's own trap, or a guess about its code that proved wrong.
        Guest = "guest",
        StackOverflow = "stack_overflow",
        Assertion = "assertion",
    }

    /// An access of less than a word moves the word's low bits, and loads zero the rest.
    pub enum Size { B1 = "b8", B2 = "b16", B4 = "b32", B8 = "b64", B16 = "b128" }

    pub enum Order {
        /// Ordered by barriers and fences only.
        Plain = "plain",
        /// May be racing with other threads on purpose: never cached, merged or hoisted.
        Coherent = "coherent",
        /// Nothing writes this memory during the launch.
        ReadOnly = "readonly",
    }

    pub enum Scope { Warp = "warp", Workgroup = "workgroup", Device = "device" }

    /// The memory that a barrier orders.
    pub enum Ordered { Shared = "shared", All = "all" }

    /// Associative and commutative integer operations.
    pub enum Reduction {
        Add = "add", And = "and", Or = "or", Xor = "xor", UMin = "umin", UMax = "umax", SMin = "smin", SMax = "smax",
    }

    /// An atomic operation on a buffer or an image. The reductions come first, in their own order.
    pub enum Update {
        Add = "add", And = "and", Or = "or", Xor = "xor", UMin = "umin", UMax = "umax", SMin = "smin", SMax = "smax",
        Exchange = "exchange", CompareExchange = "compare_exchange",
    }
}

records! {
    pub struct FloatMode { rounding: Rounding = Rounding::Nearest, denormals: Denormals = Denormals::Keep }

    pub struct Comparison { relation: Relation, denormals: Denormals = Denormals::Keep }

    pub struct Conversion { to: Type, mode: FloatMode }

    pub struct IntConversion { to: Type, sign: Signedness, rounding: Rounding = Rounding::Nearest }

    pub struct Truncation { to: Type, sign: Signedness }

    /// With `unaligned` the address may be any.
    pub struct Access { space: Space, size: Size, order: Order = Order::Plain; flags unaligned }

    pub struct AtomicReduction { space: Space, reduction: Reduction }

    pub struct AtomicSum { space: Space, denormals: Denormals = Denormals::Keep }

    /// Of the two factors of a product.
    pub struct Signs { left: Signedness, right: Signedness }

    pub struct BufferAccess { binding: BindingId, order: Order = Order::Plain }

    pub struct BufferUpdate { update: Update, binding: BindingId }
}

impl From<Reduction> for Update {
    fn from(reduction: Reduction) -> Self {
        Update::ALL[reduction as usize]
    }
}

impl Access {
    pub const fn new(space: Space, size: Size, order: Order) -> Self {
        Access { space, size, order, unaligned: false }
    }
}

impl AtomicSum {
    /// The sum that it makes, on a word or on two.
    pub fn form(self, container: Type) -> crate::Form {
        let ty = if container == Type::I64 { Type::F64 } else { Type::F32 };
        (crate::Op::FAdd(FloatMode { denormals: self.denormals, ..FloatMode::IEEE }), ty)
    }
}

impl Signs {
    pub fn all() -> impl Iterator<Item = Signs> {
        let with = |&left| Signedness::ALL.iter().map(move |&right| Signs { left, right });
        Signedness::ALL.iter().flat_map(with)
    }
}

impl FloatMode {
    /// IEEE 754's default: round to nearest, keep denormals.
    pub const IEEE: Self = Self { rounding: Rounding::Nearest, denormals: Denormals::Keep };
}

impl Relation {
    pub fn from_set(set: u8) -> Self {
        Self::ALL[usize::from(set & 15)]
    }

    pub fn negated(self) -> Self {
        Self::from_set(!(self as u8))
    }

    /// For the operands in the other order.
    pub fn swapped(self) -> Self {
        let (set, less, greater) = (self as u8, Relation::Lt as u8, Relation::Gt as u8);
        let is_one_sided = (set & less == 0) != (set & greater == 0);
        Self::from_set(if is_one_sided { set ^ less ^ greater } else { set })
    }

    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        let single = match order {
            Some(std::cmp::Ordering::Less) => Relation::Lt,
            Some(std::cmp::Ordering::Equal) => Relation::Eq,
            Some(std::cmp::Ordering::Greater) => Relation::Gt,
            None => Relation::Unordered,
        };
        self as u8 & single as u8 != 0
    }
}

impl Space {
    pub fn address_type(self) -> Type {
        match self {
            Space::Global | Space::Constant | Space::Generic => Type::I64,
            Space::Shared | Space::Local => Type::I32,
        }
    }

    /// The high half of a generic address in this space. No device has global addresses that high.
    pub const fn aperture(self) -> Option<u32> {
        match self {
            Space::Shared => Some(0x0100_0000),
            Space::Local => Some(0x0200_0000),
            Space::Global | Space::Constant | Space::Generic => None,
        }
    }
}

impl Size {
    pub fn of(ty: Type) -> Self {
        if ty.bits() == 64 { Size::B8 } else { Size::B4 }
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub fn words(self) -> usize {
        self.bytes().div_ceil(4) as usize
    }

    pub(crate) fn word_types(self) -> SmallVec<[Type; 4]> {
        smallvec![Type::I32; self.words()]
    }
}

impl Reduction {
    pub fn op(self) -> crate::Op {
        use crate::Op;
        match self {
            Reduction::Add => Op::Add,
            Reduction::And => Op::And,
            Reduction::Or => Op::Or,
            Reduction::Xor => Op::Xor,
            Reduction::UMin => Op::UMin,
            Reduction::UMax => Op::UMax,
            Reduction::SMin => Op::SMin,
            Reduction::SMax => Op::SMax,
        }
    }

    pub fn identity(self, ty: Type) -> u64 {
        match self {
            Reduction::Add | Reduction::Or | Reduction::Xor | Reduction::UMax => 0,
            Reduction::And | Reduction::UMin => ty.mask(),
            Reduction::SMin => ty.sign_bit() - 1,
            Reduction::SMax => ty.sign_bit(),
        }
    }
}

impl Attribute for u32 {
    fn print(&self, out: &mut String) {
        out.push_str(&format!(".{self}"));
    }

    fn parse(words: &mut Words) -> Option<Self> {
        words.next()?.parse().ok()
    }
}

impl Attribute for BindingId {
    fn print(&self, out: &mut String) {
        u32::from(*self).print(out);
    }

    fn parse(words: &mut Words) -> Option<Self> {
        u32::parse(words)?.try_into().ok()
    }
}

impl<T: Attribute> Attribute for Option<T> {
    fn print(&self, out: &mut String) {
        match self {
            Some(present) => present.print(out),
            None => out.push_str(".none"),
        }
    }

    fn parse(words: &mut Words) -> Option<Self> {
        if words.next_if_eq(&"none").is_some() { Some(None) } else { T::parse(words).map(Some) }
    }
}

impl Attribute for Variable {
    fn print(&self, out: &mut String) {
        self.as_u32().print(out);
    }

    fn parse(words: &mut Words) -> Option<Self> {
        u32::parse(words).filter(|&index| index != u32::MAX).map(Variable::from_u32)
    }
}

impl Attribute for FunctionId {
    fn print(&self, out: &mut String) {
        self.as_u32().print(out);
    }

    fn parse(words: &mut Words) -> Option<Self> {
        u32::parse(words).filter(|&index| index != u32::MAX).map(FunctionId::from_u32)
    }
}
