//! Checks what a file says of its GPU against itself.

use wavetally_engine::Topology;
use wavetally_formats::import::Gpu;

/// The most that one XCC of gfx94x or gfx950 has.
const ENGINES_PER_XCC: u32 = 4;
const UNITS_PER_XCC: u32 = 40;

/// PCI device ids, their architecture, and the XCCs of the whole chip.
const CHIPS: [(&[u32], &str, u32); 6] = [
    (&[0x738c], "gfx908", 1),
    (&[0x7408, 0x740c, 0x740f], "gfx90a", 1),
    (&[0x74a0, 0x74b4], "gfx94", 6),
    (&[0x74a1, 0x74a5, 0x74a9, 0x74b5, 0x74b9, 0x74bd], "gfx94", 8),
    (&[0x74a2, 0x74a8, 0x74b6, 0x74bc], "gfx94", 4),
    (&[0x75a0, 0x75a2, 0x75a3, 0x75b2, 0x75b3], "gfx950", 8),
];

/// Whether GPUs of this architecture can have several XCCs.
pub(crate) fn has_xccs(arch: &str) -> bool {
    arch.starts_with("gfx94") || arch.starts_with("gfx950")
}

/// `claimed`, with an XCC count that its other figures allow, or 0 if they settle none; and a
/// warning for each contradiction.
pub fn checked(claimed: &Gpu) -> (Gpu, Vec<String>) {
    let (mut gpu, mut notes) = (claimed.clone(), Vec::new());
    let Topology { xccs, shader_engines: engines, compute_units: units, .. } = gpu.topology;
    let chip = CHIPS.iter().find(|(ids, ..)| ids.contains(&gpu.chip_id));
    if let Some((_, arch, _)) = chip.filter(|(_, arch, _)| !gpu.arch.starts_with(arch)) {
        notes.push(format!(
            "the profile says {:?}, but chip {:#x} is a {arch}; if so, give --device",
            gpu.arch, gpu.chip_id
        ));
    }
    if units == 0 {
        return (gpu, notes);
    }
    let is_possible = |xccs: u32| match has_xccs(&gpu.arch) {
        false => xccs == 1,
        true => {
            (1..=chip.map_or(8, |chip| chip.2.max(1))).contains(&xccs)
                && units.div_ceil(xccs) <= UNITS_PER_XCC
                && engines.is_multiple_of(xccs)
                && engines / xccs <= ENGINES_PER_XCC
        }
    };
    let implied = if has_xccs(&gpu.arch) { engines / ENGINES_PER_XCC } else { 1 };
    let claim = format!(
        "the profile claims {xccs} XCCs (XCDs) for {units} CUs in {engines} shader engines"
    );
    let settled = [xccs, implied].into_iter().find(|&xccs| is_possible(xccs));
    notes.extend(match settled {
        None => Some(format!("{claim}, which is impossible; give --device")),
        Some(_) if xccs == 0 && implied == 1 => None,
        Some(settled) if settled != xccs => {
            Some(format!("{claim}, which is impossible; using {settled}, as the engines imply"))
        }
        Some(_) if implied != xccs && engines > 0 => Some(format!(
            "{claim}, but that many engines usually make {implied}; if so, give --device"
        )),
        Some(_) => None,
    });
    gpu.topology.xccs = settled.unwrap_or(0);
    (gpu, notes)
}
