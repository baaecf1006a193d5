//! What a reader of a measurement or a value must know.

use core::{fmt, ops};

/// A set of warnings about one value. Dumps store the first six bits, so those never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags(pub u32);

impl Flags {
    /// No warning.
    pub const NONE: Self = Self(0);
    /// The timestamps were reversed or skewed, and have been moved.
    pub const TIME_REPAIRED: Self = Self(1);
    /// Counted without serialising, so kernels that overlapped it are counted too.
    pub const CONCURRENT: Self = Self(2);
    /// A counter passed its largest value, and is taken to have done so once.
    pub const WRAPPED: Self = Self(4);
    /// Something else reset the counters, so the counts before that are lost.
    pub const RESET: Self = Self(8);
    /// Counted without the profiler lock, so other processes may be missed.
    pub const UNLOCKED: Self = Self(16);
    /// Its inputs come from different runs, dispatches or windows.
    pub const CROSS_PASS: Self = Self(32);
    /// The file had lost a dimension, or a term that pooling needs.
    pub const ESTIMATED: Self = Self(64);
    /// It is outside its physical range, or computed from counts that cannot be true.
    pub const IMPOSSIBLE: Self = Self(128);
    /// The profile lacks something that it needs.
    pub const MISSING: Self = Self(256);
    /// A term is absent or a divisor too large, so the truth is no smaller.
    pub const AT_LEAST: Self = Self(512);
    /// A panel's formula divides by zero in every dispatch.
    pub const UNDEFINED: Self = Self(1024);
    /// A panel gives the cell no formula.
    pub const NOT_APPLICABLE: Self = Self(2048);

    /// The name of each bit, from the lowest.
    const NAMES: [&str; 12] = [
        "time-repaired",
        "concurrent",
        "wrapped",
        "reset",
        "unlocked",
        "cross-pass",
        "estimated",
        "impossible",
        "missing",
        "at-least",
        "undefined",
        "not-applicable",
    ];

    /// Whether all of `other` are set.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// These flags if `condition` holds, else none.
    #[inline]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// The name of each flag that is set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let bits = (0..).zip(&Self::NAMES).take_while(move |(bit, _)| self.0 >> bit != 0);
        bits.filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, &name)| name)
    }
}

impl ops::BitOr for Flags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::BitOrAssign for Flags {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The names, joined by `;`.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = self.names().enumerate();
        names.try_for_each(|(i, name)| write!(f, "{}{name}", if i > 0 { ";" } else { "" }))
    }
}
