//! Turns the form of an address into a [`Site`] and its operands.

use super::builder::{Builder, Vector};
use super::form::Form;
use super::wide::{Varying, Wide};
use super::word::Word;
use crate::file::{ROW, Words, each_lane};
use crate::native::machine::{Area, Arithmetic, Reg, Width};
use crate::native::site::*;
use anywarp_ir::Signedness;
use iced_x86::Mnemonic::*;

/// Lanes that lie further apart are checked as a vector. It keeps every displacement far from overflow.
const MAX_SPAN: u64 = 1 << 28;

/// Whether lanes that are this many bytes apart can be checked together. They must be aligned alike.
fn suits(site: &Site, distance: u64) -> bool {
    distance <= MAX_SPAN && distance & u64::from(site.misaligned) == 0
}

/// A site that is being filled in.
pub struct Draft {
    pub site: Site,
    pub operands: Vec<Reg>,
}

impl Builder {
    /// How far apart, in bytes, the lanes of an address are if they differ at all. It is only a guess.
    pub fn spacing(&self, address: Form) -> u64 {
        let (position, scale, steps) = match address {
            Form::Word(position) => (position, 1, [0; ROW]),
            Form::Wide(wide) => match wide.varying {
                Varying::None => (Word::default(), 1, self.wide_steps(wide)),
                Varying::Widened { position, scale, .. } => (position, scale, self.wide_steps(wide)),
                Varying::Words(_) | Varying::Pairs(_) => return 0,
            },
            Form::Truth(_) => return 0,
        };
        let Some(lanes) = self.known_lanes(position) else {
            return u64::from(scale) << self.term_bounds(position)[2].zeros().min(16);
        };
        let gap = |lane: usize| {
            i64::from(lanes[lane].wrapping_sub(lanes[lane - 1]) as i32) * i64::from(scale) + steps[lane]
                - steps[lane - 1]
        };
        (1..self.lanes()).map(|lane| gap(lane).unsigned_abs()).filter(|&gap| gap != 0).min().unwrap_or(0)
    }

    /// `misaligned` has the bits that must be zero in the address.
    pub fn draft(
        &mut self,
        purpose: Purpose,
        area: Area,
        bytes: u32,
        misaligned: u8,
        address: Form,
    ) -> Draft {
        let site = Site {
            purpose,
            area,
            bytes,
            offset: 0,
            bias: 0,
            index: Index::Steps,
            steps: None,
            displacements: Words::default(),
            widening: Signedness::Unsigned,
            scale: 1,
            misaligned,
            window: None,
            cover: None,
            pieces: 0..0,
            first_lane: 0,
            is_indivisible: false,
        };
        let mut draft = Draft { site, operands: vec![self.immediate(0); MASKS] };
        let zeros = match address {
            Form::Wide(wide) => {
                self.place_wide(&mut draft, wide);
                self.wide_bounds(wide).zeros()
            }
            _ => {
                let word = self.word(address);
                self.place_position(&mut draft, word);
                self.word_bounds(word).zeros()
            }
        };
        if zeros >= misaligned.count_ones() {
            draft.site.misaligned = 0;
        }
        draft
    }

    /// Moves an address's steps to the site, if its lanes will be checked together. Otherwise they join the index.
    fn place_steps(&mut self, site: &mut Site, wide: Wide) -> Wide {
        let steps = self.wide_steps(wide);
        let least = steps.into_iter().fold(0, i64::min);
        let is_known = match wide.varying {
            Varying::Widened { position, scale, .. } => {
                self.steps_from_least(site, position, scale).is_some()
            }
            varying => varying == Varying::None,
        };
        if is_known && steps.iter().all(|step| suits(site, step.abs_diff(least))) {
            site.displacements = steps.map(|step| (step - least) as u32);
            return Wide { offset: wide.offset.wrapping_add_signed(least), steps: None, ..wide };
        }
        let varying = match wide.steps {
            None => wide.varying,
            Some(_) => Varying::Pairs(self.pairs_of(wide.lane_terms())),
        };
        Wide { steps: None, varying, ..wide }
    }

