//! Dispatches that were still in flight when their ring slot went to a later one.
//!
//! A record names only the slot, so its time must say whose it is. That is known once the earlier
//! dispatch has ended, and until then the sample is held back.

use super::{PcSample, RingSlot};
use crate::collect::Ticket;
use alloc::{collections::VecDeque, vec::Vec};
use hashbrown::HashMap;

/// A dispatch that stays in flight for this many samples is taken to be still running.
const MOST_HELD: usize = 1 << 16;

#[derive(Debug)]
struct Earlier {
    ticket: Ticket,
    ids: (u64, u64),
    end_ns: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Overlaps {
    /// The oldest first.
    earlier: HashMap<RingSlot, Vec<Earlier>>,
    slots: HashMap<Ticket, RingSlot>,
    /// Each has the ids of the last dispatch that its slot had when it came.
    held: VecDeque<(RingSlot, PcSample)>,
}

impl Overlaps {
    pub fn is_empty(&self) -> bool {
        self.earlier.is_empty()
    }

    pub fn add(&mut self, slot: RingSlot, ticket: Ticket, ids: (u64, u64)) {
        self.earlier.entry(slot).or_default().push(Earlier { ticket, ids, end_ns: None });
        self.slots.insert(ticket, slot);
    }

    pub fn end(&mut self, ticket: Ticket, end_ns: u64) {
        let sharers = self.slots.remove(&ticket).and_then(|slot| self.earlier.get_mut(&slot));
        let own = sharers.into_iter().flatten().filter(|earlier| earlier.ticket == ticket);
        own.for_each(|earlier| earlier.end_ns = Some(end_ns));
    }

    /// Those of the held and the `new` samples whose dispatch is settled; with `all`, every one.
    pub fn settle(
        &mut self,
        new: impl Iterator<Item = (RingSlot, PcSample)>,
        all: bool,
    ) -> Vec<PcSample> {
        let mut settled = Vec::new();
        let owned = |sample, owner: Option<&Earlier>| match owner {
            Some(earlier) => PcSample { dispatch: Some(earlier.ids), ..sample },
            None => sample,
        };
        let owner = |&(slot, sample): &(RingSlot, PcSample)| {
            let may_own = |it: &&Earlier| it.end_ns.is_none_or(|end| sample.timestamp_ns <= end);
            self.earlier.get(&slot)?.iter().find(may_own)
        };
        for placed in core::mem::take(&mut self.held).into_iter().chain(new) {
            match owner(&placed) {
                Some(Earlier { end_ns: None, .. }) => self.held.push_back(placed),
                known => settled.push(owned(placed.1, known)),
            }
        }
        let excess = self.held.len().saturating_sub(if all { 0 } else { MOST_HELD });
        settled.extend(self.held.drain(..excess).map(|placed| owned(placed.1, owner(&placed))));
        settled
    }

    /// Forgets the dispatches that have ended, once all their samples have been settled.
    pub fn forget_ended(&mut self) {
        self.earlier.retain(|_, sharers| {
            sharers.drain(..sharers.iter().take_while(|it| it.end_ns.is_some()).count());
            !sharers.is_empty()
        });
    }
}
