//! Decides whether some items fit a given number of passes, by backtracking.
//!
//! It places the item with the fewest choices first. Items that cause dead ends gain weight, and
//! the search restarts now and then to take them earlier. Nothing in it is random or timed.

use super::packing::{Element, Packing, Registers};
use alloc::{vec, vec::Vec};

/// Elements that must share a pass.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub elements: Vec<Element>,
    /// Set for a part of a split metric that may spread over only so many passes.
    pub family: Option<usize>,
}

pub enum Outcome<'a> {
    Packed(Packing<'a>),
    Impossible,
    GaveUp,
}

const FIRST_RESTART: usize = 32;

/// Packs `items` into `passes` passes, and family `f` into `spreads[f]` of them. Each look at an
/// item in a pass uses up one unit of `work`.
pub fn pack<'a>(
    registers: &'a Registers<'a>,
    items: &[Item],
    spreads: &[usize],
    passes: usize,
    work: &mut usize,
) -> Outcome<'a> {
    // A lone element fits any free register, and `spare` keeps one for it.
    let (lone, searched): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| {
        matches!(item.elements[..], [only] if !registers.is_accumulator(only))
            && item.family.is_none()
    });
    let mut spare: Vec<_> = (0..registers.pools.len())
        .map(|pool| (passes * registers.capacity(pool)) as isize)
        .collect();
    let mut elements: Vec<_> = items.iter().flat_map(|item| &item.elements).collect();
    elements.sort_unstable();
    elements.dedup();
    elements.into_iter().for_each(|&element| spare[registers.pool_of[element]] -= 1);
    if spare.iter().any(|&spare| spare < 0) {
        return Outcome::Impossible;
    }

    let mut search = Search {
        packing: Packing::new(registers, passes),
        placed: vec![false; searched.len()],
        weights: vec![1; searched.len()],
        items: searched,
        spreads,
        family_passes: vec![Vec::new(); spreads.len()],
        copies: vec![0; registers.events.len()],
        spare,
        opened: 0,
        trail: Vec::new(),
    };
    let mut dead_ends = FIRST_RESTART;
    loop {
        match search.run(dead_ends, work) {
            Some(true) => break,
            Some(false) => return Outcome::Impossible,
            None if *work == 0 => return Outcome::GaveUp,
            None => dead_ends += dead_ends / 2,
        }
    }
    for item in lone {
        search.packing.add_greedily(&item.elements, passes);
    }
    Outcome::Packed(search.packing)
}

/// One change to the state, to be undone.
enum Change {
    Placed(usize),
    Inserted(usize, Element),
    Opened,
    Spread(usize),
}

struct Choice {
    item: usize,
    /// The passes still to try, the best last.
    passes: Vec<usize>,
    /// The length of the trail before the item was placed.
    mark: usize,
}

struct Search<'a, 'i> {
    packing: Packing<'a>,
    items: Vec<&'i Item>,
    placed: Vec<bool>,
    weights: Vec<usize>,
    spreads: &'i [usize],
    family_passes: Vec<Vec<usize>>,
    /// How many passes hold each element.
    copies: Vec<usize>,
    /// The registers of each pool that are left for second copies.
    spare: Vec<isize>,
    /// Passes from here on are empty, and so all alike.
    opened: usize,
    trail: Vec<Change>,
}

impl Search<'_, '_> {
    /// Whether the items fit; `None` if it ran out of dead ends or work first.
    fn run(&mut self, mut dead_ends: usize, work: &mut usize) -> Option<bool> {
        self.undo_to(0);
        let mut choices: Vec<Choice> = Vec::new();
        loop {
            let Some(choice) = self.choose(work) else { return Some(true) };
            if choice.passes.is_empty() {
                self.weights[choice.item] += 1;
                dead_ends = dead_ends.checked_sub(1)?;
            }
            if *work == 0 {
                return None;
            }
            choices.push(choice);
            loop {
                let Some(choice) = choices.last_mut() else { return Some(false) };
                self.undo_to(choice.mark);
                match choice.passes.pop() {
                    Some(pass) => break self.place(choice.item, pass),
                    None => _ = choices.pop(),
                }
            }
        }
    }

