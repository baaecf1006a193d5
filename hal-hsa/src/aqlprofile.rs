//! Opens aqlprofile, and lends it memory.

use crate::library::{Installed, Library, Wanted, file_of};
use crate::memory::{Allocation, Place};
use crate::sys::aqlprofile::*;
use crate::sys::*;
use crate::{Error, Gpu, Runtime, lock, packet};
use std::ffi::{CString, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use wavetally_engine::{Topology, collect::Packet};

const AQLPROFILE: Wanted = Wanted {
    names: &["libhsa-amd-aqlprofile64.so.1", "libhsa-amd-aqlprofile64.so"],
    variable: "WAVETALLY_AQLPROFILE_LIB",
};

/// aqlprofile, for one kind of GPU.
///
/// Its cache of packet builders has no key for the agents of the v2 interface, so unlike GPUs would
/// share a builder. Each further kind therefore gets its own copy of the library.
pub struct Aqlprofile {
    kind: (String, Topology),
    library: Library,
    pub agent: u64,
    /// Nothing guards that cache either.
    busy: Mutex<()>,
}

static OPENED: Mutex<Vec<&'static Aqlprofile>> = Mutex::new(Vec::new());

impl Installed {
    /// aqlprofile's file and version, if it can be opened and has the v2 interface. It is
    /// first looked for beside `runtime`.
    pub fn aqlprofile(runtime: Option<&Runtime>) -> Result<Self, Error> {
        let (library, path) = find(runtime)?;
        let names =
            ["hsa_ven_amd_aqlprofile_version_major", "hsa_ven_amd_aqlprofile_version_minor"];
        // SAFETY: both functions have this type and no preconditions.
        let [major, minor] =
            names.map(|name| unsafe { library.function::<Version>(name).map(|f| f()) });
        Ok(Self { path, version: format!("{}.{}", major?, minor?) })
    }
}

fn find(runtime: Option<&Runtime>) -> Result<(Library, PathBuf), Error> {
    let library =
        AQLPROFILE.open(runtime.and_then(Runtime::file).as_deref().and_then(Path::parent))?;
    // SAFETY: the function has this type.
    let create =
        unsafe { library.function::<CreateCounterPackets>("aqlprofile_pmc_create_packets") }?;
    Ok((library, file_of(create as *const c_void).unwrap_or_default()))
}

fn open_copy(path: &Path) -> io::Result<Library> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"aqlprofile".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut copy = unsafe { File::from_raw_fd(descriptor) };
    io::copy(&mut File::open(path)?, &mut copy)?;
    // The descriptor stays open, so that the next copy has another name.
    Library::open(format!("/proc/self/fd/{}", copy.into_raw_fd()).as_ref())
        .map_err(io::Error::other)
}

impl Aqlprofile {
    pub fn of(gpu: &Gpu) -> Result<&'static Self, Error> {
        let (mut opened, kind) = (lock(&OPENED), (gpu.arch.clone(), gpu.topology));
        if let Some(known) = opened.iter().find(|known| known.kind == kind) {
            return Ok(known);
        }
        gpu.check_countable()?;
        let (mut library, path) = find(Some(&gpu.runtime))?;
        if !opened.is_empty() {
            library = open_copy(&path).map_err(|cause| AQLPROFILE.failure(cause.to_string()))?;
        }
        let mut new = Self { kind, library, agent: 0, busy: Mutex::new(()) };
        new.agent = new.register(gpu)?;
        let new = Box::leak(Box::new(new));
        opened.push(new);
        Ok(new)
    }

    fn register(&self, gpu: &Gpu) -> Result<u64, Error> {
        let Topology { xccs, shader_engines, compute_units, arrays_per_engine } = gpu.topology;
        let (name, mut agent) = (CString::new(&*gpu.arch).unwrap_or_default(), 0);
        let info = AgentInfo {
            arch: name.as_ptr(),
            xccs,
            shader_engines,
            compute_units,
            arrays_per_engine,
        };
        // SAFETY: the function has this type, and copies what it keeps of `info`.
        unsafe {
            self.call(gpu, "aqlprofile_register_agent", |f: RegisterAgent| f(&mut agent, &info))
        }?;
        Ok(agent)
    }

    /// # Safety
    /// `F` must be the type of the function `name`.
    pub unsafe fn call<F: Copy>(
        &self,
        gpu: &Gpu,
        name: &'static str,
        invoke: impl FnOnce(F) -> hsa_status_t,
    ) -> Result<(), Error> {
        // SAFETY: promised by the caller.
        let function = unsafe { self.library.function(name) }?;
        let _alone: MutexGuard<()> = lock(&self.busy);
        gpu.runtime.check(name, invoke(function))
    }

    /// A v1 or thread-trace call makes the library ask ROCr for itself, and abort if that fails.
    pub fn for_whole_interface(gpu: &Gpu) -> Result<&'static Self, Error> {
        let library = Self::of(gpu)?;
        // SAFETY: this is that extension's table.
        let table = unsafe {
            gpu.runtime.extension::<hsa_ven_amd_aqlprofile_pfn_t>(HSA_EXTENSION_AMD_AQLPROFILE)
        };
        table.map(|_| library).map_err(|_| Error::AqlprofileHidden)
    }

    /// Makes a v1 call twice: to learn the size of its command buffer, and with that buffer.
    pub fn with_commands(
        gpu: &Gpu,
        profile: &mut hsa_ven_amd_aqlprofile_profile_t,
        mut ask: impl FnMut(&mut hsa_ven_amd_aqlprofile_profile_t) -> Result<(), Error>,
    ) -> Result<Allocation, Error> {
        ask(profile)?;
        let commands = Allocation::new(gpu, Place::Commands, profile.command_buffer.size as usize)?;
        profile.command_buffer.ptr = commands.address();
        ask(profile).map(|()| commands)
    }

    /// The packet that lets counters which are already running see the work of its queue.
    pub fn enable_packet(gpu: &Gpu) -> Result<(Packet, Allocation), Error> {
        let (library, mut raw) = (Self::for_whole_interface(gpu)?, RawPacket([0; 64]));
        let mut profile =
            hsa_ven_amd_aqlprofile_profile_t { agent: gpu.agent(), ..Default::default() };
        // SAFETY: the function has this type.
        let commands = Self::with_commands(gpu, &mut profile, |profile| unsafe {
            let what = HSA_VEN_AMD_AQLPROFILE_INFO_ENABLE_CMD;
            library.call(gpu, "hsa_ven_amd_aqlprofile_get_info", |f: GetInfo| {
                f(profile, what, &mut raw)
            })
        })?;
        Ok((packet::vendor(raw), commands))
    }
}

