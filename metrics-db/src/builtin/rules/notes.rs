//! What is worth knowing of a kernel, whatever its limit.

use super::{RuleRow, rule};
use wavetally_engine::rule::RuleKind::Note;

#[rustfmt::skip]
mod findings {
    use super::*;

    pub const DEAD_COUNTERS: RuleRow = RuleRow {
        when: &["dead_counters > 0"],
        evidence: &[["dead_counters", "", "counts that read 0 although work ran: {}"]],
        ..rule(Note, "dead-counters", "counters that do not count",
            "Profile again, on a Radeon at the power level profile_standard (`sudo amd-smi set --perf-level STABLE_STD`).")
    };
    pub const OUTLIER: RuleRow = RuleRow {
        // A larger launch may take longer.
        unless: &["most(duration_ns) < 2 * second_longest_ns * most(workgroups) / least(workgroups)"],
        gain_ns: Some("most(duration_ns) - second_longest_ns"),
        evidence: &[["most(duration_ns)", "", "one dispatch takes {}"], ["second_longest_ns", "ns", "the next longest {}"]],
        ..rule(Note, "outlier-dispatch", "one dispatch is far slower",
            "Warm the kernel up, or leave that dispatch out: a first call pays for page faults and cold caches.")
    };
    pub const CONFLICTS: RuleRow = rule(Note, "lds-conflicts", "LDS bank conflicts",
        "Pad rows, or permute indexes, so that neighbouring lanes use different banks.");
    pub const UNCOALESCED: RuleRow = rule(Note, "uncoalesced", "uncoalesced accesses",
        "Let neighbouring lanes access neighbouring addresses, or gather through LDS.");
    pub const ATOMICS: RuleRow = rule(Note, "atomics", "costly atomics",
        "Combine values within a wave or a workgroup first, and spread the rest over more addresses.");
    pub const DIVERGENCE: RuleRow = rule(Note, "divergence", "idle lanes",
        "Let the lanes of a wave take the same branches, and make workgroups a multiple of the wave size.");
    pub const SCRATCH: RuleRow = rule(Note, "scratch", "scratch memory",
        "Avoid spills and private arrays with a variable index, or allow more registers with launch bounds.");
    pub const REGISTERS: RuleRow = rule(Note, "occupancy-registers", "registers limit occupancy",
        "If waves mostly wait, keep fewer values live or set launch bounds, so that more waves fit.");
    pub const LDS: RuleRow = rule(Note, "occupancy-lds", "LDS limits occupancy",
        "If waves mostly wait, use smaller tiles or larger workgroups, so that more waves fit.");
    pub const IMBALANCE: RuleRow = rule(Note, "imbalance", "uneven work over the XCCs",
        "Even out the workgroups, which go to the XCCs in turn.");
}
use findings::*;
pub use findings::{DEAD_COUNTERS, OUTLIER};

/// The rule for the lines that L1 looks up for an instruction. In order, even 16 bytes in each of
/// 64 lanes take no more than 16.
macro_rules! uncoalesced {
    ($instructions:literal) => {
        RuleRow {
            when: &[concat!("TCP_TOTAL_CACHE_ACCESSES_sum / ", $instructions, " >= 24")],
            evidence: &[[
                concat!("TCP_TOTAL_CACHE_ACCESSES_sum / ", $instructions),
                "",
                "{} L1 lookups for each vector memory instruction, where 16 would do",
            ]],
            ..UNCOALESCED
        }
    };
}

/// The mean cycles of all dispatches but the one with the most.
macro_rules! usual_cycles {
    () => {
        "((gpu_cycles - most(gpu_cycles)) / (dispatches - 1))"
    };
}

/// A unit whose share of the CUs' busy time is this small holds nothing up.
macro_rules! negligible {
    ($percent:literal, $share:literal) => {
        concat!($percent, " < ", $share, " * cu_busy_percent")
    };
}

/// More waves help only if those that fit mostly wait, and if the grid has more to give.
const ENOUGH_WAVES: &[&str] = &["wave_wait_percent < 50", "most(workgroups) <= cu_count / 4"];

