//! Lets the queues of one GPU run one dispatch at a time.

use crate::lock;
use std::sync::{Condvar, Mutex, PoisonError};

/// Turns go in order of arrival at the head of a queue. In order of submission, a dispatch that
/// waits for another queue could hold the turn that the other needs.
#[derive(Default)]
pub struct Turnstile {
    /// Turns given out, and turns over.
    turns: Mutex<(u64, u64)>,
    moved: Condvar,
}

pub struct Turn<'a>(&'a Turnstile);

impl Turnstile {
    pub fn enter(&self) -> Turn<'_> {
        let mut turns = lock(&self.turns);
        let mine = turns.0;
        turns.0 += 1;
        drop(
            self.moved
                .wait_while(turns, |turns| turns.1 != mine)
                .unwrap_or_else(PoisonError::into_inner),
        );
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut turns = lock(&self.0.turns);
        turns.1 += 1;
        // Notifying is a system call even when nobody waits.
        if turns.0 != turns.1 {
            self.0.moved.notify_all();
        }
    }
}
