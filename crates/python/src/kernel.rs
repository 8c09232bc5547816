//! Modules and launches.

use crate::OrRaise;
use crate::device::{Device, Memory};
use anywarp::Launch;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::time::Duration;

#[pyclass(frozen)]
pub struct Module(anywarp::Module);

#[pyclass(frozen)]
pub struct Kernel(anywarp::Kernel);

#[derive(FromPyObject)]
enum Argument {
    Pointer(Option<Py<Memory>>),
    /// With its alignment.
    Value(Vec<u8>, usize),
    LocalBytes(u32),
}

#[derive(FromPyObject)]
struct Shape([u32; 3], [u32; 3], u32);

#[pymethods]
impl Module {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| anywarp::Module::load(path)).map(Module).or_raise()
    }

    fn kernel_names(&self) -> Vec<&str> {
        self.0.kernel_names()
    }

    fn kernel(&self, py: Python, device: &Device, name: &str) -> PyResult<Kernel> {
        py.detach(|| self.0.kernel(&device.inner, name)).map(Kernel).or_raise()
    }
}

#[pymethods]
impl Kernel {
    /// `shape` is the grid, the workgroup and the bytes of shared memory. The arguments follow `offset` bytes of zeros.
    fn launch(
        &self,
        py: Python,
        shape: Shape,
        arguments: Vec<Argument>,
        offset: u16,
        timeout: Option<Duration>,
    ) -> PyResult<()> {
        let Shape(grid, workgroup, shared_bytes) = shape;
        let mut launch = Launch::new(grid, workgroup).shared_bytes(shared_bytes).args(vec![0; offset.into()]);
        for argument in &arguments {
            launch = match argument {
                Argument::Pointer(Some(memory)) => {
                    let Memory { buffer, offset, .. } = memory.get();
                    if !buffer.is_on(self.0.device()) {
                        return Err(PyValueError::new_err("an array is on another device than the kernel"));
                    }
                    launch.address(buffer.address() + offset)
                }
                Argument::Value(bytes, alignment) => launch.value_bytes(bytes.clone(), *alignment),
                Argument::LocalBytes(bytes) => launch.local_array(*bytes),
                Argument::Pointer(None) => launch.address(0),
            };
        }
        let launch = timeout.into_iter().fold(launch, Launch::timeout);
        py.detach(|| self.0.launch(&launch)).or_raise()
    }
}
