//! Addresses, loads and stores.

use super::link::read_hidden;
use super::operands::Named;
use super::*;
use anywarp_ir::{Access, HiddenValue, Order, Scope, Signedness, Size, Space};

const SPACES: [(&str, StateSpace); 8] = [
    ("global", StateSpace::Global),
    ("const", StateSpace::Const),
    ("shared", StateSpace::Shared),
    ("shared::cta", StateSpace::Shared),
    ("local", StateSpace::Local),
    ("param", StateSpace::Param),
    ("param::entry", StateSpace::Param),
    ("param::func", StateSpace::Param),
];
pub const SCOPES: [(&str, Scope); 4] =
    [("cta", Scope::Workgroup), ("gpu", Scope::Device), ("gl", Scope::Device), ("sys", Scope::Device)];

/// Where an access goes.
#[derive(Clone, Copy)]
pub enum Target {
    Memory {
        space: Space,
        address: Value,
        is_read_only: bool,
    },
    /// At this offset of a `.param` variable that has no address.
    Words(VariableId, u64),
}

/// What the memory model says of an access.
#[derive(Clone, Copy)]
pub struct Semantics {
    pub is_strong: bool,
    acquires: Option<Scope>,
    releases: Option<Scope>,
}

impl Semantics {
    /// Runs `access` between its fences.
    pub fn around<R>(self, b: &Builder, access: impl FnOnce() -> R) -> R {
        self.releases.into_iter().for_each(|scope| b.fence(scope));
        let result = access();
        self.acquires.into_iter().for_each(|scope| b.fence(scope));
        result
    }
}

/// The largest access that covers a part of `bytes`, which are a power of two.
fn piece_size(bytes: u32) -> Size {
    Size::ALL[bytes.min(16).ilog2() as usize]
}

impl Lifter<'_, '_> {
    /// `None` for generic addresses.
    pub fn state_space(&self) -> Option<StateSpace> {
        self.option(&SPACES)
    }

    /// In the variable's own space.
    pub fn address_of(&self, id: VariableId) -> Result<Value> {
        let (b, variable) = (self.b, &self.tree.variables[id]);
        let name = self.tree.text(variable.name);
        let in_image = || {
            let undefined = || {
                Error::unsupported(format!("the module does not define `{name}`, and modules are not linked"))
            };
            self.linker.module.image.offsets.get(&id).copied().ok_or_else(undefined)
        };
        match variable.space {
            StateSpace::Global => Ok(b.add(read_hidden(b, HiddenValue::DataAddress), in_image()?)),
            StateSpace::Const => Ok(b.word(in_image()? as u32)),
            StateSpace::Shared if variable.length == 0 => {
                self.linker.facts.borrow_mut().dynamic_shared.push(id);
                Ok(self.hidden_word(HiddenValue::OwnShared))
            }
            StateSpace::Shared => Ok(b.word(self.linker.shared_offset(Some(id))?)),
            StateSpace::Opaque => Err(Error::unsupported(format!(
                "`{name}` is a texture or surface reference, which CUDA 12 has removed; use an object instead"
            ))),
            StateSpace::Local | StateSpace::Param | StateSpace::Register => {
                let argument = || self.frame.arguments.get(&id).map(|&offset| b.word(offset));
                let address = self.frame.locals.get(&id).copied().or_else(argument);
                address.ok_or_else(|| Error::malformed(format!("`{name}` has no address")))
            }
        }
    }

    fn in_space(&self, space: Option<StateSpace>, address: Value) -> Target {
        let b = self.b;
        let [narrow, wide] = [Type::I32, Type::I64].map(|ty| resized(b, address, ty, Signedness::Unsigned));
        let (space, address, is_read_only) = match space {
            Some(StateSpace::Global) => (Space::Global, wide, false),
            Some(StateSpace::Const) => {
                (Space::Global, b.add(read_hidden(b, HiddenValue::DataAddress), wide), true)
            }
            Some(StateSpace::Shared) => (Space::Shared, narrow, false),
            Some(StateSpace::Param) if self.frame.routine.is_kernel => {
                (Space::Constant, b.zero_extend(narrow), true)
            }
            Some(_) => (Space::Local, narrow, false),
            None => (Space::Generic, wide, false),
        };
        Target::Memory { space, address, is_read_only }
    }

