//! What every plan must satisfy, and the fewest passes by brute force.

use std::collections::BTreeSet;
use wavetally_engine::{Counter, Device, Layout, Pass, Plan, register_use};

pub type Request = Vec<(String, Vec<Counter>)>;

fn fits<'a>(device: &Device, counters: impl IntoIterator<Item = &'a Counter>) -> bool {
    let mut counters: Vec<_> = counters.into_iter().cloned().collect();
    counters.sort();
    counters.dedup_by_key(|counter| counter.event);
    Layout::new(device, &counters)
        .is_ok_and(|layout| layout.placements().iter().all(|found| !found.follows_wrong_register))
}

pub fn holds(pass: &Pass, counter: &Counter) -> bool {
    pass.counters.iter().any(|held| held.event == counter.event)
}

pub fn assert_sound(device: &Device, request: &Request, plan: &Plan) {
    let mut seen = [&plan.split[..], &plan.left_out].concat();
    for pass in &plan.passes {
        assert!(fits(device, &pass.counters) && register_use(device, &pass.counters).is_ok());
        assert!(pass.metrics.iter().flat_map(|&m| &request[m].1).all(|c| holds(pass, c)));
        seen.extend(&pass.metrics);
    }
    for (name, counters) in plan.split.iter().map(|&metric| &request[metric]) {
        assert!(!fits(device, counters), "{name} was split needlessly");
        assert!(counters.iter().all(|c| plan.passes.iter().any(|pass| holds(pass, c))));
    }
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..request.len()));
}

/// The fewest passes, by trying every assignment of whole metrics and of the counters of the rest.
pub fn exhaustive(device: &Device, request: &Request) -> usize {
    fn assign<'a>(
        device: &Device,
        units: &[&'a [Counter]],
        passes: &mut [Vec<&'a Counter>],
    ) -> bool {
        let Some((unit, rest)) = units.split_first() else { return true };
        let opened = passes.iter().filter(|pass| !pass.is_empty()).count();
        (0..passes.len().min(opened + 1)).any(|pass| {
            let before = passes[pass].len();
            passes[pass].extend(*unit);
            let works = fits(device, passes[pass].iter().copied()) && assign(device, rest, passes);
            passes[pass].truncate(before);
            works
        })
    }
    let unit_size =
        |counters: &Vec<Counter>| if fits(device, counters) { counters.len() } else { 1 };
    let units: BTreeSet<_> =
        request.iter().flat_map(|(_, all)| all.chunks(unit_size(all))).collect();
    let mut units: Vec<_> = units.into_iter().collect();
    units.sort_by_key(|unit| std::cmp::Reverse(unit.len()));
    (1..).find(|&passes| assign(device, &units, &mut vec![Vec::new(); passes])).unwrap()
}
