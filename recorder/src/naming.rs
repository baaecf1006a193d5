//! One dump for each process or MPI rank.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The variables for rank and size, those of MPI libraries before those of the scheduler.
const LAUNCHERS: [(&str, &str); 4] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PMIX_RANK", "SLURM_NTASKS"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
];

/// This process's rank, unless it is alone.
pub fn rank() -> Option<u32> {
    let number = |name| std::env::var(name).ok()?.parse().ok();
    let (rank, size) =
        LAUNCHERS.iter().find_map(|&(rank, size)| Some((number(rank)?, number(size))))?;
    (size != Some(1)).then_some(rank)
}

/// `a.dump` becomes `a.rank3.dump` for a rank, and `a.process2.dump` for the second process.
pub fn dump_name(output: &Path, rank: Option<u32>, process: u32) -> PathBuf {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    rank.inspect(|rank| name.push(format!(".rank{rank}")));
    if process > 1 {
        name.push(format!(".process{process}"));
    }
    if let Some(extension) = output.extension() {
        name.extend([OsStr::new("."), extension]);
    }
    output.with_file_name(name)
}

/// Whether a recording to `output` could give `other`: for this `rank`, or without one for any.
pub fn is_sibling(output: &Path, rank: Option<u32>, other: &Path) -> bool {
    let name = other.file_name().unwrap_or_default().to_string_lossy();
    let number = |label| name.rsplit('.').find_map(|part| part.strip_prefix(label)?.parse().ok());
    let (theirs, process) = (rank.or(number("rank")), number("process").unwrap_or(1));
    [dump_name(output, rank, 1), dump_name(output, theirs, process)].contains(&other.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn siblings_are_exactly_the_names_that_would_be_written() {
        let sibling = |rank, other: &str| is_sibling("/d/a.dump".as_ref(), rank, other.as_ref());
        assert!(sibling(None, "/d/a.dump") && sibling(None, "/d/a.rank3.process2.dump"));
        assert!(sibling(Some(3), "/d/a.rank3.dump") && !sibling(Some(3), "/d/a.rank4.dump"));
        assert!(!sibling(Some(3), "/d/a.dump") && !sibling(None, "/d/a.ranked.dump"));
        assert_eq!(dump_name("out".as_ref(), Some(0), 2), Path::new("out.rank0.process2"));
    }
}
