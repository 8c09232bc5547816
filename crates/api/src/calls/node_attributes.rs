//! The attributes of a kernel's node. They are hints, which are only checked and kept.

use super::graph_nodes::parameters;
use super::graphs::owner;
use crate::abi::*;
use crate::context::context;
use crate::kernel_launch::{Kernel, KernelParameters};

/// Of the member of `hipKernelNodeAttrValue` that the attribute uses.
fn value_bytes(attribute: u32) -> Result<usize> {
    match attribute {
        ATTRIBUTE_WINDOW => Ok(size_of::<AccessWindow>()),
        ATTRIBUTE_COOPERATIVE | ATTRIBUTE_PRIORITY => Ok(size_of::<i32>()),
        _ => Err(Status::InvalidValue.into()),
    }
}

fn check_window(AccessWindow { hit_ratio, miss_property, bytes, .. }: AccessWindow) -> Result {
    const PERSISTING: u32 = 2;
    // The device's largest window has no bytes.
    require((0.0..=1.0).contains(&hit_ratio) && miss_property != PERSISTING && bytes == 0)
}

fn check_cooperation(kernel: &KernelParameters, is_cooperative: bool) -> Result {
    if is_cooperative && Kernel::named(context()?, kernel.node.function)?.function.syncs_grid() {
        return Err(
            Status::NotSupported.because("a kernel that syncs its grid must come into a graph by capture")
        );
    }
    Ok(())
}

pub fn hipGraphKernelNodeSetAttribute(node: Handle, attribute: u32, value: In<u8>) -> Result {
    let kernel = parameters::<KernelParameters>(node)?;
    let bytes = value.list(value_bytes(attribute)?)?;
    match attribute {
        ATTRIBUTE_WINDOW => check_window(value.cast().get()?)?,
        ATTRIBUTE_COOPERATIVE => check_cooperation(&kernel, value.cast::<i32>().get()? != 0)?,
        _ => {}
    }
    Ok(owner(node)?.attributes(node, |all| _ = all.insert(attribute, bytes))?)
}

pub fn hipGraphKernelNodeGetAttribute(node: Handle, attribute: u32, value: Out<u8>) -> Result {
    parameters::<KernelParameters>(node)?;
    let zeros = vec![0; value_bytes(attribute)?];
    value.set_all(&owner(node)?.attributes(node, |all| all.get(&attribute).cloned())?.unwrap_or(zeros))
}

pub fn hipGraphKernelNodeCopyAttributes(from: Handle, to: Handle) -> Result {
    parameters::<KernelParameters>(from)?;
    parameters::<KernelParameters>(to)?;
    let all = owner(from)?.attributes(from, |all| all.clone())?;
    all.iter().try_for_each(|(&attribute, value)| {
        // SAFETY: the bytes are a whole value of the attribute, and outlive the call.
        let value = unsafe { In::from_address(value.as_ptr().expose_provenance() as Address) };
        hipGraphKernelNodeSetAttribute(to, attribute, value)
    })
}
