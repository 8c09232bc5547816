//! Graphs, pools, virtual memory and the order between streams, on the program `streams` of `tests/hip`.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::exec;
use crate::finish;
use anywarp_testing::devices;

/// Each part checks its own results.
macro_rules! parts {
    ($($part:ident),*) => {$(
        #[test]
        fn $part() {
            for device in devices() {
                finish(exec(&[&"--device", &device.info().name], "hip/streams").arg(stringify!($part))).succeeded();
            }
        }
    )*};
}

parts!(
    built_graph,
    captured_graph,
    spoiled_capture,
    pools,
    virtual_memory,
    registered,
    advice,
    values,
    own_streams,
    partial_blocks,
    whole_shared,
    by_name,
    after_fork
);
