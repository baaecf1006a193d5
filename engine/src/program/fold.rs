//! The one loop that reads many numbers and leaves few. Nearly all evaluation time is spent here.
//!
//! It works on fixed groups of four, which become whatever vectors the processor has. The order of
//! operations is thus the same everywhere, and so is every bit of the result.

use super::folder::Folder;
use super::view::Stretch;
use alloc::vec::Vec;

const LANES: usize = 4;
const WIDE: usize = 4 * LANES;
const TOGETHER: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FoldKind {
    Sum,
    Min,
    Max,
    /// How many numbers are not NaN.
    Defined,
}

/// Results that each combine the items at the same offsets from a position of their own.
#[derive(Clone, Debug)]
pub struct Fold {
    pub kind: FoldKind,
    /// The results in groups of 1, 2, 4 and 16 at consecutive positions: the first result of each
    /// group, and its position.
    groups: [Vec<(u32, u32)>; 4],
    /// Most groups of 1 are here instead. They share their loops, and read memory in its order.
    together: Vec<[(u32, u32); TOGETHER]>,
    pub positions: Vec<u32>,
    pub offsets: Vec<u32>,
    /// The same offsets for a result on its own: starts of 16 items, of 4, and the rest.
    wides: Vec<u32>,
    quads: Vec<u32>,
    singles: Vec<u32>,
    shortcut: Option<Shortcut>,
}

/// Common folds that have a loop of their own.
#[derive(Clone, Debug)]
enum Shortcut {
    /// Each result takes four neighbours. These are all that is read.
    ByFours(Vec<Stretch>),
    /// Each result takes the one item at this offset, and all are in groups of 16.
    Conversion(u32),
}

impl Fold {
    pub fn new(kind: FoldKind, positions: Vec<u32>, offsets: Vec<u32>) -> Self {
        let (mut wides, mut quads, mut singles) = (Vec::new(), Vec::new(), Vec::new());
        for run in offsets.chunk_by(|a, b| a + 1 == *b) {
            let (whole_wides, rest) = run.as_chunks::<WIDE>();
            let (whole_quads, rest) = rest.as_chunks::<LANES>();
            wides.extend(whole_wides.iter().map(|wide| wide[0]));
            quads.extend(whole_quads.iter().map(|quad| quad[0]));
            singles.extend(rest);
        }
        let (mut groups, mut first) = (<[Vec<_>; 4]>::default(), 0);
        for run in Stretch::covering(&positions) {
            let (kind, width) = match run.len as usize {
                WIDE.. => (3, WIDE as u32),
                LANES.. => (2, LANES as u32),
                2.. if singles.len() == offsets.len() => (1, 2),
                _ => (0, 1),
            };
            // A last, partial group overlaps the one before it.
            let starts = (0..run.len).step_by(width as usize).map(|at| at.min(run.len - width));
            groups[kind].extend(starts.map(|at| (first + at, run.start + at)));
            first += run.len;
        }
        let shortcut = match offsets[..] {
            [offset] if groups[..3].iter().all(Vec::is_empty) => Some(Shortcut::Conversion(offset)),
            [_, _, _, _] if quads.len() == 1 => {
                let items = positions.iter().flat_map(|at| offsets.iter().map(move |it| at + it));
                Some(Shortcut::ByFours(Stretch::covering(&items.collect::<Vec<_>>())))
            }
            _ => None,
        };
        let alone = &mut groups[0];
        // With one short of a whole number, it is quicker to do the last twice.
        if alone.len() % TOGETHER == TOGETHER - 1 {
            alone.extend(alone.last().copied());
        }
        let (together, rest) = alone.as_chunks();
        let together = together.to_vec();
        *alone = rest.to_vec();
        Self { kind, groups, together, positions, offsets, wides, quads, singles, shortcut }
    }

    #[inline(always)]
    pub fn results(&self) -> usize {
        self.positions.len()
    }

