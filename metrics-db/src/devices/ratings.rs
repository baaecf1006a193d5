//! The clocks and memory channels that peaks are computed from.

use wavetally_engine::Device;

/// The constants that a topology does not settle: the top engine clock in MHz, the top memory
/// clock in MHz, and the memory channels that fall to the device's XCCs, of 32 bytes a clock each.
pub const RATINGS: [&str; 3] = ["max_engine_clk_fcompute", "max_mclk", "num_hbm_channels"];

struct Model {
    /// What the names of its architectures start with.
    prefix: &'static str,
    /// The PCI device ids, virtual functions included.
    chips: &'static [u32],
    xccs: u32,
    units_per_xcc: u32,
    ratings: [u32; 3],
}

const fn model(prefix: &'static str, chips: &'static [u32], numbers: [u32; 5]) -> Model {
    let [xccs, units_per_xcc, engine, memory, channels] = numbers;
    Model { prefix, chips, xccs, units_per_xcc, ratings: [engine, memory, channels] }
}

/// Numbers: XCCs, compute units in each, then the [`RATINGS`] of the whole GPU.
const MODELS: &[Model] = &[
    model("gfx908", &[0x738c], [1, 120, 1502, 1200, 32]), // MI100
    model("gfx90a", &[0x740f, 0x740c], [1, 104, 1700, 1600, 32]), // MI210, one die of MI250
    model("gfx90a", &[0x7408, 0x740c], [1, 110, 1700, 1600, 32]), // One die of MI250X
    model("gfx94", &[0x74a0, 0x74b4], [6, 38, 2100, 1300, 128]), // MI300A
    model("gfx94", &[0x74a1, 0x74b5], [8, 38, 2100, 1300, 128]), // MI300X
    model("gfx94", &[0x74a5, 0x74b9], [8, 38, 2100, 1500, 128]), // MI325X
    model("gfx950", &[0x75a0], [8, 32, 2200, 2000, 128]), // MI350X
    model("gfx950", &[0x75a3, 0x75b3], [8, 32, 2400, 2000, 128]), // MI355X
];

/// Gives `device` the [`RATINGS`] that it lacks, where every model that it may be agrees on them.
///
/// `chip` is its PCI device id, if known. A partition gets its XCCs' share of the channels.
pub fn rate(device: &mut Device, chip: Option<u32>) {
    let topology = device.topology;
    let candidates = MODELS.iter().filter(|model| {
        device.arch.starts_with(model.prefix)
            && model.xccs.is_multiple_of(topology.xccs)
            && model.units_per_xcc * topology.xccs == topology.compute_units
            && chip.is_none_or(|chip| model.chips.contains(&chip))
    });
    let ratings = candidates.map(|model| {
        let [engine, memory, channels] = model.ratings.map(f64::from);
        [engine, memory, channels * f64::from(topology.xccs) / f64::from(model.xccs)]
    });
    for (position, name) in RATINGS.into_iter().enumerate() {
        let mut values = ratings.clone().map(|ratings| ratings[position]);
        if let Some(value) = values.next().filter(|&first| values.all(|other| other == first)) {
            device.constants.entry(name.into()).or_insert(value);
        }
    }
}
