//! Segments, symbols, relocations and notes.

use super::CodeObject;
use super::metadata::Metadata;
use super::processors::{PROCESSORS, other_processor, processor_in};
use crate::debug::DebugInfo;
use anywarp_ir::{Error, MAX_MODULE_BYTES, ModuleImage, Relocation, Result};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as Le, SymbolIndex};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

type Header = FileHeader64<Le>;

const MACHINE_OFFSET: usize = 18;
const HSA_ABI: u8 = 64;
const METADATA_NOTE: u32 = 32;
/// Of the ELF flags.
const PROCESSOR_MASK: u32 = 0xff;
/// A code object's version is this much above its ELF ABI version.
const VERSION_BASE: u32 = 2;

const R_NONE: u32 = 0;
const R_ABS32_LO: u32 = 1;
const R_ABS32_HI: u32 = 2;
const R_ABS64: u32 = 3;
const R_RELATIVE64: u32 = 13;

pub fn is_for_amd(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
        && bytes.get(MACHINE_OFFSET..MACHINE_OFFSET + 2) == Some(&elf::EM_AMDGPU.to_le_bytes())
}

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the code object is truncated or damaged: {problem}"))
}

/// The processor that a code object is for, if that is supported.
pub fn processor(bytes: &[u8]) -> Option<&'static str> {
    let number = Header::parse(bytes).ok()?.e_flags(Le) & PROCESSOR_MASK;
    PROCESSORS.iter().find(|(known, _)| *known == number).map(|&(_, name)| name)
}

pub fn load(bytes: &[u8]) -> Result<CodeObject> {
    if !is_for_amd(bytes) {
        return Err(Error::unsupported(
            "the bundle's entry is not a code object; LLVM bitcode must be linked first",
        ));
    }
    let header = Header::parse(bytes).map_err(damaged)?;
    let version = u32::from(header.e_ident().abi_version) + VERSION_BASE;
    if header.e_ident().os_abi != HSA_ABI {
        return Err(Error::unsupported("the code object is for a graphics driver, and not for HSA"));
    }
    if !(4..=6).contains(&version) {
        return Err(Error::unsupported(format!(
            "code object version {version} is not supported: only 4 to 6 are"
        )));
    }
    if header.e_type(Le) != elf::ET_DYN {
        return Err(Error::unsupported("the code object is not linked; `ld.lld -shared` links it"));
    }
    let segments = header.program_headers(Le, bytes).map_err(damaged)?;
    let metadata = metadata(segments, bytes)?;
    let Some(processor) = processor(bytes) else {
        let (name, number) = (processor_in(&metadata.target), header.e_flags(Le) & PROCESSOR_MASK);
        return Err(other_processor(&format!("`{name}` (processor {number:#x})")));
    };
    if metadata.kernels.iter().any(|kernel| kernel.kind == "init") {
        return Err(Error::unsupported(
            "the code object has constructors to run as it is loaded, which is not supported",
        ));
    }

    let (mut image, mut code) = (ModuleImage::default(), Vec::new());
    for segment in segments.iter().filter(|segment| segment.p_type(Le) == elf::PT_LOAD) {
        let contents = segment.data(Le, bytes).map_err(|()| damaged("a segment lies outside the file"))?;
        let (start, size) = (segment.p_vaddr(Le), segment.p_memsz(Le).max(contents.len() as u64));
        if start < image.size {
            return Err(damaged("its segments overlap"));
        }
        image.size = start.saturating_add(size);
        if image.size > MAX_MODULE_BYTES {
            return Err(Error::limit(format!(
                "the code and variables take more than {MAX_MODULE_BYTES} bytes"
            )));
        }
        code.extend((segment.p_flags(Le) & elf::PF_X != 0).then_some(start..image.size));
        image.segments.push((start, contents.to_vec()));
    }
    let (symbols, functions, links) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let mut object = CodeObject {
        processor,
        image: Arc::default(),
        has_variables: false,
        notes: metadata.kernels,
        code,
        symbols,
        functions,
        links,
        debug: None,
    };
    let sections = header.sections(Le, bytes).map_err(damaged)?;
    object.read_symbols(&sections, bytes).map_err(damaged)?;
    object.read_relocations(&sections, bytes, &mut image)?;
    let has_variables =
        [&b".data"[..], b".bss"].iter().any(|name| sections.section_by_name(Le, name).is_some());
    let debug = DebugInfo::load(|name| sections.section_by_name(Le, name.as_bytes())?.1.data(Le, bytes).ok());
    Ok(CodeObject { image: image.into(), has_variables, debug, ..object })
}

