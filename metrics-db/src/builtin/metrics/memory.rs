//! Metrics of memory, the caches and LDS.

use super::*;
use crate::builtin::kinds::*;

#[rustfmt::skip]
pub const ROWS: &[MetricRow] = &[
    // Memory. L2 cannot tell HBM from the Infinity Cache before it, or from another device's memory.
    row(1000, "hbm_read_bytes", &BYTES, "Read by L2 from memory.", &[
        (CDNA_1_2, "64 * TCC_EA0_RDREQ_sum - 32 * TCC_EA0_RDREQ_32B_sum"),
        (GFX94X, "64 * (TCC_EA0_RDREQ_sum + TCC_BUBBLE_sum) - 32 * TCC_EA0_RDREQ_32B_sum"),
        (GFX950, "64 * (TCC_EA0_RDREQ_sum + TCC_EA0_RDREQ_128B_sum) - 32 * \
            TCC_EA0_RDREQ_32B_sum"),
        (GFX10_11, "32 * GL2C_EA_RDREQ_32B_sum + 64 * GL2C_EA_RDREQ_64B_sum + 96 * \
            GL2C_EA_RDREQ_96B_sum + 128 * GL2C_EA_RDREQ_128B_sum"),
        (GFX12, "32 * GL2C_EA_RDREQ_32B_sum + 64 * GL2C_EA_RDREQ_64B_sum + 128 * \
            GL2C_EA_RDREQ_128B_sum"),
    ]),
    row(1001, "hbm_write_bytes", &BYTES, "Written by L2 to memory.", &[
        (CDNA, "32 * (TCC_EA0_WRREQ_sum + TCC_EA0_WRREQ_64B_sum)"),
        (GFX10_11, "32 * (GL2C_MC_WRREQ_sum + GL2C_EA_WRREQ_64B_sum)"),
    ]),
    row(1002, "hbm_bytes", &BYTES, "Moved between L2 and memory.",
        &[(CDNA | GFX10_11, "hbm_read_bytes + hbm_write_bytes")]),
    row(1003, "hbm_bytes_approx", &BYTES, "hbm_bytes in one pass: from gfx94x on, a 32-byte read counts as 64.", &[
        (CDNA_1_2, "hbm_bytes"),
        (GFX94X, "64 * (TCC_EA0_RDREQ_sum + TCC_BUBBLE_sum) + hbm_write_bytes"),
        (GFX950, "64 * (TCC_EA0_RDREQ_sum + TCC_EA0_RDREQ_128B_sum) + hbm_write_bytes"),
    ]),
    row(1004, "hbm_peak_bandwidth", &GB_PER_S, "The most that this device's memory channels carry.",
        &[(ALL, "32 * num_hbm_channels * max_mclk / 1000")]),
    row(1005, "hbm_read_bandwidth", &GB_PER_S, "Read by L2 from memory.",
        &[(ALL, "hbm_read_bytes / duration_ns")]).peak("hbm_peak_bandwidth"),
    row(1006, "hbm_write_bandwidth", &GB_PER_S, "Written by L2 to memory.",
        &[(CDNA | GFX10_11, "hbm_write_bytes / duration_ns")]).peak("hbm_peak_bandwidth"),
    row(1007, "hbm_bandwidth", &GB_PER_S, "Moved between L2 and memory.",
        &[(CDNA | GFX10_11, "hbm_bytes / duration_ns")]).peak("hbm_peak_bandwidth"),
    row(1008, "hbm_bandwidth_approx", &GB_PER_S, "hbm_bandwidth in one pass, from hbm_bytes_approx.",
        &[(CDNA, "hbm_bytes_approx / duration_ns")]).peak("hbm_peak_bandwidth"),
    row(1009, "hbm_read_percent_of_peak", &SHARE, "Memory's peak bandwidth taken by reads.",
        &[(CDNA, "100 * hbm_read_bandwidth / hbm_peak_bandwidth")]),
    row(1010, "hbm_write_percent_of_peak", &SHARE, "Memory's peak bandwidth taken by writes.",
        &[(CDNA, "100 * hbm_write_bandwidth / hbm_peak_bandwidth")]),
    row(1011, "hbm_percent_of_peak", &SHARE, "Memory's peak bandwidth in use.",
        &[(CDNA, "100 * hbm_bandwidth / hbm_peak_bandwidth")]),
    row(1012, "hbm_percent_of_peak_approx", &SHARE, "hbm_percent_of_peak in one pass, from hbm_bytes_approx.",
        &[(CDNA, "100 * hbm_bandwidth_approx / hbm_peak_bandwidth")]),
    row(1013, "hbm_local_read_percent", &SHARE, "L2's reads that go to this device's own memory.",
        &[(CDNA, "100 * TCC_EA0_RDREQ_DRAM_sum / TCC_EA0_RDREQ_sum")]),
    row(1014, "hbm_remote_reads", &REQUESTS, "L2's reads that go to the host or another device.",
        &[(CDNA, "TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_DRAM_sum")]),
    row(1015, "hbm_read_latency", &LATENCY, "Of a read from L2 to memory.",
        &[(CDNA, "TCC_EA0_RDREQ_LEVEL_sum / TCC_EA0_RDREQ_sum")]),
    row(1016, "hbm_write_latency", &LATENCY, "Of a write from L2 to memory.",
        &[(CDNA, "TCC_EA0_WRREQ_LEVEL_sum / TCC_EA0_WRREQ_sum")]),
    row(1017, "hbm_write_stall_percent", &SHARE, "L2's busy time in which a write to memory was held up.",
        &[(CDNA, "100 * TCC_EA0_WRREQ_STALL_sum / TCC_BUSY_sum")]),

    // L2
    row(1018, "l2_hit_rate", &SHARE, "L2 requests that hit.", &[
        (CDNA, "100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)"),
        (RDNA, "100 * GL2C_HIT_sum / (GL2C_HIT_sum + GL2C_MISS_sum)"),
    ]),
    row(1019, "l2_bytes", &BYTES, "Asked of L2, a whole line for each request.",
        &[(CDNA, "l2_line_bytes * TCC_REQ_sum")]),
    row(1020, "l2_peak_bandwidth", &GB_PER_S, "A line from every L2 channel in every cycle.",
        &[(CDNA, "l2_line_bytes * l2_channels * max_engine_clk_fcompute / 1000")]),
    row(1021, "l2_bandwidth", &GB_PER_S, "Asked of L2, a whole line for each request.",
        &[(CDNA, "l2_bytes / duration_ns")]).peak("l2_peak_bandwidth"),
    row(1022, "l2_percent_of_peak", &SHARE, "L2's peak bandwidth in use.",
        &[(CDNA, "100 * l2_bandwidth / l2_peak_bandwidth")]),
    row(1023, "l2_busy_percent", &SHARE, "Time in which the average L2 channel had work.",
        &[(CDNA, "100 * TCC_BUSY_sum / TCC_CYCLE_sum")]),
    row(1024, "l2_read_latency", &LATENCY, "Of a read from L1 to L2.", &[
        (CDNA_1_2 | GFX950, "TCP_TCC_READ_REQ_LATENCY_sum / (TCP_TCC_READ_REQ_sum + \
            TCP_TCC_ATOMIC_WITH_RET_REQ_sum)"),
    ]),
    row(1025, "l2_channel_imbalance", &IMBALANCE, "Requests of the busiest L2 channel, over those of the average one.",
        &[(CDNA, "TCC_REQ_max / TCC_REQ_avr")]),

    // L1
    row(1026, "l1_hit_rate", &SHARE, "L1 lookups that sent nothing on to L2.", &[
        (CDNA, "100 - 100 * (TCP_TCC_READ_REQ_sum + TCP_TCC_WRITE_REQ_sum + \
            TCP_TCC_ATOMIC_WITH_RET_REQ_sum + TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum) / \
            TCP_TOTAL_CACHE_ACCESSES_sum"),
    ]),
    row(1027, "l1_bytes", &BYTES, "Asked of L1, a whole line for each lookup.",
        &[(CDNA, "l1_line_bytes * TCP_TOTAL_CACHE_ACCESSES_sum")]),
    row(1028, "l1_peak_bandwidth", &GB_PER_S, "A line from every L1 in every cycle.",
        &[(CDNA, "l1_line_bytes * cu_gigacycles")]),
    row(1029, "l1_bandwidth", &GB_PER_S, "Asked of L1, a whole line for each lookup.",
        &[(CDNA, "l1_bytes / duration_ns")]).peak("l1_peak_bandwidth"),
    row(1030, "l1_percent_of_peak", &SHARE, "L1's peak bandwidth in use.",
        &[(CDNA, "100 * l1_bandwidth / l1_peak_bandwidth")]),
    row(1031, "l1_stall_percent", &SHARE, "L1's clocked time spent waiting for L2.",
        &[(CDNA, "100 * TCP_PENDING_STALL_CYCLES_sum / TCP_GATE_EN1_sum")]),
    row(1032, "tlb_hit_rate", &SHARE, "L1 TLB lookups that hit.",
        &[(CDNA, "100 * TCP_UTCL1_TRANSLATION_HIT_sum / TCP_UTCL1_REQUEST_sum")]),
    row(1033, "scalar_cache_hit_rate", &SHARE, "Scalar cache lookups that hit, repeats of an open miss aside.",
        &[(CDNA, "100 * SQC_DCACHE_HITS_sum / (SQC_DCACHE_HITS_sum + SQC_DCACHE_MISSES_sum)")]),
    row(1034, "instruction_cache_hit_rate", &SHARE, "Instruction cache lookups that hit, repeats of an open miss aside.",
        &[(CDNA, "100 * SQC_ICACHE_HITS_sum / (SQC_ICACHE_HITS_sum + SQC_ICACHE_MISSES_sum)")]),
    row(1035, "vmem_busy_percent", &SHARE, "Active time in which the average CU's address unit worked.",
        &[(ALL, "100 * TA_TA_BUSY_sum / cu_cycles")]),
    row(1036, "vmem_latency", &LATENCY, "Of a vector memory instruction.",
        &[(CDNA, "reduce(accumulate(SQ_INST_LEVEL_VMEM, HIGH_RES), sum) / SQ_INSTS_VMEM_sum")]),
    row(1037, "smem_latency", &LATENCY, "Of a scalar memory instruction.", &[
        (CDNA, "reduce(accumulate(SQ_INST_LEVEL_SMEM, HIGH_RES), sum) / \
            SQ_INSTS_SMEM_NORM_sum"),
    ]),

    // LDS
    row(1038, "lds_instructions_per_wave", &PER_WAVE, "LDS accesses.",
        &[(ALL, "SQ_INSTS_LDS_sum / waves")]),
    row(1039, "lds_busy_percent", &SHARE, "Active time in which the average LDS worked.",
        &[(CDNA, "100 * SQ_LDS_IDX_ACTIVE_sum / cu_cycles")]),
    row(1040, "lds_conflict_percent", &SHARE, "LDS's working time lost to bank conflicts.", &[
        (CDNA, "100 * SQ_LDS_BANK_CONFLICT_sum / SQ_LDS_IDX_ACTIVE_sum"),
        (RDNA, "100 * SQC_LDS_BANK_CONFLICT_sum / SQC_LDS_IDX_ACTIVE_sum"),
    ]),
    row(1041, "lds_wait_percent", &SHARE, "Wave time spent waiting to issue to LDS.",
        &[(CDNA | GFX10_11, "100 * SQ_WAIT_INST_LDS_sum / SQ_WAVE_CYCLES_sum")]),
    row(1042, "lds_latency", &LATENCY, "Of an LDS instruction.", &[
        (CDNA | GFX10_11, "reduce(accumulate(SQ_INST_LEVEL_LDS, HIGH_RES), sum) / \
            SQ_INSTS_LDS_sum"),
    ]),
    row(1043, "lds_bytes", &BYTES, "Moved through LDS; before gfx950, the most that its useful cycles could move.", &[
        (CDNA_1_2 | GFX94X, "lds_bytes_per_cycle * (SQ_LDS_IDX_ACTIVE_sum - \
            SQ_LDS_BANK_CONFLICT_sum)"),
        (GFX950, "64 * (SQ_INSTS_LDS_LOAD_BANDWIDTH_sum + SQ_INSTS_LDS_STORE_BANDWIDTH_sum + \
            SQ_INSTS_LDS_ATOMIC_BANDWIDTH_sum)"),
    ]),
    row(1044, "lds_bandwidth", &GB_PER_S, "Moved through LDS, as lds_bytes counts it.",
        &[(CDNA, "lds_bytes / duration_ns")]).peak("lds_bytes_per_cycle * cu_gigacycles"),
];