    /// Folds each of `inputs`, and returns the union of [`Folder::bits`] over all that it read.
    ///
    /// An input has its results side by side if `stride` is `None`. Else a result has its inputs side
    /// by side, and the next result starts `stride` further on.
    #[inline(always)]
    pub fn run<'a, F: Folder<Item: 'a>>(
        &self,
        folder: F,
        inputs: impl Iterator<Item = &'a [F::Item]> + Clone,
        results: &mut [f64],
        stride: Option<usize>,
    ) -> u64 {
        let (per_input, stride) = stride.map_or((self.results(), 1), |stride| (1, stride));
        let inputs = inputs.enumerate().map(|(at, items)| (at * per_input, items));
        let [alone, pairs, quads, wides] = &self.groups;
        match self.shortcut.as_ref().filter(|_| stride == 1) {
            Some(Shortcut::ByFours(stretches)) => {
                let mut seen = 0;
                for (at, items) in inputs {
                    seen |= by_fours(folder, items, stretches, &mut results[at..]);
                }
                return seen;
            }
            Some(&Shortcut::Conversion(offset)) => {
                return convert(folder, inputs, (wides, offset), results);
            }
            None => {}
        }
        // Inputs are the inner loop, where every branch goes as it did for the input before.
        let mut seen = Seen::default();
        for &group in &self.together {
            self.each_apart(folder, group, inputs.clone(), (results, stride), &mut seen);
        }
        for &one in alone {
            self.each_apart(folder, [one], inputs.clone(), (results, stride), &mut seen);
        }
        for &(result, position) in pairs {
            let (results, mut seen_in_pair) = (&mut results[result as usize * stride..], [0; 2]);
            for (at, items) in inputs.clone() {
                let pair = fold_rows(
                    folder,
                    &items[position as usize..],
                    &self.offsets,
                    &mut seen_in_pair,
                );
                finish::<F>(&pair, &mut results[at..], stride);
            }
            seen.single |= seen_in_pair[0] | seen_in_pair[1];
        }
        for &(result, position) in quads {
            let results = &mut results[result as usize * stride..];
            for (at, items) in inputs.clone() {
                let quad =
                    fold_rows(folder, &items[position as usize..], &self.offsets, &mut seen.lanes);
                finish::<F>(&quad, &mut results[at..], stride);
            }
        }
        for (at, items) in inputs {
            for &(result, position) in wides {
                let wide = self.wide(folder, &items[position as usize..], &mut seen);
                let results = &mut results[at + result as usize * stride..];
                finish::<F>(wide.as_flattened(), results, stride);
            }
        }
        seen.union()
    }

