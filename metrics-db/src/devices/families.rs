//! The counter blocks of each architecture, as aqlprofile's v2 interface programs and reads them.

use wavetally_engine::Dim;

#[derive(Clone, Copy)]
pub enum Instances {
    Fixed(u32),
    /// One more than the compute units of an average shader array, and at most 16.
    PerComputeUnit,
}

#[derive(Clone, Copy)]
pub struct BlockRow {
    pub name: &'static str,
    pub id: u32,
    pub registers: u32,
    pub instances: Instances,
    /// The dimensions within one instance.
    pub within: &'static [Dim],
}

pub struct Family {
    /// What the names of its architectures start with.
    pub prefix: &'static str,
    pub blocks: &'static [&'static [BlockRow]],
    /// The SQ events behind `LOW_RES` and `HIGH_RES`.
    pub accumulators: Option<(u32, u32)>,
    pub sq_is_32_bit: bool,
    pub simds_per_cu: u32,
    pub wave_size: u32,
    pub waves_per_simd: u32,
    /// What its caches move and its compute units do in a cycle.
    pub widths: &'static [(&'static str, u32)],
}

const DIE: &[Dim] = &[];
const SE: &[Dim] = &[Dim::SE];
const SA: &[Dim] = &[Dim::SE, Dim::SA];
const WGP: &[Dim] = &[Dim::SE, Dim::SA, Dim::WGP];

const fn row(
    name: &'static str,
    id: u32,
    registers: u32,
    n: u32,
    within: &'static [Dim],
) -> BlockRow {
    BlockRow { name, id, registers, instances: Instances::Fixed(n), within }
}

const fn per_cu(name: &'static str, id: u32, registers: u32) -> BlockRow {
    BlockRow { name, id, registers, instances: Instances::PerComputeUnit, within: SE }
}

// Columns: name, id, registers, instances, dimensions within an instance.

const COMMON: &[BlockRow] = &[
    row("CPC", 0, 2, 1, DIE),
    row("CPF", 1, 2, 1, DIE),
    row("GRBM", 3, 2, 1, DIE),
    row("SPI", 5, 6, 1, SE),
];

const CDNA: &[BlockRow] = &[
    row("GDS", 2, 4, 1, DIE),
    row("GRBM_SE", 4, 4, 1, DIE),
    row("SQ", 6, 8, 1, SE),
    row("SQ_CS", 7, 8, 1, SE),
    row("SX", 9, 4, 1, SE),
    per_cu("TA", 10, 2),
    row("TCA", 11, 4, 32, DIE),
    per_cu("TCP", 13, 4),
    per_cu("TD", 14, 2),
    row("MCVML2", 19, 8, 1, DIE),
    row("ATCL2", 22, 2, 1, DIE),
    row("GCEA", 23, 2, 32, DIE),
];

const CDNA_1_2: &[BlockRow] =
    &[row("TCC", 12, 4, 32, DIE), row("ATC", 21, 4, 1, DIE), row("RPB", 24, 4, 1, DIE)];

const CDNA_3_4: &[BlockRow] =
    &[row("TCC", 12, 4, 16, DIE), row("ATC", 21, 4, 4, DIE), row("RPB", 24, 4, 4, DIE)];

const RDNA_2_3: &[BlockRow] = &[
    row("GDS", 2, 4, 1, DIE),
    row("SX", 9, 4, 1, SE),
    row("TA", 10, 2, 16, SE),
    row("GCEA", 23, 2, 16, DIE),
    row("GL2A", 28, 4, 32, DIE),
    row("GL2C", 29, 4, 32, DIE),
    row("GCR", 30, 2, 1, DIE),
    row("GUS", 31, 2, 1, DIE),
];

const RDNA_2: &[BlockRow] =
    &[row("SQ", 6, 8, 1, SE), row("GL1A", 26, 4, 8, SA), row("GL1C", 27, 4, 8, SA)];

const RDNA_3: &[BlockRow] = &[
    row("SQ", 6, 8, 1, WGP),
    row("TCP", 13, 4, 16, SA),
    row("GL1A", 26, 4, 4, SA),
    row("GL1C", 27, 4, 4, SA),
];

