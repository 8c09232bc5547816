//! Choosing and opening a device.

use crate::check::{Checker, Finding, Suppressions};
use crate::guard::Guard;
use crate::image::TextureTable;
use crate::movers::Movers;
use crate::printf::{PrintHandler, Printer, print_to_standard_streams};
use crate::{Buffer, Error, ErrorKind, Result, probe};
use anywarp_ir::lock;
use anywarp_lower::Exactness;
use anywarp_spirv::Profile;
use anywarp_vulkan::{Adapter, Gpu, adapters};
use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// Names the device for [`Device::open_default`].
pub const DEVICE_VARIABLE: &str = "ANYWARP_DEVICE";
/// Is `exact` or `fast-denormals` for the devices that a process opens.
pub const FLOATS_VARIABLE: &str = "ANYWARP_FLOATS";
/// The name of the CPU engine with checks. Before a colon and a Vulkan device's name, it asks for guarded launches.
pub const CHECK_DEVICE: &str = "check";

/// A GPU or the CPU engine. Clones share the device and its memory.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Backend,
    info: DeviceInfo,
    is_automatic: bool,
    exactness: Mutex<Exactness>,
    notices: Mutex<Notices>,
    checker: Arc<Checker>,
    /// Only a Vulkan device that checks accesses has one.
    guard: OnceLock<Arc<Guard>>,
    textures: Mutex<TextureTable>,
    printer: OnceLock<Result<Arc<Printer>>>,
    print_handler: OnceLock<PrintHandler>,
    /// What the program wants `malloc` to be able to hand out, and the memory for that once a kernel has needed it.
    heap: Mutex<(u64, Option<Buffer>)>,
    movers: Movers,
}

#[derive(Clone)]
pub(crate) enum Backend {
    Cpu(Arc<anywarp_cpu::Heap>),
    Vulkan(Arc<Gpu>, Arc<Profile>),
}

#[derive(Default)]
struct Notices {
    seen: HashSet<String>,
    handler: Option<Arc<NoticeHandler>>,
}

type NoticeHandler = dyn Fn(&str) + Send + Sync;

/// What runs the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DeviceKind {
    /// anywarp's own CPU engine.
    Cpu,
    /// A GPU, through Vulkan.
    Gpu,
    /// A Vulkan driver that runs on the CPU, such as lavapipe.
    SoftwareVulkan,
}

/// A device's description.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What to pass to [`Device::open`].
    pub name: String,
    /// The product and driver, for people.
    pub description: String,
    /// What runs the kernels.
    pub kind: DeviceKind,
    /// The subgroup sizes that passed the probe. Empty for the CPU engine, which runs any warp as it is.
    pub subgroup_sizes: Vec<u32>,
    /// What the probe found wanting, and what anywarp does about it.
    pub remarks: Vec<String>,
    /// Why the device cannot be opened.
    pub problem: Option<String>,
}

impl Device {
    /// Opens `cpu`, `vulkan` (the best Vulkan device), `vulkan:N` or `auto` (a real GPU if there is
    /// one, and otherwise the CPU). Only `auto` ever falls back to another device.
    ///
    /// `check` is the CPU engine, watching for bugs in kernels: see [`Device::on_finding`]. `check:vulkan` and
    /// `check:vulkan:N` are Vulkan devices on which a bad access fails its launch, as it does on the CPU.
    pub fn open(name: &str) -> Result<Device> {
        let exactness = exactness_from_environment()?;
        if name.starts_with(CHECK_DEVICE) {
            Suppressions::of_process()?;
        }
        Self::named(name).inspect(|device| device.set_exactness(exactness))
    }

