//! Prints `docs/opcodes.md`, from the log that the tests wrote to `ANYWARP_OPCODE_LOG`.

fn main() {
    let log = std::env::var_os("ANYWARP_OPCODE_LOG").expect("ANYWARP_OPCODE_LOG is not set");
    print!(
        "{}",
        anywarp_testing::coverage::page(&std::fs::read_to_string(log).expect("the log cannot be read"))
    );
}
