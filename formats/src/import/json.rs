//! rocprofv3's JSON results, as its writer's source lays them out.

use super::gpu::Agent;
use super::model::Shared;
use super::table::Text;
use super::{Cause, Launch, Record};
use hashbrown::HashMap;
use serde::Deserialize;
use serde_json::Value;
use std::io::BufReader;

const ROOT: &[u8] = b"\"rocprofiler-sdk-tool\"";

#[derive(Deserialize)]
struct Results {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Process>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Process {
    agents: Vec<Value>,
    counters: Vec<Counter>,
    kernel_symbols: Vec<Symbol>,
    callback_records: Callbacks,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Handle {
    handle: u64,
}

#[derive(Deserialize)]
struct Counter {
    id: Handle,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Symbol {
    kernel_id: u64,
    kernel_name: String,
    formatted_kernel_name: String,
    arch_vgpr_count: Option<f64>,
    accum_vgpr_count: Option<f64>,
    sgpr_count: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Callbacks {
    counter_collection: Vec<Collection>,
}

#[derive(Deserialize)]
struct Collection {
    dispatch_data: DispatchData,
    records: Vec<Count>,
}

#[derive(Deserialize)]
struct DispatchData {
    #[serde(default)]
    start_timestamp: u64,
    #[serde(default)]
    end_timestamp: u64,
    dispatch_info: DispatchInfo,
}

#[derive(Deserialize)]
struct DispatchInfo {
    agent_id: Handle,
    kernel_id: u64,
    dispatch_id: u64,
    private_segment_size: Option<f64>,
    group_segment_size: Option<f64>,
    workgroup_size: Size,
    grid_size: Size,
}

#[derive(Deserialize)]
struct Size {
    x: u64,
    y: u64,
    z: u64,
}

#[derive(Deserialize)]
struct Count {
    counter_id: Handle,
    value: f64,
}

pub fn is_results(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"{") && head.windows(ROOT.len()).any(|key| key == ROOT)
}

pub fn read(text: Text, shared: &mut Shared) -> Result<Vec<Record>, Cause> {
    let results: Results = serde_json::from_reader(BufReader::new(text.reader(0)))
        .map_err(|error| Cause::Damaged(error.to_string()))?;
    let mut records = Vec::new();
    for (number, process) in results.processes.into_iter().enumerate() {
        append(process, number as u64, shared, &mut records)?;
    }
    Ok(records)
}

fn append(
    process: Process,
    number: u64,
    shared: &mut Shared,
    records: &mut Vec<Record>,
) -> Result<(), Cause> {
    let mut nodes = HashMap::new();
    for object in &process.agents {
        let Some(agent) = Agent::from_json(object) else { continue };
        nodes.insert(object["id"]["handle"].as_u64(), agent.logical_node);
        shared.agents.push(agent);
    }
    let counters: HashMap<_, _> =
        process.counters.iter().map(|c| (c.id.handle, c.name.replace('\n', " ") + "\n")).collect();
    let symbols: HashMap<_, _> = process.kernel_symbols.iter().map(|s| (s.kernel_id, s)).collect();
    let unlisted = |kind, id| Cause::Damaged(format!("{kind} {id} is used but not listed"));
    for Collection { dispatch_data, records: mut counts } in
        process.callback_records.counter_collection
    {
        let info = &dispatch_data.dispatch_info;
        let symbol =
            symbols.get(&info.kernel_id).ok_or_else(|| unlisted("kernel", info.kernel_id))?;
        let is_formatted = !symbol.formatted_kernel_name.is_empty();
        let name = if is_formatted { &symbol.formatted_kernel_name } else { &symbol.kernel_name };
        // The sort is stable: only its place among a counter's records identifies an instance.
        counts.sort_by_key(|count| count.counter_id.handle);
        let mut names = String::new();
        for id in counts.iter().map(|count| count.counter_id.handle) {
            names += counters.get(&id).ok_or_else(|| unlisted("counter", id))?;
        }
        let mut record = Record {
            id: info.dispatch_id,
            gpu: nodes.get(&Some(info.agent_id.handle)).copied().unwrap_or(info.agent_id.handle),
            kernel: shared.kernel(name.as_bytes()),
            launch: launch(info, symbol),
            columns: shared.columns_named(names.as_bytes())?,
            values: counts.iter().map(|count| count.value).collect(),
            process: number,
            ..Record::default()
        };
        record.set_times(dispatch_data.start_timestamp, dispatch_data.end_timestamp);
        records.push(record);
    }
    Ok(())
}

fn launch(info: &DispatchInfo, symbol: &Symbol) -> Launch {
    let [grid, workgroup] = [&info.grid_size, &info.workgroup_size].map(|s| [s.x, s.y, s.z]);
    let resources = [
        info.group_segment_size,
        info.private_segment_size,
        symbol.arch_vgpr_count,
        symbol.accum_vgpr_count,
        symbol.sgpr_count,
    ];
    Launch { grid, workgroup, resources: resources.map(|given| given.unwrap_or(f64::NAN)) }
}
