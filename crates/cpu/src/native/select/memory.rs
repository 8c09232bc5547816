//! Loads, stores and atomics.

use super::address::Draft;
use super::bounds::Bounds;
use super::builder::Builder;
use super::form::Form;
use super::neighbours::Members;
use super::wide::Wide;
use super::word::Word;
use super::{Forms, Selector};
use crate::access;
use crate::native::isa::Class;
use crate::native::machine::{Area, Arithmetic, Home, Operation, Reg, Regs, Width};
use crate::native::site::{self, Index, Purpose};
use crate::native::slow_path::new_step;
use anywarp_ir::*;
use iced_x86::Mnemonic::*;
use smallvec::smallvec;

/// An access of the guest's, or several loads of neighbouring words, in one part.
pub struct Request {
    pub members: Members,
    pub part: usize,
    pub address: Form,
    pub bytes: u32,
    /// The masks of the parts that make it. Without any, all lanes do.
    pub masks: Regs,
}

impl Builder {
    /// Transposes each chunk of four vectors.
    fn transpose(&mut self, [a, b, c, d]: [Reg; 4]) -> Regs {
        let (front, back) = (self.words_to_pairs([a, b]), self.words_to_pairs([c, d]));
        let columns = [(0, Vpunpcklqdq), (0, Vpunpckhqdq), (1, Vpunpcklqdq), (1, Vpunpckhqdq)];
        columns.map(|(half, mnemonic)| self.vector(mnemonic, &[front[half], back[half]])).into()
    }

    /// From a vector for each word to the order of [`Purpose`].
    fn arrange(&mut self, bytes: u32, words: &[Reg]) -> Regs {
        match *words {
            [word] if bytes < 4 => {
                let bytes = bytes as u8;
                smallvec![self.shuffle_bytes(word, |byte| (byte / bytes * 4 + byte % bytes) % 16)]
            }
            [low, high] => self.words_to_pairs([low, high])[..].into(),
            [a, b, c, d] => self.transpose([a, b, c, d]),
            _ => words.into(),
        }
    }

    /// From what a load gives to a vector for each word.
    fn separate(&mut self, bytes: u32, loaded: &[Reg]) -> Regs {
        match *loaded {
            [word] => smallvec![self.bounded(word, Bounds::at_most(u64::MAX >> (64 - 8 * bytes)))],
            [first, second] => self.pairs_to_words([first, second])[..].into(),
            [a, b, c, d] => self.transpose([a, b, c, d]),
            _ => loaded.into(),
        }
    }

    /// Adds the site's instruction, and gives its results.
    pub fn add_site(&mut self, Draft { site, operands }: Draft, results: &[Class]) -> Regs {
        let temporaries = if site.index == Index::Steps { 0 } else { site::TEMPORARIES };
        let classes: Vec<Class> = results.iter().copied().chain(vec![Class::Vector; temporaries]).collect();
        self.machine.sites.push(site);
        let operation = Operation::Access(self.machine.sites.len() as u32 - 1);
        self.effect(operation, &classes, &operands)[..results.len()].into()
    }

    pub fn load(&mut self, draft: Draft) -> Forms {
        let bytes = draft.site.bytes;
        let loaded = self.add_site(draft, &[Class::Vector; 4][..bytes.div_ceil(4) as usize]);
        self.separate(bytes, &loaded).into_iter().map(|word| self.vector_form(word)).collect()
    }

    pub fn store(&mut self, mut draft: Draft, words: &[Reg]) {
        let data = self.arrange(draft.site.bytes, words);
        draft.operands[site::DATA][..data.len()].copy_from_slice(&data);
        self.add_site(draft, &[]);
    }
}

