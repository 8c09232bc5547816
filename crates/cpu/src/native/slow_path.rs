//! What native code leaves to the interpreter: rare operations, and accesses that its own checks did not pass.
#![allow(unsafe_code)]

use super::Native;
use super::group::Workspace;
use super::layout::*;
use super::machine::Area;
use super::site::{Index, Purpose, Site};
use crate::access::{self, Extent};
use crate::addressing::Addressing;
use crate::file::{Class, Register, Row, Rows, Storage, Words, ones};
use crate::program::*;
use anywarp_ir::*;
use std::sync::LazyLock;

/// A window reaches this far to either side of the access that opened it, so that its offsets fit 31 bits.
const REACH: u64 = (1 << 30) - 1;
/// The most words that a rare operation takes, and that it gives.
const OPERAND_WORDS: usize = 4;
const RESULT_WORDS: usize = 2;

#[derive(Clone, Copy)]
pub enum Request {
    Site(u32),
    Step(u32),
}

impl Request {
    pub fn number(self) -> u32 {
        match self {
            Request::Site(site) => 2 * site,
            Request::Step(step) => 2 * step + 1,
        }
    }

    fn of(number: u32) -> Request {
        if number.is_multiple_of(2) { Request::Site(number / 2) } else { Request::Step(number / 2) }
    }
}

/// Registers of one row for the operands of a step, and then for its results.
static REGISTERS: LazyLock<(Storage, Vec<Register>)> = LazyLock::new(|| {
    let mut storage = Storage::new(Rows::ONE);
    let registers = (0..OPERAND_WORDS + RESULT_WORDS).flat_map(|_| storage.add(Class::Varying, 0)).collect();
    (storage, registers)
});

/// A step for the instruction. That of an access has no routine, and only says how to check it.
pub fn new_step(inst: &Instruction, routine: Option<Routine>) -> Step {
    let registers = &REGISTERS.1;
    Step {
        action: routine.map_or(Action::Stop(State::Running), Action::Run),
        rows: Rows::ONE,
        denormals: None,
        outputs: std::array::from_fn(|word| registers[OPERAND_WORDS + word % RESULT_WORDS]),
        inputs: std::array::from_fn(|word| registers[word % OPERAND_WORDS]),
        addressing: Addressing { space: inst.op.space().unwrap_or(Space::Global), ..Addressing::NONE },
        op: inst.op,
        origin: inst.origin,
    }
}

/// What the slow path needs while native code runs.
pub struct Call<'a, 'b> {
    pub native: &'a Native,
    pub workspace: &'b mut Workspace,
    pub surroundings: &'b mut Surroundings<'a>,
    /// Made when a step first needs it.
    pub storage: &'b mut Option<Storage>,
    pub outcome: Outcome,
}

/// Gives 1 on a fault.
///
/// # Safety
/// Nothing else is using `call`, and `request` is one of its code's.
pub unsafe extern "sysv64" fn serve(call: *mut Call, request: u32) -> u32 {
    // SAFETY: the caller vouches for it.
    let call = unsafe { &mut *call };
    call.outcome = call.serve(Request::of(request));
    call.outcome.is_err().into()
}

impl Call<'_, '_> {
    fn serve(&mut self, request: Request) -> Outcome {
        let (native, workspace) = (self.native, &*self.workspace);
        let first_thread = workspace.read::<u32>(workspace.running_frame() + FIRST_THREAD as usize);
        // SAFETY: the native code is waiting, and the rest of this call uses other parts of the workspace.
        let shared = unsafe { workspace.shared(native) };
        let context = &mut Context { surroundings: self.surroundings, shared, local: &mut [], first_thread };
        match request {
            Request::Step(step) => {
                let storage = self.storage.get_or_insert_with(|| REGISTERS.0.clone());
                run_step(&native.steps[step as usize], storage, workspace, context)
            }
            Request::Site(site) => {
                let site = &native.sites[site as usize];
                context.first_thread += site.first_lane;
                Visit { native, site, workspace }.run(context)
            }
        }
    }
}

fn line(number: usize) -> usize {
    BUFFER as usize + number * LINE as usize
}

fn run_step(step: &Step, storage: &mut Storage, workspace: &Workspace, context: &mut Context) -> Outcome {
    // SAFETY: the storage is a clone of the one that `new_step` took the step's registers from.
    let file = unsafe { storage.file() };
    for word in 0..OPERAND_WORDS {
        file.write(step.inputs[word], Row::FIRST, workspace.read::<Words>(line(word)));
    }
    if let Action::Run(routine) = step.action {
        routine.call(file, step, context)?;
    }
    for word in 0..RESULT_WORDS {
        workspace.write(line(word), file.read(step.outputs[word], Row::FIRST));
    }
    Ok(())
}

struct Visit<'a> {
    native: &'a Native,
    site: &'a Site,
    workspace: &'a Workspace,
}

