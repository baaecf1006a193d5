//! The GPUs that can be asked for by name.

use wavetally_engine::Topology;

pub struct Product {
    pub name: &'static str,
    pub arch: &'static str,
    pub topology: Topology,
    /// Compute unit sites in a shader array, disabled ones included.
    pub sites_per_array: u32,
    /// Its PCI device id, where other models have the same topology.
    pub chip: Option<u32>,
}

const fn product(name: &'static str, arch: &'static str, counts: [u32; 5]) -> Product {
    let [xccs, shader_engines, compute_units, arrays_per_engine, sites_per_array] = counts;
    let topology = Topology { xccs, shader_engines, compute_units, arrays_per_engine };
    Product { name, arch, topology, sites_per_array, chip: None }
}

impl Product {
    const fn chip(self, chip: u32) -> Self {
        Self { chip: Some(chip), ..self }
    }
}

/// Counts: XCCs, shader engines, compute units, arrays in an engine, sites in an array.
pub const PRODUCTS: &[Product] = &[
    product("mi100", "gfx908", [1, 8, 120, 1, 16]),
    product("mi210", "gfx90a", [1, 8, 104, 1, 14]),
    product("mi250x", "gfx90a", [1, 8, 110, 1, 14]),
    product("mi300a", "gfx942", [6, 24, 228, 1, 10]),
    product("mi300x", "gfx942", [8, 32, 304, 1, 10]).chip(0x74a1),
    product("mi300x-cpx", "gfx942", [1, 4, 38, 1, 10]).chip(0x74a1),
    product("mi350x", "gfx950", [8, 32, 256, 1, 9]).chip(0x75a0),
    product("gfx1030", "gfx1030", [1, 4, 80, 2, 10]),
    product("gfx1100", "gfx1100", [1, 6, 96, 2, 8]),
    product("gfx1201", "gfx1201", [1, 4, 64, 2, 8]),
];
