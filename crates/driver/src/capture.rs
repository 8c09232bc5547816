//! Stream capture: work that is given to a stream becomes nodes of a graph, and does not run.
//!
//! Each captured stream has a *frontier*, the nodes that its next one depends on. An event carries a frontier to another stream,
//! which so joins the capture.

use crate::graph::{Graph, NodeId, Operation};
use crate::{Cause, Context, Result, Stream, Streams, lock, require};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

/// Which threads must not make calls that a graph cannot hold, such as allocating.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

thread_local! {
    /// Which captures this thread heeds.
    static MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) };
}

pub(crate) struct Capture {
    id: u64,
    graph: Arc<Graph>,
    /// The id of the stream that began it.
    origin: u64,
    mode: CaptureMode,
    thread: libc::pthread_t,
    is_invalid: AtomicBool,
    members: Mutex<Vec<Weak<Stream>>>,
}

/// A stream's part in a capture.
pub(crate) struct Capturing {
    capture: Arc<Capture>,
    frontier: Vec<NodeId>,
}

/// What an event holds that was recorded in a capture.
#[derive(Clone)]
pub(crate) struct CapturedPoint {
    capture: Weak<Capture>,
    frontier: Vec<NodeId>,
}

pub struct CaptureStatus<'a> {
    pub id: u64,
    pub is_invalid: bool,
    pub graph: &'a Arc<Graph>,
    /// It stays in place until the stream's next call.
    pub frontier: &'a [NodeId],
}

/// Rust's own handle of a thread is gone while its destructors run.
fn this_thread() -> libc::pthread_t {
    // SAFETY: this always succeeds.
    unsafe { libc::pthread_self() }
}

impl CaptureMode {
    /// Makes it this thread's, and gives the one before.
    pub fn exchange(self) -> Self {
        MODE.replace(self)
    }
}

impl Capture {
    fn members(&self) -> Vec<Arc<Stream>> {
        lock(&self.members).iter().filter_map(Weak::upgrade).collect()
    }

    fn invalidate(&self, cause: Cause) -> crate::Error {
        self.is_invalid.store(true, SeqCst);
        cause.into()
    }

    fn check_valid(&self) -> Result {
        if self.is_invalid.load(SeqCst) { Err(Cause::CaptureInvalidated.into()) } else { Ok(()) }
    }
}

impl CapturedPoint {
    /// Waiting for it on the host spoils its capture, unless that has ended.
    pub fn forbid_waiting(&self) -> Result {
        self.capture.upgrade().map_or(Ok(()), |capture| Err(capture.invalidate(Cause::CapturedEvent)))
    }
}

impl Stream {
    pub fn is_capturing(&self) -> bool {
        lock(&self.capturing).is_some()
    }

    /// Adds the operation to the stream's graph, if it has one. Says whether it has.
    pub(crate) fn capture(&self, operation: impl FnOnce() -> Result<Operation>) -> Result<bool> {
        let Some(Capturing { capture, frontier }) = &mut *lock(&self.capturing) else { return Ok(false) };
        capture.check_valid()?;
        *frontier = vec![capture.graph.add(operation()?, frontier)?];
        Ok(true)
    }

    pub(crate) fn captured_point(&self) -> Option<CapturedPoint> {
        let capturing = lock(&self.capturing);
        let Capturing { capture, frontier } = capturing.as_ref()?;
        Some(CapturedPoint { capture: Arc::downgrade(capture), frontier: frontier.clone() })
    }

    /// Adds nodes to its frontier, or puts them in its place.
    pub fn update_frontier(&self, nodes: &[NodeId], replaces: bool) -> Result {
        let mut capturing = lock(&self.capturing);
        let Capturing { capture, frontier } = capturing.as_mut().ok_or(Cause::IllegalState)?;
        require(nodes.iter().all(|&node| capture.graph.contains(node)))?;
        if replaces {
            frontier.clear();
        }
        extend(frontier, nodes);
        Ok(())
    }

    /// Fails if the stream is being captured, and spoils that capture, so that no graph lacks its work in silence.
    pub(crate) fn spoil_capture(&self, cause: Cause) -> Result {
        lock(&self.capturing).as_ref().map_or(Ok(()), |own| Err(own.capture.invalidate(cause)))
    }
}

fn extend(frontier: &mut Vec<NodeId>, nodes: &[NodeId]) {
    for node in nodes {
        if !frontier.contains(node) {
            frontier.push(*node);
        }
    }
}

impl Streams {
    /// Spoils the captures that `forbids` picks.
    fn forbid(&self, cause: Cause, forbids: impl Fn(&Capture) -> bool) -> Result {
        let captures = lock(&self.captures).clone();
        let spoiled: Vec<_> = captures
            .iter()
            .filter(|capture| forbids(capture))
            .map(|capture| capture.invalidate(cause))
            .collect();
        spoiled.into_iter().next().map_or(Ok(()), Err)
    }

