//! Devices by name, and from any topology.

mod families;
mod products;
mod ratings;

pub(crate) use families::FAMILY_COUNT;
pub use ratings::{RATINGS, rate};

use alloc::{string::String, vec::Vec};
use families::{BlockRow, FAMILIES, Family, Instances};
use products::PRODUCTS;
use wavetally_engine::{Accumulators, Block, BlockId, Device, Dim, Shape, ShapeError, Topology};

/// Why there is no such device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// No built-in device has this name.
    #[error("unknown device `{0}`; use one of {list}, or a device file", list = names().collect::<Vec<_>>().join(", "))]
    UnknownName(String),
    /// The counter blocks of this architecture are not known.
    #[error(
        "unknown architecture `{0}`; known are gfx908, gfx90a, gfx94x, gfx950, gfx10xx, gfx11xx \
         and gfx12xx"
    )]
    UnknownArch(String),
    /// The counts cannot describe a GPU.
    #[error(
        "no GPU has {} XCCs, {} shader engines of {} arrays and {} compute units; count engines \
         and compute units over all XCCs, with as many engines in each and a unit in every array",
        .0.xccs, .0.shader_engines, .0.arrays_per_engine, .0.compute_units
    )]
    Impossible(Topology),
    /// The counts are past the engine's limits.
    #[error(transparent)]
    Shape(#[from] ShapeError),
}

/// The names that [`named`] knows.
pub fn names() -> impl Iterator<Item = &'static str> {
    PRODUCTS.iter().map(|product| product.name)
}

/// A built-in device, such as `mi300x`. Case does not matter.
pub fn named(name: &str) -> Result<Device, DeviceError> {
    let product = (PRODUCTS.iter())
        .find(|product| product.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| DeviceError::UnknownName(name.into()))?;
    let mut device = from_topology(product.arch, product.topology)?;
    device.name = product.name.into();
    device.constants.insert("cu_per_simd_array".into(), product.sites_per_array.into());
    rate(&mut device, product.chip);
    Ok(device)
}

/// Any GPU or partition of a known architecture, such as `gfx942` or `gfx942:sramecc+:xnack-`.
///
/// It has those [`RATINGS`] that follow from its topology; insert any that you know.
pub fn from_topology(arch: &str, topology: Topology) -> Result<Device, DeviceError> {
    let arch = arch.split(':').next().unwrap_or(arch).to_ascii_lowercase();
    let family =
        &FAMILIES[family_index(&arch).ok_or_else(|| DeviceError::UnknownArch(arch.clone()))?];
    let Topology { xccs, shader_engines, compute_units, arrays_per_engine } = topology;
    let arrays = shader_engines.saturating_mul(arrays_per_engine);
    if arrays == 0 || shader_engines.checked_rem(xccs) != Some(0) || compute_units < arrays {
        return Err(DeviceError::Impossible(topology));
    }

    let rows = family.blocks.iter().copied().flatten();
    let mut blocks =
        rows.map(|row| block(row, family, topology, arrays)).collect::<Result<Vec<_>, _>>()?;
    blocks.sort_unstable_by_key(|block| block.id);
    let mut device = Device::new(&arch, &arch, topology, blocks);
    let sq = BlockId(families::SQ_ID);
    device.accumulators =
        family.accumulators.map(|(low, high)| Accumulators { block: sq, low, high });
    let constants = [
        ("num_xcc", xccs),
        ("num_shader_banks", shader_engines),
        ("array_count", arrays),
        ("simd_arrays_per_engine", arrays_per_engine),
        ("cu_count", compute_units),
        ("cu_per_simd_array", compute_units.div_ceil(arrays)),
        ("simd_per_cu", family.simds_per_cu),
        ("simd_count", compute_units.saturating_mul(family.simds_per_cu)),
        ("wave_front_size", family.wave_size),
        ("max_waves_per_simd", family.waves_per_simd),
        ("max_waves_per_cu", family.waves_per_simd * family.simds_per_cu),
    ];
    let l2_channels = device.block_named("TCC").map(|l2| ("l2_channels", l2.shape.size() as u32));
    let constants = constants.iter().chain(family.widths).chain(&l2_channels);
    device.constants.extend(constants.map(|&(name, value)| (name.into(), value.into())));
    rate(&mut device, None);
    Ok(device)
}

/// A GPU of the same family as `arch`. gfx908 stands in for those before it.
#[cfg(feature = "std")]
pub(crate) fn typical(arch: &str) -> Option<Device> {
    let is_older = arch.starts_with("gfx8") || arch.starts_with("gfx90") || arch == "gfx9";
    let family = family_index(arch).or(is_older.then_some(0))?;
    named(PRODUCTS.iter().find(|product| family_index(product.arch) == Some(family))?.name).ok()
}

pub(crate) fn family_index(arch: &str) -> Option<usize> {
    FAMILIES.iter().position(|family| arch.starts_with(family.prefix))
}

fn block(
    row: &BlockRow,
    family: &Family,
    topology: Topology,
    arrays: u32,
) -> Result<Block, ShapeError> {
    let instances = match row.instances {
        Instances::Fixed(count) => count,
        Instances::PerComputeUnit => topology.compute_units.div_ceil(arrays).min(15) + 1,
    };
    let extent = |dim| match dim {
        Dim::SE => topology.shader_engines / topology.xccs,
        Dim::SA => topology.arrays_per_engine,
        _ => (topology.compute_units / 2).div_ceil(arrays),
    };
    let xcc = (topology.xccs > 1).then_some((Dim::XCC, topology.xccs));
    let within = row.within.iter().map(|&dim| (dim, extent(dim)));
    let shape = Shape::new(xcc.into_iter().chain([(Dim::INSTANCE, instances)]).chain(within))?;
    Ok(Block {
        register_owner: BlockId(if row.name == "SQ_CS" { families::SQ_ID } else { row.id }),
        low_half_only: row.id == families::SQ_ID && family.sq_is_32_bit,
        counts_time: row.name == "GRBM",
        empty_slots: match row.instances {
            Instances::Fixed(_) => 0,
            Instances::PerComputeUnit => {
                (shape.size() as u32).saturating_sub(topology.compute_units)
            }
        },
        skips_events_from: (row.name == "SPI").then_some(families::FIRST_SKIPPED_SPI_EVENT),
        misplaced: families::MISPLACED.contains(&row.name),
        ..Block::new(row.name, BlockId(row.id), row.registers, shape)
    })
}
