//! Each front end as [`Code`].

use crate::Code;
use anywarp_amdgpu::CodeObject;
use anywarp_clspirv::{Argument, ArgumentKind};
use anywarp_ir::{Arrays, Function, Module, ModuleImage, Result, SourceFrame, Stage};
use anywarp_runtime::Parameter;
use std::borrow::Cow;
use std::sync::Arc;

/// Raw NVIDIA machine code, with what it does not say about itself.
pub struct Sass {
    pub binary: anywarp_sass::Binary,
    pub architecture: String,
    pub workgroup: Option<[u32; 3]>,
    pub shared_bytes: u32,
    pub local_bytes: u32,
    pub notes: Vec<String>,
}

impl Code for Sass {
    fn kernel_names(&self) -> Vec<Option<String>> {
        vec![None]
    }

    fn instruction_set(&self) -> &str {
        &self.architecture
    }

    fn lift(&self, _: usize, name: &str, _: u32) -> Result<Module> {
        let mut module = self.binary.lift(name)?;
        let function = &mut module.kernel;
        if function.stage == Stage::Compute {
            function.workgroup = self.workgroup;
            function.shared_bytes = self.shared_bytes;
        }
        function.local_bytes = function.local_bytes.max(self.local_bytes);
        Ok(module)
    }

    fn describe(&self, _: usize, offset: u32) -> Option<String> {
        self.binary.describe(offset)
    }

    fn disassemble(&self, _: usize) -> Result<String> {
        self.binary.disassemble()
    }

    fn instruction_count(&self, _: usize) -> Result<usize> {
        Ok(self.binary.instruction_count())
    }

    fn mnemonics(&self) -> Vec<String> {
        self.binary.mnemonics().into_iter().flatten().collect()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}

impl Code for CodeObject {
    fn kernel_names(&self) -> Vec<Option<String>> {
        self.kernels().map(|kernel| Some(kernel.name().to_owned())).collect()
    }

    fn instruction_set(&self) -> &str {
        self.processor
    }

    fn lift(&self, kernel: usize, _: &str, extra_stack_bytes: u32) -> Result<Module> {
        self.kernel(kernel).lift_with_stack(extra_stack_bytes)
    }

    fn describe(&self, kernel: usize, offset: u32) -> Option<String> {
        self.kernel(kernel).describe(offset)
    }

    fn source_frames(&self, offset: u32) -> Vec<SourceFrame> {
        CodeObject::source_frames(self, offset)
    }

    fn debug_advice(&self) -> Option<&'static str> {
        Some("for source lines and the bounds of arrays, compile with `-g`")
    }

    fn arrays(&self, kernel: usize) -> Arrays {
        self.kernel(kernel).arrays()
    }

    fn disassemble(&self, kernel: usize) -> Result<String> {
        self.kernel(kernel).disassemble()
    }

    fn instruction_count(&self, kernel: usize) -> Result<usize> {
        Ok(self.kernel(kernel).mnemonics()?.len())
    }

    fn mnemonics(&self) -> Vec<String> {
        self.kernels().flat_map(|kernel| kernel.mnemonics()).flatten().map(str::to_owned).collect()
    }

    fn parameters(&self, kernel: usize) -> Option<Vec<Parameter>> {
        Some(
            self.kernel(kernel)
                .arguments()
                .map(|(bytes, is_pointer)| Parameter { bytes, is_pointer })
                .collect(),
        )
    }

    fn image(&self) -> Option<Arc<ModuleImage>> {
        Some(self.image.clone())
    }

    fn has_variables(&self) -> bool {
        self.has_variables
    }

    fn compressed<'a>(&self, file: &'a [u8]) -> Cow<'a, [u8]> {
        anywarp_amdgpu::compressed(file, self.processor)
    }

    fn symbol(&self, name: &str) -> Option<(u64, u64)> {
        CodeObject::symbol(self, name)
    }
}

impl Code for anywarp_clspirv::Module {
    fn kernel_names(&self) -> Vec<Option<String>> {
        self.kernels.iter().map(|kernel| Some(kernel.name.clone())).collect()
    }

