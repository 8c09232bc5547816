//! `anywarp._native`, on which `python/anywarp` builds the Python interface. Arrays cross as flat buffers of bytes.
//!
//! Whatever may compile a kernel or wait for a device runs without the interpreter's lock.

mod device;
mod graph;
mod kernel;

use pyo3::prelude::*;

pyo3::import_exception!(anywarp._errors, Error);

/// A result whose error becomes an `anywarp.Error`.
trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for anywarp::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            Error::new_err((error.to_string(), format!("{:?}", error.kind()).to_lowercase()))
        })
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<device::Device>()?;
    module.add_class::<device::Memory>()?;
    module.add_class::<graph::Graph>()?;
    module.add_class::<graph::Model>()?;
    module.add_class::<graph::Compiled>()?;
    module.add_class::<kernel::Module>()?;
    module.add_class::<kernel::Kernel>()
}
