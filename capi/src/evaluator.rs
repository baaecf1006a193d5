//! Turning counts into values, with no GPU.

use crate::ffi::{self, array, create, given, guard, read};
use crate::inputs::{Gatherer, Inputs, wt_sdk_records};
use crate::profile::wt_profile;
use crate::status::{Failure, wt_error, wt_status};
use crate::values::{PassResults, Results, wt_values};
use std::{ffi::c_void, sync::Arc};
use wavetally_engine::SLOT_BYTES;
use wavetally_engine::collect::{Header, Joiner};

const _: () = assert!(cfg!(target_endian = "little"), "arrays of counts are read as raw buffers");

/// The working memory for one profile. Each thread needs its own.
pub struct wt_evaluator {
    passes: PassResults,
    inputs: Arc<Inputs>,
    results: Results,
    gatherer: Gatherer,
}

/// What one pass counted. It will never grow.
#[repr(C)]
pub struct wt_buffer {
    /// aqlprofile's output buffer.
    pub data: *const c_void,
    /// Its size.
    pub bytes: usize,
    /// The time that it covers.
    pub duration_ns: u64,
}

/// Makes an evaluator. It allocates all that evaluation needs.
#[unsafe(no_mangle)]
pub extern "C" fn wt_evaluator_create(
    profile: Option<&wt_profile>,
    out: Option<&mut *mut wt_evaluator>,
    error: Option<&mut wt_error>,
) -> wt_status {
    create(out, error, || {
        let wt_profile { profile, inputs, input_infos, .. } = given(profile, "profile")?;
        Ok(wt_evaluator {
            passes: PassResults::new(profile.clone())?,
            results: Results::new(&inputs.program, 0..)?,
            gatherer: Gatherer::new(&inputs.layout, input_infos.iter().map(|it| it.id).collect()),
            inputs: inputs.clone(),
        })
    })
}

/// Computes the metrics of one pass from aqlprofile's output buffer, which may have any alignment.
/// Rates are over `duration_ns`, and undefined if that is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wt_evaluate(
    evaluator: Option<&mut wt_evaluator>,
    pass: usize,
    buffer: *const c_void,
    bytes: usize,
    duration_ns: u64,
    values: Option<&mut wt_values>,
    error: Option<&mut wt_error>,
) -> wt_status {
    guard(error, || {
        let (this, values) = (given(evaluator, "evaluator")?, given(values, "values")?);
        // SAFETY: the header's rule for arrays.
        let buffer = unsafe { array(buffer.cast(), bytes, "buffer") }?;
        *values = this.passes.evaluate(pass, buffer, duration_ns)?;
        Ok(())
    })
}

/// Computes the metrics that are too large for one pass, if any, from a buffer for each pass. Rates
/// are over the mean duration. Unlike the other ways to evaluate, this allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wt_evaluate_split(
    evaluator: Option<&mut wt_evaluator>,
    buffers: *const wt_buffer,
    buffer_count: usize,
    values: Option<&mut wt_values>,
    error: Option<&mut wt_error>,
) -> wt_status {
    guard(error, || {
        let (this, values) = (&mut given(evaluator, "evaluator")?.passes, given(values, "values")?);
        // SAFETY: the header's rule for arrays.
        let buffers = unsafe { array(buffers, buffer_count, "buffers") }?;
        let sizes: Vec<_> =
            this.profile.passes().iter().map(|it| it.layout.buffer_bytes()).collect();
        if !buffers.iter().map(|buffer| &buffer.bytes).eq(&sizes) {
            let message = format_args!("give a buffer for each pass, of {sizes:?} bytes");
            return Err(Failure::new(wt_status::WT_ERROR_SIZE, message));
        }
        (this.joiner, *values) = (Joiner::default(), wt_values::default());
        for (pass, buffer) in buffers.iter().enumerate() {
            let header = Header { end_ns: buffer.duration_ns, ..Header::default() };
            // SAFETY: as above.
            let data = unsafe { array(buffer.data.cast(), buffer.bytes, "data") }?;
            *values = this.join(&header, pass, data)?.map_or(*values, |(_, joined)| joined);
        }
        Ok(())
    })
}

/// Computes every metric from plain counts: all the numbers of input 0, then those of input 1, and
/// so on, each in the order of its shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wt_evaluate_counts(
    evaluator: Option<&mut wt_evaluator>,
    counts: *const u64,
    count: usize,
    duration_ns: u64,
    values: Option<&mut wt_values>,
    error: Option<&mut wt_error>,
) -> wt_status {
    guard(error, || {
        let (this, values) = (given(evaluator, "evaluator")?, given(values, "values")?);
        // SAFETY: the header's rule for arrays.
        let slots = unsafe { array(counts.cast::<[u8; SLOT_BYTES]>(), count, "counts") }?;
        let needed = this.inputs.program.buffer_bytes() / SLOT_BYTES;
        if count != needed {
            let message = format_args!("got {count} counts, but the inputs have {needed}");
            return Err(Failure::new(wt_status::WT_ERROR_SIZE, message));
        }
        *values = this.results.evaluate(&this.inputs.program, slots.as_flattened(), duration_ns)?;
        Ok(())
    })
}

/// Computes every metric from the rocprofiler-sdk records of one dispatch or sample. Every instance
/// of every input must come exactly once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wt_evaluate_records(
    evaluator: Option<&mut wt_evaluator>,
    records: Option<&wt_sdk_records>,
    duration_ns: u64,
    values: Option<&mut wt_values>,
    error: Option<&mut wt_error>,
) -> wt_status {
    guard(error, || {
        let (this, values) = (given(evaluator, "evaluator")?, given(values, "values")?);
        // SAFETY: the header's rule for arrays.
        let buffer =
            unsafe { this.gatherer.gather(&this.inputs.layout, read(records, "records")?) }?;
        *values = this.results.evaluate(&this.inputs.program, buffer, duration_ns)?;
        Ok(())
    })
}

/// Frees an evaluator.
#[unsafe(no_mangle)]
pub extern "C" fn wt_evaluator_destroy(evaluator: Option<Box<wt_evaluator>>) {
    ffi::destroy(evaluator);
}