    pub fn target(&self, index: usize, space: Option<StateSpace>) -> Result<Target> {
        let inner = match self.operand(index)? {
            Operand::Brackets(inner) if inner.len() == 1 => &inner[0],
            element @ Operand::Offset { is_in_elements: true, .. } => element,
            _ => return Err(Error::malformed("an address stands in brackets")),
        };
        let (name, offset) = match *inner {
            Operand::Name { name, is_negated: false } => (name, 0),
            Operand::Offset { name, offset, is_in_elements } => {
                (name, self.displacement(name, offset, is_in_elements)?)
            }
            _ => return Ok(self.in_space(space, self.read(inner, U64)?)),
        };
        let Named::Variable(id) = self.named(name)? else {
            return Ok(self.in_space(space, self.b.add(self.value_of(name)?, offset)));
        };
        let own = self.tree.variables[id].space;
        let own = if self.frame.locals.contains_key(&id) { StateSpace::Local } else { own };
        if space.is_some_and(|space| space != own && space != self.tree.variables[id].space) {
            return Err(Error::malformed("the variable lies in another state space"));
        }
        if own == StateSpace::Param && !self.frame.arguments.contains_key(&id) {
            return Ok(Target::Words(id, offset));
        }
        Ok(self.in_space(Some(own), self.b.add(self.address_of(id)?, offset)))
    }

    /// An address in memory that the kernel can write.
    pub fn writable(&self, index: usize, space: Option<StateSpace>) -> Result<(Space, Value)> {
        match self.target(index, space)? {
            Target::Memory { space, address, is_read_only: false } => Ok((space, address)),
            _ => Err(Error::malformed("it cannot work on this state space")),
        }
    }

    /// An address that is known to be of shared memory, even if it is generic.
    pub fn shared_address(&self, index: usize) -> Result<Value> {
        match self.writable(index, self.state_space())? {
            (Space::Shared, address) => Ok(address),
            (Space::Generic, address) => Ok(self.b.low_word(address)),
            _ => Err(Error::malformed("it works on shared memory")),
        }
    }

    /// Takes the words that only steer caches. `policy` is the operand that a cache hint has.
    pub fn ignore_cache_hints(&self, policy: usize) {
        if self.has("L2::cache_hint") {
            self.optional_operand(policy);
        }
        self.ignore(|word| ["L1::", "L2::"].iter().any(|level| word.starts_with(level)));
        self.ignore(|word| ["ca", "cs", "lu", "wb", "weak", "mmio"].contains(&word));
    }

    pub fn semantics(&self) -> Semantics {
        let orders = [
            ("relaxed", [false; 2]),
            ("acquire", [true, false]),
            ("release", [false, true]),
            ("acq_rel", [true; 2]),
        ];
        let (order, scope) = (self.option(&orders), self.option(&SCOPES).unwrap_or(Scope::Device));
        let is_volatile = self.has("volatile");
        self.linker.facts.borrow_mut().has_volatile_accesses |= is_volatile;
        let [acquires, releases] = order.unwrap_or_default().map(|holds| holds.then_some(scope));
        Semantics { is_strong: is_volatile || order.is_some(), acquires, releases }
    }

    /// Tells the checker that the instruction may race.
    pub fn mark_atomic(&self) {
        self.linker.facts.borrow_mut().atomic_origins.push(self.inst.span.start);
    }

