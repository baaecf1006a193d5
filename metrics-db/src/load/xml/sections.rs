//! Sections such as `<gfx942 base="gfx940">`, and what they inherit.

use crate::load::DefinitionFile;
use std::collections::BTreeSet;

pub struct Section {
    pub tag: String,
    /// It inherits from the sections with this tag that come before it.
    pub base: Option<String>,
    pub entries: Vec<usize>,
}

/// Gives each architecture the entries of its sections. `<global>` holds for all.
pub fn distribute(sections: &[Section], file: &mut DefinitionFile) {
    let tags: BTreeSet<&str> = sections.iter().map(|section| &*section.tag).collect();
    let is_arch = |tag: &&str| tag.starts_with("gfx") && !tag.contains('_');
    sections.iter().for_each(|section| file.find_repeats(&section.entries));
    file.everywhere = entries(sections, "global");
    file.by_arch
        .extend(tags.into_iter().filter(is_arch).map(|tag| (tag.into(), entries(sections, tag))));
}

/// The entries under `tag`: the most distant base first, so that the nearest wins.
fn entries(sections: &[Section], tag: &str) -> Vec<usize> {
    let tagged = |tag, end: usize| (0..end).filter(move |&index| sections[index].tag == tag);
    let mut reached: Vec<usize> = tagged(tag, sections.len()).rev().collect();
    let mut seen: BTreeSet<usize> = reached.iter().copied().collect();
    let mut next = 0;
    while let Some(&index) = reached.get(next) {
        let bases = sections[index].base.iter().flat_map(|base| tagged(base, index).rev());
        reached.extend(bases.filter(|&base| seen.insert(base)));
        next += 1;
    }
    reached.iter().rev().flat_map(|&index| sections[index].entries.iter().copied()).collect()
}
