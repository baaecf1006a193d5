//! The derived metrics.
//!
//! Columns: serial number, name, kind, description, and a formula for each set of architectures.
//! Lower-case metrics never refer to AMD's, which a user's file may replace.

mod amd;
mod compute;
mod memory;

use super::kinds::Kind;

/// A set of architectures: a bit for each column of the counter tables.
pub type Archs = u8;

pub const GFX908: Archs = 1;
pub const GFX90A: Archs = 1 << 1;
pub const GFX94X: Archs = 1 << 2;
pub const GFX950: Archs = 1 << 3;
pub const GFX10: Archs = 1 << 4;
pub const GFX11: Archs = 1 << 5;
pub const GFX12: Archs = 1 << 6;
pub const CDNA_1_2: Archs = GFX908 | GFX90A;
pub const CDNA_3_UP: Archs = GFX94X | GFX950;
pub const CDNA_2_UP: Archs = GFX90A | CDNA_3_UP;
pub const CDNA: Archs = GFX908 | CDNA_2_UP;
pub const GFX10_11: Archs = GFX10 | GFX11;
pub const RDNA: Archs = GFX10_11 | GFX12;
pub const ALL: Archs = CDNA | RDNA;

pub struct MetricRow {
    pub serial: u16,
    pub name: &'static str,
    pub kind: &'static Kind,
    pub description: &'static str,
    pub formulas: &'static [(Archs, &'static str)],
    pub peak: Option<&'static str>,
    /// Where the kind's upper bound does not hold.
    pub unbounded_on: Archs,
}

const fn row(
    serial: u16,
    name: &'static str,
    kind: &'static Kind,
    description: &'static str,
    formulas: &'static [(Archs, &'static str)],
) -> MetricRow {
    MetricRow { serial, name, kind, description, formulas, peak: None, unbounded_on: 0 }
}

impl MetricRow {
    const fn peak(self, peak: &'static str) -> Self {
        Self { peak: Some(peak), ..self }
    }

    /// gfx950 can issue two vector instructions at once.
    const fn dual_issue(self) -> Self {
        Self { unbounded_on: GFX950, ..self }
    }
}

pub const TABLES: &[&[MetricRow]] = &[amd::ROWS, compute::ROWS, memory::ROWS];
