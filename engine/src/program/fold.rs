//! The one loop that reads many numbers and leaves few. Nearly all evaluation time is spent here.
//!
//! It works on fixed groups of four, which the compiler turns into whatever vectors the processor
//! has. The order of operations is thus the same everywhere, and so is every bit of the result.

use super::view::Run;
use alloc::vec::Vec;

const LANES: usize = 4;
const WIDE: usize = 4 * LANES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FoldKind {
    Sum,
    Min,
    Max,
    /// How many numbers are not NaN.
    Defined,
}

/// How numbers of one type are combined.
pub trait Folder: Copy {
    type Item: Copy;
    type State: Copy;
    const EMPTY: Self::State;

    fn load(self, item: Self::Item) -> Self::State;
    fn merge(left: Self::State, right: Self::State) -> Self::State;
    fn finish(state: Self::State) -> f64;

    /// Bits that [`Fold::run`] gathers, so that the caller can tell if every item was small.
    #[inline(always)]
    fn bits(self, _item: Self::Item) -> u64 {
        0
    }
}

/// Results that each combine the items at the same offsets from a position of their own.
#[derive(Clone, Debug)]
pub struct Fold {
    pub kind: FoldKind,
    /// Each result's position. Neighbours are folded side by side.
    positions: Vec<Run>,
    offsets: Vec<u32>,
    /// The same offsets for a result on its own: starts of 16 items, of 4, and the rest.
    wides: Vec<u32>,
    quads: Vec<u32>,
    singles: Vec<u32>,
    pub results: usize,
}

impl Fold {
    pub fn new(kind: FoldKind, positions: &[u32], offsets: Vec<u32>) -> Self {
        let (mut wides, mut quads, mut singles) = (Vec::new(), Vec::new(), Vec::new());
        for run in offsets.chunk_by(|a, b| a + 1 == *b) {
            let (whole_wides, rest) = run.as_chunks::<WIDE>();
            let (whole_quads, rest) = rest.as_chunks::<LANES>();
            wides.extend(whole_wides.iter().map(|wide| wide[0]));
            quads.extend(whole_quads.iter().map(|quad| quad[0]));
            singles.extend(rest);
        }
        let results = positions.len();
        Self { kind, positions: Run::covering(positions), offsets, wides, quads, singles, results }
    }

    /// Fills `results`, and returns the union of [`Folder::bits`] over all that it read.
    #[inline(always)]
    pub fn run<F: Folder>(&self, folder: F, items: &[F::Item], mut results: &mut [f64]) -> u64 {
        let mut seen = Seen::default();
        for run in &self.positions {
            let items = &items[run.start as usize..];
            let (filled, rest) = results.split_at_mut(run.len as usize);
            results = rest;
            if filled.len() < LANES {
                for (position, result) in filled.iter_mut().enumerate() {
                    *result = self.one(folder, &items[position..], &mut seen);
                }
            } else {
                self.side_by_side(folder, items, filled, &mut seen);
            }
        }
        seen.lanes.into_iter().fold(seen.single, |all, lane| all | lane)
    }

    #[inline(always)]
    fn one<F: Folder>(&self, folder: F, items: &[F::Item], seen: &mut Seen) -> f64 {
        let mut lanes = [F::EMPTY; LANES];
        for &offset in &self.wides {
            let [a, b, c, d] = load_wide(folder, &items[offset as usize..][..WIDE], seen);
            lanes = merge::<F>(lanes, merge::<F>(merge::<F>(a, b), merge::<F>(c, d)));
        }
        for &offset in &self.quads {
            lanes = merge::<F>(lanes, load(folder, &items[offset as usize..][..LANES], seen));
        }
        let mut state = F::merge(F::merge(lanes[0], lanes[2]), F::merge(lanes[1], lanes[3]));
        for &offset in &self.singles {
            let item = items[offset as usize];
            seen.single |= folder.bits(item);
            state = F::merge(state, folder.load(item));
        }
        F::finish(state)
    }

    #[inline(always)]
    fn side_by_side<F: Folder>(
        &self,
        folder: F,
        items: &[F::Item],
        results: &mut [f64],
        seen: &mut Seen,
    ) {
        let mut done = 0;
        for wide in results.as_chunks_mut::<WIDE>().0 {
            let mut quads = [[F::EMPTY; LANES]; 4];
            for &offset in &self.offsets {
                let loaded = load_wide(folder, &items[done + offset as usize..][..WIDE], seen);
                for (quad, loaded) in quads.iter_mut().zip(loaded) {
                    *quad = merge::<F>(*quad, loaded);
                }
            }
            for (result, &state) in wide.iter_mut().zip(quads.as_flattened()) {
                *result = F::finish(state);
            }
            done += WIDE;
        }
        while done < results.len() {
            // A last, partial group overlaps the one before it.
            let start = done.min(results.len() - LANES);
            let mut lanes = [F::EMPTY; LANES];
            for &offset in &self.offsets {
                let loaded = load(folder, &items[start + offset as usize..][..LANES], seen);
                lanes = merge::<F>(lanes, loaded);
            }
            for (result, state) in results[start..][..LANES].iter_mut().zip(lanes) {
                *result = F::finish(state);
            }
            done += LANES;
        }
    }
}

#[derive(Default)]
struct Seen {
    lanes: [u64; LANES],
    single: u64,
}

#[inline(always)]
fn load<F: Folder>(folder: F, items: &[F::Item], seen: &mut Seen) -> [F::State; LANES] {
    let mut lanes = [F::EMPTY; LANES];
    for lane in 0..LANES {
        seen.lanes[lane] |= folder.bits(items[lane]);
        lanes[lane] = folder.load(items[lane]);
    }
    lanes
}

#[inline(always)]
fn load_wide<F: Folder>(folder: F, items: &[F::Item], seen: &mut Seen) -> [[F::State; LANES]; 4] {
    [
        load(folder, items, seen),
        load(folder, &items[LANES..], seen),
        load(folder, &items[2 * LANES..], seen),
        load(folder, &items[3 * LANES..], seen),
    ]
}

#[inline(always)]
fn merge<F: Folder>(mut left: [F::State; LANES], right: [F::State; LANES]) -> [F::State; LANES] {
    for lane in 0..LANES {
        left[lane] = F::merge(left[lane], right[lane]);
    }
    left
}
