//! A convention of the tool d4r: a code object can add launches before and after a capture's own. Nothing else knows of it.

use crate::{Capture, Device, Kernel, Launch, Module, Replay, Result};
use std::time::Duration;

const PREPARING_THREADS: u32 = 128;
const PREPARING_GROUPS: u32 = 88;
const LATER_THREADS: u32 = 32;
const LATER_PHASES: u32 = 8;

/// One of the launches that make up a replay. All get the capture's arguments.
struct Phase {
    kernel: Kernel,
    grid: [u32; 3],
    workgroup: [u32; 3],
    /// Only the main one gets the capture's shared memory.
    is_main: bool,
}

impl Phase {
    fn launch(&self, recorded: &Launch) -> Launch {
        let launch = recorded.reshaped(self.grid, self.workgroup);
        if self.is_main { launch } else { launch.shared_bytes(0) }
    }

    fn time(&self, recorded: &Launch, count: u32) -> Result<Vec<Duration>> {
        self.kernel.time(&self.launch(recorded), count)
    }
}

/// A time is the sum of the phases' own.
fn replay_phases(
    device: &Device,
    capture: &Capture,
    phases: &[Phase],
    timed_launches: u32,
) -> Result<Replay> {
    let run =
        |recorded: &Launch| phases.iter().try_for_each(|phase| phase.kernel.launch(&phase.launch(recorded)));
    let time_all = |recorded: &Launch| -> Result<Duration> {
        phases.iter().map(|phase| Ok(phase.time(recorded, 1)?[0])).sum()
    };
    let time = |recorded: &Launch| match phases {
        [only] if timed_launches > 0 => only.time(recorded, timed_launches),
        _ => (0..timed_launches).map(|_| time_all(recorded)).collect(),
    };
    capture.with_memory(device, run, time)
}

impl Module {
    /// [`Capture::replay`] for one of its kernels. In an AMD code object, the kernels `NAME_prep` and
    /// `NAME_post1` to `NAME_post8` run before and after it, as `docs/captures.md` describes.
    pub fn replay(
        &self,
        device: &Device,
        name: &str,
        capture: &Capture,
        timed_launches: u32,
    ) -> Result<Replay> {
        let kernel = self.kernel(device, name)?;
        let Some(object) = self.code_object() else { return capture.replay(&kernel, timed_launches) };
        let setting = |name: &str| {
            Ok::<_, crate::Error>(object.word(&format!("d4r_{name}"))?.filter(|&value| value != 0))
        };
        let has = |name: &String| self.kernel_names().contains(&name.as_str());
        let phase = |name: String, grid, workgroup| {
            self.kernel(device, &name).map(|kernel| Phase { kernel, grid, workgroup, is_main: false })
        };

        let (recorded, [x, y, z]) = capture.shape();
        let grid = setting("grid_x")?.map_or(recorded, |groups| [groups, 1, 1]);
        let mut phases = Vec::new();
        if let Some(name) = Some(format!("{name}_prep")).filter(has) {
            phases.push(phase(
                name,
                [setting("prep_blocks")?.unwrap_or(PREPARING_GROUPS), 1, 1],
                [PREPARING_THREADS, 1, 1],
            )?);
        }
        phases.push(Phase {
            kernel,
            grid,
            workgroup: [x, y, setting("block_z")?.unwrap_or(z)],
            is_main: true,
        });
        for (number, name) in (1..=LATER_PHASES)
            .map(|number| (number, format!("{name}_post{number}")))
            .take_while(|(_, name)| has(name))
        {
            let own = |what: &str| setting(&format!("post{number}_{what}"));
            let grid = match (own("grid_x")?, own("grid_y")?) {
                (None, None) => grid,
                (x, y) => [x.unwrap_or(grid[0]), y.unwrap_or(grid[1]), 1],
            };
            phases.push(phase(
                name,
                grid,
                [
                    own("block_x")?.unwrap_or(LATER_THREADS),
                    own("block_y")?.unwrap_or(1),
                    own("block_z")?.unwrap_or(1),
                ],
            )?);
        }
        replay_phases(device, capture, &phases, timed_launches)
    }
}
