//! ROCr's functions, from its library or from the table that it gives a tool.

use crate::library::{Installed, Library, Wanted, file_of};
use crate::sys::*;
use crate::{Error, driver};
use std::ffi::{CStr, c_void};
use std::{fmt, path::PathBuf, sync::Arc};

/// Calls a function of a table, such as `core.hsa_init_fn()`, and turns its status into a result.
macro_rules! call {
    ($runtime:expr, $table:ident.$function:ident($($argument:expr),* $(,)?)) => {{
        let name = stringify!($function).trim_end_matches("_fn");
        match $runtime.tables().$table.$function {
            Some(function) => $runtime.check(name, function($($argument),*)),
            None => Err($crate::Error::MissingFunction(name)),
        }
    }};
}

const ROCR: Wanted = Wanted {
    names: &["libhsa-runtime64.so.1", "libhsa-runtime64.so"],
    variable: "WAVETALLY_HSA_LIB",
};

#[derive(Default)]
pub(crate) struct Tables {
    pub core: CoreApiTable,
    pub amd: AmdExtTable,
    /// All null in a ROCr that cannot sample.
    pub sampling: PcSamplingExtTable,
    pub loader: hsa_ven_amd_loader_1_01_pfn_t,
    ticks_per_second: u64,
    /// Set if we called `hsa_init`.
    owned: bool,
}

/// A running ROCr. Clones share it.
#[derive(Clone)]
pub struct Runtime(Arc<Tables>);

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Runtime")
    }
}

/// A function that is missing stays null, and is named when it is called.
fn exports(library: Library) -> Tables {
    let mut tables = Tables::default();
    macro_rules! export {
        ($table:ident: $($function:ident)*) => {$(
            let name = stringify!($function).trim_end_matches("_fn");
            // SAFETY: a table's field has the type of the export that it is named after.
            tables.$table.$function = unsafe { library.function(name) }.ok();
        )*};
    }
    export!(core: hsa_init_fn hsa_shut_down_fn hsa_status_string_fn hsa_system_get_info_fn
        hsa_system_get_major_extension_table_fn hsa_iterate_agents_fn hsa_agent_get_info_fn
        hsa_queue_create_fn hsa_queue_destroy_fn hsa_queue_load_read_index_scacquire_fn
        hsa_queue_add_write_index_relaxed_fn hsa_signal_destroy_fn hsa_signal_store_screlease_fn
        hsa_signal_wait_scacquire_fn hsa_memory_copy_fn);
    export!(amd: hsa_amd_agent_iterate_memory_pools_fn hsa_amd_memory_pool_get_info_fn
        hsa_amd_memory_pool_allocate_fn hsa_amd_memory_pool_free_fn hsa_amd_agents_allow_access_fn
        hsa_amd_signal_create_fn hsa_amd_queue_set_priority_fn 
        hsa_amd_spm_release_fn hsa_amd_spm_set_dest_buffer_fn);
    export!(sampling: hsa_ven_amd_pcs_iterate_configuration_fn hsa_ven_amd_pcs_create_from_id_fn
        hsa_ven_amd_pcs_start_fn hsa_ven_amd_pcs_flush_fn hsa_ven_amd_pcs_stop_fn
        hsa_ven_amd_pcs_destroy_fn);
    tables
}

/// Copies as much of a table as both sides know. What ROCr lacks stays null.
///
/// # Safety
/// `table` must start with a version whose minor number is its size in bytes.
unsafe fn copy_table<T: Default>(
    name: &'static str,
    major: u32,
    table: *const T,
) -> Result<T, Error> {
    // SAFETY: promised by the caller.
    let version = unsafe { table.cast::<ApiTableVersion>().read() };
    if version.major_id != major {
        return Err(Error::Table(name, version.major_id));
    }
    let (mut copy, bytes) = (T::default(), size_of::<T>().min(version.minor_id as usize));
    // SAFETY: both have at least `bytes` bytes, and the fields are nullable pointers.
    unsafe { (&raw mut copy).cast::<u8>().copy_from(table.cast(), bytes) };
    Ok(copy)
}

impl Runtime {
    /// Opens ROCr and starts it, or joins the one that this process runs already.
    pub fn open() -> Result<Self, Error> {
        let loaded = Library::loaded(ROCR.names[0]);
        let runtime = Self(Arc::new(exports(loaded.map_or_else(|| ROCR.open(None), Ok)?)));
        // SAFETY: `hsa_init` has no preconditions.
        unsafe { call!(runtime, core.hsa_init_fn()) }
            .map_err(|error| driver::check_access().err().unwrap_or(error))?;
        runtime.started(true)
    }