    /// The `N` results of `group`, each from items of its own, for every input.
    #[inline(always)]
    fn each_apart<'a, F: Folder<Item: 'a>, const N: usize>(
        &self,
        folder: F,
        group: [(u32, u32); N],
        inputs: impl Iterator<Item = (usize, &'a [F::Item])>,
        (results, stride): (&mut [f64], usize),
        seen: &mut Seen,
    ) {
        let last = group.iter().fold(0, |last, &(_, position)| last.max(position as usize));
        for (at, items) in inputs {
            // With equal lengths, one comparison checks an offset for them all.
            let len = items[last..].len();
            let mut own = [items; N];
            for n in 0..N {
                own[n] = &items[group[n].1 as usize..][..len];
            }
            let mut states = [F::EMPTY; N];
            if self.singles.len() < self.offsets.len() {
                states = self.fold_vectors(folder, own, seen);
            }
            if !self.singles.is_empty() {
                for n in 0..N {
                    states[n] = self.fold_singles(folder, own[n], states[n], seen);
                }
            }
            for n in 0..N {
                results[group[n].0 as usize * stride + at] = F::finish(states[n]);
            }
        }
    }

    #[inline(always)]
    fn fold_vectors<F: Folder, const N: usize>(
        &self,
        folder: F,
        items: [&[F::Item]; N],
        seen: &mut Seen,
    ) -> [F::State; N] {
        // Each result gathers its own bits, which keeps them in registers.
        let (mut lanes, mut bits) = ([[F::EMPTY; LANES]; N], [[0; LANES]; N]);
        let (pairs, rest) = self.quads.as_chunks();
        for &[first, second] in pairs {
            for n in 0..N {
                let first = folder.load_each(window::<_, LANES>(items[n], first), &mut bits[n]);
                let second = folder.load_each(window::<_, LANES>(items[n], second), &mut bits[n]);
                lanes[n] = folder.merge_each(lanes[n], folder.merge_each(first, second));
            }
        }
        for &offset in rest {
            for n in 0..N {
                let quad = folder.load_each(window::<_, LANES>(items[n], offset), &mut bits[n]);
                lanes[n] = folder.merge_each(lanes[n], quad);
            }
        }
        for &offset in &self.wides {
            for n in 0..N {
                let wide = load_wide(folder, window::<_, WIDE>(items[n], offset), &mut bits[n]);
                lanes[n] = folder.merge_each(lanes[n], merge_quads(folder, wide));
            }
        }
        let mut states = [F::EMPTY; N];
        for n in 0..N {
            states[n] = merge_lanes::<F>(lanes[n]);
            for (all, own) in seen.lanes.iter_mut().zip(bits[n]) {
                *all |= own;
            }
        }
        states
    }

    #[inline(always)]
    fn fold_singles<F: Folder>(
        &self,
        folder: F,
        items: &[F::Item],
        mut state: F::State,
        seen: &mut Seen,
    ) -> F::State {
        let (fours, rest) = self.singles.as_chunks::<LANES>();
        let mut load_single = |offset: u32| {
            let item = items[offset as usize];
            seen.single |= folder.bits(item);
            folder.load(item)
        };
        for &[a, b, c, d] in fours {
            let four = [load_single(a), load_single(b), load_single(c), load_single(d)];
            state = F::merge(state, merge_lanes::<F>(four));
        }
        for &offset in rest {
            state = F::merge(state, load_single(offset));
        }
        state
    }

    /// Sixteen results at consecutive positions.
    #[inline(always)]
    fn wide<F: Folder>(
        &self,
        folder: F,
        items: &[F::Item],
        seen: &mut Seen,
    ) -> [[F::State; LANES]; 4] {
        let mut quads = [[F::EMPTY; LANES]; 4];
        for &offset in &self.offsets {
            let loaded = load_wide(folder, window::<_, WIDE>(items, offset), &mut seen.lanes);
            for (quad, loaded) in quads.iter_mut().zip(loaded) {
                *quad = folder.merge_each(*quad, loaded);
            }
        }
        quads
    }
}

/// For groups of sixteen results that each come from one item.
#[inline(always)]
fn convert<'a, F: Folder<Item: 'a>>(
    folder: F,
    inputs: impl Iterator<Item = (usize, &'a [F::Item])>,
    (groups, offset): (&[(u32, u32)], u32),
    results: &mut [f64],
) -> u64 {
    let mut seen = [0; WIDE / 2];
    for (at, items) in inputs {
        let results = &mut results[at..];
        for &(result, position) in groups {
            let items = window::<_, WIDE>(items, position + offset);
            let mut converted = [0.0; WIDE];
            for lane in 0..WIDE {
                seen[lane % seen.len()] |= folder.bits(items[lane]);
                converted[lane] = F::finish(folder.load(items[lane]));
            }
            results[result as usize..result as usize + WIDE].copy_from_slice(&converted);
        }
    }
    union(seen)
}

/// For results that each come from the next four items, as sums over shader engines do.
#[inline(always)]
fn by_fours<F: Folder>(
    folder: F,
    items: &[F::Item],
    stretches: &[Stretch],
    results: &mut [f64],
) -> u64 {
    let (mut seen, mut done) = (0, 0);
    for stretch in stretches {
        let fours = items[stretch.range()].as_chunks::<LANES>().0;
        for (result, four) in results[done..].iter_mut().zip(fours) {
            seen = four.iter().fold(seen, |seen, &item| seen | folder.bits(item));
            *result = F::finish(merge_lanes::<F>(four.map(|item| folder.load(item))));
        }
        done += fours.len();
    }
    seen
}

#[derive(Default)]
struct Seen {
    lanes: [u64; LANES],
    single: u64,
}

impl Seen {
    #[inline(always)]
    fn union(self) -> u64 {
        union(self.lanes) | self.single
    }
}

#[inline(always)]
fn union<const N: usize>(lanes: [u64; N]) -> u64 {
    // Stored whole, the lanes stay vectors. Else the compiler splits them up in every loop.
    core::hint::black_box(lanes).iter().fold(0, |all, lane| all | lane)
}

#[inline(always)]
fn finish<F: Folder>(states: &[F::State], results: &mut [f64], stride: usize) {
    if stride == 1 {
        for (result, &state) in results[..states.len()].iter_mut().zip(states) {
            *result = F::finish(state);
        }
    } else {
        for (at, &state) in states.iter().enumerate() {
            results[at * stride] = F::finish(state);
        }
    }
}

#[inline(always)]
fn load_wide<F: Folder>(
    folder: F,
    items: &[F::Item],
    seen: &mut [u64; LANES],
) -> [[F::State; LANES]; 4] {
    [
        folder.load_each(items, seen),
        folder.load_each(&items[LANES..], seen),
        folder.load_each(&items[2 * LANES..], seen),
        folder.load_each(&items[3 * LANES..], seen),
    ]
}

/// Merges, lane by lane, the `N` items at each offset.
#[inline(always)]
fn fold_rows<F: Folder, const N: usize>(
    folder: F,
    items: &[F::Item],
    offsets: &[u32],
    seen: &mut [u64; N],
) -> [F::State; N] {
    let mut lanes = [F::EMPTY; N];
    let (pairs, rest) = offsets.as_chunks();
    for &[first, second] in pairs {
        let first = folder.load_each(window::<_, N>(items, first), seen);
        let second = folder.load_each(window::<_, N>(items, second), seen);
        lanes = folder.merge_each(lanes, folder.merge_each(first, second));
    }
    for &offset in rest {
        lanes = folder.merge_each(lanes, folder.load_each(window::<_, N>(items, offset), seen));
    }
    lanes
}

#[inline(always)]
fn merge_quads<F: Folder>(folder: F, [a, b, c, d]: [[F::State; LANES]; 4]) -> [F::State; LANES] {
    folder.merge_each(folder.merge_each(a, b), folder.merge_each(c, d))
}

#[inline(always)]
fn merge_lanes<F: Folder>(lanes: [F::State; LANES]) -> F::State {
    F::merge(F::merge(lanes[0], lanes[2]), F::merge(lanes[1], lanes[3]))
}

/// `N` items from `offset` on, for the price of one comparison.
#[inline(always)]
fn window<T, const N: usize>(items: &[T], offset: u32) -> &[T] {
    &items[offset as usize..offset as usize + N]
}
