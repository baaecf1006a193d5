//! Named dimensions, and the shapes and coordinates made of them.

use crate::limits;
use core::fmt;

/// Each dimension's name in results and its name in rocprofiler-sdk, slowest first.
const DIM_NAMES: [(&str, &str); 8] = [
    ("AGENT", "AGENT"),
    ("XCC", "XCC"),
    ("AID", "AID"),
    ("INSTANCE", "INSTANCE"),
    ("SE", "SHADER_ENGINE"),
    ("SA", "SHADER_ARRAY"),
    ("WGP", "WGP"),
    ("CU", "CU"),
];

/// A direction along which the hardware repeats a counter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dim(u8);

impl Dim {
    /// The GPU. Only record ids have it.
    pub const AGENT: Self = Self(0);
    /// A compute die.
    pub const XCC: Self = Self(1);
    /// An I/O die.
    pub const AID: Self = Self(2);
    /// One copy of a block, such as an L2 channel.
    pub const INSTANCE: Self = Self(3);
    /// A shader engine within its XCC.
    pub const SE: Self = Self(4);
    /// A shader array within its engine.
    pub const SA: Self = Self(5);
    /// A workgroup processor within its array.
    pub const WGP: Self = Self(6);
    /// A compute unit. Only the 2023 record ids have it.
    pub const CU: Self = Self(7);

    /// Every dimension, slowest first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..DIM_NAMES.len() as u8).map(Self)
    }

    /// The name in results, such as `SE`.
    pub fn name(self) -> &'static str {
        DIM_NAMES[usize::from(self.0)].0
    }

    /// What follows `DIMENSION_` in rocprofiler-sdk's expressions, such as `SHADER_ENGINE`.
    pub(crate) fn sdk_name(self) -> &'static str {
        DIM_NAMES[usize::from(self.0)].1
    }

    /// Reads either name, in any case, with or without `DIMENSION_`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = match name.split_once('_') {
            Some((prefix, rest)) if prefix.eq_ignore_ascii_case("DIMENSION") => rest,
            _ => name,
        };
        Self::all().find(|dim| {
            name.eq_ignore_ascii_case(dim.name()) || name.eq_ignore_ascii_case(dim.sdk_name())
        })
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A dimension with the indexes that a value has along it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    dim: Dim,
    /// Bit `i` is set if index `i` is present. Never zero.
    labels: u128,
}

impl Axis {
    /// The dimension.
    pub fn dim(self) -> Dim {
        self.dim
    }

    /// How many indexes there are.
    pub fn extent(self) -> u32 {
        self.labels.count_ones()
    }

    /// The indexes, ascending. After a `select` they keep their original numbers.
    pub fn labels(self) -> impl Iterator<Item = u32> {
        let without_lowest = |&bits: &u128| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
        core::iter::successors(Some(self.labels), without_lowest).map(u128::trailing_zeros)
    }

    /// How many of the indexes come before `label`, which is one of them.
    pub(crate) fn position(self, label: u32) -> u32 {
        (self.labels & ((1 << label) - 1)).count_ones()
    }

    pub(crate) fn has(self, label: u32) -> bool {
        self.labels.checked_shr(label).is_some_and(|bits| bits & 1 == 1)
    }

    /// The same axis with fewer indexes, unless none is left.
    pub(crate) fn narrowed(self, keep: impl Fn(u32) -> bool) -> Option<Self> {
        let labels = self.labels().filter(|&label| keep(label)).fold(0, |bits, i| bits | 1 << i);
        (labels != 0).then_some(Self { labels, ..self })
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.labels.trailing_ones() == self.extent() {
            return write!(f, "{}:{}", self.dim, self.extent());
        }
        write!(f, "{}:", self.dim)?;
        f.debug_set().entries(self.labels()).finish()
    }
}

/// Dimensions that cannot form a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ShapeError {
    /// An extent is zero or too large.
    #[error("{0} has {1} indexes; give it between 1 and {max}", max = limits::EXTENT)]
    Extent(Dim, u32),
    /// A dimension is repeated or out of order.
    #[error("{0} is out of place; list dimensions once each, as XCC, AID, INSTANCE, SE, SA, WGP")]
    Order(Dim),
    /// The extents multiply to too much.
    #[error("a counter would have more than {} values; check the topology", limits::SHAPE_VALUES)]
    TooLarge,
}

/// The axes of a value, slowest first. Its numbers are stored row-major.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape(heapless::Vec<Axis, { DIM_NAMES.len() }>);