    /// Stores `data`, or loads if there is none.
    fn transfer_words(&self, id: VariableId, offset: u64, bytes: u32, data: &[Value]) -> Result<Values> {
        let b = self.b;
        let size = self.tree.variables[id].bytes().next_multiple_of(4);
        if offset.saturating_add(bytes.into()) > size || !offset.is_multiple_of(bytes.min(4).into()) {
            return Err(Error::malformed("the access is misaligned, or lies outside its parameter"));
        }
        let (first, shift) = (offset as u32 / 4, offset as u32 % 4 * 8);
        let variables = (first..first + bytes.div_ceil(4)).map(|index| self.frame.word(b, id, index));
        if data.is_empty() {
            return Ok(variables.map(|variable| b.shr(b.get(variable), shift)).collect());
        }
        let mask = u32::MAX >> (32 - 8 * bytes.min(4)) << shift;
        for (variable, &word) in variables.zip(data) {
            self.assign(variable, b.or(b.and(b.get(variable), !mask), b.and(b.shl(word, shift), mask)));
        }
        Ok(Values::new())
    }

    /// Stores `data`, or loads if there is none. The address is a multiple of `bytes`.
    pub fn transfer(&self, target: Target, order: Order, bytes: u32, data: &[Value]) -> Result<Values> {
        let (space, address, order) = match target {
            Target::Words(id, offset) => return self.transfer_words(id, offset, bytes, data),
            Target::Memory { is_read_only: true, .. } if !data.is_empty() => {
                return Err(Error::malformed("this state space cannot be written"));
            }
            Target::Memory { space, address, is_read_only: true } => (space, address, Order::ReadOnly),
            Target::Memory { space: Space::Local, address, .. } => (Space::Local, address, Order::Plain),
            Target::Memory { space, address, .. } => (space, address, order),
        };
        let b = self.b;
        if space != Space::Constant {
            return Ok(b.in_pieces(Access::new(space, piece_size(bytes), order), bytes, address, data));
        }
        // Passes follow a kernel's arguments word by word.
        let offset = b.low(address);
        let word = |index: u32| {
            let place = b.zero_extend(b.add(b.and(offset, !3u32), 4 * index));
            b.unguarded(|| b.load(Access::new(space, Size::B4, order), place))[0]
        };
        let shift = if bytes < 4 { b.shl(b.and(offset, 3), 3) } else { b.word(0) };
        Ok((0..bytes.div_ceil(4)).map(|index| b.shr(word(index), shift)).collect())
    }

    /// The type of an access's elements, and their number.
    fn element_types(&self) -> Result<(Ty, usize)> {
        let (length, ty) = (self.vector_length(), self.any_ty()?);
        require_type(ty.width() >= 8)?;
        Ok(if ty.bits == 128 { (U64, 2 * length) } else { (ty, length) })
    }

    fn ordering(&self) -> (Semantics, Order) {
        self.ignore_cache_hints(2);
        let (semantics, passes_cache) =
            (self.semantics(), self.option(&[("cg", ()), ("cv", ()), ("wt", ())]).is_some());
        if semantics.is_strong {
            self.mark_atomic();
        }
        (semantics, if semantics.is_strong || passes_cache { Order::Coherent } else { Order::Plain })
    }

    pub fn load(&self) -> Result<()> {
        let (b, space, (ty, length)) = (self.b, self.state_space(), self.element_types()?);
        let (semantics, order) = self.ordering();
        let order = if space == Some(StateSpace::Global) && self.has("nc") { Order::ReadOnly } else { order };
        let target = self.target(1, space)?;
        let words = semantics.around(b, || self.transfer(target, order, ty.bytes() * length as u32, &[]))?;
        self.write_vector(self.operand(0)?, ty, &unpacked(b, ty.width(), length, &words))
    }

