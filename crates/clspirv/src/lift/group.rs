//! What a subgroup or a workgroup does together. All its threads take part.

use super::bits::{from_integer, integer_of};
use super::pointer::Pointer;
use super::work_item::Place;
use super::*;
use anywarp_devicelib::math::Real;
use anywarp_ir::{Axis, MAX_THREADS, Ordered, Signedness, Space};
use rspirv::spirv::GroupOperation;

/// The bytes that each subgroup has for passing a value on.
const EXCHANGE_BYTES: u32 = 8;

fn shuffle(b: &Builder, slot: Slot, value: Value, lane: Value) -> Value {
    let words: Values =
        b.split(integer_of(b, slot, value)).into_iter().map(|word| b.shuffle(word, lane)).collect();
    from_integer(b, slot, b.join(&words))
}

/// An associative operation.
struct Monoid<'c> {
    slot: Slot,
    identity: Value,
    combine: Box<dyn Fn(Value, Value) -> Value + 'c>,
}

impl Monoid<'_> {
    /// Over this lane and those before it.
    fn scan(&self, b: &Builder, value: Value) -> Value {
        (0..Place(b).lanes().ilog2()).fold(value, |sum, step| {
            let earlier = shuffle(b, self.slot, sum, b.sub(b.lane(), 1u32 << step));
            b.select(b.ult(b.lane(), 1u32 << step), sum, (self.combine)(earlier, sum))
        })
    }

    fn in_subgroup(&self, b: &Builder, operation: GroupOperation, inclusive: Value) -> Value {
        let from = |lane| shuffle(b, self.slot, inclusive, b.sub(lane, 1));
        match operation {
            GroupOperation::InclusiveScan => inclusive,
            GroupOperation::ExclusiveScan => b.select(b.eq(b.lane(), 0), self.identity, from(b.lane())),
            _ => from(Place(b).subgroup_size()),
        }
    }
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    pub(super) fn group(&mut self, inst: Instruction<'m>) -> Lifted {
        let (b, place) = (self.b, Place(self.b));
        Ok(Some(match inst.op {
            Op::GroupAll | Op::GroupAny => {
                let ((slot, conditions), is_all) =
                    (self.components::<1>(inst.without_first(1))?, inst.op == Op::GroupAll);
                require(slot == Slot::Bool)?;
                let any = b.ne(b.ballot(b.xor(conditions[0][0], is_all)), 0);
                let either =
                    Monoid { slot, identity: b.boolean(false), combine: Box::new(|x, y| b.or(x, y)) };
                let any = if self.is_workgroup(inst)? {
                    self.over_subgroups(&either, any, place.subgroups())?
                } else {
                    any
                };
                one(b.xor(any, is_all))
            }
            Op::GroupBroadcast => {
                let ((slot, values), source) =
                    (self.components::<1>(inst.without_first(1))?, self.indices(inst, 2, Type::I32)?);
                let index = source
                    .into_iter()
                    .zip(Axis::ALL)
                    .rfold(b.word(0), |outer, (at, &axis)| b.add(b.mul(outer, place.size(axis)), at));
                let is_workgroup = self.is_workgroup(inst)?;
                let broadcast = |[value]: [Value; 1]| match is_workgroup {
                    true => self.passed_on(slot, b.eq(b.local_index(), index), b.word(0), value, |read| {
                        read(b.word(0))
                    }),
                    false => Ok(shuffle(b, slot, value, index)),
                };
                values.into_iter().map(broadcast).collect::<Result<_>>()?
            }
            Op::GroupIAdd | Op::GroupUMin | Op::GroupUMax | Op::GroupSMin | Op::GroupSMax => {
                self.collective(inst)?
            }
            Op::GroupFAdd | Op::GroupFMin | Op::GroupFMax => self.collective(inst)?,
            Op::SubgroupShuffleINTEL | Op::SubgroupShuffleXorINTEL => {
                let ((slot, values), given) = (self.components::<1>(inst)?, self.index(inst, 1, Type::I32)?);
                let lane = if inst.op == Op::SubgroupShuffleINTEL { given } else { b.xor(b.lane(), given) };
                values.into_iter().map(|[value]| shuffle(b, slot, value, lane)).collect()
            }
            // Both index the first operand's lanes followed by the second's.
            Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => {
                let ((slot, pairs), delta) = (self.components::<2>(inst)?, self.index(inst, 2, Type::I32)?);
                let index = b.add(
                    b.lane(),
                    if inst.op == Op::SubgroupShuffleDownINTEL { delta } else { b.sub(place.lanes(), delta) },
                );
                let both = pairs.into_iter().map(|pair| pair.map(|value| shuffle(b, slot, value, index)));
                both.map(|[first, second]| b.select(b.ult(index, place.lanes()), first, second)).collect()
            }
            Op::GroupAsyncCopy => self.group_copy(inst)?,
            Op::GroupWaitEvents => {
                if self.is_workgroup(inst)? {
                    b.barrier(Ordered::All)
                } else {
                    b.warp_sync(Ordered::All)
                }
                Values::new()
            }
            _ => return Ok(None),
        }))
    }

    fn monoid(&self, op: Op, slot: Slot) -> Result<Monoid<'a>> {
        let (b, sign) = (
            self.b,
            if let Op::GroupSMin | Op::GroupSMax = op { Signedness::Signed } else { Signedness::Unsigned },
        );
        let (real, number) = (move |x| Real::new(b, x), |number| slot.ty().float_bits(number));
        let (identity, combine): (u64, Box<dyn Fn(Value, Value) -> Value>) = match (op, self.width(slot)) {
            (Op::GroupIAdd, Ok(width)) => (0, Box::new(move |x, y| b.and(b.add(x, y), width.mask()))),
            (Op::GroupUMin | Op::GroupSMin, Ok(width)) => {
                (width.range(sign)[1], Box::new(move |x, y| width.min(sign, x, y)))
            }
            (Op::GroupUMax | Op::GroupSMax, Ok(width)) => {
                (width.range(sign)[0] & width.mask(), Box::new(move |x, y| width.max(sign, x, y)))
            }
            _ if !slot.ty().is_float() => return Err(mismatch()),
            (Op::GroupFAdd, _) => (0, Box::new(move |x, y| (real(x) + real(y)).value)),
            (Op::GroupFMin, _) => (number(f64::INFINITY), Box::new(move |x, y| real(x).min(real(y)).value)),
            (Op::GroupFMax, _) => {
                (number(f64::NEG_INFINITY), Box::new(move |x, y| real(x).max(real(y)).value))
            }
            _ => return Err(mismatch()),
        };
        Ok(Monoid { slot, identity: b.constant(slot.ty(), identity), combine })
    }

    fn collective(&mut self, inst: Instruction) -> Result<Values> {
        let (b, place, is_workgroup) = (self.b, Place(self.b), self.is_workgroup(inst)?);
        let (operation, (slot, values)) =
            (inst.named(1, GroupOperation::from_u32)?, self.components::<1>(inst.without_first(2))?);
        if operation as u32 > GroupOperation::ExclusiveScan as u32 {
            return Err(Error::unsupported(format!("{operation:?} is not supported")));
        }
        let monoid = self.monoid(inst.op, slot)?;
        let each = |[value]: [Value; 1]| {
            let inclusive = monoid.scan(b, value);
            Ok(match (is_workgroup, operation) {
                (false, _) => monoid.in_subgroup(b, operation, inclusive),
                (true, GroupOperation::Reduce) => {
                    self.over_subgroups(&monoid, inclusive, place.subgroups())?
                }
                (true, _) => {
                    let own = monoid.in_subgroup(b, operation, inclusive);
                    (monoid.combine)(self.over_subgroups(&monoid, inclusive, place.subgroup())?, own)
                }
            })
        };
        values.into_iter().map(each).collect()
    }

    /// Combines what the last lane of each of the first `count` subgroups has.
    fn over_subgroups(&mut self, monoid: &Monoid, value: Value, count: Value) -> Result<Value> {
        let (b, place) = (self.b, Place(self.b));
        let is_last = b.eq(b.add(b.lane(), 1), place.subgroup_size());
        self.passed_on(monoid.slot, is_last, place.subgroup(), value, |read| {
            let step = |[index, sum]: [Value; 2]| [b.add(index, 1), (monoid.combine)(sum, read(index))];
            b.repeat_while([b.word(0), monoid.identity], |[index, _]| b.ult(index, count), step)[1]
        })
    }

    /// Threads where `writes` leave `value` in place number `index`, and then all `gather` from such places.
    fn passed_on(
        &mut self,
        slot: Slot,
        writes: Value,
        index: Value,
        value: Value,
        gather: impl FnOnce(&dyn Fn(Value) -> Value) -> Value,
    ) -> Result<Value> {
        let (b, step) = (self.b, u64::from(EXCHANGE_BYTES));
        let start = match self.shared.exchange {
            Some(start) => start,
            None => self.allocate_shared(step * u64::from(MAX_THREADS / Place(b).lanes()), step)?,
        };
        self.shared.exchange = Some(start);
        let at = |index| Pointer::new(Space::Shared, b.word(start), step).advanced(b, index, step);
        b.guarded(writes, || self.store(at(index), &[(0, slot)], &[value]));
        b.barrier(Ordered::Shared);
        let result = gather(&|index| self.load(at(index), &[(0, slot)])[0]);
        b.barrier(Ordered::Shared);
        Ok(result)
    }

    /// The threads copy at once, and waiting for the event is a barrier. The stride is that of the global side.
    fn group_copy(&mut self, inst: Instruction) -> Result<Values> {
        let (b, place) = (self.b, Place(self.b));
        let ((to, ty), (from, _)) = (self.pointer_operand(inst, 1)?, self.pointer_operand(inst, 2)?);
        let (count, stride) = (self.index(inst, 3, Type::I32)?, self.index(inst, 4, Type::I64)?);
        let (first, step) = if self.is_workgroup(inst)? {
            (b.local_index(), place.threads())
        } else {
            (b.lane(), place.subgroup_size())
        };
        b.repeat_while(
            [first],
            |[index]| b.ult(index, count),
            |[index]| {
                let [to, from] = [to, from].map(|pointer| {
                    let is_global = b.type_of(pointer.address) == Type::I64;
                    pointer.advanced(
                        b,
                        if is_global { b.mul(b.zero_extend(index), stride) } else { index },
                        ty.size,
                    )
                });
                self.copy(to, from, b.constant(Type::I64, ty.size));
                [b.add(index, step)]
            },
        );
        Ok(one(b.constant(Type::I64, 1)))
    }
}
