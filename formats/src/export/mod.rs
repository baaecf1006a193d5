//! Writers of results, for people and for other tools.

pub mod html;
pub mod human;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod records;
pub mod rows;
