//! Every operation, declared once. A row yields the [`Op`] variant, its text form, its signature and
//! its [`Builder`] method.

use crate::attribute::*;
use crate::builder::{Arguments, Builder, Operand};
use crate::{BindingId, Function, ImageAccess, ImageUpdate, Interpolant, MatrixProduct, Port, TextureAccess};
use crate::{FunctionId, Inst, Type, Value, Values, Variable};
use smallvec::{SmallVec, smallvec};

/// An operation with its type parameter.
pub type Form = (Op, Type);

/// What a pass must know before it moves, merges or drops an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The results depend on the operands and the thread alone.
    Pure,
    /// The results depend on when it runs; it can be dropped if they are unused.
    Read,
    Write,
    /// Like `Read`, and the results depend on which lanes run it together.
    CrossLane,
    /// Like `Write`, and it waits for other lanes.
    Sync,
}

/// The type of an operand or result. From `Named` to `Coordinates`, the attribute decides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The operation's one type parameter.
    T,
    Bool,
    I32,
    I64,
    F32,
    /// One bit for each lane of the warp.
    Mask,
    Nothing,
    Named,
    Address,
    Words,
    Fragments,
    Coordinates,
    /// The arguments or the results of a call, as its callee declares them.
    Declared,
}

pub(crate) struct Typing {
    pub operands: &'static [Role],
    pub result: Role,
    /// What `T` may be; empty if there is no `T`.
    pub class: &'static [Type],
}

const INT: &[Type] = &[Type::I32, Type::I64];
const LOGIC: &[Type] = &[Type::Bool, Type::I32, Type::I64];
const FLOAT: &[Type] = &[Type::F16, Type::F32, Type::F64];
const SINGLE: &[Type] = &[Type::F32];
const DOUBLE: &[Type] = &[Type::F64];
const NUMBER: &[Type] = &[Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
const ANY: &[Type] = Type::ALL;

macro_rules! returns {
    (type Nothing) => {
        ()
    };
    (type Words) => {
        Values
    };
    (type Declared) => {
        Inst
    };
    (type $one:ident) => {
        Value
    };
    (Nothing, $b:expr, $results:expr) => {
        drop($results)
    };
    (Words, $b:expr, $results:expr) => {
        $results
    };
    (Declared, $b:expr, $results:expr) => {{
        drop($results);
        $b.last_inst()
    }};
    ($one:ident, $b:expr, $results:expr) => {
        $results[0]
    };
}

macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $effect:ident $variant:ident = $name:ident $([$field:ident: $attribute:ty])?
            ($($operand:ident: $slot:ident),*) -> $result:ident $(where $class:ident)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $variant $(($attribute))?),* }

        impl Op {
            #[inline]
            pub fn effect(self) -> Effect {
                match self { $(Op::$variant { .. } => Effect::$effect),* }
            }

            pub(crate) fn typing(self) -> Typing {
                match self {$(
                    Op::$variant { .. } => Typing {
                        operands: &[$(Role::$slot),*],
                        result: Role::$result,
                        class: [$($class,)? &[]][0],
                    }
                ),*}
            }

            pub(crate) fn parse(text: &str) -> Option<Op> {
                let mut words = text.split('.').peekable();
                let op = match words.next()? {
                    $(stringify!($name) => Op::$variant $((<$attribute>::parse(&mut words)?))?,)*
                    _ => return None,
                };
                words.next().is_none().then_some(op)
            }
        }

        impl std::fmt::Display for Op {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                let mut text = String::new();
                match self {$(
                    Op::$variant $(($field))? => {
                        text.push_str(stringify!($name));
                        $($field.print(&mut text);)?
                    }
                )*}
                f.write_str(&text)
            }
        }

        impl Builder<'_> {$(
            $(#[$doc])*
            #[allow(clippy::too_many_arguments, reason = "one for each operand")]
            pub fn $name(&self $(, $field: $attribute)? $(, $operand: impl Operand)*) -> returns!(type $result) {
                let arguments = Arguments::default()$(.with(Role::$slot, $operand))*;
                returns!($result, self, self.emit_arguments(Op::$variant $(($field))?, arguments))
            }
        )*}
    };
}

