//! Pooling applies a formula to summed terms.

use wavetally_engine::{EvaluateError, Options, Value};
use wavetally_tests::workloads::Workload;

#[test]
fn a_pooled_rate_is_the_total_over_the_total_time() {
    let workload = Workload::new("mi210", "GRBM_10", &["GRBM_10_sum / duration_ns", "GRBM_10"]);
    let program = workload.compile(Options::default());
    let (mut scratch, mut pools) = (program.scratch(), [program.pool(), program.pool()]);
    for (pool, (count, duration)) in pools.iter_mut().zip([(100u64, 1.0), (20, 5.0)]) {
        let buffer = [count.to_le_bytes(); 2];
        let values = program.evaluate_with(buffer.as_flattened(), &[duration], &mut scratch);
        pool.add(values.unwrap()).unwrap();
    }
    let [mut pool, other] = pools;
    pool.merge(&other).unwrap();
    let values = program.evaluate_pool(&pool, &mut scratch).unwrap();
    assert_eq!(values.get(0), Some(Value::Reals(&[20.0])));
    assert_eq!((values.get(1), pool.dispatches()), (Some(Value::Counts(&[120])), 2));

    let foreign = workload.compile(Options::default()).pool();
    assert_eq!(pool.merge(&foreign), Err(EvaluateError::ForeignPool));
}
