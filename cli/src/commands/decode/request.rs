//! Which of the metrics asked for can be had from the counters at hand.

use crate::diagnostic;
use anyhow::{Error, Result, anyhow};
use std::collections::HashSet;
use wavetally_engine::{Fault, Layout, Metric, Resolver};
use wavetally_formats::text::for_terminal;

/// Follows a request over each set of counters in the input. It is an error if some `-m` gives
/// nothing anywhere, and a warning if a preset, or a part of the input, lacks a metric.
#[derive(Default)]
pub struct Request {
    answered: HashSet<String>,
    /// What was asked for, and why it or one of its metrics is lacking.
    lacking: Vec<(String, Error)>,
}

impl Request {
    pub fn available(
        &mut self,
        resolver: &mut Resolver<'_>,
        asked: &[String],
        layouts: &[&Layout],
    ) -> Vec<Metric> {
        let catalog = resolver.catalog();
        let askers = |name: &str| {
            let holds =
                |text| catalog.preset(text).is_some_and(|p| p.metrics.iter().any(|m| m == name));
            asked.iter().filter(|text| *text == name || holds(text)).cloned().collect::<Vec<_>>()
        };
        let mut metrics = Vec::new();
        for name in catalog.expand_presets(asked) {
            match resolve(resolver, &name, layouts) {
                Ok(metric) => {
                    self.answered.extend(askers(&name));
                    metrics.push(metric);
                }
                Err(error) => {
                    let asker = askers(&name).into_iter().min_by_key(|text| *text != name);
                    self.lacking.push((asker.unwrap_or(name), error));
                }
            }
        }
        metrics
    }

    pub fn settle(mut self) -> Result<()> {
        if let Some(at) = self.lacking.iter().position(|(text, _)| !self.answered.contains(text)) {
            return Err(self.lacking.swap_remove(at).1);
        }
        let mut said = HashSet::new();
        let messages = self.lacking.iter().map(|(_, error)| error.to_string());
        for message in messages.filter(|message| said.insert(message.clone())) {
            diagnostic::warn(for_terminal(&message));
        }
        Ok(())
    }
}

fn resolve(resolver: &mut Resolver<'_>, name: &str, layouts: &[&Layout]) -> Result<Metric> {
    let metric = resolver.metric(name)?;
    let mut missing = resolver.counters(&metric)?;
    missing.retain(|counter| layouts.iter().all(|layout| layout.placement(counter).is_none()));
    if missing.is_empty() {
        return Ok(metric);
    }
    Err(anyhow!("{}", for_terminal(&format!("`{name}` is {}", Fault::Missing(missing)))))
}
