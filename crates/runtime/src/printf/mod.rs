//! The host's side of a kernel's `printf`. `anywarp_devicelib::host_calls` has the kernel's.

pub(crate) mod format;

use crate::{Buffer, Device, Result};
use anywarp_devicelib::host_calls::*;
use anywarp_ir::ModuleImage;
use anywarp_ir::lock;
use std::collections::HashMap;
use std::io::Write;
use std::sync::Mutex;

/// Where a device's kernels print.
pub struct Printer {
    buffer: Buffer,
    /// Held from a launch until its log is read.
    turn: Mutex<()>,
}

/// Gets whether the text is for standard error.
pub type PrintHandler = fn(bool, &[u8]);

pub fn print_to_standard_streams(is_error: bool, text: &[u8]) {
    // Like C's `printf`, a kernel does not fail for a closed stream.
    _ = if is_error { std::io::stderr().write_all(text) } else { std::io::stdout().write_all(text) };
}

impl Printer {
    pub fn new(device: &Device) -> Result<Printer> {
        let buffer = device.alloc_labelled(BUFFER_BYTES.into(), "the printf buffer")?;
        // AMD's library races here by design: a wave may read the link of a packet that another has just taken, and
        // then its compare-and-swap fails.
        if let Some(ledger) = device.ledger() {
            ledger.leave_unwatched(buffer.address());
        }
        let printer = Printer { buffer, turn: Mutex::default() };
        printer.reset()?;
        Ok(printer)
    }

    /// A kernel that was stopped may have left packets anywhere.
    fn reset(&self) -> Result<()> {
        let (mut head, address) =
            (vec![0; PAYLOADS as usize], |offset: u32| self.address() + u64::from(offset));
        let mut put =
            |offset: u32, value: u64| head[offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
        for (field, target) in [
            (HEADERS_ADDRESS, HEADERS),
            (PAYLOADS_ADDRESS, PAYLOADS),
            (SIGNAL_ADDRESS, SIGNAL),
            (MAILBOX_ADDRESS, MAILBOX),
        ] {
            put(field, address(target));
        }
        // Packet 0 stands for none.
        (1..PACKETS - 1).for_each(|packet| put(HEADERS + packet * HEADER_BYTES, (packet + 1).into()));
        put(FREE_STACK, 1);
        put(INDEX_MASK, (PACKETS - 1).into());
        self.buffer.write(0, &head)
    }

    pub fn address(&self) -> u64 {
        self.buffer.address()
    }

    /// Calls `launch`, and prints what it logged even if it failed.
    pub fn printing<R>(
        &self,
        device: &Device,
        module: Option<&ModuleImage>,
        launch: impl FnOnce() -> anywarp_ir::Result<R>,
    ) -> Result<anywarp_ir::Result<R>> {
        let _turn = lock(&self.turn);
        let (outcome, mut count) = (launch(), [0; 4]);
        let printed =
            self.buffer.read(LOG_COUNT.into(), &mut count).and_then(|()| match u32::from_le_bytes(count) {
                0 if outcome.is_ok() => Ok(()),
                count => self.print(device, module, count).and_then(|()| self.reset()),
            });
        if outcome.is_ok() { printed.map(|()| outcome) } else { Ok(outcome) }
    }

    fn print(&self, device: &Device, module: Option<&ModuleImage>, requests: u32) -> Result<()> {
        let mut log = vec![0; (requests.min(LOG_REQUESTS) * REQUEST_BYTES) as usize];
        self.buffer.read(LOG.into(), &mut log)?;
        let mut messages = HashMap::<u64, Vec<u8>>::new();
        for (descriptor, data) in
            log.chunks(REQUEST_BYTES as usize).filter_map(|request| request.split_first_chunk())
        {
            let descriptor = u64::from_le_bytes(*descriptor);
            let (number, words) = (descriptor >> NUMBER_SHIFT, (descriptor >> LENGTH_SHIFT) as usize % 8);
            messages.entry(number).or_default().extend(&data[..8 * words]);
            if descriptor & ENDS != 0 {
                let (is_error, text) = format::message(&messages.remove(&number).unwrap_or_default(), module);
                device.print_handler()(is_error, &text);
            }
        }
        if requests > LOG_REQUESTS {
            device.notify(format!("a kernel printed more than the {LOG_REQUESTS} pieces that one launch can hold, and the rest is lost"));
        }
        Ok(())
    }
}
