//! Copies one function's body into another, simplifying it on the way.

use anywarp_ir::*;

/// What the copy does at the two places where control leaves the body.
pub trait Linker {
    /// `call` has the copy's operands, and the original's results. Gives the copy's results.
    fn call(&mut self, b: &Builder, call: &Instruction, result_types: &[Type]) -> Values;
    /// Ends the builder's block in place of a return.
    fn leave(&mut self, b: &Builder, results: Vec<Value>);
}

struct Copier<'a, 'f> {
    b: &'a Builder<'f>,
    original: &'a Function,
    arguments: &'a [Value],
    values: SecondaryMap<Value, Option<Value>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    /// Reached, but not copied. So each block is copied after those that dominate it.
    pending: Vec<Block>,
    locations: SecondaryMap<Location, Option<Location>>,
    /// For an instruction that has no location.
    default_location: Option<Location>,
}

/// Goes on from the builder's block. A branch on a constant is followed only one way. `original` has no variables.
pub fn copy_body(
    b: &Builder,
    original: &Function,
    arguments: &[Value],
    inlined_at: Option<CallSite>,
    linker: &mut dyn Linker,
) {
    let mut copier = Copier {
        b,
        original,
        arguments,
        values: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        pending: vec![original.entry],
        locations: SecondaryMap::new(),
        default_location: None,
    };
    copier.copy_locations(inlined_at);
    copier.blocks[original.entry] = Some(b.block());
    while let Some(block) = copier.pending.pop() {
        copier.copy_block(block, linker);
    }
}

impl Copier<'_, '_> {
    /// Puts `inlined_at` at the outer end of each inline stack.
    fn copy_locations(&mut self, inlined_at: Option<CallSite>) {
        let table = &mut self.b.function_mut().locations;
        if inlined_at.is_some() {
            self.default_location = Some(table.intern(LocationData { source: None, inlined_at }));
        }
        for (location, data) in self.original.locations.iter() {
            let own_call =
                data.inlined_at.map(|call| CallSite { location: self.location(call.location), ..call });
            let copy = LocationData { source: data.source.clone(), inlined_at: own_call.or(inlined_at) };
            self.locations[location] = Some(table.intern(copy));
        }
    }

    fn location(&self, original: Option<Location>) -> Option<Location> {
        original.map_or(self.default_location, |location| self.locations[location])
    }

    fn value(&self, value: Value) -> Value {
        self.values[value].unwrap_or_else(|| match self.original.definition(value) {
            Definition::Argument(index) => self.arguments[index as usize],
            literal => self.b.function_mut().interned(self.original.type_of(value), literal),
        })
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let args: Values = edge.args.iter().map(|&arg| self.value(arg)).collect();
        let target = *self.blocks[edge.target].get_or_insert_with(|| {
            let target = self.b.new_block();
            for &param in &self.original.blocks[edge.target].params {
                self.values[param] = Some(self.b.add_param(target, self.original.type_of(param)));
            }
            self.pending.push(edge.target);
            target
        });
        Edge::new(target, args)
    }

    fn copy_block(&mut self, block: Block, linker: &mut dyn Linker) {
        let (b, original) = (self.b, self.original);
        b.switch_to(self.blocks[block].unwrap_or(b.block()));
        for inst in original.block_instructions(block) {
            let mut copy = Instruction { location: self.location(inst.location), ..inst.clone() };
            copy.uses_mut().for_each(|value| *value = self.value(*value));
            b.inherit_origin(&copy);
            b.set_guard(copy.guard);
            let results = if inst.op.is_call() {
                linker.call(b, &copy, &original.types_of(&inst.results))
            } else {
                b.emit(copy.op, &copy.operands)
            };
            inst.results.iter().zip(results).for_each(|(&old, new)| self.values[old] = Some(new));
        }
        b.set_guard(None);
        match &original.blocks[block].terminator {
            Terminator::Exit => b.terminate(Terminator::Exit),
            Terminator::Return(results) => {
                linker.leave(b, results.iter().map(|&result| self.value(result)).collect())
            }
            Terminator::Jump(edge) => b.jump(self.edge(edge)),
            Terminator::Branch(condition, [then, otherwise]) => {
                let condition = self.value(*condition);
                match b.as_constant(condition) {
                    Some(0) => b.jump(self.edge(otherwise)),
                    Some(_) => b.jump(self.edge(then)),
                    None => b.branch(condition, self.edge(then), self.edge(otherwise)),
                }
            }
        }
    }
}
