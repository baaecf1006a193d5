//! The events on which threads sleep until a signal changes.

use crate::{Answer, calls::Fields, fault, lock};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

const MOST: usize = 4096;
const PAGE_OFFSET: u64 = 4096;

#[derive(Clone, Copy)]
struct Event {
    of_signal: bool,
    auto_reset: bool,
    raised: bool,
    age: u64,
}

static EVENTS: Mutex<[Option<Event>; MOST]> = Mutex::new([None; MOST]);
static CHANGED: Condvar = Condvar::new();

pub fn create(arguments: Fields) -> Answer {
    let mut events = lock(&EVENTS);
    let id = (1..MOST).find(|&id| events[id].is_none()).ok_or(libc::ENOMEM)?;
    let [kind, auto_reset] = arguments.get::<[u32; 2]>(12);
    events[id] =
        Some(Event { of_signal: kind == 0, auto_reset: auto_reset != 0, raised: false, age: 1 });
    arguments.set(0, PAGE_OFFSET);
    [8, 24, 28].into_iter().for_each(|offset| arguments.set(offset, id as u32));
    Ok(())
}

fn change(id: u32, how: impl FnOnce(Event) -> Option<Event>) {
    if let Some(event) = lock(&EVENTS).get_mut(id as usize) {
        *event = event.and_then(how);
    }
    CHANGED.notify_all();
}

pub fn destroy(id: u32) {
    change(id, |_| None);
}

pub fn raise(id: u32) {
    change(id, |event| Some(Event { raised: true, age: event.age + 1, ..event }));
}

pub fn reset(id: u32) {
    change(id, |event| Some(Event { raised: false, ..event }));
}

pub fn wait(arguments: Fields) -> Answer {
    let [count, for_all, milliseconds] = arguments.get::<[u32; 3]>(8);
    let events = lock(&EVENTS);
    let mut awaited = Vec::new();
    for entry in (0..count).map(|index| arguments.element(index.into(), 48)) {
        let id = entry.get::<u32>(40) as usize;
        let event = events.get(id).copied().flatten().ok_or(libc::EINVAL)?;
        let age_seen = Some(entry.get::<u64>(0)).filter(|&age| event.of_signal && age != 0);
        awaited.push((entry, id, age_seen.unwrap_or(event.age), age_seen.is_some()));
    }
    let needed = if for_all == 0 { 1 } else { awaited.len() };
    let timeout = Duration::from_millis(milliseconds.into());
    let (mut events, waited) = (CHANGED.wait_timeout_while(events, timeout, |events| {
        let is_due = |id: usize, age| events[id].is_none_or(|e| e.raised || e.age != age);
        awaited.iter().filter(|&&(_, id, age, _)| is_due(id, age)).count() < needed
    }))
    .unwrap_or_else(|_| fault("the emulator panicked"));
    arguments.set(20, u32::from(waited.timed_out()));
    if waited.timed_out() {
        return Ok(());
    }
    for (entry, id, _, tracks_age) in awaited {
        let event = events[id].as_mut().ok_or(libc::EIO)?;
        event.raised &= !event.auto_reset;
        if tracks_age {
            entry.set(0, event.age);
        }
    }
    Ok(())
}