    fn instruction_set(&self) -> &str {
        "opencl"
    }

    fn parameters(&self, kernel: usize) -> Option<Vec<Parameter>> {
        let parameter = |&Argument { kind, offset, size, .. }: &Argument| Parameter {
            bytes: offset as usize..offset as usize + size as usize,
            is_pointer: !matches!(kind, ArgumentKind::Value | ArgumentKind::Shared),
        };
        Some(self.kernels[kernel].arguments.iter().map(parameter).collect())
    }

    fn lift(&self, kernel: usize, _: &str, _: u32) -> Result<Module> {
        Self::lift(self, kernel)
    }

    fn describe(&self, _: usize, offset: u32) -> Option<String> {
        Self::describe(self, offset)
    }

    fn source_frames(&self, offset: u32) -> Vec<SourceFrame> {
        Self::source_frames(self, offset)
    }

    fn debug_advice(&self) -> Option<&'static str> {
        Some(
            "for source lines, build the program from source with the option `-g` or under `--check`, or give clang `-gline-tables-only`",
        )
    }

    fn arrays(&self, kernel: usize) -> Arrays {
        Self::arrays(self, kernel).unwrap_or_default()
    }

    fn disassemble(&self, kernel: usize) -> Result<String> {
        Ok(self.listing(kernel).join("\n") + "\n")
    }

    fn instruction_count(&self, kernel: usize) -> Result<usize> {
        Ok(self.listing(kernel).len())
    }

    fn image(&self) -> Option<Arc<ModuleImage>> {
        Some(self.image.clone())
    }
}

impl Code for anywarp_ptx::Module {
    fn kernel_names(&self) -> Vec<Option<String>> {
        Self::kernel_names(self).map(|name| Some(name.to_owned())).collect()
    }

    fn instruction_set(&self) -> &str {
        self.target()
    }

    fn parameters(&self, kernel: usize) -> Option<Vec<Parameter>> {
        Some(
            Self::parameters(self, kernel)
                .into_iter()
                .map(|(bytes, is_pointer)| Parameter { bytes, is_pointer })
                .collect(),
        )
    }

    fn lift(&self, kernel: usize, _: &str, extra_stack_bytes: u32) -> Result<Module> {
        Self::lift(self, kernel, extra_stack_bytes)
    }

    fn describe(&self, _: usize, offset: u32) -> Option<String> {
        Self::describe(self, offset)
    }

    fn source_frames(&self, offset: u32) -> Vec<SourceFrame> {
        Self::source_frames(self, offset)
    }

    fn debug_advice(&self) -> Option<&'static str> {
        Some("for source lines, compile with `-gline-tables-only`")
    }

    fn arrays(&self, kernel: usize) -> Arrays {
        let mut arrays = Self::arrays(self, kernel);
        for array in &mut arrays.all {
            let whole = anywarp_runtime::readable(&array.name);
            array.name = whole.rsplit("::").next().unwrap_or_default().to_owned();
        }
        arrays
    }

    fn disassemble(&self, kernel: usize) -> Result<String> {
        Ok(self.listing(kernel))
    }

    fn instruction_count(&self, kernel: usize) -> Result<usize> {
        Ok(Self::instruction_count(self, kernel))
    }

    fn image(&self) -> Option<Arc<ModuleImage>> {
        Self::image(self)
    }

    fn symbol(&self, name: &str) -> Option<(u64, u64)> {
        Self::symbol(self, name)
    }
}

impl Code for Module {
    fn kernel_names(&self) -> Vec<Option<String>> {
        vec![Some(self.kernel.name.clone())]
    }

    fn instruction_set(&self) -> &str {
        "ir"
    }

    fn lift(&self, _: usize, _: &str, _: u32) -> Result<Module> {
        Ok(self.clone())
    }

    fn describe(&self, _: usize, _: u32) -> Option<String> {
        None
    }

    fn disassemble(&self, _: usize) -> Result<String> {
        Ok(self.to_string())
    }

    fn instruction_count(&self, _: usize) -> Result<usize> {
        Ok(self.all().flat_map(Function::instructions).count())
    }
}
