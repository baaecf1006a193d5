//! A device described by its topology, in YAML or JSON.

use super::{Cause, LoadError, from_yaml, parse_file};
use crate::devices;
use serde::Deserialize;
use std::{collections::BTreeMap, path::Path};
use wavetally_engine::{Device, Topology};

#[derive(Deserialize)]
struct Extras {
    name: Option<String>,
    /// The topology may stand under this key instead of at the top.
    agent: Option<Agent>,
    #[serde(default)]
    constants: BTreeMap<String, f64>,
}

/// The fields of aqlprofile's agent description, under its names or shorter ones.
#[derive(Deserialize)]
struct Agent {
    #[serde(alias = "arch")]
    gfx: String,
    #[serde(alias = "xcc")]
    xcc_num: u32,
    #[serde(alias = "se")]
    se_num: u32,
    #[serde(alias = "cu")]
    cu_num: u32,
    shader_arrays_per_se: Option<u32>,
}

/// Reads a device file.
pub fn device_file(path: &Path) -> Result<Device, LoadError> {
    parse_file(path, |text| {
        let extras: Extras = from_yaml(text)?;
        let agent = extras.agent.map_or_else(|| from_yaml(text), Ok)?;
        let is_cdna = agent.gfx.to_ascii_lowercase().starts_with("gfx9");
        let topology = Topology {
            xccs: agent.xcc_num,
            shader_engines: agent.se_num,
            compute_units: agent.cu_num,
            arrays_per_engine: agent.shader_arrays_per_se.unwrap_or(if is_cdna { 1 } else { 2 }),
        };
        let mut device = devices::from_topology(&agent.gfx, topology).map_err(Cause::from)?;
        device.name = extras.name.unwrap_or(device.name);
        device.constants.extend(extras.constants.into_iter().map(|(name, n)| (name.into(), n)));
        Ok(device)
    })
}
