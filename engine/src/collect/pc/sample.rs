//! One decoded sample.

/// The names of [`Snapshot::instruction_type`], as rocprofiler-sdk has them.
#[rustfmt::skip]
pub const INSTRUCTION_TYPES: [&str; 14] = [
    "valu", "matrix", "scalar", "tex", "lds", "flat", "export", "message", "barrier",
    "branch_not_taken", "branch_taken", "jump", "other", "no_inst",
];

/// The names of [`Snapshot::stall_reason`], as rocprofiler-sdk has them. gfx9 never gives the last.
#[rustfmt::skip]
pub const STALL_REASONS: [&str; 9] = [
    "no_instruction_available", "alu_dependency", "waitcnt", "internal_instruction", "barrier_wait",
    "arbiter_not_win", "arbiter_win_ex_stall", "other_wait", "sleep_wait",
];

/// The first two snapshot registers of a stochastic sample on gfx9.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snapshot(pub [u32; 2]);

impl Snapshot {
    /// Whether the hardware caught a wave. If not, the rest of the sample means nothing.
    #[inline]
    pub fn is_valid(self) -> bool {
        self.0[0] & (1 | 1 << 26) == 1
    }

    /// Whether the wave issued an instruction in that cycle.
    #[inline]
    pub fn issued(self) -> bool {
        self.0[0] & 2 != 0
    }

    /// What it issued, as a position in [`INSTRUCTION_TYPES`].
    pub fn instruction_type(self) -> Option<usize> {
        Some((self.0[0] >> 3 & 15) as usize)
            .filter(|&at| self.issued() && at < INSTRUCTION_TYPES.len())
    }

    /// Why it did not, as a position in [`STALL_REASONS`].
    #[inline]
    pub fn stall_reason(self) -> Option<usize> {
        (!self.issued()).then_some(self.reason_bits())
    }

    #[inline]
    pub(super) fn reason_bits(self) -> usize {
        (self.0[0] >> 7 & 7) as usize
    }

    /// The waves on its compute unit.
    pub fn waves(self) -> u32 {
        self.0[1] & 63
    }
}

/// Where one wave was at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PcSample {
    /// The [`CodeObject::id`](super::CodeObject::id), or 0 if the address lies in none.
    pub code_object: u64,
    /// From the code object's base, or else the address itself.
    pub offset: u64,
    /// The lanes that were active.
    pub exec_mask: u64,
    /// On the system clock.
    pub timestamp_ns: u64,
    /// The id of its dispatch and that of its kernel, if the ring slot was known.
    pub dispatch: Option<(u64, u64)>,
    /// Its workgroup's position in the grid.
    pub workgroup: [u32; 3],
    /// The `HW_ID` register: from bit 0, 4 bits of wave slot, 2 of SIMD, 2 of pipe, 4 of compute
    /// unit, 1 of shader array and 3 of shader engine.
    pub hardware_id: u32,
    /// Its number within the workgroup.
    pub wave: u8,
    /// The compute die.
    pub xcc: u8,
    /// Only for a stochastic sample.
    pub snapshot: Option<Snapshot>,
}

impl PcSample {
    /// Unset for a stochastic sample that caught no wave.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.snapshot.is_none_or(Snapshot::is_valid)
    }
}
