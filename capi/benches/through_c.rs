//! Evaluation through the C interface, beside the same from Rust.

#[path = "../tests/c_api/host.rs"]
mod host;

use std::{ffi::c_void, hint::black_box};
use wavetally::evaluator::{wt_evaluate, wt_evaluator};
use wavetally::status::{wt_error, wt_status};
use wavetally::values::wt_values;
use wavetally_engine::Options;
use wavetally_tests::timing::{beside_in_rounds, report};
use wavetally_tests::workloads::{Workload, synthetic_buffer};

type Evaluate = unsafe extern "C" fn(
    Option<&mut wt_evaluator>,
    usize,
    *const c_void,
    usize,
    u64,
    Option<&mut wt_values>,
    Option<&mut wt_error>,
) -> wt_status;

fn main() {
    println!("Evaluate one buffer with wt_evaluate; the yardstick is Program::evaluate");
    // Through a pointer, as a call into a shared library is.
    let evaluate: Evaluate = black_box(wt_evaluate);
    for (name, workload) in
        [("small", Workload::small()), ("l2", Workload::l2()), ("full", Workload::full())]
    {
        let (mut evaluator, program) =
            (host::evaluator(&workload), workload.compile(Options::default()));
        let (buffer, mut scratch) =
            (synthetic_buffer(program.buffer_bytes(), 1), program.scratch());
        let (data, mut values) = (buffer.as_ptr().cast(), wt_values::default());
        let times = beside_in_rounds(
            200,
            || {
                // SAFETY: the buffer has the length given.
                _ = unsafe {
                    evaluate(
                        Some(&mut evaluator),
                        0,
                        data,
                        buffer.len(),
                        0,
                        Some(&mut values),
                        None,
                    )
                }
            },
            || _ = black_box(program.evaluate(black_box(&buffer), &mut scratch)),
        );
        report(name, times, Some(1.1));
    }
}