#[rustfmt::skip]
pub const ROWS: &[RuleRow] = &[
    DEAD_COUNTERS,
    RuleRow {
        when: &["most(duration_ns) >= 2 * second_longest_ns", "most(duration_ns) - second_longest_ns >= max(duration_ns / 100, 1e4)"],
        ..OUTLIER
    },
    // The times may come from another run than the counts, and then only the cycles show it.
    RuleRow {
        title: "one dispatch is slower",
        when: &[
            "dispatches >= 5",
            concat!(usual_cycles!(), " <= 1.05 * least(gpu_cycles)"),
            concat!("most(gpu_cycles) >= 1.2 * ", usual_cycles!()),
            concat!("most(gpu_cycles) - ", usual_cycles!(), " >= max(gpu_cycles / 500, 2e4)"),
        ],
        unless: &["most(workgroups) > least(workgroups)"],
        gain_ns: Some(concat!("duration_ns * (most(gpu_cycles) - ", usual_cycles!(), ") / gpu_cycles")),
        evidence: &[["most(gpu_cycles)", "", "one dispatch takes {}"], [usual_cycles!(), "cycles", "the others {}"]],
        ..OUTLIER
    },

    uncoalesced!("SQ_INSTS_VMEM_sum"),
    uncoalesced!("TA_TOTAL_WAVEFRONTS_sum"),

    RuleRow {
        when: &["lds_conflict_percent >= 20"],
        unless: &[negligible!("lds_busy_percent * lds_conflict_percent / 100", "0.01")],
        gain_ns: Some("duration_ns * lds_busy_percent * lds_conflict_percent / cap(100, cu_busy_percent) / 100"),
        evidence: &[["lds_conflict_percent", "", "conflicts take {} of LDS's working time"], ["lds_busy_percent", "", "LDS {} busy"]],
        ..CONFLICTS
    },
    RuleRow {
        when: &["SQ_LDS_BANK_CONFLICT_sum / SQ_INSTS_LDS_sum >= 1"],
        unless: &["lds_conflict_percent >= 0"],
        evidence: &[["SQ_LDS_BANK_CONFLICT_sum / SQ_INSTS_LDS_sum", "cycles", "{} lost for each LDS instruction"]],
        ..CONFLICTS
    },
    RuleRow {
        when: &["LDSBankConflict >= 5"],
        unless: &["lds_conflict_percent >= 0"],
        gain_ns: Some("duration_ns * LDSBankConflict / 100"),
        evidence: &[["LDSBankConflict", "", "conflicts take {} of the time"]],
        ..CONFLICTS
    },

    // An atomic that meets no other takes about as long as a read.
    RuleRow {
        title: "contended atomics",
        when: &["EaAtomicLatency >= 2 * cap(500, hbm_read_latency)"],
        unless: &["EaAtomicLatency < 2 * hbm_read_latency", "TCC_ATOMIC_sum < TCC_REQ_sum / 100"],
        evidence: &[["EaAtomicLatency", "", "an atomic takes {}"], ["hbm_read_latency", "", "a read {}"]],
        ..ATOMICS
    },
    // Where L2 itself does the atomics, nothing times them.
    RuleRow {
        when: &["TCC_ATOMIC_sum >= TCC_REQ_sum / 2", "TCC_ATOMIC_sum > 0"],
        unless: &["EaAtomicLatency >= 0"],
        evidence: &[["100 * TCC_ATOMIC_sum / TCC_REQ_sum", "%", "atomics are {} of L2's requests"]],
        ..ATOMICS
    },

    RuleRow {
        when: &["valu_lane_percent < 75"],
        unless: &[negligible!("valu_busy_percent", "0.1")],
        gain_ns: Some("duration_ns * min(1, valu_busy_percent / cap(100, cu_busy_percent)) * (1 - valu_lane_percent / 100)"),
        evidence: &[["valu_lane_percent", "", "{} of lanes are active"], ["valu_busy_percent", "", "vector ALUs {} busy"]],
        ..DIVERGENCE
    },
    RuleRow {
        when: &["most(scratch_bytes) > 0"],
        evidence: &[["most(scratch_bytes)", "", "{} for each work-item"]],
        ..SCRATCH
    },
    RuleRow {
        when: &["occupancy_limit_registers_percent <= min(50, occupancy_limit_lds_percent)"],
        unless: ENOUGH_WAVES,
        evidence: &[
            ["occupancy_limit_registers_percent", "", "they allow {} of the wave slots"],
            ["vgprs", "", "vector: {}"],
            ["agprs if agprs > 0 else None", "registers", "accumulation: {}"],
        ],
        ..REGISTERS
    },
    RuleRow {
        when: &["occupancy_limit_lds_percent <= cap(50, occupancy_limit_registers_percent)"],
        unless: ENOUGH_WAVES,
        evidence: &[["occupancy_limit_lds_percent", "", "it allows {} of the wave slots"], ["lds_allocated_bytes", "", "{} for each workgroup"]],
        ..LDS
    },

    RuleRow {
        when: &["xcc_imbalance >= 1.25"],
        unless: &["most(workgroups) < cu_count"],
        gain_ns: Some("duration_ns * (1 - 1 / xcc_imbalance)"),
        evidence: &[["100 * xcc_imbalance", "%", "the busiest XCC works {} as long as the average one"]],
        ..IMBALANCE
    },
    RuleRow {
        title: "uneven traffic over the L2 channels",
        advice: "Pad rows, so that strides are no large power of two, and avoid addresses that every wave uses.",
        // Below this, the busiest channel has time to spare.
        when: &["l2_channel_imbalance >= 2", "l2_channel_imbalance * percent_of_peak(l2_bandwidth) >= 20"],
        evidence: &[["100 * l2_channel_imbalance", "%", "the busiest channel gets {} of the average one's requests"]],
        ..IMBALANCE
    },
];
