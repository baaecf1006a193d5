//! Passes and metrics to time, on synthetic counts. Counters are called `BLOCK_EVENT`, like `SQ_4`.

use wavetally_engine::{
    Catalog, Definition, Device, Layout, Options, Placement, Program, Resolver,
};
use wavetally_metrics_db::devices;

/// Events 10 to 19 of every block, as `SQ_10` and so on.
pub fn numbered_catalog(device: &Device) -> Catalog {
    let mut catalog = Catalog::default();
    for block in &device.blocks {
        let name = &block.name;
        catalog
            .extend((10..20).map(|n| Definition::counter(format!("{name}_{n}"), name.clone(), n)));
    }
    catalog
}

/// A file in rocprofiler-sdk's schema, from names and the rest of their definitions.
pub fn catalog_file(arch: &str, definitions: impl Iterator<Item = (String, String)>) -> String {
    let entry = |(name, rest)| {
        format!("  - {{name: {name}, definitions: [{{architectures: [{arch}], {rest}}}]}}\n")
    };
    let entries: String = definitions.map(entry).collect();
    format!("rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n{entries}")
}

/// Seeded counts below 2^32, as little-endian slots.
pub fn synthetic_buffer(bytes: usize, seed: u64) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
    let states = std::iter::successors(Some(seed), next).skip(2);
    states.flat_map(|state| (state >> 32).to_le_bytes()).take(bytes).collect()
}

#[derive(Clone)]
pub struct Workload {
    pub device: &'static str,
    pub counters: Vec<String>,
    pub metrics: Vec<String>,
}

impl Workload {
    /// `counters` are separated by spaces.
    pub fn new(device: &'static str, counters: &str, metrics: &[&str]) -> Self {
        let counters = counters.split(' ').map(String::from).collect();
        Self { device, counters, metrics: metrics.iter().map(|&metric| metric.into()).collect() }
    }

    /// 5 counters and 4 metrics: waves, busy time and occupancy. 904 bytes.
    pub fn small() -> Self {
        let metrics = [
            "SQ_11_sum",
            "100 * GRBM_11_max / GRBM_10_max",
            "100 * SQ_10_sum / cu_count / GRBM_11_max",
            "400 * SQ_12_sum / GRBM_11_max / cu_count / 32",
        ];
        Self::new("mi300x", "GRBM_10 GRBM_11 SQ_10 SQ_11 SQ_12", &metrics)
    }

    /// 4 counters and 2 metrics: a hit rate and a fetch size. 4,104 bytes.
    pub fn l2() -> Self {
        let metrics = [
            "100 * TCC_12_sum / (TCC_12_sum + TCC_13_sum)",
            "(TCC_11_sum * 32 + (TCC_10_sum - TCC_11_sum) * 64) / 1024",
        ];
        Self::new("mi300x", "TCC_10 TCC_11 TCC_12 TCC_13", &metrics)
    }

    /// 34 counters, which fill ten blocks, and 43 metrics. 34,696 bytes.
    pub fn full() -> Self {
        let of =
            |block: &'static str, count: u32| (10..10 + count).map(move |n| format!("{block}_{n}"));
        let blocks = [("CPC", 2), ("CPF", 2), ("GRBM", 2), ("SPI", 6), ("SQ", 8), ("TA", 2)];
        let blocks = blocks.into_iter().chain([("TCA", 2), ("TCC", 4), ("TCP", 4), ("TD", 2)]);
        let counters: Vec<_> = blocks.flat_map(|(block, count)| of(block, count)).collect();
        let fetched = "(TCC_13_sum * 128 + (TCC_11_sum - TCC_13_sum - TCC_12_sum) * 64 + TCC_12_sum * 32) / 1024";
        let computed = [
            fetched,
            fetched,
            "100 * GRBM_11_max / GRBM_10_max",
            "400 * SQ_17_sum / GRBM_11_max / cu_count / 32",
            "100 * TCP_12_max / GRBM_11_max / array_count",
            "SQ_15_sum / (GRBM_11_max * simd_count) * 100",
            "100 * SQ_13_sum / cu_count / GRBM_11_max",
            "100 * SQ_10_sum / cu_count / GRBM_11_max",
            "100 * SQ_14_sum / (SQ_10_sum * wave_front_size)",
            "SQ_11_sum / GRBM_10_max / cu_count",
            "(SQ_12_sum - TA_10_sum) / SQ_16_sum",
            "100 * SQ_10_sum / (GRBM_11_max * cu_count)",
            "TCP_10_sum * 100 / TCP_11_sum",
            "SQ_16_sum",
            "TA_11_avr",
            "TA_11_max",
            "TA_11_min",
            "TCC_10_avr",
            "TCP_12_max",
        ];
        let plain =
            counters.iter().filter(|name| !name.starts_with("SQ") && !name.starts_with("GRBM"));
        let metrics = plain.map(|name| format!("{name}_sum")).chain(computed.map(String::from));
        Self { device: "mi300x", metrics: metrics.collect(), counters }
    }

    pub fn on(self, device: &'static str) -> Self {
        Self { device, ..self }
    }

    fn with_layout<T>(&self, options: Options, work: impl FnOnce(Resolver<'_>, Layout) -> T) -> T {
        let device = devices::named(self.device).unwrap();
        let catalog = numbered_catalog(&device);
        let mut resolver = Resolver::new(&catalog, &device, options);
        let counters: Vec<_> = self.counters.iter().map(|c| resolver.counter(c).unwrap()).collect();
        work(resolver, Layout::new(&device, &counters).unwrap())
    }

    pub fn placements(&self) -> Vec<Placement> {
        self.with_layout(Options::default(), |_, layout| layout.placements().into())
    }

    pub fn compile(&self, options: Options) -> Program {
        self.with_layout(options, |mut resolver, layout| {
            let metrics = resolver.metrics(&self.metrics).unwrap();
            resolver.compile(&metrics, &layout).unwrap()
        })
    }
}