    /// Uses the table that ROCr gave `OnLoad`, as it is now.
    ///
    /// # Safety
    /// `table` must be that table, and the result must not be used after `OnUnload` returns.
    pub(crate) unsafe fn from_table(table: *const HsaApiTable) -> Result<Self, Error> {
        // SAFETY: every release starts the table with such a version.
        let root = unsafe {
            let major = (*table).version.major_id.clamp(2, 3);
            copy_table("root", major, table)?
        };
        let mut tables = Tables::default();
        // SAFETY: so does each table that it points to. The first two are always there.
        unsafe {
            tables.core = copy_table("core", 2, root.core_)?;
            tables.amd = copy_table("AMD", 2, root.amd_ext_)?;
            if !root.pc_sampling_ext_.is_null() {
                tables.sampling =
                    copy_table("sampling", 1, root.pc_sampling_ext_).unwrap_or_default();
            }
        }
        Self(Arc::new(tables)).started(false)
    }

    fn started(mut self, owned: bool) -> Result<Self, Error> {
        let ticks_per_second = self.info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY);
        // SAFETY: this is the loader's table.
        let loader = unsafe { self.extension(HSA_EXTENSION_AMD_LOADER) };
        if let Some(tables) = Arc::get_mut(&mut self.0) {
            tables.owned = owned;
            (tables.loader, tables.ticks_per_second) = (loader?, ticks_per_second?);
        }
        Ok(self)
    }

    /// # Safety
    /// `T` must be the table of version 1 of that extension.
    pub(crate) unsafe fn extension<T: Default>(&self, extension: u32) -> Result<T, Error> {
        let mut table = T::default();
        let (id, bytes, to) = (extension as u16, size_of::<T>(), (&raw mut table).cast());
        // SAFETY: ROCr writes at most `bytes` bytes of that table.
        unsafe { call!(self, core.hsa_system_get_major_extension_table_fn(id, 1, bytes, to)) }?;
        Ok(table)
    }

    /// ROCr's file and version.
    pub fn installed(&self) -> Installed {
        let [major, minor] = self.version();
        let path = self.file().unwrap_or_default();
        Installed { path: path.canonicalize().unwrap_or(path), version: format!("{major}.{minor}") }
    }

    /// That of AMD's extensions, since HSA's own never changes. ROCr 6.3.3 has 1.6.
    pub(crate) fn version(&self) -> [u64; 2] {
        [HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR, HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR]
            .map(|attribute| self.info(attribute).unwrap_or_default())
    }

    pub(crate) fn file(&self) -> Option<PathBuf> {
        file_of(self.0.core.hsa_init_fn? as *const c_void)
    }

    /// The time on the clock that dispatches are timed by.
    pub fn now_ns(&self) -> u64 {
        self.nanoseconds(self.info(HSA_SYSTEM_INFO_TIMESTAMP).unwrap_or_default())
    }

    pub(crate) fn nanoseconds(&self, ticks: u64) -> u64 {
        match self.0.ticks_per_second {
            0 | 1_000_000_000 => ticks,
            rate => (u128::from(ticks) * 1_000_000_000 / u128::from(rate)) as u64,
        }
    }

    pub(crate) fn ticks(&self, duration: std::time::Duration) -> u64 {
        (duration.as_secs_f64() * self.0.ticks_per_second as f64) as u64
    }

    /// Only for attributes that are integers.
    fn info(&self, attribute: hsa_system_info_t) -> Result<u64, Error> {
        let mut value = 0u64;
        // SAFETY: no integer attribute is wider than `value`.
        unsafe { call!(self, core.hsa_system_get_info_fn(attribute, (&raw mut value).cast())) }?;
        Ok(value)
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.0
    }

    pub(crate) fn check(&self, function: &'static str, status: hsa_status_t) -> Result<(), Error> {
        if status == HSA_STATUS_SUCCESS {
            return Ok(());
        }
        let mut text = c"unknown".as_ptr();
        // SAFETY: ROCr leaves `text` alone, or points it to a static C string.
        let text = unsafe {
            self.0.core.hsa_status_string_fn.map(|describe| describe(status, &mut text));
            CStr::from_ptr(text).to_string_lossy()
        };
        let meaning = text.split(':').next().unwrap_or_default().into();
        Err(Error::Call { function, status, meaning })
    }
}

impl Drop for Tables {
    fn drop(&mut self) {
        if let Some(shut_down) = self.core.hsa_shut_down_fn.filter(|_| self.owned) {
            // SAFETY: this answers our `hsa_init`, and all that we made has held this value.
            unsafe { shut_down() };
        }
    }
}

/// The callback for ROCr's iterations.
///
/// # Safety
/// `list` must point to a `Vec<T>` that nothing else is using.
pub(crate) unsafe extern "C" fn push<T>(item: T, list: *mut c_void) -> hsa_status_t {
    // SAFETY: promised by the caller.
    unsafe { (*list.cast::<Vec<T>>()).push(item) };
    HSA_STATUS_SUCCESS
}