operations! {
    // Integers wrap.
    Pure Add = add(a: T, b: T) -> T where INT;
    Pure Sub = sub(a: T, b: T) -> T where INT;
    Pure Mul = mul(a: T, b: T) -> T where INT;
    /// A divisor of 0 counts as 1.
    Pure UDiv = udiv(a: T, b: T) -> T where INT;
    /// The sum of the products of four pairs of bytes.
    Pure Dot = dot[signs: Signs](a: I32, b: I32) -> I32;
    /// Whether `a + b` overflows as unsigned numbers.
    Pure Carry = carry(a: I32, b: I32) -> Bool;
    Pure And = and(a: T, b: T) -> T where LOGIC;
    Pure Or = or(a: T, b: T) -> T where LOGIC;
    Pure Xor = xor(a: T, b: T) -> T where LOGIC;
    Pure Not = not(a: T) -> T where LOGIC;
    /// All shifts take their count modulo the width.
    Pure Shl = shl(a: T, count: I32) -> T where INT;
    Pure Shr = shr(a: T, count: I32) -> T where INT;
    Pure Sar = sar(a: T, count: I32) -> T where INT;
    Pure UMin = umin(a: T, b: T) -> T where INT;
    Pure UMax = umax(a: T, b: T) -> T where INT;
    Pure SMin = smin(a: T, b: T) -> T where INT;
    Pure SMax = smax(a: T, b: T) -> T where INT;
    /// The index of the highest set bit, or -1.
    Pure HighestBit = highest_bit(a: I32) -> I32;
    Pure CountBits = count_bits(a: I32) -> I32;
    Pure ReverseBits = reverse_bits(a: I32) -> I32;
    Pure Eq = eq(a: T, b: T) -> Bool where INT;
    Pure Ne = ne(a: T, b: T) -> Bool where INT;
    Pure ULt = ult(a: T, b: T) -> Bool where INT;
    Pure ULe = ule(a: T, b: T) -> Bool where INT;
    Pure SLt = slt(a: T, b: T) -> Bool where INT;
    Pure SLe = sle(a: T, b: T) -> Bool where INT;

    // Moving bits.
    Pure Select = select(condition: Bool, then: T, otherwise: T) -> T where ANY;
    /// Between a float and the integer that holds it. An `f16` is the low half of an `i32`, whose
    /// high half is ignored on the way in and zero on the way out.
    Pure Bitcast = bitcast[to: Type](a: T) -> Named where NUMBER;
    Pure Pack = pack(low: I32, high: I32) -> I64;
    Pure Low = low(a: I64) -> I32;
    Pure High = high(a: I64) -> I32;
    Pure SignExtend = sign_extend(a: I32) -> I64;

    // Floats are correctly rounded and never contracted. See `Function::nans` for a NaN result's bits.
    Pure FAdd = fadd[mode: FloatMode](a: T, b: T) -> T where FLOAT;
    Pure FMul = fmul[mode: FloatMode](a: T, b: T) -> T where FLOAT;
    Pure Fma = fma[mode: FloatMode](a: T, b: T, c: T) -> T where FLOAT;
    /// An `fma` that is written as a product and a sum, for the driver to fuse. Only `anywarp_lower::legalize_floats` emits it.
    Pure MulAdd = mul_add(a: T, b: T, c: T) -> T where SINGLE;
    Pure FDiv = fdiv(a: T, b: T) -> T where FLOAT;
    Pure Sqrt = sqrt(a: T) -> T where FLOAT;
    /// Multiplies by two to a signed power.
    Pure Scale = scale(a: T, power: I32) -> T where FLOAT;
    /// Flips the sign bit.
    Pure FNeg = fneg(a: T) -> T where FLOAT;
    /// Clears the sign bit.
    Pure FAbs = fabs(a: T) -> T where FLOAT;
    /// A number wins over NaN, and -0 is less than +0.
    Pure FMin = fmin[denormals: Denormals](a: T, b: T) -> T where FLOAT;
    Pure FMax = fmax[denormals: Denormals](a: T, b: T) -> T where FLOAT;
    /// Clamps to [+0, 1]; NaN gives +0.
    Pure Saturate = saturate[denormals: Denormals](a: T) -> T where FLOAT;
    /// Rounds to a whole number.
    Pure Round = round[mode: FloatMode](a: T) -> T where FLOAT;
    /// Turns a denormal into a zero of the same sign, and keeps the bits of anything else.
    Pure Flush = flush(a: T) -> T where FLOAT;
    Pure Compare = compare[comparison: Comparison](a: T, b: T) -> Bool where FLOAT;
    /// To a float of another width. To or from `f64`, a NaN is made quiet and keeps its leading bits.
    Pure Convert = convert[conversion: Conversion](a: T) -> Named where FLOAT;
    Pure FromInt = from_int[conversion: IntConversion](a: T) -> Named where INT;
    /// Rounds toward zero and clamps to the integer's range; NaN gives 0.
    Pure ToInt = to_int[truncation: Truncation](a: T) -> Named where FLOAT;
    /// All but `tanh` flush denormals.
    Pure Special = special[function: SpecialFunction](a: T) -> T where SINGLE;
    /// A reciprocal, a root or its reciprocal, to within 2^-40.
    Pure Estimate = estimate[function: SpecialFunction](a: T) -> T where DOUBLE;

    // The thread's place in the launch.
    Pure LocalId = local_id[axis: Axis]() -> I32;
    /// The thread's number in its workgroup, x fastest. Warps are runs of consecutive numbers.
    Pure LocalIndex = local_index() -> I32;
    Pure GroupId = group_id[axis: Axis]() -> I32;
    /// A word that the host supplies with each dispatch; see `anywarp_lower::bind_constants`.
    Pure Parameter = parameter[index: u32]() -> I32;
    /// A counter that never goes back. Its rate is the device's.
    Read Clock = clock() -> I64;

    // Memory. Atomics are relaxed, and give the value that was there before.
    Read Load = load[access: Access](address: Address) -> Words;
    Write Store = store[access: Access](address: Address, data: Words) -> Nothing;
    Write Atomic = atomic[atomic: AtomicReduction](address: Address, value: T) -> T where INT;
    Write Exchange = exchange[space: Space](address: Address, value: T) -> T where INT;
    Write CompareExchange = compare_exchange[space: Space](address: Address, expected: T, value: T) -> T where INT;
    /// On the bits of an `f32` or an `f64`. It rounds to nearest.
    Write AtomicFAdd = atomic_fadd[sum: AtomicSum](address: Address, value: T) -> T where INT;
    /// Orders this thread's accesses as the threads within `scope` see them.
    Write Fence = fence[scope: Scope]() -> Nothing;
    /// A fence that is known not to stand for a barrier within the warp. Specialising turns it into a plain one.
    Write SoloFence = solo_fence[scope: Scope]() -> Nothing;
    /// Waits until each thread of the workgroup is at some barrier or has exited.
    Sync Barrier = barrier[memory: Ordered]() -> Nothing;
    /// Makes the lanes that run it together see each other's earlier accesses.
    Sync WarpSync = warp_sync[memory: Ordered]() -> Nothing;

    // Calls. The lanes that make a call together run the callee together, and go on together once all have returned.
    /// The results are added with [`Function::add_result`].
    Sync Call = call[callee: FunctionId](arguments: Declared) -> Declared;
    /// Calls the function with this [`Function::address`] and this signature. If there is none, it traps and halts.
    Sync CallIndirect = call_indirect(address: I32, arguments: Declared) -> Declared;
    /// Ends the thread, however deep in calls it is.
    Sync Halt = halt() -> Nothing;
    /// Fails the launch at this instruction. The thread goes on, since a way out at each check would nest all the code
    /// after it.
    Write Trap = trap[reason: TrapReason]() -> Nothing;

    /// Says that the warp is sure to trap, and that each lane where `is_active` holds may get there as though it were the only
    /// one in the guest's mask. It does nothing itself. See `isolate` in `anywarp_opt`.
    Write Doomed = doomed(is_active: Bool) -> Nothing;

    /// Tells a checker that the lanes got to this site. What the site does concerns those where `applies` holds.
    Write Note = note[site: u32](applies: Bool, address: I64) -> Nothing;
    /// The same before a store, with its words.
    Write NoteStore = note_store[site: u32](applies: Bool, address: I64, a: I32, b: I32, c: I32, d: I32) -> Nothing;
    /// A note that the checker only hears of if it applies to some lane. A front end may raise [`DROPPED_WRITE`](crate::DROPPED_WRITE).
    Write Alarm = alarm[site: u32](applies: Bool, address: I64) -> Nothing;
    /// One of the checker's answers to the last note.
    Read Answer = answer[index: u32]() -> Bool;

    // Across the active lanes of a warp.
    /// The active lanes in which `condition` holds.
    CrossLane Ballot = ballot(condition: Bool) -> Mask;
    /// All lanes but the active ones whose `condition` differs from this lane's.
    CrossLane Agree = agree(condition: Bool) -> Mask;
    /// `value` in lane `lane` modulo the width; unspecified if that lane is not active.
    CrossLane Shuffle = shuffle(value: I32, lane: I32) -> I32;
    /// Combines `value` over the active lanes in `members`, a set on which its members agree and
    /// which holds this lane.
    CrossLane Reduce = reduce[reduction: Reduction](value: I32, members: Mask) -> I32;
    /// The words of A, B and C in; those of the result out. All lanes must be active.
    CrossLane MatrixMultiply = matrix_multiply[product: MatrixProduct](fragments: Fragments) -> Words;
    /// Whether `condition` holds in any lane that shares this lane's control flow. Only
    /// `anywarp_lower::predicate` emits it.
    CrossLane AnyLane = any_lane(condition: Bool) -> Bool;

    /// Bits that no open source describes. A shader that depends on them is refused.
    Pure Undocumented = undocumented() -> I32;

    // A graphics stage's interface. `vertex` is ignored for what the stage has only one of.
    Pure Input = input[port: Port](vertex: I32) -> Named;
    /// `x` and `y` matter only at an offset.
    Pure Interpolate = interpolate[interpolant: Interpolant](x: F32, y: F32) -> F32;
    Read ReadOutput = read_output[port: Port](vertex: I32) -> Named;
    /// A hull shader writes its own vertex. The bits of a computed NaN are unspecified.
    Write Output = output[port: Port](value: Named) -> Nothing;
    Write EmitVertex = emit_vertex() -> Nothing;
    Write EndPrimitive = end_primitive() -> Nothing;
    /// Drops the pixel. The lane goes on as a helper, whose stores have no effect.
    Write Demote = demote() -> Nothing;
    Read IsHelper = is_helper() -> Bool;
    /// The difference between the two pixels of the lane's row or column of its quad.
    CrossLane Derivative = derivative[axis: Axis](a: F32) -> F32;
    /// `value` in the lane whose number differs in these low two bits.
    CrossLane QuadSwap = quad_swap[bits: u32](value: I32) -> I32;
    CrossLane QuadBroadcast = quad_broadcast[lane: u32](value: I32) -> I32;

    // A renderer's resources. `element` is an index into the binding's array, and offsets count bytes.
    Read Texture = texture[access: TextureAccess](operands: Coordinates) -> Words;
    Read ImageLoad = image_load[access: ImageAccess](handle: I32, place: Coordinates) -> Words;
    Write ImageStore = image_store[access: ImageAccess](handle: I32, place: Coordinates, texel: Words) -> Nothing;
    Write ImageAtomic = image_atomic[atomic: ImageUpdate](handle: I32, place: Coordinates, value: I32, expected: I32) -> I32;
    /// From a uniform buffer, push constants or known data.
    Read LoadUniform = load_uniform[binding: BindingId](element: I32, offset: I32) -> F32;
    Read BufferLoad = buffer_load[access: BufferAccess](element: I32, offset: I32) -> I32;
    Write BufferStore = buffer_store[access: BufferAccess](element: I32, offset: I32, value: I32) -> Nothing;
    Write BufferAtomic = buffer_atomic[atomic: BufferUpdate](element: I32, offset: I32, value: T, expected: T) -> T where INT;
    Read BufferBytes = buffer_bytes[binding: BindingId](element: I32) -> I32;

    // Variables stand in for guest registers until `anywarp_opt::promote_variables` removes them.
    Read Get = get[variable: Variable]() -> Named;
    Write Set = set[variable: Variable](value: Named) -> Nothing;
}

