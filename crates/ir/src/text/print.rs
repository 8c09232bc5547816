//! Prints a function with its blocks and values numbered in order of appearance.

use crate::analysis::Cfg;
use crate::attribute::Attribute;
use crate::*;
use percent_encoding::utf8_percent_encode;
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
            Definition::Argument(index) => format!("%a{index}"),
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
        if let Some(location) = inst.location {
            write!(f, " {location}")?;
        }
        writeln!(f)
    }
}

/// The name as one word.
fn spelled(name: &str) -> String {
    if name.is_empty() { "_".to_owned() } else { name.replace(|c: char| !c.is_alphanumeric(), "_") }
}

fn write_location(f: &mut Formatter, location: Location, data: &LocationData) -> Result {
    write!(f, "location {location}")?;
    if let Some(SourceLine { file, line, column }) = &data.source {
        write!(f, " file {} line {line} column {column}", utf8_percent_encode(file, super::ESCAPED))?;
    }
    if let Some(call) = data.inlined_at {
        f.write_str(" inlined")?;
        if let Some(origin) = call.origin {
            write!(f, " @{origin:#x}")?;
        }
        if let Some(location) = call.location {
            write!(f, " {location}")?;
        }
    }
    writeln!(f)
}

fn write_signature(f: &mut Formatter, function: &Function, signature: &Signature) -> Result {
    write!(f, "function {}", spelled(&function.name))?;
    let declare = |(index, ty)| format!("%a{index}: {ty}");
    let arguments: Vec<String> = signature.arguments.iter().enumerate().map(declare).collect();
    if !arguments.is_empty() {
        write!(f, "({})", arguments.join(", "))?;
    }
    let results: Vec<&str> = signature.results.iter().map(|ty| ty.name()).collect();
    if !results.is_empty() {
        write!(f, " -> {}", results.join(", "))?;
    }
    if let Some(address) = function.address {
        write!(f, " address {address:#x}")?;
    }
    if function.frame_bytes != 0 {
        write!(f, " frame {}", function.frame_bytes)?;
    }
    Ok(())
}

fn write_header(f: &mut Formatter, function: &Function) -> Result {
    write!(f, "kernel {} warp {}", spelled(&function.name), function.warp_width)?;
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
    let mut convention = function.convention.clone();
    for (word, _) in convention.flags().into_iter().filter(|(_, is_set)| **is_set) {
        write!(f, " {word}")?;
    }
    for space in &convention.unmapped_spaces {
        write!(f, " unmapped {space}")?;
    }
    if convention.argument_bytes != 0 {
        write!(f, " arguments {}", convention.argument_bytes)?;
    }
    for HiddenArgument { bank, offset, bytes, value } in &convention.hidden_arguments {
        let mut text = String::new();
        value.print(&mut text);
        write!(f, " hidden {bank} {offset} {bytes} {text}")?;
    }
    Ok(())
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.kernel.fmt(f)?;
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n; {id}\n{function}"))
    }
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
        match &self.signature {
            Some(signature) => write_signature(f, self, signature)?,
            None => write_header(f, self)?,
        }
        if !self.variables.is_empty() {
            f.write_str(" variables")?;
            self.variables.values().try_for_each(|ty| write!(f, " {ty}"))?;
        }
        writeln!(f)?;
        self.locations.iter().try_for_each(|(location, data)| write_location(f, location, data))?;
        for block in order {
            writeln!(f, "{}:", names.block(block, names.typed_list(&self.blocks[block].params)))?;
            self.block_instructions(block).try_for_each(|inst| names.write_instruction(f, inst))?;
            match &self.blocks[block].terminator {
                Terminator::Exit => writeln!(f, "  exit")?,
                Terminator::Return(results) if results.is_empty() => writeln!(f, "  return")?,
                Terminator::Return(results) => writeln!(f, "  return {}", names.list(results))?,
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