impl Shape {
    /// A shape from dimensions and their extents, slowest first.
    pub fn new(extents: impl IntoIterator<Item = (Dim, u32)>) -> Result<Self, ShapeError> {
        let mut shape = Self::default();
        for (dim, extent) in extents {
            if !(1..=limits::EXTENT).contains(&extent) {
                return Err(ShapeError::Extent(dim, extent));
            }
            let axis = Axis { dim, labels: u128::MAX >> (u128::BITS - extent) };
            if shape.0.last().is_some_and(|last| last.dim >= dim) || shape.0.push(axis).is_err() {
                return Err(ShapeError::Order(dim));
            }
            if shape.size() > limits::SHAPE_VALUES {
                return Err(ShapeError::TooLarge);
            }
        }
        Ok(shape)
    }

    /// The axes, slowest first.
    pub fn axes(&self) -> &[Axis] {
        &self.0
    }

    /// The axis along `dim`, if there is one.
    pub fn axis(&self, dim: Dim) -> Option<Axis> {
        self.0.iter().copied().find(|axis| axis.dim == dim)
    }

    /// The number of indexes along `dim`; 1 if it is absent.
    pub fn extent(&self, dim: Dim) -> u32 {
        self.axis(dim).map_or(1, Axis::extent)
    }

    /// How many numbers a value of this shape holds.
    pub fn size(&self) -> usize {
        self.0.iter().map(|axis| axis.extent() as usize).product()
    }

    /// Whether this is one number with nothing to label: no axis, or a block's only instance.
    pub fn is_scalar(&self) -> bool {
        self.0.iter().all(|axis| axis.dim == Dim::INSTANCE && axis.labels == 1)
    }

    /// The coordinates of each number, in storage order. A scalar's are empty.
    pub fn coordinates(&self) -> impl Iterator<Item = Coordinates> + '_ {
        (0..self.size()).map(|position| self.locate(position))
    }

    /// The coordinates of the number at this position, if there is one.
    pub fn coordinates_at(&self, position: usize) -> Option<Coordinates> {
        (position < self.size()).then(|| self.locate(position))
    }

    fn locate(&self, mut position: usize) -> Coordinates {
        let mut coordinates = Coordinates::default();
        for axis in if self.is_scalar() { &[] } else { self.axes() }.iter().rev() {
            let extent = axis.extent() as usize;
            coordinates.0[usize::from(axis.dim.0)] = axis.labels().nth(position % extent);
            position /= extent;
        }
        coordinates
    }

    /// The same shape with one axis replaced by a narrower one.
    pub(crate) fn with_axis(&self, new: Axis) -> Self {
        Self(self.0.iter().map(|&old| if old.dim == new.dim { new } else { old }).collect())
    }

    /// The same shape with only some of its dimensions.
    pub fn keeping(&self, keep: impl Fn(Dim) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|axis| keep(axis.dim)).collect())
    }

    /// Whether `other` can be broadcast to this shape. An axis of extent 1 does not count.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|axis| axis.extent() == 1 || self.0.contains(axis))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_scalar() {
            return f.write_str("scalar");
        }
        for (position, axis) in self.0.iter().enumerate() {
            write!(f, "{}{axis}", if position == 0 { "[" } else { ", " })?;
        }
        f.write_str("]")
    }
}

/// Where one number lies in the hardware. Displays as `XCC=0;INSTANCE=3;SE=1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Coordinates([Option<u32>; DIM_NAMES.len()]);

impl Coordinates {
    /// The index along `dim`, if there is one.
    pub fn get(&self, dim: Dim) -> Option<u32> {
        self.0[usize::from(dim.0)]
    }

    /// Each dimension with its index, slowest first.
    pub fn iter(&self) -> impl Iterator<Item = (Dim, u32)> + '_ {
        Dim::all().filter_map(|dim| Some((dim, self.get(dim)?)))
    }
}

impl FromIterator<(Dim, u32)> for Coordinates {
    fn from_iter<I: IntoIterator<Item = (Dim, u32)>>(indexes: I) -> Self {
        let mut coordinates = Self::default();
        for (dim, index) in indexes {
            coordinates.0[usize::from(dim.0)] = Some(index);
        }
        coordinates
    }
}

impl fmt::Display for Coordinates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, (dim, index)) in self.iter().enumerate() {
            write!(f, "{}{dim}={index}", if position == 0 { "" } else { ";" })?;
        }
        Ok(())
    }
}