    fn named(name: &str) -> Result<Device> {
        let missing = |problem: String| {
            Error::new(ErrorKind::Device, format!("cannot open device `{name}`: {problem}"))
        };
        let found = || adapters().map_err(|error| missing(error.message));
        let guarded = name.strip_prefix(CHECK_DEVICE).and_then(|rest| rest.strip_prefix(':'));
        if let Some(inner) = guarded.filter(|inner| inner.starts_with("vulkan")) {
            return Self::named(inner)?.guarded();
        }
        match name {
            "cpu" => Ok(Self::cpu(false)),
            CHECK_DEVICE => {
                let info = DeviceInfo { name: name.to_owned(), ..cpu_info() };
                Ok(Self::new(Backend::Cpu(anywarp_cpu::Heap::checked().into()), info, false))
            }
            "auto" => Ok(Self::automatic()),
            "vulkan" => {
                let (index, adapter) =
                    ranked(found()?).next().ok_or_else(|| missing("Vulkan lists no device".to_owned()))?;
                Self::vulkan(index, adapter, false)
            }
            _ => {
                let index: usize =
                    name.strip_prefix("vulkan:").and_then(|index| index.parse().ok()).ok_or_else(|| {
                        missing("a device is `cpu`, `vulkan`, `vulkan:N`, `check`, `check:vulkan`, `check:vulkan:N` or `auto`".to_owned())
                    })?;
                let adapters = found()?;
                let count = adapters.len();
                Self::vulkan(
                    index,
                    adapters
                        .into_iter()
                        .nth(index)
                        .ok_or_else(|| missing(format!("Vulkan lists {count} device(s), counted from 0")))?,
                    false,
                )
            }
        }
    }

    /// The same Vulkan device, with a guard on each access.
    fn guarded(self) -> Result<Device> {
        let Backend::Vulkan(gpu, _) = self.backend() else { return Ok(self) };
        let guard = Arc::new(Guard::new(gpu)?);
        let info = DeviceInfo { name: format!("{CHECK_DEVICE}:{}", self.info().name), ..self.info().clone() };
        let device = Self::new(self.backend().clone(), info, false);
        device.0.guard.get_or_init(|| guard);
        Ok(device)
    }

    pub(crate) fn guard(&self) -> Option<&Arc<Guard>> {
        self.0.guard.get()
    }

    /// Whether it was opened to look for bugs.
    #[doc(hidden)]
    pub fn is_checking(&self) -> bool {
        self.guard().is_some() || self.ledger().is_some()
    }

    /// Whether the two are clones.
    #[doc(hidden)]
    pub fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Opens the device that the environment variable `ANYWARP_DEVICE` names, or else `auto`.
    pub fn open_default() -> Result<Device> {
        match std::env::var_os(DEVICE_VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => Self::open(&name.to_string_lossy()).map_err(|error| error.within(DEVICE_VARIABLE)),
            None => Self::open("auto"),
        }
    }

    /// The CPU engine and every Vulkan device. This opens each, and probes those that are new.
    pub fn list() -> Vec<DeviceInfo> {
        let describe = |(index, adapter): (usize, Adapter)| {
            let unopened = vulkan_info(index, &adapter);
            Self::vulkan(index, adapter, false).map_or_else(
                |error| DeviceInfo { problem: Some(error.to_string()), ..unopened },
                |device| device.info().clone(),
            )
        };
        std::iter::once(Self::cpu(false).info().clone())
            .chain(adapters().unwrap_or_default().into_iter().enumerate().map(describe))
            .collect()
    }

    /// This device's description.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Whether `auto` chose this device, so that the user has not asked for it in particular.
    pub fn is_automatic(&self) -> bool {
        self.0.is_automatic
    }

    /// Lets later launches keep or flush `f32` denormals as the device does, which can be faster. By default they are
    /// treated as each kernel asks. The CPU engine always does that.
    pub fn allow_fast_denormals(&self, is_allowed: bool) {
        self.set_exactness(if is_allowed { Exactness::FastDenormals } else { Exactness::Guest });
    }

    fn set_exactness(&self, exactness: Exactness) {
        *lock(&self.0.exactness) = exactness;
    }

    /// Whether every launch on it is as with [`Launch::exact`](crate::Launch::exact).
    #[doc(hidden)]
    pub fn is_exact(&self) -> bool {
        self.exactness() == Exactness::Exact
    }

