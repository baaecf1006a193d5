//! Running counts, sums and extremes, which skip undefined values.

use alloc::{vec, vec::Vec};

#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub count: f64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
}

impl Moments {
    /// It has no branch, so that a loop over instances is compiled to vectors.
    #[inline(always)]
    fn with(self, value: f64) -> Self {
        Self {
            count: self.count + if value.is_nan() { 0.0 } else { 1.0 },
            sum: self.sum + if value.is_nan() { 0.0 } else { value },
            min: if value < self.min { value } else { self.min },
            max: if value > self.max { value } else { self.max },
        }
    }
}

/// Many of them, with each field in a list of its own.
#[derive(Debug)]
pub struct MomentsList {
    counts: Vec<f64>,
    sums: Vec<f64>,
    mins: Vec<f64>,
    maxes: Vec<f64>,
}

impl MomentsList {
    pub fn new(len: usize) -> Self {
        Self {
            counts: vec![0.0; len],
            sums: vec![0.0; len],
            mins: vec![f64::INFINITY; len],
            maxes: vec![f64::NEG_INFINITY; len],
        }
    }

    pub fn get(&self, at: usize) -> Moments {
        Moments {
            count: self.counts[at],
            sum: self.sums[at],
            min: self.mins[at],
            max: self.maxes[at],
        }
    }

    /// Adds all the values to one.
    pub fn add_all(&mut self, at: usize, values: &[f64]) {
        let Moments { count, sum, min, max } =
            values.iter().copied().fold(self.get(at), Moments::with);
        (self.counts[at], self.sums[at], self.mins[at], self.maxes[at]) = (count, sum, min, max);
    }

    /// Adds one value to each, from `first` on.
    #[inline(always)]
    pub fn add_each(&mut self, first: usize, values: &[f64]) {
        let totals = self.counts[first..].iter_mut().zip(&mut self.sums[first..]);
        let extremes = self.mins[first..].iter_mut().zip(&mut self.maxes[first..]);
        for (((count, sum), (min, max)), &value) in totals.zip(extremes).zip(values) {
            let new = Moments { count: *count, sum: *sum, min: *min, max: *max }.with(value);
            (*count, *sum, *min, *max) = (new.count, new.sum, new.min, new.max);
        }
    }
}
