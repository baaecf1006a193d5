//! What a dispatch's values mean, as text that another process can read.

use super::gpu::constant_named;
use super::{Columns, Gpu, Recorded};
use crate::dump::description::{DefinitionItem, DeviceItem, Flaw};
use serde::{Deserialize, Serialize};
use wavetally_engine::Topology;

/// The GPU of some dispatches, and the columns of each of their rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// What the profile says of the GPU.
    pub gpu: Option<Gpu>,
    /// One for each row.
    pub columns: Vec<Columns>,
}

#[derive(Serialize, Deserialize)]
struct GpuItem {
    arch: String,
    topology: [u32; 4],
    chip_id: u32,
    /// The bits of each, since JSON has no infinity.
    constants: Vec<(String, u64)>,
    recorded: Option<(DeviceItem, Vec<DefinitionItem>, Vec<String>)>,
}

impl Schema {
    /// Text that only this version reads.
    pub fn to_text(&self) -> String {
        let stored = (self.gpu.as_ref().map(GpuItem::new), &self.columns);
        serde_json::to_string(&stored).unwrap_or_default()
    }

    /// `None` if [`to_text`](Self::to_text) did not write it.
    pub fn from_text(text: &str) -> Option<Self> {
        let (gpu, columns): (Option<GpuItem>, _) = serde_json::from_str(text).ok()?;
        Some(Self { gpu: gpu.map(GpuItem::restore).transpose().ok()?, columns })
    }
}

impl GpuItem {
    fn new(Gpu { arch, topology, chip_id, constants, recorded }: &Gpu) -> Self {
        let Topology { xccs, shader_engines, compute_units, arrays_per_engine } = *topology;
        let recorded = recorded.as_deref().map(|Recorded { device, definitions, metrics }| {
            let definitions = definitions.iter().filter_map(DefinitionItem::new).collect();
            (DeviceItem::new(0, device), definitions, metrics.clone())
        });
        Self {
            arch: arch.clone(),
            topology: [xccs, shader_engines, compute_units, arrays_per_engine],
            chip_id: *chip_id,
            constants: constants.iter().map(|(&name, it)| (name.into(), it.to_bits())).collect(),
            recorded,
        }
    }

    fn restore(self) -> Result<Gpu, Flaw> {
        let [xccs, shader_engines, compute_units, arrays_per_engine] = self.topology;
        let constant = |(name, bits): &(String, u64)| {
            Ok((constant_named(name).ok_or("a constant is unknown")?, f64::from_bits(*bits)))
        };
        let mut gpu = Gpu {
            arch: self.arch,
            topology: Topology { xccs, shader_engines, compute_units, arrays_per_engine },
            chip_id: self.chip_id,
            constants: self.constants.iter().map(constant).collect::<Result<_, Flaw>>()?,
            recorded: None,
        };
        if let Some((device, definitions, metrics)) = self.recorded {
            let definitions = definitions.into_iter().map(DefinitionItem::restore).collect();
            gpu.recorded =
                Some(Recorded { device: device.restore()?, definitions, metrics }.into());
        }
        Ok(gpu)
    }
}

/// Stores the shape of a column as dumps store a shape.
pub(super) mod stored_shape {
    use crate::dump::description::ShapeItem;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
    use wavetally_engine::Shape;

    pub fn serialize<S: Serializer>(shape: &Option<Box<Shape>>, to: S) -> Result<S::Ok, S::Error> {
        shape.as_deref().map(ShapeItem::new).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Box<Shape>>, D::Error> {
        let stored = Option::<ShapeItem>::deserialize(from)?;
        stored.map(|shape| shape.restore().map(Box::new)).transpose().map_err(D::Error::custom)
    }
}
