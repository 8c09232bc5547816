//! The device's queues. Each has a timeline semaphore that counts its finished submissions.

use crate::recording::Recording;
use crate::{Gpu, failed, lock};
use anywarp_ir::{Error, Result};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Waking from the driver's wait takes longer than a small kernel, so a wait polls for this long first.
const POLLING_TIME: Duration = Duration::from_millis(2);

/// NVIDIA's GPUs cache the host's memory until the next submission, whatever a load's scope. So while a kernel that polls is
/// running, an empty submission this often lets it see what the host has written.
const REFRESH_PERIOD: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Compute,
    /// For copies that must not wait behind kernels. A device without a transfer queue uses one for compute.
    Transfer,
}

pub(crate) struct Queue {
    pub raw: vk::Queue,
    pub family: u32,
    pub timeline: vk::Semaphore,
    submitted: AtomicU64,
    /// As far as the host has seen.
    finished: AtomicU64,
}

/// A value of a queue's timeline.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    queue: usize,
    pub value: u64,
}

/// Commands that the device has been given. Dropping it waits for them.
pub struct Submission {
    recording: Recording,
    point: Point,
}

impl Queue {
    pub fn new(device: &ash::Device, family: u32, index: u32) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device was opened with this queue.
        unsafe {
            Ok(Queue {
                raw: device.get_device_queue(family, index),
                family,
                timeline: device.create_semaphore(&info, None).map_err(failed("make a semaphore"))?,
                submitted: AtomicU64::new(0),
                finished: AtomicU64::new(0),
            })
        }
    }

    fn wait(&self, device: &ash::Device, value: u64, nanoseconds: u64) -> ash::prelude::VkResult<()> {
        let (timelines, values) = ([self.timeline], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&values);
        // SAFETY: the semaphore is live.
        unsafe { device.wait_semaphores(&info, nanoseconds) }?;
        self.finished.fetch_max(value, SeqCst);
        Ok(())
    }
}

impl Gpu {
    /// How many submissions can run side by side.
    pub fn compute_queues(&self) -> usize {
        self.queues_of(self.family(Engine::Compute)).count()
    }

    /// Whether work for [`Engine::Transfer`] now gets a queue of its own.
    fn uses_transfer_queue(&self) -> bool {
        let features = &self.adapter.features;
        features.families.len() > 1 && (!features.shuns_queues() || self.polling_submissions.load(SeqCst) > 0)
    }

    /// Whether a new submission would wait behind others on [`Engine::Compute`], and need not on [`Engine::Transfer`].
    pub fn can_bypass_kernels(&self) -> bool {
        let mut for_kernels = self.queues_of(self.family(Engine::Compute));
        self.uses_transfer_queue() && !for_kernels.any(|queue| self.is_queue_idle(queue))
    }

    pub(crate) fn family(&self, engine: Engine) -> u32 {
        let index = usize::from(engine == Engine::Transfer && self.uses_transfer_queue());
        self.adapter.features.families[index].0
    }

    fn queues_of(&self, family: u32) -> impl Iterator<Item = usize> {
        (0..self.queues.len()).filter(move |&index| self.queues[index].family == family)
    }

    fn is_queue_idle(&self, queue: usize) -> bool {
        self.has_reached(Point { queue, value: self.queues[queue].submitted.load(SeqCst) })
    }

    pub(crate) fn is_idle(&self) -> bool {
        (0..self.queues.len()).all(|queue| self.is_queue_idle(queue))
    }

    /// A lost device has reached every point. Waiting then gives the error.
    fn has_reached(&self, Point { queue, value }: Point) -> bool {
        let queue = &self.queues[queue];
        if queue.finished.load(SeqCst) >= value {
            return true;
        }
        // Under Mesa's no-op shim the counter is an arbitrary number, which also misleads the validation layer.
        if !self.adapter.features.waits_slowly() {
            return queue.wait(&self.device, value, 0) != Err(vk::Result::TIMEOUT);
        }
        // SAFETY: the semaphore is live.
        let Ok(counter) = (unsafe { self.device.get_semaphore_counter_value(queue.timeline) }) else {
            return true;
        };
        queue.finished.fetch_max(counter, SeqCst);
        counter >= value
    }