impl serde::Serialize for Op {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Op {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Op::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("no such operation"))
    }
}

impl Op {
    /// The types that `slot` stands for when the type parameter is `t`.
    pub(crate) fn slot_types(self, slot: Role, t: Type, function: &Function) -> SmallVec<[Type; 4]> {
        let one = match (slot, self) {
            (Role::Mask, _) => Type::lane_mask(function.warp_width),
            (Role::Named, Op::Get(variable) | Op::Set(variable)) => function.variables[variable],
            (Role::Address, _) => return self.space().map(Space::address_type).into_iter().collect(),
            (Role::Words, Op::Load(access) | Op::Store(access)) => return access.size.word_types(),
            (Role::Words, Op::MatrixMultiply(product)) => {
                return smallvec![Type::I32; product.c.words()];
            }
            (Role::Fragments, Op::MatrixMultiply(product)) => {
                return smallvec![Type::I32; product.fragments().iter().map(|fragment| fragment.words()).sum()];
            }
            (Role::Words, Op::Texture(access)) => return access.results(),
            (Role::Words, Op::ImageLoad(access) | Op::ImageStore(access)) => return access.texel(),
            (Role::Coordinates, Op::Texture(access)) => return access.parts().map(|(.., ty)| ty).collect(),
            (Role::Coordinates, _) => {
                return smallvec![Type::I32; self.image_access().map_or(0, ImageAccess::coordinates)];
            }
            (Role::Nothing | Role::Declared, _) => return SmallVec::new(),
            _ => self.slot_type(slot, t),
        };
        smallvec![one]
    }

