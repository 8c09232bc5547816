//! Groups the floats that a driver's optimiser might find equal but for their signs, once it has unrolled loops and
//! resolved branches. A block parameter or a select is in the class of each value that it may take.

use super::foldable::unsigned;
use super::merged::merges;
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Classes<'a> {
    function: &'a Function,
    /// One value of each class stands for it. A value that is missing is alone.
    leaders: FxHashMap<Value, Value>,
    /// The leaders of the classes with a value from memory.
    loaded: FxHashSet<Value>,
}

/// What made the bits of a float, if it is a bitcast.
fn source_of_bits(function: &Function, value: Value) -> Option<Op> {
    let [bits] = function.operands_of(Op::Bitcast(Type::F32), value)?;
    Some(function.producer(bits)?.op)
}

/// The [`merges`] that join two classes.
pub fn f32_merges(function: &Function) -> Vec<[Value; 2]> {
    let mut merges = merges(function);
    // A product with a hidden zero is exact, so the many values that may be that zero stay apart.
    let is_zero = |value| matches!(source_of_bits(function, value), Some(Op::Parameter(_)));
    merges.retain(|&[merge, source]| function.type_of(merge) == Type::F32 && !is_zero(source));
    merges
}

impl<'a> Classes<'a> {
    pub fn new(function: &'a Function) -> Self {
        let merges = f32_merges(function);
        let mut neighbours = FxHashMap::<Value, Vec<Value>>::default();
        for &[merge, source] in &merges {
            let source = unsigned(function, source);
            neighbours.entry(merge).or_default().push(source);
            neighbours.entry(source).or_default().push(merge);
        }
        let mut this = Classes { function, leaders: FxHashMap::default(), loaded: FxHashSet::default() };
        for [leader, _] in merges {
            let mut pending = vec![leader];
            while let Some(value) = pending.pop() {
                if let Some(next) = neighbours.remove(&value) {
                    this.leaders.insert(value, leader);
                    pending.extend(next);
                }
            }
        }
        for value in function.values.keys() {
            if matches!(source_of_bits(function, value), Some(Op::Load(access)) if access.space != Space::Constant)
            {
                this.loaded.insert(this.leader(value));
            }
        }
        this
    }

    pub fn leader(&self, value: Value) -> Value {
        let value = unsigned(self.function, value);
        self.leaders.get(&value).copied().unwrap_or(value)
    }

    /// Such a value may equal another load's, if their addresses turn out to be the same.
    pub fn is_loaded(&self, value: Value) -> bool {
        self.loaded.contains(&self.leader(value))
    }
}
