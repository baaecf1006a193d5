//! Plans and evaluates a built-in metric without `std`. The counts are synthetic.
#![no_std]
#![no_main]

extern crate alloc;

mod runtime;

use alloc::{boxed::Box, format, string::String, vec};
use core::error::Error;
use wavetally_engine::collect::Profile;
use wavetally_engine::{Options, Resolver, SLOT_BYTES};
use wavetally_metrics_db::{builtin, devices};

fn hit_rate() -> Result<String, Box<dyn Error>> {
    let device = devices::named("mi300x")?;
    let catalog = builtin::catalog(&device);
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let profile = Profile::new(&mut resolver, ["l2_hit_rate"])?;
    let pass = &profile.passes()[0];

    // Three hits for every miss, where aqlprofile would have put them.
    let mut slots = vec![[0; SLOT_BYTES]; pass.layout.buffer_bytes() / SLOT_BYTES];
    for placement in pass.layout.placements() {
        let count: u64 = if placement.counter.name == "TCC_HIT" { 3 } else { 1 };
        placement.slots().for_each(|slot| slots[slot] = count.to_le_bytes());
    }

    let program = &pass.metrics.program;
    let mut scratch = program.scratch();
    let values = program.evaluate(slots.as_flattened(), &mut scratch)?;
    let rate = values.get(0).and_then(|value| value.to_f64s().next()).ok_or("no value")?;
    Ok(format!("l2_hit_rate {rate}\n"))
}

unsafe extern "C" {
    fn write(file: i32, bytes: *const u8, count: usize) -> isize;
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let (status, text) =
        hit_rate().map_or_else(|error| (1, format!("{error}\n")), |text| (0, text));
    // SAFETY: the bytes are those of `text`.
    unsafe { write(1 + status, text.as_ptr(), text.len()) };
    status
}