    fn slot_type(self, slot: Role, t: Type) -> Type {
        match (slot, self) {
            (Role::Bool, _) => Type::Bool,
            (Role::I32, _) => Type::I32,
            (Role::I64, _) => Type::I64,
            (Role::F32, _) => Type::F32,
            (
                Role::Named,
                Op::Bitcast(to)
                | Op::Convert(Conversion { to, .. })
                | Op::FromInt(IntConversion { to, .. })
                | Op::ToInt(Truncation { to, .. }),
            ) => to,
            (Role::Named, Op::Input(port) | Op::ReadOutput(port) | Op::Output(port)) => port.varying.ty(),
            _ => t,
        }
    }

    /// The type of a pure operation's result when its type parameter is `t`.
    pub fn result_type(self, t: Type) -> Type {
        self.slot_type(self.typing().result, t)
    }

    /// The types of a pure operation's operands when its type parameter is `t`.
    pub fn operand_types(self, t: Type) -> impl Iterator<Item = Type> {
        self.typing().operands.iter().map(move |&slot| self.slot_type(slot, t))
    }

    /// The type parameter that these operands give the operation.
    pub fn type_parameter(self, operands: &[Value], function: &Function) -> Type {
        let position = self.typing().operands.iter().position(|&slot| slot == Role::T);
        position
            .and_then(|position| operands.get(position))
            .map_or(Type::I32, |&value| function.type_of(value))
    }

