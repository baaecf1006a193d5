//! What a program without `std` must bring: an allocator and a panic handler. With a handler of
//! its own, the build fails with E0152 if any dependency links `std`.

use core::alloc::{GlobalAlloc, Layout};

#[link(name = "c")]
unsafe extern "C" {
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    safe fn abort() -> !;
}

struct Malloc;

// SAFETY: C's allocator gives distinct blocks of the size and alignment asked for.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, block: Layout) -> *mut u8 {
        // SAFETY: the size is a multiple of the alignment, as C requires.
        unsafe { aligned_alloc(block.align(), block.pad_to_align().size()) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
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

/// Likewise.
#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    abort()
}
