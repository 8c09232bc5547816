//! Finds loads at small constant distances from one address, such as the taps of a filter or the terms of an unrolled sum. One check
//! then covers them all, and each is a plain move where the guest has it.

use super::form::Form;
use super::memory::Request;
use super::{Forms, Selector};
use crate::native::isa::Class;
use crate::native::machine::{Area, Reg};
use crate::native::site::{self, Cover, Index, Purpose};
use crate::native::slow_path::new_step;
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Between the first byte of a cluster and its last load.
const MAX_DISTANCE: u64 = 4096;
/// The workspace has room for a copy of each cluster, up to this many bytes in all.
const MAX_COPY_BYTES: u32 = 256 << 10;

/// Loads in program order, each with its distance from the lowest.
type Cluster = Rc<[(Inst, u32)]>;
type Candidates = FxHashMap<(Op, Value, Option<Value>), Vec<(Inst, i64)>>;

#[derive(Default)]
pub struct Clusters {
    /// With the load's own distance.
    of_load: FxHashMap<Inst, (Cluster, u32)>,
    /// Where the lowest address of a checked cluster lies from the workspace, by its first load and the part.
    places: FxHashMap<(Inst, usize), Reg>,
}

impl Clusters {
    pub fn new(function: &Function, insts: &[Inst], guards: &SecondaryMap<Inst, Option<Value>>) -> Self {
        let (mut clusters, mut candidates) = (Clusters::default(), Candidates::default());
        for &id in insts {
            let inst = &function.insts[id];
            match inst.op {
                Op::Load(Access { order: Order::Coherent, .. }) => clusters.add(&mut candidates),
                Op::Load(Access { space: Space::Global, size: Size::B4, .. }) => {
                    let (base, offset) = function.base_and_offset(inst.operands[0]);
                    candidates.entry((inst.op, base, guards[id])).or_default().push((id, offset as i64));
                }
                op if op.has_side_effect() => clusters.add(&mut candidates),
                _ => {}
            }
        }
        clusters.add(&mut candidates);
        clusters
    }

    fn add(&mut self, candidates: &mut Candidates) {
        for (_, loads) in candidates.drain() {
            let mut offsets: Vec<i64> = loads.iter().map(|&(_, offset)| offset).collect();
            offsets.sort_unstable();
            let mut rest = &offsets[..];
            while let Some(&lowest) = rest.first() {
                let near;
                (near, rest) =
                    rest.split_at(rest.partition_point(|offset| offset.abs_diff(lowest) <= MAX_DISTANCE));
                let is_member = |&&(_, offset): &&(Inst, i64)| {
                    (lowest..=near[near.len() - 1]).contains(&offset)
                        && offset.abs_diff(lowest).is_multiple_of(4)
                };
                let cluster: Cluster = loads
                    .iter()
                    .filter(is_member)
                    .map(|&(id, offset)| (id, offset.abs_diff(lowest) as u32))
                    .collect();
                if cluster.len() > 1 {
                    self.of_load
                        .extend(cluster.iter().map(|&(id, distance)| (id, (cluster.clone(), distance))));
                }
            }
        }
    }
}

impl Selector<'_> {
    /// `None` unless the load is in a cluster whose lanes have one address, or adjacent words.
    pub(super) fn load_in_cluster(&mut self, request: &Request) -> Option<Forms> {
        let id = request.members[0];
        let (cluster, distance) = self.clusters.of_load.get(&id)?.clone();
        let is_uniform = self.b.is_uniform(request.address);
        if cluster[0].0 == id {
            let place = self.check_cluster(request, &cluster, distance)?;
            self.clusters.places.insert((id, request.part), place);
        }
        let &place = self.clusters.places.get(&(cluster[0].0, request.part))?;
        if is_uniform {
            return Some(self.fetch_uniform(id, (Area::Workspace, place, distance), false));
        }
        let zero = self.b.constant_form(Type::I64, 0);
        let mut draft = self.b.draft(Purpose::Load, Area::Workspace, request.bytes, 0, zero);
        draft.site.displacements =
            crate::file::each_lane(
                |lane| if lane < self.b.lanes() { lane as u32 * request.bytes } else { 0 },
            );
        (draft.site.bias, draft.operands[site::RUN_POSITION]) = (distance, place);
        Some(self.b.load(draft))
    }

    fn check_cluster(&mut self, request: &Request, cluster: &Cluster, distance: u32) -> Option<Reg> {
        let Form::Wide(_) = request.address else { return None };
        let misaligned =
            if self.function.insts[cluster[0].0].op.is_unaligned() { 0 } else { request.bytes as u8 - 1 };
        let mut draft =
            self.b.draft(Purpose::Cover, Area::Workspace, request.bytes, misaligned, request.address);
        let site = &mut draft.site;
        let step = if self.b.is_uniform(request.address) { 0 } else { request.bytes };
        let offsets = site.offsets(site.steps.filter(|_| site.index == Index::Steps)?);
        let is_plain = (0..self.b.lanes()).all(|lane| offsets[lane] == lane as u32 * step);
        let machine = &mut self.b.machine;
        if !is_plain || machine.copy_bytes > MAX_COPY_BYTES {
            return None;
        }
        site.offset = site.offset.checked_sub_unsigned(distance)?;
        site.cover = Some(Cover {
            distances: cluster.iter().map(|&(_, distance)| distance).collect(),
            copy: machine.copy_bytes,
        });
        machine.copy_bytes += site.span().next_multiple_of(Size::B16.bytes());
        site.first_lane = (request.part * self.plan.isa.lanes()) as u32;
        site.window = Some(machine.windows);
        machine.windows += 1;
        let first = machine.steps.len() as u32;
        for &(load, _) in cluster.iter() {
            let mut step = new_step(&self.function.insts[load], None);
            step.addressing.misaligned = misaligned;
            machine.steps.push(step);
        }
        site.pieces = first..machine.steps.len() as u32;
        draft.operands.extend_from_slice(&request.masks);
        Some(self.b.add_site(draft, &[Class::Scalar])[0])
    }
}
