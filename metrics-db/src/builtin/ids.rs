//! Numbers for the built-in names: the same on every device, and in every release.
//!
//! Bits 4 to 14 hold the row's serial number, which is never changed or used again. Bit 3 marks
//! the older spelling of a fabric counter, and bits 0 to 2 an implied form such as `_sum`.

use super::{counters, metrics, older_spelling};
use alloc::{format, string::String};
use wavetally_engine::expr::Reduction;

/// Ids from here up are never given to a built-in name, so callers may use them for their own.
pub const FIRST_CUSTOM_ID: u16 = 1 << 15;

const SERIAL_SHIFT: u32 = 4;
const OLDER_SPELLING: u16 = 1 << 3;

fn counter_rows() -> impl Iterator<Item = (u16, &'static str)> {
    counters::BLOCKS.iter().flat_map(|block| block.1).map(|row| (row.serial, row.name))
}

fn metric_rows() -> impl Iterator<Item = (u16, &'static str)> {
    metrics::TABLES.iter().copied().flatten().map(|row| (row.serial, row.name))
}

fn counter_id(name: &str) -> Option<u16> {
    let [newer, older] = counters::FABRIC_PREFIXES;
    let event = name.strip_prefix(older);
    let is_it = |row: &str| row == name || (event.is_some() && row.strip_prefix(newer) == event);
    let (serial, _) = counter_rows().find(|row| is_it(row.1))?;
    Some(serial << SERIAL_SHIFT | event.map_or(0, |_| OLDER_SPELLING))
}

/// The id of a built-in counter or metric, or of a form such as `TCC_HIT_sum`. It is never 0.
pub fn id(name: &str) -> Option<u16> {
    let metric = metric_rows().find(|row| row.1 == name).map(|row| row.0 << SERIAL_SHIFT);
    metric.or_else(|| counter_id(name)).or_else(|| {
        let (stem, suffix) = name.rsplit_once('_')?;
        let (form, _) = (1..).zip(Reduction::ALL).find(|(_, form)| form.name() == suffix)?;
        Some(counter_id(stem)? | form)
    })
}

/// The built-in name that has this [`id`].
pub fn name(id: u16) -> Option<String> {
    let serial = id >> SERIAL_SHIFT;
    let Some((_, counter)) = counter_rows().find(|row| row.0 == serial) else {
        return metric_rows().find(|row| row.0 << SERIAL_SHIFT == id).map(|row| row.1.into());
    };
    let counter = if id & OLDER_SPELLING == 0 { counter.into() } else { older_spelling(counter)? };
    match usize::from(id % OLDER_SPELLING).checked_sub(1) {
        None => Some(counter),
        Some(form) => Some(format!("{counter}_{}", Reduction::ALL.get(form)?)),
    }
}
