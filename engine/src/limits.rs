//! Sizes past which the engine refuses its input.

/// Bytes in one expression.
pub const EXPRESSION_BYTES: usize = 64 << 10;

/// Brackets, calls, signs and conditionals nested in one expression.
pub const EXPRESSION_DEPTH: usize = 100;

/// Distinct operations in all the metrics of one resolver.
pub const OPERATIONS: usize = 1 << 20;

/// Numbers, intermediate ones included, that one program reads or computes for a buffer.
pub const PROGRAM_VALUES: usize = 1 << 24;

/// Indexes along one dimension.
pub const EXTENT: u32 = 128;

/// Values in one shape.
pub const SHAPE_VALUES: usize = 1 << 16;

/// 64-bit slots in one output buffer.
pub const BUFFER_SLOTS: usize = 1 << 22;

/// Different sets of counters in one request to the planner.
pub const PLANNED_SETS: usize = 10_000;

/// Different events in one request to the planner.
pub const PLANNED_EVENTS: usize = 4096;

/// Counters of all the metrics in one request, each counted for every metric that needs it.
pub const COUNTER_USES: usize = 1 << 20;

/// Bytes in a demangled name.
pub const DEMANGLED_BYTES: usize = 256 << 10;