    /// For a launch that does not ask to be exact.
    pub(crate) fn exactness(&self) -> Exactness {
        *lock(&self.0.exactness)
    }

    /// Sends notices to `handler` instead of standard error. A notice tells of a result that may
    /// differ from the guest's, and each is given once.
    pub fn on_notice(&self, handler: impl Fn(&str) + Send + Sync + 'static) {
        lock(&self.0.notices).handler = Some(Arc::new(handler));
    }

    /// Sends the bugs that the `check` device finds to `handler` instead of standard error. Each site is reported
    /// once, when its launch has ended. Only a finding whose [`Severity`](crate::Severity) is `Error` should fail a test.
    pub fn on_finding(&self, handler: impl Fn(&Finding) + Send + Sync + 'static) {
        *lock(&self.0.checker.handler) = Some(Arc::new(handler));
    }

    pub(crate) fn checker(&self) -> &Arc<Checker> {
        &self.0.checker
    }

    pub(crate) fn notify(&self, notice: String) {
        let mut notices = lock(&self.0.notices);
        let (is_new, handler) = (notices.seen.insert(notice.clone()), notices.handler.clone());
        drop(notices);
        match handler {
            _ if !is_new => {}
            Some(handler) => handler(&notice),
            None => eprintln!("anywarp: note: {notice}"),
        }
    }

    /// Sends what kernels print to `handler`, if this is the first call.
    #[doc(hidden)]
    pub fn on_print(&self, handler: PrintHandler) {
        self.0.print_handler.get_or_init(|| handler);
    }

    pub(crate) fn print_handler(&self) -> PrintHandler {
        self.0.print_handler.get().copied().unwrap_or(print_to_standard_streams)
    }

    pub(crate) fn printer(&self) -> Result<Arc<Printer>> {
        self.0.printer.get_or_init(|| Printer::new(self).map(Arc::new)).clone()
    }

    /// Has no effect once a kernel has used the heap.
    #[doc(hidden)]
    pub fn set_heap_limit(&self, bytes: u64) {
        lock(&self.0.heap).0 = bytes;
    }

    pub(crate) fn heap_address(&self) -> Result<u64> {
        let (limit, heap) = &mut *lock(&self.0.heap);
        match heap {
            Some(heap) => Ok(heap.address()),
            None => Ok(heap.insert(crate::heap::new_heap(self, *limit)?).address()),
        }
    }

    pub(crate) fn movers(&self) -> &Movers {
        &self.0.movers
    }

    pub(crate) fn textures(&self) -> MutexGuard<'_, TextureTable> {
        lock(&self.0.textures)
    }

    pub(crate) fn backend(&self) -> &Backend {
        &self.0.backend
    }

    fn new(backend: Backend, info: DeviceInfo, is_automatic: bool) -> Device {
        let follows_streams = matches!(&backend, Backend::Cpu(heap) if heap.ledger().is_some());
        Device(Arc::new(Shared {
            backend,
            info,
            is_automatic,
            exactness: Mutex::default(),
            notices: Mutex::default(),
            checker: Arc::new(if follows_streams { Checker::with_streams() } else { Checker::default() }),
            guard: OnceLock::new(),
            textures: Mutex::default(),
            printer: OnceLock::new(),
            print_handler: OnceLock::new(),
            heap: Mutex::default(),
            movers: Movers::default(),
        }))
    }

    fn cpu(is_automatic: bool) -> Device {
        Self::new(Backend::Cpu(Arc::default()), cpu_info(), is_automatic)
    }

    fn vulkan(index: usize, adapter: Adapter, is_automatic: bool) -> Result<Device> {
        let unprobed = vulkan_info(index, &adapter);
        let gpu = Gpu::open(adapter)?;
        let profile = probe::profile(&gpu)
            .map_err(|error| Error::from(error).within(format_args!("probing {}", unprobed.description)))?;
        let info = DeviceInfo {
            subgroup_sizes: profile.subgroup_sizes.clone(),
            remarks: probe::remarks(&gpu, &profile),
            ..unprobed
        };
        Ok(Self::new(Backend::Vulkan(gpu, Arc::new(profile)), info, is_automatic))
    }

    fn automatic() -> Device {
        let mut problems = Vec::new();
        let mut gpus = ranked(adapters().unwrap_or_default()).filter(|(_, adapter)| adapter.is_hardware);
        let opened = gpus.find_map(|(index, adapter)| {
            Self::vulkan(index, adapter, true).map_err(|error| problems.push(error)).ok()
        });
        let device = opened.unwrap_or_else(|| Self::cpu(true));
        problems
            .into_iter()
            .for_each(|problem| device.notify(format!("{problem}; using {} instead", device.info().name)));
        device
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}

