//! The hardware counters, a row each.
//!
//! Columns: serial number, name, event number, kind, description. Event numbers are for gfx908,
//! gfx90a, gfx94x, gfx950, gfx10, gfx11 and gfx12, in that order. The description says what one
//! unit counts, or for cycles, when they are counted.

mod dispatch;
mod memory;
mod shader;

use super::kinds::Kind;
use crate::devices::FAMILY_COUNT;

/// The architecture has no such event.
pub const NO: u32 = u32::MAX;

/// The counters of the link from L2 to the fabric go by both prefixes. Rows use the first.
pub const FABRIC_PREFIXES: [&str; 2] = ["TCC_EA0_", "TCC_EA_"];

pub struct CounterRow {
    pub serial: u16,
    pub name: &'static str,
    pub events: [u32; FAMILY_COUNT],
    pub kind: &'static Kind,
    pub description: &'static str,
}

const fn row(
    serial: u16,
    name: &'static str,
    events: [u32; FAMILY_COUNT],
    kind: &'static Kind,
    description: &'static str,
) -> CounterRow {
    CounterRow { serial, name, events, kind, description }
}

pub const BLOCKS: &[(&str, &[CounterRow])] = &[
    ("GRBM", dispatch::GRBM),
    ("CPC", dispatch::CPC),
    ("CPF", dispatch::CPF),
    ("SPI", dispatch::SPI),
    ("SQ", shader::SQ),
    ("TA", memory::TA),
    ("TD", memory::TD),
    ("TCP", memory::TCP),
    ("TCA", memory::TCA),
    ("TCC", memory::TCC),
    ("GL2C", memory::GL2C),
];
