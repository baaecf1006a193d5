//! Has its own panic handler, so the build fails with E0152 if any dependency links `std`.
#![no_std]

use core::alloc::{GlobalAlloc, Layout as Allocation};
use wavetally_engine::{Catalog, Definition, Layout, Options, Resolver};

unsafe extern "C" {
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    safe fn abort() -> !;
}

struct Malloc;

// SAFETY: C's allocator gives distinct blocks of the size and alignment asked for.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, block: Allocation) -> *mut u8 {
        // SAFETY: the size is a multiple of the alignment, as C requires.
        unsafe { aligned_alloc(block.align(), block.pad_to_align().size()) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Allocation) {
        // SAFETY: the pointer came from `aligned_alloc`.
        unsafe { free(pointer) }
    }
}

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// The prebuilt `alloc` refers to this, though nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

fn total_waves() -> Option<f64> {
    let device = wavetally_metrics_db::devices::named("mi210").ok()?;
    let mut catalog = Catalog::default();
    catalog.insert(Definition::counter("SQ_WAVES", "SQ", 4));
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let layout = Layout::new(&device, &[resolver.counter("SQ_WAVES").ok()?]).ok()?;
    let metric = resolver.metric("SQ_WAVES_sum").ok()?;
    let program = resolver.compile([&metric], &layout).ok()?;
    let buffer = [5u64.to_le_bytes(); 9];
    program.evaluate(buffer.as_flattened(), &mut program.scratch()).ok()?.get(0)?.to_f64s().next()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    i32::from(total_waves() != Some(40.0))
}
