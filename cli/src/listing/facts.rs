//! The properties of a metric, in words.

use wavetally_engine::{Properties, Resolver, ValueType};

pub struct Facts<'a> {
    pub properties: &'a Properties,
    pub peak: Option<f64>,
}

impl<'a> Facts<'a> {
    pub fn new(properties: &'a Properties, resolver: &mut Resolver<'_>) -> Self {
        Self { properties, peak: properties.peak_value(resolver) }
    }

    pub fn value_type(&self) -> &'static str {
        if self.properties.value_type == ValueType::Count { "count" } else { "real" }
    }

    pub fn adds_over(&self) -> &'static str {
        match (self.properties.adds_over_time, self.properties.adds_over_instances) {
            (true, true) => "time, instances",
            (true, false) => "time",
            (false, true) => "instances",
            (false, false) if *self.properties == Properties::default() => "",
            (false, false) => "neither",
        }
    }

    pub fn range(&self) -> String {
        match (self.properties.min, self.properties.max) {
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("from {min}"),
            (None, Some(max)) => format!("up to {max}"),
            (None, None) => String::new(),
        }
    }

    /// The peak to two decimals, for people.
    pub fn rounded_peak(&self) -> String {
        match self.peak {
            Some(peak) => ((peak * 100.0).round() / 100.0).to_string(),
            None if self.properties.peak.is_some() => "unknown".into(),
            None => String::new(),
        }
    }
}