    /// The most constrained item that no pass holds yet.
    fn choose(&mut self, work: &mut usize) -> Option<Choice> {
        let mut best: Option<(usize, usize)> = None;
        for item in 0..self.items.len() {
            if self.placed[item] {
                continue;
            }
            *work = work.saturating_sub(self.opened + 1);
            let (mut options, mut is_held) = (0, false);
            for (cost, pass) in self.options(item) {
                options += 1;
                is_held |= cost == 0 && self.family_has(item, pass);
            }
            let urgency = |item: usize| self.weights[item] * self.items[item].elements.len();
            if is_held {
                self.placed[item] = true;
                self.trail.push(Change::Placed(item));
            } else if best
                .is_none_or(|(fewest, other)| options * urgency(other) < fewest * urgency(item))
            {
                best = Some((options, item));
                if options == 0 {
                    break;
                }
            }
        }
        let (_, item) = best?;
        let mut options: Vec<_> = self.options(item).collect();
        options.sort_unstable_by_key(|&(cost, pass)| (!self.family_has(item, pass), cost, pass));
        let passes = options.into_iter().rev().map(|(_, pass)| pass).collect();
        Some(Choice { item, passes, mark: self.trail.len() })
    }

    /// Whether putting the item in this pass spreads no family further.
    fn family_has(&self, item: usize, pass: usize) -> bool {
        self.items[item].family.is_none_or(|family| self.family_passes[family].contains(&pass))
    }

    /// Each pass that can take the item, after the registers that it would newly take there.
    fn options(&self, item: usize) -> impl Iterator<Item = (usize, usize)> {
        let Item { elements, family } = self.items[item];
        let may_spread = family.is_none_or(|f| self.family_passes[f].len() < self.spreads[f]);
        (0..self.packing.passes().min(self.opened + 1)).filter_map(move |pass| {
            let cost = self.packing.cost(pass, elements)?;
            let allowed = may_spread || self.family_has(item, pass);
            (allowed && self.can_spare_copies(pass, elements)).then_some((cost, pass))
        })
    }

    fn can_spare_copies(&self, pass: usize, elements: &[Element]) -> bool {
        let pool_of = &self.packing.registers.pool_of;
        elements.chunk_by(|&a, &b| pool_of[a] == pool_of[b]).all(|of_pool| {
            let is_copy = |&&e: &&Element| self.copies[e] > 0 && !self.packing.holds(pass, e);
            let spare = self.spare[pool_of[of_pool[0]]] as usize;
            spare >= of_pool.len() || of_pool.iter().filter(is_copy).count() <= spare
        })
    }

    fn place(&mut self, item: usize, pass: usize) {
        self.placed[item] = true;
        self.trail.push(Change::Placed(item));
        if pass == self.opened {
            self.opened += 1;
            self.trail.push(Change::Opened);
        }
        if let Some(family) = self.items[item].family.filter(|_| !self.family_has(item, pass)) {
            self.family_passes[family].push(pass);
            self.trail.push(Change::Spread(family));
        }
        for &element in &self.items[item].elements {
            if self.packing.insert(pass, element) {
                let pool = self.packing.registers.pool_of[element];
                self.spare[pool] -= isize::from(self.copies[element] > 0);
                self.copies[element] += 1;
                self.trail.push(Change::Inserted(pass, element));
            }
        }
    }

    fn undo_to(&mut self, mark: usize) {
        for change in self.trail.drain(mark..).rev() {
            match change {
                Change::Placed(item) => self.placed[item] = false,
                Change::Opened => self.opened -= 1,
                Change::Spread(family) => _ = self.family_passes[family].pop(),
                Change::Inserted(pass, element) => {
                    self.packing.remove_last(pass, element);
                    self.copies[element] -= 1;
                    let pool = self.packing.registers.pool_of[element];
                    self.spare[pool] += isize::from(self.copies[element] > 0);
                }
            }
        }
    }
}
