//! Finds the fewest passes, and a bound below which there is no plan.

use super::packing::{Element, Packing, Registers};
use super::search::{Item, Outcome, pack};
use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

/// A metric too large for one pass: the elements of each of its counters.
pub type Parts = Vec<Vec<Element>>;

pub struct Solver<'a> {
    registers: &'a Registers<'a>,
    /// The work that one question to the search may take.
    effort: usize,
    work_left: usize,
}

/// So many questions can run out of work before the rest go unasked.
const HARD_QUESTIONS: usize = 4;

impl<'a> Solver<'a> {
    pub fn new(registers: &'a Registers<'a>, work: usize) -> Self {
        Self { registers, effort: work / HARD_QUESTIONS, work_left: work }
    }

    /// A packing that holds each of `sets` within one pass, and the lower bound.
    pub fn fewest_passes(&mut self, sets: &[Vec<Element>]) -> (Packing<'a>, usize) {
        let items = essential(self.registers, sets.iter().cloned());
        let mut bound = self.registers.passes_for(0..self.registers.events.len()).max(1);
        let mut whole = Packing::new(self.registers, 1);
        for component in components(self.registers, items) {
            let mut best = Packing::new(self.registers, 0);
            for item in &component {
                best.add_greedily(&item.elements, usize::MAX);
            }
            while best.passes() > bound.max(whole.passes()) {
                let fewer = best.passes() - 1;
                match self.decide(&component, fewer) {
                    Outcome::Packed(packing) => best = packing,
                    Outcome::Impossible => bound = fewer + 1,
                    Outcome::GaveUp => break,
                }
            }
            whole.overlay(&best);
        }
        (whole, bound)
    }

    /// One pool alone often shows quickly that there are too few passes.
    fn decide(&mut self, items: &[Item], passes: usize) -> Outcome<'a> {
        let registers = self.registers;
        match self.ask(items, &[], passes, self.effort / 8) {
            Outcome::GaveUp => {}
            decided => return decided,
        }
        for pool in 0..registers.pools.len() {
            let within = |item: &Item| {
                item.elements.iter().copied().filter(|&e| registers.pool_of[e] == pool).collect()
            };
            let alone = essential(registers, items.iter().map(within));
            if alone != items
                && matches!(self.ask(&alone, &[], passes, self.effort), Outcome::Impossible)
            {
                return Outcome::Impossible;
            }
        }
        self.ask(items, &[], passes, self.effort)
    }

    /// Repacks the same number of passes so that each split metric, in turn, spans as few as it can.
    pub fn gather(&mut self, packing: &mut Packing<'a>, sets: &[Vec<Element>], split: &[Parts]) {
        self.work_left = self.effort * HARD_QUESTIONS;
        let mut items = essential(self.registers, sets.iter().cloned());
        let mut spreads = Vec::new();
        for (family, parts) in split.iter().enumerate() {
            let part =
                |elements: &Vec<_>| Item { elements: elements.clone(), family: Some(family) };
            items.extend(parts.iter().map(part));
            let mut elements = parts.concat();
            elements.sort_unstable();
            elements.dedup();
            let reached = cover(packing, parts).len();
            spreads.push(self.registers.passes_for(elements).max(2).min(reached));
            while spreads[family] < reached {
                match self.ask(&items, &spreads, packing.passes(), self.effort / 4) {
                    Outcome::Packed(better) => {
                        *packing = better;
                        break;
                    }
                    _ => spreads[family] += 1,
                }
            }
        }
    }

    fn ask(
        &mut self,
        items: &[Item],
        spreads: &[usize],
        passes: usize,
        most: usize,
    ) -> Outcome<'a> {
        let granted = most.min(self.work_left);
        if granted == 0 {
            return Outcome::GaveUp;
        }
        let mut left = granted;
        let outcome = pack(self.registers, items, spreads, passes, &mut left);
        self.work_left -= granted - left;
        outcome
    }
}

/// Few passes that between them hold every part, each with the parts that it supplies.
pub fn cover(packing: &Packing<'_>, parts: &Parts) -> Vec<(usize, Vec<usize>)> {
    let mut wanted: Vec<usize> = (0..parts.len()).collect();
    let mut chosen = Vec::new();
    while !wanted.is_empty() {
        let holds = |pass, part: usize| parts[part].iter().all(|&e| packing.holds(pass, e));
        let supply =
            |&pass: &usize| Reverse(wanted.iter().filter(|&&part| holds(pass, part)).count());
        let Some(pass) = (0..packing.passes()).min_by_key(supply) else { break };
        let supplied: Vec<_> = wanted.extract_if(.., |part| holds(pass, *part)).collect();
        if supplied.is_empty() {
            break;
        }
        chosen.push((pass, supplied));
    }
    chosen
}

/// The sets that no other contains, largest first.
fn essential(registers: &Registers<'_>, sets: impl Iterator<Item = Vec<Element>>) -> Vec<Item> {
    let mut sets: Vec<_> = sets.filter(|set| !set.is_empty()).collect();
    sets.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    let mut items: Vec<Item> = Vec::new();
    let mut holders = vec![Vec::<usize>::new(); registers.events.len()];
    for set in sets {
        let rarest = set.iter().map(|&element| &holders[element]).min_by_key(|found| found.len());
        let contains = |&other: &usize| set.iter().all(|e| items[other].elements.contains(e));
        if !rarest.is_some_and(|candidates| candidates.iter().any(contains)) {
            set.iter().for_each(|&element| holders[element].push(items.len()));
            items.push(Item { elements: set, family: None });
        }
    }
    items
}

/// Items grouped so that no two groups use the same pool, the most crowded group first.
fn components(registers: &Registers<'_>, items: Vec<Item>) -> Vec<Vec<Item>> {
    let mut group_of: Vec<usize> = (0..registers.pools.len()).collect();
    for pair in items.iter().flat_map(|item| item.elements.windows(2)) {
        let [kept, merged] = [pair[0], pair[1]].map(|element| group_of[registers.pool_of[element]]);
        group_of.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
    }
    let mut groups = vec![Vec::new(); group_of.len()];
    for item in items {
        groups[group_of[registers.pool_of[item.elements[0]]]].push(item);
    }
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}