impl Visit<'_> {
    fn word(&self, field: u32, lane: usize) -> u32 {
        self.workspace.read(field as usize + 4 * lane)
    }

    /// From the lowest lane's address, for a site whose index is its steps.
    fn lane_offset(&self, lane: usize) -> u32 {
        self.site.offsets(self.site.steps.unwrap_or_default()).get(lane).copied().unwrap_or(0)
    }

    /// `byte` counts from the start of the lane's access.
    fn address(&self, lane: usize, byte: u32) -> u64 {
        let site = self.site;
        let index = match site.index {
            Index::Steps => site.steps.and_then(|steps| steps.get(lane).copied()).unwrap_or(0),
            Index::Word | Index::Wide => self.word(INDEX, lane),
        };
        let position = self.word(POSITION, 0).wrapping_add(site.bias).wrapping_add(index);
        let widened = match (site.index, site.widening) {
            _ if site.area != Area::Workspace => return position.wrapping_add(byte).into(),
            (Index::Wide, _) => u64::from(self.word(INDEX_HIGH, lane)) << 32 | u64::from(position),
            (_, Signedness::Signed) => position as i32 as u64,
            (_, Signedness::Unsigned) => position.into(),
        };
        let base = self.workspace.read::<u64>(BASE as usize).wrapping_add_signed(site.offset.into());
        let displacement = site.displacements.get(lane).copied().unwrap_or(0) + byte;
        base.wrapping_add(widened.wrapping_mul(site.scale.into())).wrapping_add(displacement.into())
    }

    fn run(&self, context: &mut Context) -> Outcome {
        let site = self.site;
        let mut active = self.workspace.read::<u64>(ACTIVE as usize);
        if site.purpose == Purpose::Locate || site.cover.is_some() && self.lane_offset(1) == 0 {
            active &= active.wrapping_neg();
        }
        let pieces = &self.native.steps[site.pieces.start as usize..site.pieces.end as usize];
        let bytes = if site.cover.is_some() { site.bytes } else { site.bytes / pieces.len() as u32 };
        let nans = context.surroundings.program.nans;
        for (number, step) in pieces.iter().enumerate() {
            let byte = site.cover.as_ref().map_or(number as u32 * bytes, |cover| cover.distances[number]);
            for lane in ones(active) {
                let address = self.address(lane, byte);
                // SAFETY: the place has been checked.
                let visit = |place| unsafe { self.lane(step, nans, lane, byte, bytes, place) };
                access::at_address(step, context, lane, address, bytes as usize, visit)?;
            }
        }
        let last = self.address(active.ilog2() as usize, 0);
        if let Some((window, (extent, _))) =
            site.window.zip(Extent::find(&pieces[0], context, last, bytes as usize))
        {
            let window = self.native.layout.window(window) as usize;
            self.workspace.write(window, self.window_around(last, &extent, &pieces[0]));
        }
        Ok(())
    }

    /// # Safety
    /// The step may access `bytes` at `place`, which is aligned if it must be.
    unsafe fn lane(&self, step: &Step, nans: Nans, lane: usize, byte: u32, bytes: u32, place: *mut u8) {
        let site = self.site;
        let slot = match &site.cover {
            Some(cover) => self.native.layout.copies + cover.copy + self.lane_offset(lane),
            None if site.purpose == Purpose::Locate => BUFFER,
            None => BUFFER + lane as u32 * site.bytes,
        };
        let own = self.workspace.pointer((slot + byte) as usize);
        let word = |index: usize| self.workspace.read::<u32>(line(index) + 4 * lane);
        // SAFETY: the buffer or the copy has room for each lane's bytes, and the caller vouches for the place.
        unsafe {
            match site.purpose {
                Purpose::Probe => {}
                Purpose::Load | Purpose::Locate if site.is_indivisible => {
                    own.cast::<u64>().write(place.cast::<u64>().read_volatile());
                }
                Purpose::Store if site.is_indivisible => {
                    place.cast::<u64>().write_volatile(own.cast::<u64>().read())
                }
                Purpose::Load | Purpose::Locate | Purpose::Cover => {
                    own.copy_from_nonoverlapping(place, bytes as usize)
                }
                Purpose::Store => own.copy_to_nonoverlapping(place, bytes as usize),
                Purpose::Atomic if bytes == 4 => {
                    let old = access::Update::<4, _> { op: step.op, nans, word }.make(place);
                    self.workspace.write(line(0) + 4 * lane, old as u32);
                }
                Purpose::Atomic => {
                    let old = access::Update::<8, _> { op: step.op, nans, word }.make(place);
                    self.workspace.write(line(0) + 4 * lane, old as u32);
                    self.workspace.write(line(1) + 4 * lane, (old >> 32) as u32);
                }
            }
        }
    }

    /// It starts at an aligned address, so that an offset in it is aligned if its address is.
    fn window_around(&self, address: u64, extent: &Extent, step: &Step) -> Window {
        let alignment = u64::from(step.addressing.misaligned) + 1;
        let start = extent.start.max(address.saturating_sub(REACH)).next_multiple_of(alignment);
        let end = (extent.start + extent.length).min(address.saturating_add(REACH));
        let room = |bytes: u32| (end + 1).saturating_sub(start + u64::from(bytes));
        let host = (extent.host.expose_provenance() as u64).wrapping_add(start - extent.start);
        Window {
            start,
            host: host.wrapping_sub(self.workspace.pointer(0).addr() as u64),
            room_for_span: room(self.site.span()),
            room_for_lane: room(self.site.bytes),
        }
    }
}
