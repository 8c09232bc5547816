//! Prints a function with its blocks and values numbered in order of appearance.

use crate::analysis::Cfg;
use crate::attribute::Attribute;
use crate::*;
use std::fmt::{Display, Formatter, Result};

struct Names<'a> {
    function: &'a Function,
    blocks: SecondaryMap<Block, usize>,
    values: SecondaryMap<Value, Option<usize>>,
}

impl Names<'_> {
    fn value(&self, value: Value) -> String {
        let ty = self.function.type_of(value);
        match self.function.definition(value) {
            Definition::Constant(bits) if ty == Type::Bool => (bits == 1).to_string(),
            Definition::Constant(bits) if ty.is_float() && ty.float_value(bits).is_finite() => {
                format!("{:?}:{ty}", ty.float_value(bits))
            }
            Definition::Constant(bits) if !ty.is_float() && ty.signed(bits).unsigned_abs() < 256 => {
                format!("{}:{ty}", ty.signed(bits))
            }
            Definition::Constant(bits) => format!("{bits:#x}:{ty}"),
            Definition::Unspecified => format!("any:{ty}"),
            _ => self.values[value]
                .map_or(format!("%undefined{}", value.as_u32()), |number| format!("%{number}")),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn typed_list(&self, values: &[Value]) -> String {
        let typed =
            values.iter().map(|&value| format!("{}: {}", self.value(value), self.function.type_of(value)));
        typed.collect::<Vec<_>>().join(", ")
    }

    fn block(&self, block: Block, list: String) -> String {
        let number = self.blocks[block];
        if list.is_empty() { format!("block{number}") } else { format!("block{number}({list})") }
    }

    fn edge(&self, edge: &Edge) -> String {
        self.block(edge.target, self.list(&edge.args))
    }

    fn write_instruction(&self, f: &mut Formatter, inst: &Instruction) -> Result {
        f.write_str("  ")?;
        if !inst.results.is_empty() {
            write!(f, "{} = ", self.typed_list(&inst.results))?;
        }
        write!(f, "{}", inst.op)?;
        if !inst.operands.is_empty() {
            write!(f, " {}", self.list(&inst.operands))?;
        }
        if let Some(guard) = inst.guard {
            write!(f, " if {}", self.value(guard))?;
        }
        if let Some(origin) = inst.origin {
            write!(f, " @{origin:#x}")?;
        }
        writeln!(f)
    }
}

fn write_header(f: &mut Formatter, function: &Function) -> Result {
    let name = function.name.replace(|c: char| !c.is_alphanumeric(), "_");
    write!(f, "kernel {name} warp {}", function.warp_width)?;
    // The parser rejects this, since the text leaves out the stage's modes.
    if function.stage != Stage::Compute {
        write!(f, " stage {}", function.stage)?;
    }
    if let Some([x, y, z]) = function.workgroup {
        write!(f, " workgroup {x} {y} {z}")?;
    }
    for (name, bytes) in [("shared", function.shared_bytes), ("local", function.local_bytes)] {
        if bytes != 0 {
            write!(f, " {name} {bytes}")?;
        }
    }
    if function.nans != Nans::Unspecified {
        write!(f, " nans {}", function.nans)?;
    }
    let Convention { masks_lanes, is_portable, supplies, argument_bytes, .. } = &function.convention;
    if *masks_lanes {
        f.write_str(" masks")?;
    }
    if *is_portable {
        f.write_str(" portable")?;
    }
    if *argument_bytes != 0 {
        write!(f, " arguments {argument_bytes}")?;
    }
    for Supply { bank, offset, bytes, value } in supplies {
        let mut text = String::new();
        value.print(&mut text);
        write!(f, " supply {bank} {offset} {bytes} {text}")?;
    }
    if !function.variables.is_empty() {
        f.write_str(" variables")?;
        function.variables.values().try_for_each(|ty| write!(f, " {ty}"))?;
    }
    writeln!(f)
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let order = Cfg::reachable(self);
        let mut names = Names { function: self, blocks: SecondaryMap::new(), values: SecondaryMap::new() };
        for (number, &block) in order.iter().enumerate() {
            names.blocks[block] = number;
        }
        for (number, value) in order.iter().flat_map(|&block| self.definitions(block)).enumerate() {
            names.values[value] = Some(number);
        }
        write_header(f, self)?;
        for block in order {
            writeln!(f, "{}:", names.block(block, names.typed_list(&self.blocks[block].params)))?;
            self.block_instructions(block).try_for_each(|inst| names.write_instruction(f, inst))?;
            match &self.blocks[block].terminator {
                Terminator::Exit => writeln!(f, "  exit")?,
                Terminator::Jump(edge) => writeln!(f, "  jump {}", names.edge(edge))?,
                Terminator::Branch(condition, [then, otherwise]) => writeln!(
                    f,
                    "  branch {}, {}, {}",
                    names.value(*condition),
                    names.edge(then),
                    names.edge(otherwise)
                )?,
            }
        }
        Ok(())
    }
}
