//! What the tests and benchmarks of every crate share.
#![expect(missing_docs, reason = "test support")]

pub mod agreement;
pub mod allocations;
pub mod command;
pub mod corpus;
pub mod faults;
pub mod generate;
pub mod plans;
pub mod profiles;
pub mod slow;
pub mod timing;
pub mod workloads;

/// Whether two values agree to a relative tolerance. Undefined agrees only with undefined.
pub fn close(left: f64, right: f64, tolerance: f64) -> bool {
    left == right
        || (left.is_nan() && right.is_nan())
        || (left - right).abs() <= tolerance * left.abs().min(right.abs())
}