/// A compiler writes one note. A linker keeps that of each object file, as in rocBLAS's libraries of assembly kernels.
fn metadata(segments: &[elf::ProgramHeader64<Le>], bytes: &[u8]) -> Result<Metadata> {
    let mut all: Option<Metadata> = None;
    let mut unread_bytes = bytes.len();
    for segment in segments {
        for note in segment.notes(Le, bytes).map_err(damaged)?.into_iter().flatten() {
            let note = note.map_err(damaged)?;
            if note.name() != b"AMDGPU" || note.n_type(Le) != METADATA_NOTE {
                continue;
            }
            unread_bytes =
                unread_bytes.checked_sub(note.desc().len()).ok_or_else(|| damaged("its notes overlap"))?;
            let part: Metadata = rmp_serde::from_slice(note.desc())
                .map_err(|error| damaged(format_args!("its metadata: {error}")))?;
            match &mut all {
                Some(all) => all.kernels.extend(part.kernels),
                None => all = Some(part),
            }
        }
    }
    all.ok_or_else(|| damaged("it has no metadata"))
}

impl CodeObject {
    fn read_symbols(&mut self, sections: &SectionTable<Header>, bytes: &[u8]) -> object::Result<()> {
        let kernels: BTreeSet<&str> =
            self.notes.iter().map(|note| note.symbol.trim_end_matches(".kd")).collect();
        for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
            let table = sections.symbols(Le, bytes, kind)?;
            // A library of assembly kernels keeps half a million labels.
            let is_label = |symbol: &elf::Sym64<Le>| symbol.is_local() && symbol.st_type() == elf::STT_NOTYPE;
            let has_address = |symbol: &elf::Sym64<Le>| !symbol.is_undefined(Le) && !symbol.is_absolute(Le);
            for symbol in table.iter().filter(|symbol| has_address(symbol) && !is_label(symbol)) {
                let (name, address) =
                    (String::from_utf8_lossy(table.symbol_name(Le, symbol)?), symbol.st_value(Le));
                if symbol.st_type() == elf::STT_FUNC && !kernels.contains(&*name) {
                    self.functions.extend(u32::try_from(address).map(|address| (address, name.to_string())));
                }
                self.symbols.insert(name.into_owned(), (address, symbol.st_size(Le)));
            }
        }
        Ok(())
    }

    fn read_relocations(
        &mut self,
        sections: &SectionTable<Header>,
        bytes: &[u8],
        image: &mut ModuleImage,
    ) -> Result<()> {
        let symbols = sections.symbols(Le, bytes, elf::SHT_DYNSYM).map_err(damaged)?;
        let offsets = sections
            .section_by_name(Le, b".got")
            .map(|(_, got)| got.sh_addr(Le)..got.sh_addr(Le).saturating_add(got.sh_size(Le)));
        for section in sections.iter().filter(|section| section.sh_flags(Le) & u64::from(elf::SHF_ALLOC) != 0)
        {
            for entry in
                section.rela(Le, bytes).map_err(damaged)?.into_iter().flat_map(|(entries, _)| entries)
            {
                let (place, kind) = (entry.r_offset(Le), entry.r_type(Le, false));
                let part = match kind {
                    R_NONE => continue,
                    R_ABS32_LO => 0..4,
                    R_ABS32_HI => 4..8,
                    R_ABS64 | R_RELATIVE64 => 0..8,
                    _ => {
                        return Err(Error::unsupported(format!(
                            "relocations of type {kind} are not supported"
                        )));
                    }
                };
                let mut target = Ok(entry.r_addend(Le) as u64);
                if kind != R_RELATIVE64 {
                    let symbol =
                        symbols.symbol(SymbolIndex(entry.r_sym(Le, false) as usize)).map_err(damaged)?;
                    let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol).map_err(damaged)?);
                    target = if symbol.is_undefined(Le) {
                        Err(name.into_owned())
                    } else {
                        target.map(|addend| addend.wrapping_add(symbol.st_value(Le)))
                    };
                }
                let is_in_code = |address| self.code.iter().any(|range| range.contains(&address));
                if place.saturating_add(part.len() as u64) > image.size {
                    return Err(damaged("a relocation lies outside its segments"));
                }
                if is_in_code(place) {
                    return Err(Error::unsupported("relocations inside the code are not supported"));
                }
                let is_link = offsets.as_ref().is_some_and(|offsets| offsets.contains(&place));
                self.links
                    .extend(is_link.then(|| (place as u32, target.clone().map(|target| target as u32))));
                match target {
                    Ok(target) => {
                        if is_in_code(target) {
                            self.functions.entry(target as u32).or_insert_with(|| format!("{target:#x}"));
                        }
                        image.relocations.push(Relocation { place, target, part });
                    }
                    Err(name) if !is_link => {
                        return Err(Error::malformed(format!(
                            "a variable refers to `{name}`, which is not defined"
                        )));
                    }
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }
}
