//! Devices and their memory.

use crate::OrRaise;
use anywarp::{Buffer, Finding};
use anywarp_ir::lock;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use std::sync::{Arc, Mutex};

#[pyclass(frozen)]
pub struct Device {
    pub inner: anywarp::Device,
    findings: Arc<Mutex<Vec<Finding>>>,
}

/// Some bytes of a buffer.
#[pyclass(frozen)]
pub struct Memory {
    pub device: anywarp::Device,
    pub buffer: Arc<Buffer>,
    pub offset: u64,
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, name: Option<String>) -> PyResult<Self> {
        let inner = py
            .detach(|| name.as_deref().map_or_else(anywarp::Device::open_default, anywarp::Device::open))
            .or_raise()?;
        let findings = Arc::<Mutex<Vec<Finding>>>::default();
        let list = findings.clone();
        inner.on_finding(move |finding| lock(&list).push(finding.clone()));
        Ok(Device { inner, findings })
    }

    /// The name and the description of each that can be used.
    #[staticmethod]
    fn list(py: Python) -> Vec<(String, String)> {
        let usable = py.detach(anywarp::Device::list).into_iter().filter(|info| info.problem.is_none());
        usable.map(|info| (info.name, info.description)).collect()
    }

    fn info(&self) -> (&str, &str) {
        (&self.inner.info().name, &self.inner.info().description)
    }

    /// The text and the JSON of each finding since the last call.
    fn take_findings(&self) -> Vec<(String, String)> {
        let describe = |finding: Finding| (finding.to_string(), serde_json::json!(finding).to_string());
        lock(&self.findings).drain(..).map(describe).collect()
    }

    fn allocate(&self, py: Python, size: u64) -> PyResult<Memory> {
        let buffer = py.detach(|| self.inner.alloc(size)).or_raise()?;
        Ok(Memory { device: self.inner.clone(), buffer: buffer.into(), offset: 0 })
    }
}

#[pymethods]
impl Memory {
    fn write(&self, py: Python, bytes: PyBuffer<u8>) -> PyResult<()> {
        let bytes = bytes.to_vec(py)?;
        py.detach(|| self.buffer.write(self.offset, &bytes)).or_raise()
    }

    fn read<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyByteArray>> {
        PyByteArray::new_with(py, size, |bytes| py.detach(|| self.buffer.read(self.offset, bytes)).or_raise())
    }
}
