//! What a [`Fold`] needs to know of the numbers that it reads.
//!
//! [`Fold`]: super::fold::Fold

/// How numbers of one type are combined.
pub trait Folder: Copy {
    type Item: Copy;
    type State: Copy;
    const EMPTY: Self::State;

    fn load(self, item: Self::Item) -> Self::State;
    fn merge(left: Self::State, right: Self::State) -> Self::State;
    fn finish(state: Self::State) -> f64;

    /// Bits that a fold gathers, so that the caller can tell if every item was small.
    #[inline(always)]
    fn bits(self, _item: Self::Item) -> u64 {
        0
    }

    /// [`load`](Self::load) for the first `N` items, whose [`bits`](Self::bits) are added to `seen`.
    #[inline(always)]
    fn load_each<const N: usize>(
        self,
        items: &[Self::Item],
        seen: &mut [u64; N],
    ) -> [Self::State; N] {
        let mut lanes = [Self::EMPTY; N];
        for lane in 0..N {
            seen[lane] |= self.bits(items[lane]);
            lanes[lane] = self.load(items[lane]);
        }
        lanes
    }

    /// [`merge`](Self::merge), lane by lane.
    #[inline(always)]
    fn merge_each<const N: usize>(
        self,
        mut left: [Self::State; N],
        right: [Self::State; N],
    ) -> [Self::State; N] {
        for lane in 0..N {
            left[lane] = Self::merge(left[lane], right[lane]);
        }
        left
    }
}
