//! The functions that ROCr calls in place of its own. None unwinds, and when we cannot measure,
//! each does just what the application asked.

use super::Shared;
use super::lane::{Lane, THREAD};
use super::station::Station;
use crate::sys::*;
use crate::{Error, lock};
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use wavetally_engine::collect::Packet;

/// ROCr gives its hooks no context. A later `hsa_init` replaces this.
static ACTIVE: Mutex<Option<Arc<Shared>>> = Mutex::new(None);

type OnQueueError = Option<unsafe extern "C" fn(hsa_status_t, *mut hsa_queue_t, *mut c_void)>;
type CreateQueue = unsafe extern "C" fn(
    hsa_agent_t,
    u32,
    u32,
    OnQueueError,
    *mut c_void,
    u32,
    u32,
    *mut *mut hsa_queue_t,
) -> hsa_status_t;

/// # Safety
/// `table` must be the core table that `shared` was copied from.
pub unsafe fn install(table: *mut CoreApiTable, shared: Arc<Shared>) -> Result<(), Error> {
    let tables = shared.runtime.tables();
    // The last of those that we patch; a copy has it only if the table is long enough.
    tables.core.hsa_executable_freeze_fn.ok_or(Error::MissingFunction("hsa_executable_freeze"))?;
    if tables
        .core
        .hsa_queue_create_fn
        .is_some_and(|f| std::ptr::fn_addr_eq(f, create_queue as CreateQueue))
    {
        return Err(Error::AlreadyInstalled);
    }
    *lock(&ACTIVE) = Some(shared);
    // SAFETY: the table has these fields, and no other thread uses it during `OnLoad`.
    unsafe {
        (*table).hsa_queue_create_fn = Some(create_queue);
        (*table).hsa_queue_destroy_fn = Some(destroy_queue);
        (*table).hsa_executable_freeze_fn = Some(freeze);
        (*table).hsa_executable_destroy_fn = Some(destroy_executable);
    }
    Ok(())
}

fn hook(body: impl FnOnce(&Shared) -> Option<hsa_status_t>) -> hsa_status_t {
    let shared = lock(&ACTIVE).clone();
    let status = catch_unwind(AssertUnwindSafe(|| body(shared.as_ref()?)));
    status.ok().flatten().unwrap_or(HSA_STATUS_ERROR)
}

unsafe extern "C" fn create_queue(
    agent: hsa_agent_t,
    slots: u32,
    kind: u32,
    on_error: OnQueueError,
    data: *mut c_void,
    scratch: u32,
    lds: u32,
    queue: *mut *mut hsa_queue_t,
) -> hsa_status_t {
    // SAFETY: both of ROCr's functions get the application's own arguments.
    let create =
        |f: CreateQueue| unsafe { f(agent, slots, kind, on_error, data, scratch, lds, queue) };
    hook(|shared| {
        let station = shared.stations.iter().find(|station| station.gpu.handle == agent.handle);
        // SAFETY: `queue` is where `create` puts the queue.
        let wrap = |station| unsafe { shared.intercept(station, kind, create, queue) };
        let wrapped = station.map_or(Ok(false), wrap);
        if matches!(wrapped, Ok(true)) {
            return Some(HSA_STATUS_SUCCESS);
        }
        let status = create(shared.runtime.tables().core.hsa_queue_create_fn?);
        if let (Some(station), Err(error), HSA_STATUS_SUCCESS) = (station, wrapped, status) {
            station.trouble(&error);
        }
        Some(status)
    })
}