const RDNA_4: &[BlockRow] = &[
    // aqlprofile reports 16 registers, but aborts past the eighth.
    row("SQ", 6, 8, 1, WGP),
    row("TA", 10, 2, 2, WGP),
    row("TCP", 13, 4, 2, WGP),
    row("TD", 14, 2, 2, WGP),
    row("GCEA", 23, 2, 18, DIE),
    row("RPB", 24, 4, 1, DIE),
    row("SDMA", 25, 2, 2, DIE),
    row("GL1A", 26, 4, 1, SA),
    row("GL1C", 27, 4, 4, SA),
    row("GL2A", 28, 4, 4, DIE),
    row("GL2C", 29, 4, 16, DIE),
    row("GCR", 30, 2, 1, DIE),
    row("CPG", 40, 2, 1, DIE),
    row("RLC", 41, 2, 1, DIE),
    row("CHA", 42, 4, 1, DIE),
    row("CHC", 43, 4, 2, DIE),
    row("GC_UTCL1", 47, 4, 2, SE),
    row("GC_UTCL2", 48, 4, 1, DIE),
    row("GC_VML2", 49, 8, 1, DIE),
    row("GC_VML2_SPM", 50, 2, 1, DIE),
    row("GCEA_SE", 51, 2, 8, SE),
    row("GRBMH", 52, 2, 1, SE),
    row("SQG", 53, 8, 1, SE),
];

const fn cdna(prefix: &'static str, blocks: &'static [&'static [BlockRow]], high: u32) -> Family {
    Family {
        prefix,
        blocks,
        accumulators: Some((1, high)),
        sq_is_32_bit: false,
        simds_per_cu: 4,
        wave_size: 64,
        waves_per_simd: 8,
        widths: &[],
    }
}

const fn rdna(prefix: &'static str, blocks: &'static [&'static [BlockRow]]) -> Family {
    Family {
        prefix,
        blocks,
        accumulators: Some((1, 1)),
        sq_is_32_bit: true,
        simds_per_cu: 2,
        wave_size: 32,
        waves_per_simd: 16,
        widths: &[],
    }
}

const CDNA_1_WIDTHS: &[(&str, u32)] =
    &[("l1_line_bytes", 64), ("l2_line_bytes", 64), ("lds_bytes_per_cycle", 128)];

const CDNA_2_WIDTHS: &[(&str, u32)] = &[
    ("l1_line_bytes", 64),
    ("l2_line_bytes", 128),
    ("lds_bytes_per_cycle", 128),
    ("valu_flops_per_cycle", 128),
    ("mfma_f64_per_cycle", 256),
    ("mfma_f32_per_cycle", 256),
    ("mfma_f16_per_cycle", 1024),
    ("mfma_8_bit_per_cycle", 1024),
];

const CDNA_3_WIDTHS: &[(&str, u32)] = &[
    ("l1_line_bytes", 128),
    ("l2_line_bytes", 128),
    ("lds_bytes_per_cycle", 128),
    ("valu_flops_per_cycle", 128),
    ("mfma_f64_per_cycle", 256),
    ("mfma_f32_per_cycle", 256),
    ("mfma_f16_per_cycle", 2048),
    ("mfma_8_bit_per_cycle", 4096),
];

const CDNA_4_WIDTHS: &[(&str, u32)] = &[
    ("l1_line_bytes", 128),
    ("l2_line_bytes", 128),
    ("lds_bytes_per_cycle", 256),
    ("valu_flops_per_cycle", 128),
    ("mfma_f64_per_cycle", 128),
    ("mfma_f32_per_cycle", 256),
    ("mfma_f16_per_cycle", 4096),
    ("mfma_8_bit_per_cycle", 8192),
    ("mfma_f6f4_per_cycle", 16384),
];

pub const FAMILY_COUNT: usize = 7;

/// In the order of the columns of the built-in counter tables.
pub static FAMILIES: [Family; FAMILY_COUNT] = [
    Family {
        waves_per_simd: 10,
        widths: CDNA_1_WIDTHS,
        ..cdna("gfx908", &[COMMON, CDNA, CDNA_1_2], 158)
    },
    Family { widths: CDNA_2_WIDTHS, ..cdna("gfx90a", &[COMMON, CDNA, CDNA_1_2], 185) },
    Family { widths: CDNA_3_WIDTHS, ..cdna("gfx94", &[COMMON, CDNA, CDNA_3_4], 184) },
    Family { widths: CDNA_4_WIDTHS, ..cdna("gfx950", &[COMMON, CDNA, CDNA_3_4], 200) },
    Family { sq_is_32_bit: false, ..rdna("gfx10", &[COMMON, RDNA_2_3, RDNA_2]) },
    rdna("gfx11", &[COMMON, RDNA_2_3, RDNA_3]),
    Family { accumulators: None, ..rdna("gfx12", &[COMMON, RDNA_4]) },
];

/// Blocks that are written once, at the start of the buffer, but looked for in every XCC.
pub const MISPLACED: [&str; 4] = ["ATC", "RPB", "GC_UTCL2", "GC_VML2"];

/// SPI events from this number up are neither programmed nor read.
pub const FIRST_SKIPPED_SPI_EVENT: u32 = 1 << 24;

pub const SQ_ID: u32 = 6;