fn exactness_from_environment() -> Result<Exactness> {
    match &*std::env::var_os(FLOATS_VARIABLE).unwrap_or_default().to_string_lossy() {
        "" => Ok(Exactness::Guest),
        "exact" => Ok(Exactness::Exact),
        "fast-denormals" => Ok(Exactness::FastDenormals),
        other => Err(Error::new(
            ErrorKind::Malformed,
            format!("{FLOATS_VARIABLE} is `exact`, `fast-denormals` or empty, and not `{other}`"),
        )),
    }
}

/// Best first, each with its number.
fn ranked(adapters: Vec<Adapter>) -> impl Iterator<Item = (usize, Adapter)> {
    let mut numbered: Vec<_> = adapters.into_iter().enumerate().collect();
    numbered
        .sort_by_key(|(_, adapter)| (adapter.lacks().is_some(), !adapter.is_hardware, !adapter.is_discrete));
    numbered.into_iter()
}

fn cpu_info() -> DeviceInfo {
    DeviceInfo {
        name: "cpu".to_owned(),
        description: anywarp_cpu::description(),
        kind: DeviceKind::Cpu,
        subgroup_sizes: Vec::new(),
        remarks: Vec::new(),
        problem: None,
    }
}

fn vulkan_info(index: usize, adapter: &Adapter) -> DeviceInfo {
    DeviceInfo {
        name: format!("vulkan:{index}"),
        description: adapter.name.clone(),
        kind: if adapter.is_hardware { DeviceKind::Gpu } else { DeviceKind::SoftwareVulkan },
        subgroup_sizes: Vec::new(),
        remarks: Vec::new(),
        problem: None,
    }
}

pub fn cpu_heap(device: &Device) -> Option<&Arc<anywarp_cpu::Heap>> {
    if let Backend::Cpu(heap) = device.backend() { Some(heap) } else { None }
}

pub fn gpu(device: &Device) -> Option<&Gpu> {
    if let Backend::Vulkan(gpu, _) = device.backend() { Some(gpu) } else { None }
}

/// What a Vulkan device was found to offer.
pub fn profile(device: &Device) -> Option<&Profile> {
    match device.backend() {
        Backend::Cpu(_) => None,
        Backend::Vulkan(_, profile) => Some(profile),
    }
}

/// The same Vulkan device with less to offer, for testing what other devices would run.
pub fn with_profile(device: &Device, restrict: impl FnOnce(&mut Profile)) -> Device {
    let mut backend = device.backend().clone();
    if let Backend::Vulkan(_, profile) = &mut backend {
        restrict(Arc::make_mut(profile));
    }
    let restricted = Device::new(backend, device.info().clone(), false);
    if let Some(guard) = device.guard() {
        restricted.0.guard.get_or_init(|| guard.clone());
    }
    restricted
}

/// For tests. Without `is_probed` it believes the driver's claims, as it must of a driver that runs nothing.
pub fn open_adapter(adapter: Adapter, is_probed: bool) -> Result<Device> {
    if is_probed {
        return Device::vulkan(0, adapter, false);
    }
    let info = vulkan_info(0, &adapter);
    let gpu = Gpu::open(adapter)?;
    let profile = Arc::new(gpu.claimed_profile());
    Ok(Device::new(Backend::Vulkan(gpu, profile), info, false))
}
