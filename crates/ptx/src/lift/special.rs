//! The registers that tell a thread where it is.

use super::*;
use anywarp_ir::{Axis, HiddenValue, MAX_THREADS};

impl Lifter<'_, '_> {
    fn along_axis(&self, name: &str, axis: Axis) -> Option<Value> {
        Some(match name {
            "%tid" => self.b.local_id(axis),
            "%ctaid" => self.b.group_id(axis),
            "%ntid" => self.hidden_word(HiddenValue::Threads(axis)),
            "%nctaid" => self.hidden_word(HiddenValue::Groups(axis)),
            _ => return None,
        })
    }

    pub fn special_register(&self, name: &str) -> Result<Value> {
        let b = self.b;
        let vector =
            name.split_once('.').and_then(|(base, axis)| self.along_axis(base, Axis::from_name(axis)?));
        if let Some(value) = vector {
            return Ok(value);
        }
        Ok(match name {
            "%laneid" => b.lane(),
            "%warpid" => b.shr(b.local_index(), WARP_WIDTH.ilog2()),
            "%nwarpid" => b.word(MAX_THREADS / WARP_WIDTH),
            // The manual lets any number of blocks share a multiprocessor.
            "%smid" => b.word(0),
            "%nsmid" => b.word(1),
            "%lanemask_eq" => b.shl(1, b.lane()),
            "%lanemask_lt" => b.not(b.shl(-1, b.lane())),
            "%lanemask_le" => b.not(b.shl(-2, b.lane())),
            "%lanemask_gt" => b.shl(-2, b.lane()),
            "%lanemask_ge" => b.shl(-1, b.lane()),
            "%clock64" | "%globaltimer" => b.clock(),
            "%clock" | "%globaltimer_lo" => b.low(b.clock()),
            "%clock_hi" | "%globaltimer_hi" => b.high(b.clock()),
            "%dynamic_smem_size" => self.hidden_word(HiddenValue::ExtraShared),
            "%total_smem_size" => {
                b.add(self.hidden_word(HiddenValue::OwnShared), self.hidden_word(HiddenValue::ExtraShared))
            }
            _ if name.starts_with("%envreg") => {
                return Err(Error::unsupported(format!(
                    "`{name}` holds what NVIDIA's driver puts there, which is not documented"
                )));
            }
            _ => {
                crate::opcode::refuse_newer(name)?;
                return Err(Error::unsupported(format!(
                    "`{name}` is not declared, and is no special register that is supported"
                )));
            }
        })
    }
}