impl Selector<'_> {
    /// `None` if no lane of these parts is active.
    fn masks(&mut self, guard: Option<Value>, parts: std::ops::Range<usize>) -> Option<Regs> {
        let Some(guard) = guard else { return Some(Regs::new()) };
        let mut truths = Regs::new();
        for part in parts {
            let form = self.form(guard, part);
            truths.push(self.b.truth(form));
        }
        let are_all = |number| truths.iter().all(|&truth| self.b.as_immediate(truth) == Some(number));
        match (are_all(0), are_all(1)) {
            (true, _) => None,
            (_, true) => Some(Regs::new()),
            _ => Some(truths.into_iter().map(|truth| self.b.mask(truth)).collect()),
        }
    }

    pub(super) fn access(&mut self, id: Inst, part: usize) -> Result<()> {
        let inst = &self.function.insts[id];
        let is_for_gang = inst.results.first().is_some_and(|&result| self.uniformity.is_uniform(result));
        let parts = if is_for_gang { self.all_parts() } else { part..part + 1 };
        let bytes = access::size(inst.op, inst.op.type_parameter(&inst.operands, self.function)).bytes();
        let Some(masks) = self.masks(inst.guard.or(self.guards[id]), parts) else { return Ok(()) };
        let address = self.form(inst.operands[0], part);
        let mut request = Request { members: smallvec![id], part, address, bytes, masks };
        let data: Forms = inst.operands[1..].iter().map(|&operand| self.form(operand, part)).collect();
        let data = self.word_vectors(&data);
        let results = match inst.op {
            _ if inst.op.space() == Some(Space::Local) => self.local_access(&request, &data)?,
            Op::Load(_) if let Some(loaded) = self.load_in_cluster(&request) => loaded,
            Op::Load(_) if self.b.is_uniform(address) => self.uniform_load(&request),
            Op::Load(_) => {
                self.take_in_neighbours(&mut request);
                let draft = self.checked(&request, Purpose::Load);
                self.b.load(draft)
            }
            Op::Store(_) => {
                let draft = self.checked(&request, Purpose::Store);
                self.b.store(draft, &data);
                Forms::new()
            }
            _ => smallvec![self.atomic(&request, &data)],
        };
        let values = request.members.iter().flat_map(|&member| &self.function.insts[member].results);
        values.zip(results).for_each(|(&value, form)| self.define(value, part, form));
        Ok(())
    }

    /// Lanes that are closer together load each word as a run, or nearly so.
    fn take_in_neighbours(&mut self, request: &mut Request) {
        let Some(members) = self.neighbours.led_by(request.members[0]) else { return };
        let bytes = 4 * members.len() as u32;
        if self.b.spacing(request.address) < bytes.into() {
            return;
        }
        let before = 4 * members.iter().take_while(|&&member| member != request.members[0]).count() as u32;
        request.address = match request.address {
            Form::Wide(wide) => Form::Wide(Wide { offset: wide.offset.wrapping_sub(before.into()), ..wide }),
            form => {
                let word = self.b.word(form);
                Form::Word(Word { offset: word.offset.wrapping_sub(before), ..word })
            }
        };
        (request.members, request.bytes) = (members.clone(), bytes);
    }

    /// The bytes from address 0 that every launch has.
    fn sure_bytes(&self, inst: &Instruction) -> u32 {
        match inst.op.space() {
            // Only instructions that a pass added, which have no origin, may reach what it added.
            Some(Space::Shared) if inst.origin.is_none() => self.function.shared_bytes,
            Some(Space::Shared) => self.plan.sure_shared_bytes,
            Some(Space::Local) => self.function.local_bytes,
            _ => 0,
        }
    }

    /// A site that checks the request, unless its bounds make that needless.
    pub(super) fn checked(&mut self, request: &Request, purpose: Purpose) -> Draft {
        let Request { members, part, address, bytes, masks } = request;
        let inst = &self.function.insts[members[0]];
        let area = match inst.op.space() {
            Some(Space::Shared) => Area::Shared,
            Some(Space::Local) => Area::Local,
            _ => Area::Workspace,
        };
        let misaligned = if inst.op.is_unaligned() { 0 } else { (bytes / members.len() as u32 - 1) as u8 };
        let mut draft = self.b.draft(purpose, area, *bytes, misaligned, *address);
        draft.operands.extend_from_slice(masks);
        draft.site.first_lane = (part * self.b.lanes()) as u32;
        draft.site.is_indivisible = *bytes == 8 && access::is_indivisible::<8>(inst.op);

        let steps = &mut self.b.machine.steps;
        let first = *self.steps.entry((members[0], members.len())).or_insert_with(|| {
            steps.extend(members.iter().map(|&member| new_step(&self.function.insts[member], None)));
            (steps.len() - members.len()) as u32
        });
        for step in &mut steps[first as usize..][..members.len()] {
            step.addressing.misaligned = misaligned;
        }
        draft.site.pieces = first..first + members.len() as u32;

        let last = self.sure_bytes(inst).checked_sub(*bytes);
        let is_inside =
            matches!((address, last), (&Form::Word(word), Some(last)) if self.b.is_within(word, last.into()));
        if !is_inside || draft.site.misaligned != 0 {
            let count = &mut self.b.machine.windows;
            draft.site.window = Some(*self.windows.entry((first, draft.site.span())).or_insert_with(|| {
                *count += 1;
                *count - 1
            }));
        }
        draft
    }

    /// The word at a constant address of a constant bank is copied once for the launch.
    fn argument(&mut self, address: u64, size: Size) -> Word {
        let arguments = &mut self.b.machine.arguments;
        let number = *self.arguments.entry(address).or_insert_with(|| {
            arguments.push(address);
            arguments.len() as u32 - 1
        });
        let scalar = self.b.fixed(Class::Scalar, Home::Argument(number));
        let word = self.b.word_of_scalar(scalar);
        self.b.arithmetic_by(Arithmetic::And, word, u32::MAX >> (32 - 8 * size.bytes().min(4)))
    }

    fn uniform_load(&mut self, request: &Request) -> Forms {
        let inst = &self.function.insts[request.members[0]];
        let size = access::size(inst.op, Type::I32);
        if let (Some(Space::Constant), Form::Wide(wide)) = (inst.op.space(), request.address)
            && let Some(address) =
                wide.as_constant().filter(|address| address.is_multiple_of(size.bytes().into()))
        {
            return (0..size.words() as u64)
                .map(|word| Form::Word(self.argument(address + 4 * word, size)))
                .collect();
        }
        let draft = self.checked(request, Purpose::Locate);
        let is_indivisible = draft.site.is_indivisible;
        let place = match draft.site.window {
            None => (draft.site.area, draft.operands[site::POSITION], draft.site.bias),
            Some(_) => (Area::Workspace, self.b.add_site(draft, &[Class::Scalar])[0], 0),
        };
        self.fetch_uniform(request.members[0], place, is_indivisible)
    }

    /// The results of a load whose bytes lie at a checked place: an area, an offset in it, and a displacement.
    pub(super) fn fetch_uniform(
        &mut self,
        load: Inst,
        (area, place, first): (Area, Reg, u32),
        is_indivisible: bool,
    ) -> Forms {
        let inst = &self.function.insts[load];
        let size = access::size(inst.op, Type::I32);
        let fetch = |b: &mut Builder, word: usize, size, class| {
            b.effect(
                Operation::Fetch { area, displacement: first + 4 * word as u32, size },
                &[class],
                &[place],
            )[0]
        };
        let mut scalars = Regs::new();
        let is_integer = |word: usize| self.is_integer[inst.results[word]];
        while scalars.len() < size.words() {
            let word = scalars.len();
            if size < Size::B4 {
                let scalar = fetch(&mut self.b, word, size, Class::Scalar);
                scalars.push(self.b.bounded(scalar, Bounds::at_most((1 << (8 * size.bytes())) - 1)));
            } else if size >= Size::B8 && word.is_multiple_of(2) && (is_indivisible || is_integer(word)) {
                let scalar = fetch(&mut self.b, word, Size::B8, Class::Scalar);
                scalars.extend(self.b.split_scalar(scalar));
            } else if is_integer(word) {
                scalars.push(fetch(&mut self.b, word, Size::B4, Class::Scalar));
            } else {
                let vector = fetch(&mut self.b, word, Size::B4, Class::Vector);
                scalars.push(self.b.each_lane(Width::Word, vector));
            }
        }
        scalars.into_iter().map(|scalar| Form::Word(self.b.word_of_scalar(scalar))).collect()
    }

    fn atomic(&mut self, request: &Request, data: &[Reg]) -> Form {
        let mut draft = self.checked(request, Purpose::Atomic);
        draft.operands[site::DATA][..data.len()].copy_from_slice(data);
        let old = self.b.add_site(draft, &[Class::Vector; 2][..request.bytes as usize / 4]);
        self.of_word_vectors(&old)
    }
}