    /// The space that a memory operation accesses; its address is the first operand.
    #[inline]
    pub fn space(self) -> Option<Space> {
        match self {
            Op::Load(Access { space, .. })
            | Op::Store(Access { space, .. })
            | Op::Atomic(AtomicReduction { space, .. })
            | Op::Exchange(space)
            | Op::CompareExchange(space)
            | Op::AtomicFAdd(AtomicSum { space, .. }) => Some(space),
            _ => None,
        }
    }

    /// The same memory operation in another space.
    pub fn in_space(mut self, new: Space) -> Op {
        if let Op::Load(Access { space, .. })
        | Op::Store(Access { space, .. })
        | Op::Atomic(AtomicReduction { space, .. })
        | Op::Exchange(space)
        | Op::CompareExchange(space)
        | Op::AtomicFAdd(AtomicSum { space, .. }) = &mut self
        {
            *space = new;
        }
        self
    }

    /// The word of a stage's interface that it accesses, and whether that is an output.
    pub fn port(self) -> Option<(Port, bool)> {
        match self {
            Op::Input(port) | Op::Interpolate(Interpolant { port, .. }) => Some((port, false)),
            Op::Output(port) | Op::ReadOutput(port) => Some((port, true)),
            _ => None,
        }
    }

    pub fn image_access(self) -> Option<ImageAccess> {
        match self {
            Op::ImageLoad(access) | Op::ImageStore(access) | Op::ImageAtomic(ImageUpdate { access, .. }) => {
                Some(access)
            }
            _ => None,
        }
    }

    /// Whether its first operand is the handle of a texture or an image.
    pub fn takes_handle(self) -> bool {
        matches!(self, Op::Texture(_)) || self.image_access().is_some()
    }

    /// The binding that it accesses, other than a sampler.
    pub fn binding(self) -> Option<BindingId> {
        match self {
            Op::LoadUniform(binding)
            | Op::BufferBytes(binding)
            | Op::BufferLoad(BufferAccess { binding, .. })
            | Op::BufferStore(BufferAccess { binding, .. })
            | Op::BufferAtomic(BufferUpdate { binding, .. }) => Some(binding),
            Op::Texture(access) => access.binding,
            _ => self.image_access()?.binding,
        }
    }