    /// For a call that a program may have meant to be part of a graph.
    pub fn forbid_unless_relaxed(&self) -> Result {
        let own_mode = MODE.get();
        self.forbid(Cause::CaptureUnsupported, |capture| match (own_mode, capture.mode) {
            (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
            (CaptureMode::Global, CaptureMode::Global) => true,
            _ => capture.thread == this_thread(),
        })
    }

    pub(crate) fn forbid_while_capturing(&self) -> Result {
        self.forbid(Cause::CaptureUnsupported, |_| true)
    }

    pub(crate) fn forbid_beside_blocking_capture(&self) -> Result {
        self.forbid(Cause::CaptureImplicit, |capture| {
            capture.members().iter().any(|stream| stream.is_blocking())
        })
    }

    pub(crate) fn forbid_waiting_for(&self, stream: &Stream) -> Result {
        stream.spoil_capture(Cause::CaptureUnsupported)?;
        if self.is_null(stream) { Ok(()) } else { self.forbid_unless_relaxed() }
    }

    /// Gives `read` what there is to say of the stream's capture.
    pub fn capture_status<T>(
        &self,
        stream: &Stream,
        read: impl FnOnce(Option<CaptureStatus>) -> T,
    ) -> Result<T> {
        let is_blocking =
            |capture: &Arc<Capture>| capture.members().iter().any(|stream| stream.is_blocking());
        if self.is_null(stream) && lock(&self.captures).iter().any(is_blocking) {
            return Err(Cause::CaptureImplicit.into());
        }
        let capturing = lock(&stream.capturing);
        Ok(read(capturing.as_ref().map(|Capturing { capture, frontier }| CaptureStatus {
            id: capture.id,
            is_invalid: capture.is_invalid.load(SeqCst),
            graph: &capture.graph,
            frontier,
        })))
    }

    pub(crate) fn join_capture(&self, stream: &Arc<Stream>, point: &CapturedPoint) -> Result {
        // Nothing ran in a capture that has ended, so there is nothing to wait for.
        let Some(capture) = point.capture.upgrade() else { return Ok(()) };
        if self.is_null(stream) {
            return Err(capture.invalidate(Cause::CaptureImplicit));
        }
        let mut capturing = lock(&stream.capturing);
        let own = capturing.get_or_insert_with(|| {
            lock(&capture.members).push(Arc::downgrade(stream));
            Capturing { capture: capture.clone(), frontier: Vec::new() }
        });
        if own.capture.id != capture.id {
            own.capture.invalidate(Cause::CaptureMerge);
            return Err(capture.invalidate(Cause::CaptureMerge));
        }
        extend(&mut own.frontier, &point.frontier);
        Ok(())
    }

    /// Gives the frontier of each member, with whether that is the origin.
    fn dissolve(&self, capture: &Capture) -> Vec<(bool, Vec<NodeId>)> {
        lock(&self.captures).retain(|other| other.id != capture.id);
        let leave = |stream: Arc<Stream>| {
            let own = lock(&stream.capturing).take_if(|own| own.capture.id == capture.id)?;
            Some((stream.id == capture.origin, own.frontier))
        };
        capture.members().into_iter().filter_map(leave).collect()
    }

    /// For a stream that is destroyed.
    pub(crate) fn leave_capture(&self, stream: &Stream) {
        let left = lock(&stream.capturing).take();
        if let Some(own) = left.filter(|own| own.capture.origin == stream.id) {
            self.dissolve(&own.capture);
        }
    }
}

impl Context {
    /// Without a graph, it makes one.
    pub fn begin_capture(
        &self,
        stream: &Arc<Stream>,
        mode: CaptureMode,
        graph: Option<Arc<Graph>>,
    ) -> Result {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        if self.streams.is_null(stream) {
            return Err(Cause::CaptureUnsupported.into());
        }
        let mut capturing = lock(&stream.capturing);
        if capturing.is_some() {
            return Err(Cause::IllegalState.into());
        }
        let capture = Arc::new(Capture {
            id: COUNT.fetch_add(1, SeqCst),
            graph: graph.unwrap_or_else(|| self.graphs.create()),
            origin: stream.id,
            mode,
            thread: this_thread(),
            is_invalid: false.into(),
            members: vec![Arc::downgrade(stream)].into(),
        });
        lock(&self.streams.captures).push(capture.clone());
        *capturing = Some(Capturing { capture, frontier: Vec::new() });
        Ok(())
    }

    pub fn end_capture(&self, stream: &Stream) -> Result<Arc<Graph>> {
        let capture = lock(&stream.capturing).as_ref().ok_or(Cause::IllegalState)?.capture.clone();
        if capture.origin != stream.id {
            return Err(Cause::CaptureUnmatched.into());
        }
        if capture.mode != CaptureMode::Relaxed && capture.thread != this_thread() {
            return Err(Cause::CaptureWrongThread.into());
        }
        let (own, others): (Vec<_>, Vec<_>) =
            self.streams.dissolve(&capture).into_iter().partition(|member| member.0);
        capture.check_valid()?;
        let is_joined = |node: &NodeId| {
            own.iter().any(|(_, frontier)| frontier.contains(node))
                || !capture.graph.dependents(*node).is_empty()
        };
        if !others.iter().flat_map(|(_, frontier)| frontier).all(is_joined) {
            return Err(Cause::CaptureUnjoined.into());
        }
        Ok(capture.graph.clone())
    }
}