    fn reaches_within(&self, point: Point, limit: Duration) -> bool {
        let wait = || self.queues[point.queue].wait(&self.device, point.value, limit.as_nanos() as u64);
        self.has_reached(point) || wait() != Err(vk::Result::TIMEOUT)
    }

    fn submit_nothing(self: &Arc<Self>) -> Result<()> {
        Recording::new(self, Engine::Transfer)?.send(None)?.wait(None)
    }

    pub(crate) fn wait(&self, point: Point, deadline: Option<Instant>) -> Result<()> {
        let queue = &self.queues[point.queue];
        if self.adapter.is_hardware {
            let start = Instant::now();
            while !self.has_reached(point) && start.elapsed() < POLLING_TIME {
                std::hint::spin_loop();
            }
            if queue.finished.load(SeqCst) >= point.value {
                return Ok(());
            }
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).as_nanos());
        let nanoseconds = left.and_then(|left| left.try_into().ok()).unwrap_or(u64::MAX);
        match queue.wait(&self.device, point.value, nanoseconds) {
            Ok(()) => {}
            Err(vk::Result::TIMEOUT) => {
                self.abandon();
                return Err(Error::timeout());
            }
            Err(result) => return Err(failed("finish its work")(result)),
        }
        Ok(())
    }

    /// Has `send` give a queue of `family` work that signals the point. That is the queue of `earlier`, or else an idle one, so
    /// that a kernel which waits holds up no other stream.
    pub(crate) fn enqueue(
        &self,
        family: u32,
        earlier: Option<Point>,
        send: impl FnOnce(&Queue, Point) -> Result<()>,
    ) -> Result<Point> {
        self.check_usable()?;
        let mut turn = lock(&self.submitting);
        let idle = || self.queues_of(family).find(|&queue| self.is_queue_idle(queue));
        let queue = earlier.map(|point| point.queue).or_else(idle).unwrap_or_else(|| {
            *turn += 1;
            self.queues_of(family).nth(*turn % self.queues_of(family).count()).unwrap_or(0)
        });
        let point = Point { queue, value: self.queues[queue].submitted.load(SeqCst) + 1 };
        send(&self.queues[queue], point)?;
        self.queues[queue].submitted.store(point.value, SeqCst);
        Ok(point)
    }
}

impl Recording {
    /// Starts the commands, after those of `earlier` if that is for the same engine.
    pub fn submit(self, earlier: Option<&Submission>) -> Result<Submission> {
        self.gpu.clear_new_buffers()?;
        self.send(earlier)
    }

    /// Runs the commands and waits for them.
    pub fn run(self, deadline: Option<Instant>) -> Result<()> {
        self.submit(None)?.wait(deadline)
    }

    pub(crate) fn send(mut self, earlier: Option<&Submission>) -> Result<Submission> {
        let commands = [self.end()?];
        let gpu = &self.gpu;
        let polling = usize::from(self.polls);
        gpu.polling_submissions.fetch_add(polling, SeqCst);
        let point = gpu.enqueue(self.family(), earlier.map(|earlier| earlier.point), |queue, point| {
            let (timelines, values) = ([queue.timeline], [point.value]);
            let mut signal = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
            let info = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&timelines);
            // SAFETY: `enqueue` guards the queue, and the submission holds the commands until they have run.
            unsafe { gpu.device.queue_submit(queue.raw, &[info.push_next(&mut signal)], vk::Fence::null()) }
                .map_err(failed("submit work"))
        });
        let point = point.inspect_err(|_| _ = gpu.polling_submissions.fetch_sub(polling, SeqCst))?;
        Ok(Submission { recording: self, point })
    }
}

impl Submission {
    pub fn is_done(&self) -> bool {
        self.recording.gpu.has_reached(self.point)
    }

    /// Vulkan cannot cancel work, so after a timeout the device is unusable.
    pub fn wait(&self, deadline: Option<Instant>) -> Result<()> {
        let gpu = &self.recording.gpu;
        if self.recording.polls && gpu.uses_transfer_queue() {
            let has_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
            while has_time() && !gpu.reaches_within(self.point, REFRESH_PERIOD) {
                gpu.submit_nothing()?;
            }
        }
        gpu.wait(self.point, deadline)
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        if self.recording.gpu.check_usable().is_ok() && !self.is_done() {
            _ = self.wait(None);
        }
        self.recording.gpu.polling_submissions.fetch_sub(self.recording.polls.into(), SeqCst);
    }
}
