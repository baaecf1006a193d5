//! Gathers the passes of each round, for metrics whose counters lie in different passes.

use super::{Flags, Header, Joined};
use alloc::collections::BTreeMap;
use alloc::{vec, vec::Vec};

/// Bytes of unfinished rounds that an [`Evaluator`](super::Evaluator) holds before it drops the
/// earliest.
pub const JOINER_BYTES: usize = 32 << 20;

/// What the passes of one round agree in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct RoundKey {
    round: u64,
    kernel: u64,
    /// The grid and the workgroup; `None` for a device-wide sample.
    launch_shape: Option<[[u32; 3]; 2]>,
}

#[derive(Debug)]
struct Round {
    /// The header of each pass that has come.
    headers: Vec<Option<Header>>,
    buffer: Vec<u8>,
}

/// Takes the passes of one device in any order.
#[derive(Debug, Default)]
pub struct Joiner {
    most_bytes: usize,
    rounds: BTreeMap<RoundKey, Round>,
    finished: Vec<u8>,
    dropped: u64,
}

impl Joiner {
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, ..Self::default() }
    }

    /// Adds the buffer of one pass. If that completes a round, returns the buffer for
    /// [`Joined::metrics`], under the header of its first pass with the mean duration of all.
    pub fn add(
        &mut self,
        joined: &Joined,
        kernel: u64,
        header: &Header,
        pass: usize,
        buffer: &[u8],
    ) -> Option<(Header, &[u8])> {
        let part = joined.parts.get(pass).filter(|part| part.len() == buffer.len())?;
        let bytes = joined.metrics.program.buffer_bytes();
        let launch_shape = header.dispatch.map(|dispatch| [dispatch.grid, dispatch.workgroup]);
        let key = RoundKey { round: header.round, kernel, launch_shape };
        let held = self.rounds.len() * (bytes + joined.parts.len() * size_of::<Header>());
        if held > self.most_bytes && !self.rounds.contains_key(&key) {
            self.rounds.pop_first();
            self.dropped += 1;
        }
        let new = || Round { headers: vec![None; joined.parts.len()], buffer: vec![0; bytes] };
        let round = self.rounds.entry(key).or_insert_with(new);
        round.buffer.get_mut(part.clone())?.copy_from_slice(buffer);
        *round.headers.get_mut(pass)? = Some(*header);
        let mut passes = round.headers.iter().zip(&joined.parts);
        if passes.any(|(header, part)| header.is_none() && !part.is_empty()) {
            return None;
        }
        let round = self.rounds.remove(&key)?;
        self.finished = round.buffer;
        Some((merged(round.headers.iter().flatten())?, &self.finished))
    }

    pub fn unfinished(&self) -> u64 {
        self.rounds.len() as u64 + self.dropped
    }
}

fn merged<'a>(headers: impl Iterator<Item = &'a Header> + Clone) -> Option<Header> {
    let first = *headers.clone().next()?;
    // A pass without timestamps says nothing of how long the kernel takes.
    let timed = headers.clone().map(|header| u128::from(header.duration_ns())).filter(|&ns| ns > 0);
    let mean = (timed.clone().sum::<u128>() / timed.count().max(1) as u128) as u64;
    let flags = headers.fold(Flags::CROSS_PASS, |flags, header| flags | header.flags);
    Some(Header { end_ns: first.start_ns.saturating_add(mean), flags, ..first })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_without_timestamps_does_not_shorten_its_round() {
        let headers = [100, 0, 300].map(|end_ns| Header { end_ns, ..Header::default() });
        assert_eq!(merged(headers.iter()).map(|round| round.duration_ns()), Some(200));
        assert_eq!(merged(headers[1..2].iter()).map(|round| round.duration_ns()), Some(0));
    }
}
