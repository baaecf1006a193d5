//! Seeded random expressions, devices and counter lists.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use proptest::{collection::vec, prop_oneof};
use wavetally_engine::expr::{Expr, ExprKind, Function, Index, Operator, Over, Reduction};
use wavetally_engine::{Device, Dim, Topology};
use wavetally_metrics_db::devices;

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub fn seeded(cases: u32) -> Config {
    let given = Config::default();
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { given.cases } else { cases },
        rng_seed: if given.rng_seed == RngSeed::Random {
            RngSeed::Fixed(1)
        } else {
            given.rng_seed
        },
        failure_persistence: None,
        ..given
    }
}

pub fn device() -> impl Strategy<Value = Device> {
    let arch = select(&["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]);
    (arch, 1..4u32, 1..6u32, 1..3u32, 2..7u32).prop_map(|(arch, xccs, engines, arrays, units)| {
        let topology = Topology {
            xccs,
            shader_engines: xccs * engines,
            compute_units: xccs * engines * arrays * units,
            arrays_per_engine: arrays,
        };
        devices::from_topology(arch, topology).unwrap()
    })
}

/// Counters of [`numbered_catalog`](crate::workloads::numbered_catalog), which may be too many.
pub fn counter_names(device: &Device) -> impl Strategy<Value = Vec<String>> + use<> {
    let mut names = Vec::new();
    for block in ["GRBM", "SPI", "SQ", "SQ_CS", "TA", "TCC", "TCP", "GL2C"] {
        if device.block_named(block).is_some() {
            names.extend((10..13).map(|event| format!("{block}_{event}")));
        }
    }
    if device.accumulators.is_some() {
        names.extend(["accumulate(SQ_10,HIGH_RES)", "accumulate(SQ_11,LOW_RES)"].map(String::from));
    }
    subsequence(names, 1..9).prop_shuffle()
}

/// An expression over `leaves`, which may break the rules of shapes.
pub fn expression(leaves: Vec<Expr>) -> impl Strategy<Value = Expr> {
    let number = select(&[0.0, 1.0, 2.0, 0.5, 2.75, 100.0, 1e-7, 4294967296.0, 3e22]);
    let leaf = prop_oneof![
        30 => select(leaves),
        6 => number.prop_map(|number| ExprKind::Number(number).into()),
        1 => Just(ExprKind::Undefined.into()),
    ];
    leaf.prop_recursive(4, 16, 2, |inner| {
        let boxed = || inner.clone().prop_map(Box::new);
        let chain = |operators: &'static [Operator], links| {
            (boxed(), vec((select(operators), inner.clone()), links))
                .prop_map(|(first, rest)| ExprKind::Chain(first, rest))
        };
        let dims = || subsequence(&[Dim::XCC, Dim::INSTANCE, Dim::SE, Dim::SA][..], 1..3);
        let over = prop_oneof![1 => Just(Over::All), 3 => dims().prop_map(Over::Dims)];
        let index = prop_oneof![
            (0..3u32).prop_map(Index::One),
            (0..2u32, 0..4u32).prop_map(|(first, more)| Index::Range(first, first + more)),
        ];
        let selections = (dims(), vec(vec(index, 1..3), 2))
            .prop_map(|(dims, indexes)| dims.into_iter().zip(indexes).collect());
        prop_oneof![
            3 => chain(&Operator::ALL[..2], 1..3),
            3 => chain(&Operator::ALL[2..4], 1..3),
            1 => chain(&Operator::ALL[4..], 1..2),
            1 => boxed().prop_map(ExprKind::Negate),
            1 => (select(&[Function::Min, Function::Max]), vec(inner.clone(), 2))
                .prop_map(|(function, arguments)| ExprKind::Call(function, arguments)),
            1 => [inner.clone(), inner.clone(), inner.clone()]
                .prop_map(|parts| ExprKind::Conditional(Box::new(parts))),
            8 => (boxed(), select(&Reduction::ALL[..]), over)
                .prop_map(|(operand, how, over)| ExprKind::Reduce(operand, how, over)),
            2 => (boxed(), selections).prop_map(|(operand, picks)| ExprKind::Select(operand, picks)),
            1 => (boxed(), 0..5u32).prop_map(|(operand, index)| ExprKind::Instance(operand, index)),
        ]
        .prop_map(Expr::from)
    })
}