/// Packets that the library has built. Dropping it frees their memory, so none may be in a queue.
pub struct Built {
    library: &'static Aqlprofile,
    handle: u64,
    delete: &'static str,
    /// Boxed, since the library keeps its address.
    pub arena: Box<Arena>,
}

impl Built {
    /// `invoke` gets the function `create`, where to put the handle, and the data for the callbacks.
    ///
    /// # Safety
    /// `F` must be the type of `create`, and `delete` must be the function that undoes it.
    pub unsafe fn new<F: Copy>(
        gpu: &Gpu,
        [create, delete]: [&'static str; 2],
        invoke: impl FnOnce(F, *mut u64, *mut c_void) -> hsa_status_t,
    ) -> Result<Self, Error> {
        let (library, mut handle) = (Aqlprofile::of(gpu)?, 0);
        let mut arena =
            Box::new(Arena { gpu: gpu.clone(), allocations: Vec::new(), failure: None });
        // SAFETY: promised by the caller.
        unsafe { library.call(gpu, create, |f| invoke(f, &mut handle, (&raw mut *arena).cast())) }
            .map_err(|error| arena.failure.take().unwrap_or(error))?;
        let mut built = Self { library, handle, delete, arena };
        built.arena.failure.take().map_or(Ok(built), Err)
    }

    /// Also fails if a callback did, which the library would ignore.
    ///
    /// # Safety
    /// `F` must be the type of the function `name`.
    pub unsafe fn call<F: Copy>(
        &mut self,
        name: &'static str,
        invoke: impl FnOnce(F, u64) -> hsa_status_t,
    ) -> Result<(), Error> {
        let gpu = self.arena.gpu.clone();
        // SAFETY: promised by the caller.
        let result = unsafe { self.library.call(&gpu, name, |f| invoke(f, self.handle)) };
        self.arena.failure.take().map_or(result, Err)
    }
}

impl Drop for Built {
    fn drop(&mut self) {
        // SAFETY: both functions that delete have this type, and the handle is deleted once.
        let _ = unsafe {
            self.call(self.delete, |delete: DeletePackets, handle| {
                delete(handle);
                HSA_STATUS_SUCCESS
            })
        };
    }
}

/// The memory that aqlprofile has asked for on behalf of one set of packets.
///
/// We free it ourselves: the library would do so as late as its own unloading, after ROCr's.
#[derive(Debug)]
pub struct Arena {
    gpu: Gpu,
    pub allocations: Vec<Allocation>,
    /// Says more than the status that the library passes on.
    failure: Option<Error>,
}

impl Arena {
    fn note(&mut self, result: Result<(), Error>) -> hsa_status_t {
        result.map_err(|error| self.failure = Some(error)).map_or(HSA_STATUS_ERROR, |()| 0)
    }

    /// # Safety
    /// `arena` must be what [`Built::new`] gave, and `address` writable.
    pub unsafe extern "C" fn allocate(
        address: *mut *mut c_void,
        bytes: u64,
        flags: u32,
        arena: *mut c_void,
    ) -> hsa_status_t {
        // SAFETY: promised by the caller.
        let (arena, address) = unsafe { (&mut *arena.cast::<Self>(), &mut *address) };
        let place = match (flags & HOST_ACCESS, flags & HINT) {
            (0, _) => Place::Device,
            (_, HINT_UNCACHED) => Place::Output,
            _ => Place::Commands,
        };
        let result = Allocation::new(&arena.gpu, place, bytes as usize).map(|allocation| {
            *address = allocation.address();
            arena.allocations.push(allocation);
        });
        arena.note(result)
    }

    pub extern "C" fn keep(_address: *mut c_void, _arena: *mut c_void) {}

    /// # Safety
    /// `arena` must be what [`Built::new`] gave, and both ranges valid on the host or the GPU.
    pub unsafe extern "C" fn copy(
        to: *mut c_void,
        from: *const c_void,
        bytes: usize,
        arena: *mut c_void,
    ) -> hsa_status_t {
        // SAFETY: promised by the caller.
        unsafe {
            let arena = &mut *arena.cast::<Self>();
            let result = match bytes {
                0 => Ok(()),
                _ => call!(arena.gpu.runtime, core.hsa_memory_copy_fn(to, from, bytes)),
            };
            arena.note(result)
        }
    }
}