    pub fn store(&self) -> Result<()> {
        let (b, space, (ty, length)) = (self.b, self.state_space(), self.element_types()?);
        let ((semantics, order), target) = (self.ordering(), self.target(0, space)?);
        let words = packed(b, ty.width(), &self.read_vector(self.operand(1)?, ty, length)?);
        semantics.around(b, || self.transfer(target, order, ty.bytes() * length as u32, &words)).map(drop)
    }

    /// The copy ends at once, which is one of the times that the manual allows.
    pub fn copy(&self) -> Result<()> {
        let b = self.b;
        self.choice(&[("async", ())])?;
        if self.option(&[("commit_group", ()), ("wait_group", ()), ("wait_all", ())]).is_some() {
            self.optional_operand(0);
            return Ok(());
        }
        if self.has("mbarrier") {
            return self.arrive_after_copies();
        }
        let has_policy = self.has("L2::cache_hint");
        self.ignore_cache_hints(0);
        self.has("cg");
        let [to, from] = [self.target(0, self.state_space())?, self.target(1, self.state_space())?];
        let bytes = self.immediate(2)?;
        require_type([4, 8, 16].contains(&bytes))?;
        self.optional_operand(3 + usize::from(has_policy));
        let given = match self
            .inst
            .operands
            .get(3)
            .filter(|_| self.inst.operands.len() > 3 + usize::from(has_policy))
        {
            None => b.word(bytes),
            Some(size) => self
                .read(size, U32)
                .or_else(|_| self.read(size, PRED).map(|ignores| b.select(ignores, 0, bytes)))?,
        };
        let Target::Memory { space, address, .. } = from else { return Err(undefined_for_type()) };
        let whole = || b.load(Access::new(space, piece_size(bytes), Order::Plain), address);
        let part = || {
            let byte = |index: u32| {
                let is_given = b.ult(index, given);
                let loaded = b.guarded(is_given, || {
                    b.load(Access::new(space, Size::B1, Order::Plain), b.add(address, index))
                });
                b.select(is_given, loaded[0], 0)
            };
            packed(b, 8, &(0..bytes).map(byte).collect::<Values>())
        };
        self.transfer(to, Order::Plain, bytes, &b.choose(b.ule(bytes, given), whole, part)).map(drop)
    }

    pub fn convert_address(&self) -> Result<()> {
        let (b, leaves_generic) = (self.b, self.has("to"));
        let (space, ty) = (self.choice(&SPACES)?, self.integer_ty()?);
        require_type(ty.bits == 64)?;
        let address = self.get(1, ty)?;
        let through_aperture = |space: Space| {
            b.pack(b.low_word(address), space.aperture().filter(|_| !leaves_generic).unwrap_or(0))
        };
        let from_base = |base| {
            b.apply(
                if leaves_generic { anywarp_ir::Op::Sub } else { anywarp_ir::Op::Add },
                &[address, read_hidden(b, base)],
            )
        };
        let converted = match space {
            StateSpace::Global => address,
            StateSpace::Const => from_base(HiddenValue::DataAddress),
            StateSpace::Param if self.frame.routine.is_kernel => from_base(HiddenValue::BankAddress(0)),
            StateSpace::Shared => through_aperture(Space::Shared),
            _ => through_aperture(Space::Local),
        };
        self.put(ty, converted)
    }

    /// `.const` variables and a kernel's parameters lie in global memory, so those two spaces cannot be told.
    pub fn is_in_space(&self) -> Result<()> {
        let (b, high) = (self.b, self.b.high(self.get(1, U64)?));
        let is_in = |space: Space| b.eq(high, space.aperture().unwrap_or(0));
        let answer = match self.choice(&SPACES)? {
            StateSpace::Shared => is_in(Space::Shared),
            StateSpace::Local => is_in(Space::Local),
            StateSpace::Global => b.not(b.or(is_in(Space::Shared), is_in(Space::Local))),
            _ => {
                return Err(Error::unsupported(
                    "this state space lies in global memory, and cannot be told from it",
                ));
            }
        };
        self.put(PRED, answer)
    }
}