impl Shared {
    /// Makes an intercepted queue, or says that the GPU is left alone.
    ///
    /// # Safety
    /// When `create` succeeds, it must have put a queue in `queue`.
    unsafe fn intercept(
        &self,
        station: &Arc<Station>,
        kind: u32,
        create: impl Fn(CreateQueue) -> hsa_status_t,
        queue: *mut *mut hsa_queue_t,
    ) -> Result<bool, Error> {
        const NAME: &str = "hsa_amd_queue_intercept_create";
        let Some((order, first)) = station.attach()? else { return Ok(false) };
        if kind == HSA_QUEUE_TYPE_COOPERATIVE {
            return Err(Error::CooperativeQueue);
        }
        let runtime = &self.runtime;
        let function = runtime.tables().amd.hsa_amd_queue_intercept_create_fn;
        runtime.check(NAME, create(function.ok_or(Error::MissingFunction(NAME))?))?;
        // SAFETY: the queue was just made, and the lane is kept until it has been destroyed.
        unsafe {
            let queue = *queue;
            let registered =
                Lane::start(station, (*queue).id, order, first).and_then(|(lane, thread)| {
                    let mut followers = lock(&self.followers);
                    followers.retain(|thread| !thread.is_finished());
                    followers.push(thread);
                    let lane = Arc::new(lane);
                    let data = Arc::as_ptr(&lane).cast_mut().cast();
                    call!(runtime, amd.hsa_amd_async_function_fn(Some(mark_handler_thread), data))?;
                    call!(runtime, amd.hsa_amd_profiling_set_profiler_enabled_fn(queue, 1))?;
                    call!(
                        runtime,
                        amd.hsa_amd_queue_intercept_register_fn(queue, Some(rewrite), data)
                    )?;
                    lock(&self.lanes).insert(queue.addr(), lane);
                    Ok(true)
                });
            registered.inspect_err(|_| drop(call!(runtime, core.hsa_queue_destroy_fn(queue))))
        }
    }
}

extern "C" fn mark_handler_thread(_: *mut c_void) {
    THREAD.set(0);
}

unsafe extern "C" fn rewrite(
    packets: *const c_void,
    count: u64,
    first_index: u64,
    lane: *mut c_void,
    writer: hsa_amd_queue_intercept_packet_writer,
) {
    let Some(writer) = writer else { return };
    // SAFETY: ROCr lends `count` packets, and gives back the lane that was registered.
    let (packets, lane) = unsafe {
        (
            std::slice::from_raw_parts(packets.cast::<Packet>(), count as usize),
            &*lane.cast::<Lane>(),
        )
    };
    // SAFETY: the writer is called during this call and on this thread.
    let write =
        |packets: &[Packet]| unsafe { writer(packets.as_ptr().cast(), packets.len() as u64) };
    if catch_unwind(AssertUnwindSafe(|| lane.rewrite(packets, first_index, write))).is_err() {
        write(packets);
    }
}

unsafe extern "C" fn destroy_queue(queue: *mut hsa_queue_t) -> hsa_status_t {
    hook(|shared| {
        let lane = lock(&shared.lanes).remove(&queue.addr());
        // The application's signal fires before the counters are read.
        lane.iter().for_each(|lane| lane.drain());
        // SAFETY: this is the application's own call.
        let status = unsafe { shared.runtime.tables().core.hsa_queue_destroy_fn?(queue) };
        match lane {
            Some(lane) if status == HSA_STATUS_SUCCESS => lane.close(true),
            Some(lane) => drop(lock(&shared.lanes).insert(queue.addr(), lane)),
            None => {}
        }
        Some(status)
    })
}

unsafe extern "C" fn freeze(executable: hsa_executable_t, options: *const c_char) -> hsa_status_t {
    hook(|shared| {
        // SAFETY: this is the application's own call.
        let status =
            unsafe { shared.runtime.tables().core.hsa_executable_freeze_fn?(executable, options) };
        if status == HSA_STATUS_SUCCESS {
            for station in &shared.stations {
                station.load(executable).unwrap_or_else(|error| station.trouble(&error));
            }
        }
        Some(status)
    })
}

unsafe extern "C" fn destroy_executable(executable: hsa_executable_t) -> hsa_status_t {
    hook(|shared| {
        shared.stations.iter().for_each(|station| station.unload(executable));
        // SAFETY: this is the application's own call.
        Some(unsafe { shared.runtime.tables().core.hsa_executable_destroy_fn?(executable) })
    })
}
