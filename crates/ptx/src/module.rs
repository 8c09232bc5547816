//! A module's kernels, and what reports say about their instructions.

use crate::image::Image;
use crate::syntax::*;
use crate::{MAX_BYTES, lift};
use anywarp_ir::{Arrays, Error, ModuleImage, Result, SourceFrame};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Arc;

pub struct Module {
    pub(crate) tree: Tree,
    pub(crate) image: Image,
    /// Those with a body.
    kernels: Vec<RoutineId>,
}

/// Whether the first thing after any comments is a directive, as no other text of ours has it.
pub fn is_ptx(bytes: &[u8]) -> bool {
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    loop {
        rest = rest.trim_ascii_start();
        let end: &[u8] = match rest {
            [b'/', b'/', ..] | [b'#', ..] => b"\n",
            [b'/', b'*', ..] => b"*/",
            _ => {
                return [".version", ".target"]
                    .iter()
                    .any(|directive| rest.starts_with(directive.as_bytes()));
            }
        };
        let Some(length) = rest.windows(end.len()).position(|window| window == end) else { return false };
        rest = &rest[length + end.len()..];
    }
}

impl Module {
    /// A zero byte ends the text, as it does for NVIDIA's driver.
    pub fn parse(bytes: &[u8]) -> Result<Module> {
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        if bytes.len() > MAX_BYTES {
            return Err(Error::limit(format!("PTX has at most {MAX_BYTES} bytes")));
        }
        let mut tree = parse(&String::from_utf8_lossy(bytes))?;
        let intrinsics = lift::intrinsics::definitions(&tree);
        if !intrinsics.is_empty() {
            tree = parse(&(tree.text + &intrinsics))?;
        }
        let image = Image::new(&tree).map_err(|error| locate(&tree.text, error))?;
        let is_kernel = |&id: &RoutineId| tree.routines[id].is_kernel && tree.routines[id].extent.is_some();
        let kernels = (0..tree.routines.len()).filter(is_kernel).collect();
        Ok(Module { tree, image, kernels })
    }

    pub fn text(&self) -> &str {
        &self.tree.text
    }

    /// Such as `sm_80`.
    pub fn target(&self) -> &str {
        self.tree.text(self.tree.target)
    }

    fn kernel(&self, index: usize) -> &Routine {
        &self.tree.routines[self.kernels[index]]
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|&id| self.tree.text(self.tree.routines[id].name))
    }

    /// Where each lies in the argument block, and whether it is sure to be a pointer.
    pub fn parameters(&self, kernel: usize) -> Vec<(Range<usize>, bool)> {
        let pointers = self.pointer_parameters(self.kernel(kernel));
        let describe = |(id, bytes): (VariableId, Range<u64>)| {
            let is_pointer = bytes.end - bytes.start == 8
                && pointers.contains(self.tree.text(self.tree.variables[id].name));
            (bytes.start as usize..bytes.end as usize, is_pointer)
        };
        self.parameter_places(self.kernel(kernel)).map(describe).collect()
    }

    /// PTX has no type for pointers, but compilers pass each one straight to `cvta`.
    fn pointer_parameters(&self, kernel: &Routine) -> FxHashSet<&str> {
        let name = |operand: &Operand| match operand {
            Operand::Name { name, .. } => Some(self.tree.text(*name)),
            _ => None,
        };
        let (mut loaded, mut pointers) = (FxHashMap::default(), FxHashSet::default());
        for inst in &kernel.body {
            match (self.tree.text(inst.mnemonic), &inst.operands[..]) {
                ("ld.param.u64" | "ld.param.b64", [register, Operand::Brackets(inner)]) => {
                    loaded.insert(name(register), inner.first().and_then(name));
                }
                ("cvta.to.global.u64", [_, register]) => {
                    pointers.extend(loaded.get(&name(register)).copied().flatten())
                }
                (_, [result, ..]) => _ = loaded.remove(&name(result)),
                _ => {}
            }
        }
        pointers
    }

    pub(crate) fn parameter_places(
        &self,
        kernel: &Routine,
    ) -> impl Iterator<Item = (VariableId, Range<u64>)> {
        kernel.parameters.iter().scan(0, |end: &mut u64, &id| {
            let variable = &self.tree.variables[id];
            let start = end.next_multiple_of(variable.alignment.into());
            *end = start + variable.bytes();
            Some((id, start..*end))
        })
    }

    /// `None` if it has no variables.
    pub fn image(&self) -> Option<Arc<ModuleImage>> {
        (self.image.contents.size > 0).then(|| self.image.contents.clone())
    }

    /// The offset in the image and the size of a variable.
    pub fn symbol(&self, name: &str) -> Option<(u64, u64)> {
        let Symbol::Variable(id) = *self.tree.find(MODULE_SCOPE, name, 0)?.0 else { return None };
        Some((*self.image.offsets.get(&id)?, self.tree.variables[id].bytes()))
    }

    /// `extra_stack_bytes` are for a kernel that recurses, or that allocates on its stack.
    pub fn lift(&self, kernel: usize, extra_stack_bytes: u32) -> Result<anywarp_ir::Module> {
        let explain = |error: Error| match error.origin.and_then(|offset| self.instruction_at(offset)) {
            Some(inst) => error.within(format_args!("`{}`", self.spelling(inst))),
            None => error,
        };
        let lifted = lift::lift(self, self.kernels[kernel], extra_stack_bytes, None);
        lifted.map_err(|error| locate(&self.tree.text, explain(error)))
    }

    /// Its variables in shared memory.
    pub fn arrays(&self, kernel: usize) -> Arrays {
        let mut arrays = Arrays::default();
        _ = lift::lift(self, self.kernels[kernel], 0, Some(&mut arrays));
        arrays
    }

    fn routine_at(&self, offset: u32) -> Option<&Routine> {
        let contains = |extent: Span| (extent.start..extent.end).contains(&offset);
        self.tree.routines.iter().find(|routine| routine.extent.is_some_and(contains))
    }

    fn instruction_at(&self, offset: u32) -> Option<&Instruction> {
        let body = &self.routine_at(offset)?.body;
        body.get(body.binary_search_by_key(&offset, |inst| inst.span.start).ok()?)
    }

    fn spelling(&self, inst: &Instruction) -> String {
        let text = self.tree.text(inst.span).trim_end_matches(';');
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn describe(&self, offset: u32) -> Option<String> {
        if self.routine_at(offset)?.name.start == offset {
            return Some(lift::MEETING_CHECK.to_owned());
        }
        let (line, _) = line_and_column(&self.tree.text, offset);
        Some(format!("{}; // PTX line {line}", self.spelling(self.instruction_at(offset)?)))
    }

    pub fn source_frames(&self, offset: u32) -> Vec<SourceFrame> {
        let position = |index: u32| self.tree.positions[index as usize];
        let innermost = self.instruction_at(offset).and_then(|inst| inst.position).map(position);
        let frame = |own: Position| {
            let file = self.tree.files.get(&own.file).filter(|_| own.line != 0)?;
            Some(SourceFrame::new(None, file, own.line, own.column))
        };
        std::iter::successors(innermost, |inner| inner.inlined_at.map(position)).filter_map(frame).collect()
    }

    /// A kernel's own text.
    pub fn listing(&self, kernel: usize) -> String {
        format!(".entry {}\n", self.tree.text(self.kernel(kernel).extent.unwrap_or_default()))
    }

    pub fn instruction_count(&self, kernel: usize) -> usize {
        self.kernel(kernel).body.len()
    }
}
