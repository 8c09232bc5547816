//! Runs programs on every device at hand and compares values. One executable, to link only once.

mod bound;
mod cases;
mod check;
mod control_flow;
mod faults;
mod forms;
mod graph;
mod graphics;
mod handles;
mod hardware;
mod images;
mod ir_files;
mod library;
mod matrices;
mod memory;
mod opencl;
mod operands;
mod pixels;
mod pointers;
mod random_ir;
mod rdna;
mod readers;
mod records;
mod vendor_forms;
