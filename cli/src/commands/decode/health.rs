//! What the user must know of a dump as a whole.

use crate::diagnostic;
use anyhow::{Result, ensure};
use std::path::Path;
use wavetally_formats::dump::{Damage, Dump};
use wavetally_formats::text::for_terminal;

const MOST_DAMAGE_SHOWN: usize = 10;

pub fn label_if_synthetic(dump: &Dump) {
    if dump.is_synthetic() {
        diagnostic::say("Synthetic data: a model made these counts, and no GPU.");
    }
}

/// Fails if anything was damaged, though all else has been written by now.
pub fn tell(dump: &Dump, path: &Path, mut damage: Vec<Damage>) -> Result<()> {
    let path = path.display();
    if !dump.is_complete() {
        diagnostic::warn(format!(
            "{path} is incomplete: it was cut short, or its writer did not finish; every record up \
             to the last flush was read"
        ));
    }
    damage.sort_by_key(|damage| damage.offset);
    for damage in damage.iter().take(MOST_DAMAGE_SHOWN) {
        diagnostic::warn(for_terminal(&damage.to_string()));
    }
    let places = damage.len();
    ensure!(places == 0, "{path} is damaged in {places} places; all the rest was decoded");
    Ok(())
}
