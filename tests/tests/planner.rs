//! Plans are legal, complete, reproducible and as short as they claim.

use proptest::{collection::vec, prelude::*, sample::subsequence};
use wavetally_engine::*;
use wavetally_metrics_db::devices;
use wavetally_tests::corpus::amd_catalog;
use wavetally_tests::generate::seeded;
use wavetally_tests::plans::{Request, assert_sound, exhaustive, holds};
use wavetally_tests::workloads::numbered_catalog;

fn mi300x() -> Device {
    devices::named("mi300x").unwrap()
}

/// Each metric is given as its counters, separated by spaces.
fn request(metrics: &[impl AsRef<str>]) -> Request {
    let device = mi300x();
    let mut catalog = numbered_catalog(&device);
    catalog
        .extend([Definition::counter("PREV", "SQ", 184), Definition::counter("ALIAS", "TCC", 10)]);
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let mut counters = |text: &str| text.split(' ').map(|c| resolver.counter(c).unwrap()).collect();
    metrics.iter().map(|text| (text.as_ref().to_owned(), counters(text.as_ref()))).collect()
}

fn plan_of(request: &Request, options: &PlanOptions) -> Plan {
    let plan = plan_counters(&mi300x(), request, options).unwrap();
    assert_sound(&mi300x(), request, &plan);
    plan
}

fn metrics(most: usize) -> impl Strategy<Value = Vec<String>> {
    let numbered = [("TCC", 7), ("TA", 4), ("GRBM", 2), ("SQ", 2), ("SQ_CS", 1)]
        .into_iter()
        .flat_map(|(block, count)| (10..10 + count).map(move |event| format!("{block}_{event}")));
    let odd = ["accumulate(SQ_10,LOW_RES)", "accumulate(SQ_10,HIGH_RES)", "PREV", "ALIAS"];
    let names: Vec<_> = numbered.chain(odd.map(String::from)).collect();
    vec(subsequence(names, 1..7).prop_map(|counters| counters.join(" ")), 1..most)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn small_requests_match_exhaustive_search(metrics in metrics(7)) {
        let request = request(&metrics);
        let plan = plan_of(&request, &PlanOptions::default());
        let fewest = exhaustive(&mi300x(), &request);
        prop_assert_eq!((plan.passes.len(), plan.lower_bound, plan.optimal), (fewest, fewest, true));
    }

    #[test]
    fn order_changes_nothing_even_when_work_runs_out(
        (metrics, shuffled) in metrics(30).prop_flat_map(|m| (Just(m.clone()), Just(m).prop_shuffle())),
        work in 0..20_000usize,
        max_passes in prop::option::of(0..4usize),
    ) {
        let options = PlanOptions { work, max_passes, ..PlanOptions::default() };
        let [first, second] = [metrics, shuffled].map(|metrics| plan_of(&request(&metrics), &options));
        prop_assert!(first.passes.iter().map(|p| &p.counters).eq(second.passes.iter().map(|p| &p.counters)));
        prop_assert!(max_passes.map_or(first.left_out.is_empty(), |most| first.passes.len() <= most));
        prop_assert!(!first.left_out.is_empty() || first.lower_bound <= first.passes.len());
    }
}

#[test]
fn a_large_metric_is_split_no_more_than_it_must_be() {
    let large = "TCC_10 TCC_12 TCC_14 TCC_16 TCC_18";
    let request =
        request(&["TCC_10 TCC_11", "TCC_12 TCC_13", "TCC_14 TCC_15", "TCC_17", "TCC_19", large]);
    let plan = plan_of(&request, &PlanOptions::default());
    assert_eq!((plan.passes.len(), &plan.split[..]), (3, &[5][..]));
    let covers = |a: &Pass, b: &Pass| request[5].1.iter().all(|c| holds(a, c) || holds(b, c));
    assert!(plan.passes.iter().any(|a| plan.passes.iter().any(|b| covers(a, b))));
}

#[test]
fn pinned_groups_stay_whole_or_are_refused() {
    let request = request(&(10..20).map(|event| format!("TCC_{event}")).collect::<Vec<_>>());
    let pinned = |group: &[usize]| PlanOptions { groups: vec![group.into()], ..Default::default() };
    let plan = plan_of(&request, &pinned(&[0, 9]));
    assert!(plan.passes.iter().any(|pass| pass.metrics.contains(&0) && pass.metrics.contains(&9)));
    assert_eq!(plan.passes.len(), 3);
    let refusal = plan_counters(&mi300x(), &request, &pinned(&[0, 1, 2, 3, 4])).unwrap_err();
    assert!(refusal.to_string().contains("5 TCC registers, but the block has 4"), "{refusal}");
}

#[test]
fn a_cap_says_what_it_left_out() {
    let request = request(&["TA_10 TA_11", "TA_12 TA_13", "TA_10", "SQ_10"]);
    let plan = plan_of(&request, &PlanOptions { max_passes: Some(1), ..PlanOptions::default() });
    assert_eq!((plan.left_out, plan.lower_bound, plan.optimal), (vec![1], 2, false));
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn all_of_amds_metrics_take_the_proved_minimum() {
    for (name, passes) in [("mi100", 11), ("mi210", 12), ("mi300x", 11), ("mi350x", 17)] {
        let device = devices::named(name).unwrap();
        let catalog = amd_catalog(&device);
        let mut resolver = Resolver::new(&catalog, &device, Options::default());
        let derived = catalog.definitions().iter().filter(|definition| !definition.is_counter());
        let metrics: Vec<_> = derived.map(|found| resolver.metric(&found.name).unwrap()).collect();
        let need = |metric: &Metric| (metric.name().to_owned(), resolver.counters(metric).unwrap());
        let plan = plan(&resolver, &metrics, &PlanOptions::default()).unwrap();
        assert_sound(&device, &metrics.iter().map(need).collect(), &plan);
        assert_eq!((plan.passes.len(), plan.optimal, plan.split), (passes, true, vec![]), "{name}");
    }
}
