//! The `$variables` of panel formulas.

use super::{NO_FORMULA, Panels};
use crate::Per;
use std::collections::BTreeMap;
use wavetally_engine::expr::Syntax;
use wavetally_engine::{Catalog, Definition, Device, Formula};

impl Per {
    /// rocprof-compute's word for it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Dispatch => "kernel",
            Self::Wave => "wave",
            Self::Cycle => "cycle",
            Self::Second => "second",
        }
    }

    /// What `$denom` stands for.
    fn divisor(self) -> &'static str {
        match self {
            Self::Dispatch => "1",
            Self::Wave => "SQ_WAVES",
            Self::Cycle => "$GRBM_GUI_ACTIVE_PER_XCD",
            Self::Second => "(End_Timestamp - Start_Timestamp) / 1e9",
        }
    }
}

/// Variables that a device constant gives.
const FROM_CONSTANTS: [(&str, &str); 9] = [
    ("$max_sclk", "max_engine_clk_fcompute"),
    ("$max_mclk", "max_mclk"),
    ("$num_hbm_channels", "num_hbm_channels"),
    ("$cu_per_gpu", "cu_count"),
    ("$se_per_gpu", "num_shader_banks"),
    ("$simd_per_cu", "simd_per_cu"),
    ("$wave_size", "wave_front_size"),
    ("$max_waves_per_cu", "max_waves_per_cu"),
    ("$num_xcd", "num_xcc"),
];

/// Variables that only `sysinfo.csv` or the device's blocks give.
const OTHERS: [&str; 8] = [
    "$num_gl1c",
    "$num_memory_channels",
    "$total_l2_chan",
    "$sqc_per_gpu",
    "$pipes_per_gpu",
    "$lds_banks_per_cu",
    "$cur_sclk",
    "$cur_mclk",
];

const COMPUTED: [(&str, &str); 7] = [
    ("$GRBM_GUI_ACTIVE_PER_XCD", "GRBM_GUI_ACTIVE / $num_xcd"),
    ("$GRBM_COUNT_PER_XCD", "GRBM_COUNT / $num_xcd"),
    ("$GRBM_SPI_BUSY_PER_XCD", "GRBM_SPI_BUSY / $num_xcd"),
    ("$hbmBandwidth", "$max_mclk / 1000 * 32 * $num_hbm_channels"),
    ("$kernelBusyCycles", "ROUND(AVG((End_Timestamp - Start_Timestamp) / 1000 * $max_sclk), 0)"),
    ("$busySimds", "ROUND(AVG(4 * SQ_BUSY_CU_CYCLES / $GRBM_GUI_ACTIVE_PER_XCD), 0)"),
    (
        "$numActiveCUs",
        "TO_INT(MIN($cu_per_gpu, \
         $busySimds / $max_waves_per_cu * 8 + MIN(8, MOD($busySimds, $max_waves_per_cu))))",
    ),
];

/// `$busySimds` for panels that divide sums, as those of rocprof-compute 3.7 and later do.
const POOLED_BUSY_SIMDS: &str =
    "ROUND(SUM(4 * SQ_BUSY_CU_CYCLES) / SUM($GRBM_GUI_ACTIVE_PER_XCD), 0)";

/// The older and the newer name of one column of `sysinfo.csv`.
const MEMORY_CHANNELS: [&str; 2] = ["num_hbm_channels", "num_memory_channels"];

/// Follows a column of `roofline.csv` in the name of its variable.
const MEASURED_PEAK: &str = "_empirical_peak";

/// The `$variables` that a formula names.
fn variables_in(formula: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    formula.match_indices('$').map(move |(at, _)| {
        let length = formula[at + 1..].find(ends_name).unwrap_or(formula.len() - at - 1);
        &formula[at..=at + length]
    })
}

/// The GPU as rocprof-compute's `sysinfo.csv` describes it.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// Such as `gfx942`.
    pub arch: String,
    variables: BTreeMap<String, f64>,
}

impl Machine {
    /// All that a device says. The number of scalar caches is known only from `sysinfo.csv`.
    pub fn of_device(device: &Device) -> Self {
        let mut machine = Self { arch: device.arch.clone(), ..Self::default() };
        for (variable, constant) in FROM_CONSTANTS {
            if let Some(&value) = device.constants.get(constant) {
                machine.set(&variable[1..], value);
            }
        }
        if let Some(l2) = device.block_named("TCC").or(device.block_named("GL2C")) {
            machine.set("total_l2_chan", l2.shape.size() as f64);
            machine.set("pipes_per_gpu", 4.0);
            machine.set("lds_banks_per_cu", 32.0);
        }
        machine
    }

    /// Sets the variable of a `sysinfo.csv` column, such as `max_sclk`.
    pub fn set(&mut self, column: &str, value: f64) {
        let names =
            if MEMORY_CHANNELS.contains(&column) { &MEMORY_CHANNELS[..] } else { &[column] };
        self.variables.extend(names.iter().map(|name| (format!("${name}"), value)));
    }

    /// Sets the variable of a `roofline.csv` column, such as `HBMBw`.
    pub fn set_measured_peak(&mut self, column: &str, value: f64) {
        self.set(&format!("{column}{MEASURED_PEAK}"), value);
    }

    /// The variables without a value that a formula names, also through other variables.
    pub(super) fn lacks<'a>(&self, formula: &'a str, per: Per) -> Vec<&'a str> {
        let unset = variables_in(formula).filter(|&name| !self.variables.contains_key(name));
        let behind = |name: &'a str| {
            let mut computed = COMPUTED.into_iter().chain([("$denom", per.divisor())]);
            let found = computed.find(|&(own, _)| own == name);
            found.map_or(vec![name], |(_, formula)| self.lacks(formula, per))
        };
        unset.flat_map(behind).collect()
    }

    /// Makes the variable of a `sysinfo.csv` column unknown.
    pub fn unset(&mut self, column: &str) {
        self.variables.remove(&format!("${column}"));
    }

    /// This machine, but for all that `other` says.
    pub fn overlaid(mut self, other: &Self) -> Self {
        self.arch.clone_from(&other.arch);
        self.variables.extend(other.variables.clone());
        self
    }

    /// The value of a variable, such as `$max_sclk`.
    pub fn variable(&self, name: &str) -> Option<f64> {
        self.variables.get(name).copied()
    }

    /// Every variable as a definition. One that is not known has no value.
    pub(super) fn catalog(&self, panels: &Panels, per: Per) -> Catalog {
        let named =
            panels.formulas().filter(|it| it.contains(MEASURED_PEAK)).flat_map(variables_in);
        let peaks = named.filter(|name| name.ends_with(MEASURED_PEAK));
        let known = FROM_CONSTANTS.map(|(name, _)| name).into_iter().chain(OTHERS).chain(peaks);
        let divides_sums = panels.formulas().any(|formula| formula.contains("/ SUM("));
        let fixed = (known.map(|name| (name, NO_FORMULA)).chain(COMPUTED))
            .chain([("$denom", per.divisor())])
            .chain(divides_sums.then_some(("$busySimds", POOLED_BUSY_SIMDS)));
        let fixed = fixed.map(|(name, text)| (name.to_owned(), text.to_owned()));
        let given = self.variables.iter().map(|(name, value)| (name.clone(), format!("{value:e}")));
        let mut catalog = Catalog::default();
        catalog.extend(fixed.chain(given).map(|(name, text)| {
            Definition::new(
                name,
                Formula::Derived { expression: text.into(), syntax: Syntax::Panel },
            )
        }));
        catalog
    }
}