    fn place_wide(&mut self, draft: &mut Draft, wide: Wide) {
        let wide = self.place_steps(&mut draft.site, wide);
        let offset = i32::try_from(wide.offset as i64).ok();
        let base =
            self.wide_scalar_of(Wide { offset: if offset.is_some() { 0 } else { wide.offset }, ..wide });
        draft.site.offset = offset.unwrap_or(0);
        (draft.operands[BASE], draft.operands[RUN_BASE]) = (base, base);
        match wide.varying {
            Varying::None => draft.site.steps = Some(Words::default()),
            Varying::Widened { position, widening, scale } => {
                (draft.site.widening, draft.site.scale) = (widening, scale);
                self.place_position(draft, position);
            }
            Varying::Words(_) | Varying::Pairs(_) => {
                let pairs = self.pairs_of(Wide::of(wide.varying));
                let [low, high] = self.pairs_to_words(pairs);
                draft.site.index = Index::Wide;
                draft.operands[INDEX_HIGH] = high;
                self.place_index(draft, low);
                if draft.site.steps.is_some() {
                    self.require_one_high_half(draft, high);
                }
            }
        }
    }

    fn place_position(&mut self, draft: &mut Draft, position: Word) {
        let scalar = position.scalar.unwrap_or_else(|| self.immediate(0));
        (draft.operands[POSITION], draft.operands[RUN_POSITION]) = (scalar, scalar);
        draft.site.bias = position.offset;
        match (self.steps_from_least(&draft.site, position, draft.site.scale), position.vector) {
            (Some((least, steps)), _) => (draft.site.bias, draft.site.steps) = (least, Some(steps)),
            (None, Some(index)) => {
                draft.site.index = Index::Word;
                self.place_index(draft, index);
            }
            (None, None) => draft.site.steps = Some(Words::default()),
        }
    }

    /// The least of a position's constant terms, and how far each lane is from it.
    fn steps_from_least(&self, site: &Site, position: Word, scale: u32) -> Option<(u32, Words)> {
        let differences = self.as_constant(position.vector?)?;
        let least = differences.into_iter().map(|difference| difference as i32).min()? as u32;
        let steps = each_lane(|lane| differences[lane].wrapping_sub(least));
        let all_suit = steps.iter().all(|&step| suits(site, u64::from(step) * u64::from(scale)));
        all_suit.then_some((position.offset.wrapping_add(least), steps))
    }

    /// An index that was computed often turns out to be a run, such as a clamped one away from the edges.
    fn place_index(&mut self, draft: &mut Draft, index: Reg) {
        draft.operands[INDEX] = index;
        let Site { purpose, bytes, scale, .. } = draft.site;
        let (step, lanes) = (bytes / scale, self.lanes());
        let can_run =
            bytes.is_multiple_of(scale) && self.bounds(index, Width::Word).zeros() <= step.trailing_zeros();
        if !can_run || !matches!(purpose, Purpose::Load | Purpose::Store) || self.as_constant(index).is_some()
        {
            return;
        }
        let steps = each_lane(|lane| if lane < lanes { lane as u32 * step } else { 0 });
        let first = self.vector(Vpbroadcastd, &[index]);
        let distances = self.vector(Vpsubd, &[index, first]);
        let first = self.first_lane(Width::Word, index);
        draft.site.steps = Some(steps);
        draft.operands[DISTANCES] = distances;
        draft.operands[RUN_POSITION] =
            self.scalar(Arithmetic::Add, Width::Word, draft.operands[POSITION], first);
    }

    fn require_one_high_half(&mut self, draft: &mut Draft, high: Reg) {
        let first = self.vector(Vpbroadcastd, &[high]);
        let is_same = self.compare(Vector::new(Vpcmpeqd), high, first);
        let far = self.repeated(u32::MAX);
        draft.operands[DISTANCES] = self.blend(is_same, draft.operands[DISTANCES], far);
        let first = self.first_lane(Width::Word, high);
        let placed = self.scalar_by(Arithmetic::Shl, Width::Wide, first, 32);
        draft.operands[RUN_BASE] = self.scalar(Arithmetic::Add, Width::Wide, draft.operands[BASE], placed);
    }
}
