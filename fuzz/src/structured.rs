//! Targets whose bytes are choices: of a device, of counters, of the forms of an expression.

use arbitrary::{Result, Unstructured};
use wavetally_engine::expr::{Expr, ExprKind, Function, Index, Operator, Over, Reduction};
use wavetally_engine::*;
use wavetally_metrics_db::{devices, families::FAMILIES};
use wavetally_tests::agreement::{Case, check, leaves};
use wavetally_tests::plans::{Request, assert_sound, exhaustive};

const DIMS: [Dim; 5] = [Dim::XCC, Dim::INSTANCE, Dim::SE, Dim::SA, Dim::WGP];

fn small_device(u: &mut Unstructured<'_>) -> Result<Device> {
    let (xccs, arrays_per_engine) = (u.int_in_range(1..=3)?, u.int_in_range(1..=2)?);
    let shader_engines = xccs * u.int_in_range(1..=5)?;
    let compute_units = shader_engines * arrays_per_engine * u.int_in_range(2..=5)?;
    let topology = Topology { xccs, shader_engines, compute_units, arrays_per_engine };
    Ok(devices::from_topology(u.choose(FAMILIES)?.architectures[0], topology).unwrap())
}

fn several<T>(
    u: &mut Unstructured<'_>,
    most: usize,
    mut one: impl FnMut(&mut Unstructured<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    (0..u.int_in_range(1..=most)?).map(|_| one(u)).collect()
}

fn expression(u: &mut Unstructured<'_>, leaves: &[Expr], depth: u32) -> Result<Expr> {
    let inner = |u: &mut Unstructured<'_>| expression(u, leaves, depth + 1).map(Box::new);
    let kind = match u.int_in_range(0..=if depth < 5 { 9 } else { 1 })? {
        0 => return u.choose(leaves).cloned(),
        1 => ExprKind::Number(*u.choose(&[0.0, 1.0, 0.5, 3.0, 1024.0, 1e-7, 3e22])?),
        2 => ExprKind::Negate(inner(u)?),
        3 => ExprKind::Chain(inner(u)?, vec![(*u.choose(&Operator::ALL)?, *inner(u)?)]),
        4 => ExprKind::Call(
            *u.choose(&[Function::Min, Function::Max])?,
            vec![*inner(u)?, *inner(u)?],
        ),
        5 => ExprKind::Conditional(Box::new([*inner(u)?, *inner(u)?, *inner(u)?])),
        6 => ExprKind::Reduce(inner(u)?, *u.choose(&Reduction::ALL)?, Over::All),
        7 => {
            let over = Over::Dims(several(u, 3, |u| u.choose(&DIMS).copied())?);
            ExprKind::Reduce(inner(u)?, *u.choose(&Reduction::ALL)?, over)
        }
        8 => {
            let indexes = several(u, 3, |u| {
                let (first, more) = (u.int_in_range(0..=7)?, u.int_in_range(0..=8)?);
                Ok(if more == 0 {
                    Index::One(first)
                } else {
                    Index::Range(first, first + more - 1)
                })
            })?;
            ExprKind::Select(inner(u)?, vec![(*u.choose(&DIMS)?, indexes)])
        }
        _ => ExprKind::Instance(inner(u)?, u.int_in_range(0..=40)?),
    };
    Ok(kind.into())
}

fn case(u: &mut Unstructured<'_>) -> Result<Case> {
    let device = small_device(u)?;
    let blocks: Vec<_> = device.blocks.iter().filter(|block| !block.overwrites_others).collect();
    let mut counters = several(u, 6, |u| {
        let (block, event) = (u.choose(&blocks)?, u.int_in_range(10..=12)?);
        let accumulated = device.accumulates(block.id) && u.arbitrary()?;
        let name = format!("{}_{event}", block.name);
        Ok(if accumulated { format!("accumulate({name},HIGH_RES)") } else { name })
    })?;
    let mut seen = std::collections::HashSet::new();
    counters.retain(|name| seen.insert(name.clone()));
    let (seed, bits) = (u.arbitrary::<u8>()?.into(), u.int_in_range(1..=64)?);
    let zero_division = *u.choose(&[ZeroDivision::Undefined, ZeroDivision::Zero])?;
    let leaves = leaves(&counters);
    let expressions = several(u, 3, |u| expression(u, &leaves, 0))?;
    Ok(Case { device, counters, expressions, seed, bits, zero_division })
}

/// Compiles and evaluates expressions, and compares with the slow evaluator.
pub fn evaluate(data: &[u8]) {
    // A GPU whose layout is not known has no buffers to evaluate.
    if let Ok(case) = case(&mut Unstructured::new(data))
        && !case.device.capabilities.unknown_buffer_layout
    {
        check(&case);
    }
}

fn counter(u: &mut Unstructured<'_>, block: BlockId, numbers: &[u32]) -> Result<Counter> {
    let accumulate =
        *u.choose(&[None, None, None, Some(Resolution::Low), Some(Resolution::High)])?;
    let event = CounterEvent { block, number: *u.choose(numbers)?, accumulate };
    Ok(Counter { event, name: format!("{event:?}") })
}

fn check_plan(u: &mut Unstructured<'_>) -> Result<()> {
    let mut device = small_device(u)?;
    // A pass is checked by laying it out, and a layout that is guessed will do for that.
    device.capabilities.unknown_buffer_layout = false;
    let blocks = ["SQ", "SQ_CS", "TA", "TCC", "GRBM"].map(|name| device.block_named(name));
    let blocks: Vec<_> = blocks.into_iter().flatten().collect();
    let request: Request = several(u, 24, |u| {
        let mut counters = several(u, 6, |u| {
            let block = u.choose(&blocks)?.id;
            let mut counter = counter(u, block, &[1, 10, 11, 12, 13, 14, 15, 16, 17, 18])?;
            let can_be_summed = device.accumulates(block) && counter.event.number != 1;
            counter.event.accumulate = counter.event.accumulate.filter(|_| can_be_summed);
            Ok(counter)
        })?;
        counters.sort();
        counters.dedup_by_key(|counter| counter.event);
        Ok((String::new(), counters))
    })?;
    let max_passes = u.arbitrary::<Option<u8>>()?.map(|most| usize::from(most % 6));
    let options = PlanOptions { max_passes, work: 40_000, ..PlanOptions::default() };
    let plan = plan_counters(&device, &request, &options).unwrap();
    assert_sound(&device, &request, &plan);
    if request.iter().map(|(_, counters)| counters.len()).sum::<usize>() <= 12 {
        let fewest = exhaustive(&device, &request);
        assert!(plan.lower_bound <= fewest && (!plan.optimal || plan.passes.len() == fewest));
    }
    Ok(())
}

/// Plans a request, and checks the plan and its bound.
pub fn plan(data: &[u8]) {
    let _ = check_plan(&mut Unstructured::new(data));
}

fn check_raw(mut u: Unstructured<'_>) -> Result<()> {
    let mut count = || if u.ratio(1, 16)? { u.arbitrary() } else { u.int_in_range(0..=140) };
    let (xccs, engines, units, arrays): (u32, u32, u32, u32) =
        (count()?, count()?, count()?, count()?);
    let shader_engines = xccs.wrapping_mul(engines);
    let compute_units = shader_engines.wrapping_mul(units);
    let topology = Topology { xccs, shader_engines, compute_units, arrays_per_engine: arrays % 4 };
    let Ok(device) = devices::from_topology(u.choose(FAMILIES)?.architectures[0], topology) else {
        return Ok(());
    };
    let counters = several(&mut u, 8, |u| {
        let block = BlockId(u.int_in_range(0..=54)?);
        counter(u, block, &[0, 1, 184, 1 << 24, u32::MAX])
    })?;
    let Ok(layout) = Layout::new(&device, &counters) else { return Ok(()) };
    let mut taken = vec![false; layout.buffer_bytes() / SLOT_BYTES];
    for slot in layout.placements().iter().flat_map(Placement::slots) {
        assert!(!std::mem::replace(&mut taken[slot], true), "two values share slot {slot}");
    }

    let Some(first) = layout.placements().iter().find(|it| it.counter.event.accumulate.is_none())
    else {
        return Ok(());
    };
    let CounterEvent { block, number, .. } = first.counter.event;
    let mut catalog = Catalog::default();
    catalog.insert(Definition::counter("X", device.block(block).unwrap().name.clone(), number));
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let program = resolver.metric("X").and_then(|all| resolver.compile([&all], &layout)).unwrap();
    let (bytes, mut scratch) = (u.take_rest(), program.scratch());
    let whole = program.evaluate_each(bytes, &[], &mut scratch, |_| {}).is_ok();
    assert_eq!(whole, bytes.len() % layout.buffer_bytes() == 0);
    let buffer: Vec<u8> =
        bytes.iter().copied().chain([1]).cycle().take(layout.buffer_bytes()).collect();
    let mask = if first.low_half_only { u32::MAX.into() } else { u64::MAX };
    let count = |slot: usize| u64::from_le_bytes(buffer.as_chunks().0[slot]) & mask;
    let expected: Vec<_> = first.slots().map(count).collect();
    assert_eq!(
        program.evaluate(&buffer, &mut scratch).unwrap().get(0),
        Some(Value::Counts(&expected))
    );
    Ok(())
}

/// Lays out any counters on any topology, and decodes any bytes with that layout.
pub fn raw(data: &[u8]) {
    let _ = check_raw(Unstructured::new(data));
}