    /// Whether it touches memory, a resource or a checker, so that only lanes with valid operands may run it.
    pub fn is_access(self) -> bool {
        self.space().is_some()
            || self.takes_handle()
            || self.binding().is_some()
            || matches!(self, Op::Note(_) | Op::NoteStore(_) | Op::Alarm(_))
    }

    /// Whether it reads what nothing writes during the launch.
    #[inline]
    pub fn is_read_only(self) -> bool {
        matches!(
            self,
            Op::Load(Access { order: Order::ReadOnly, .. }) | Op::LoadUniform(_) | Op::BufferBytes(_)
        )
    }

    /// Whether it is an access whose address need not be a multiple of its size.
    pub fn is_unaligned(self) -> bool {
        matches!(self, Op::Load(Access { unaligned: true, .. }) | Op::Store(Access { unaligned: true, .. }))
    }

    pub fn is_atomic(self) -> bool {
        self.space().is_some() && !matches!(self, Op::Load(_) | Op::Store(_))
    }

    pub fn writes(self, space: Space) -> bool {
        self.space() == Some(space) && self.effect() == Effect::Write
    }

    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::CallIndirect)
    }

    #[inline]
    pub fn takes_guard(self) -> bool {
        let is_for_all_lanes =
            matches!(self, Op::Get(_) | Op::Set(_) | Op::Barrier(_) | Op::Halt) || self.is_call();
        self.effect() != Effect::Pure && !is_for_all_lanes
    }

    #[inline]
    pub fn has_side_effect(self) -> bool {
        matches!(self.effect(), Effect::Write | Effect::Sync)
    }

    /// Whether the operation needs to know which lanes form a warp.
    pub fn needs_warp(self) -> bool {
        self.effect() == Effect::CrossLane || matches!(self, Op::WarpSync(_))
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | Carry | And | Or | Xor | UMin | UMax | SMin | SMax | Eq | Ne)
    }

    /// Whether its result may differ between devices.
    pub fn is_approximate(self) -> bool {
        matches!(self, Op::Special(_) | Op::Estimate(_))
    }

    /// Whether a float result is computed, so that a NaN among the operands does not keep its bits.
    pub fn is_float_arithmetic(self) -> bool {
        self.denormals().is_some() && !matches!(self, Op::Compare(_)) || matches!(self, Op::FromInt(_))
    }

    /// Whether [`Function::nans`] decides the bits of a NaN result, for the type parameter `t`.
    pub fn replaces_nans(self, t: Type) -> bool {
        self.is_float_arithmetic() && t != Type::F64 && self.result_type(t) != Type::F64
    }

    /// The operands to double so that the exact result doubles, if rounding can carry that result
    /// out of the denormal range.
    pub fn scaling_operands(self, t: Type) -> &'static [usize] {
        match self {
            Op::FMul(_) => &[0],
            Op::Fma(_) => &[0, 2],
            Op::Convert(conversion) if conversion.to.bits() < t.bits() => &[0],
            _ => &[],
        }
    }

    /// The same operation with denormals kept.
    pub fn keeping_denormals(mut self) -> Op {
        self.denormals_mut().into_iter().for_each(|denormals| *denormals = Denormals::Keep);
        self
    }

    /// Whether float operands count as the numbers they are, and not as bits.
    pub fn reads_numbers(self) -> bool {
        self.denormals().is_some()
            || matches!(self, Op::ToInt(_))
            || matches!(self, Op::Output(_) | Op::Texture(_) | Op::Derivative(_) | Op::Interpolate(_))
    }

    /// How the operation treats denormals, if that matters to it.
    pub fn denormals(self) -> Option<Denormals> {
        match self {
            Op::Special(SpecialFunction::Tanh) | Op::Estimate(_) => Some(Denormals::Keep),
            Op::MulAdd | Op::FDiv | Op::Sqrt | Op::Scale => Some(Denormals::Keep),
            Op::Special(_) => Some(Denormals::Flush),
            _ => { self }.denormals_mut().copied(),
        }
    }

    fn denormals_mut(&mut self) -> Option<&mut Denormals> {
        match self {
            Op::FAdd(mode)
            | Op::FMul(mode)
            | Op::Fma(mode)
            | Op::Round(mode)
            | Op::Convert(Conversion { mode, .. }) => Some(&mut mode.denormals),
            Op::FMin(denormals)
            | Op::FMax(denormals)
            | Op::Saturate(denormals)
            | Op::Compare(Comparison { denormals, .. }) => Some(denormals),
            _ => None,
        }
    }
}
