//! rocprofv3's SQLite results (rocpd, schema 3), as its writer's source lays them out.

use super::gpu::Agent;
use super::model::Shared;
use super::{Cause, Launch, Record, Result};
use hashbrown::HashMap;
use rusqlite::{Connection, OpenFlags, Row};
use std::path::{Path, PathBuf};

const COUNTS: &str = "rocpd_pmc_event";

/// No index leads from a dispatch to its counts, so both tables are read once and matched here.
pub fn read(path: &Path, shared: &mut Shared) -> Result<Vec<Record>> {
    read_runs(path, shared).map_err(|Failure(cause)| cause.at(path))
}

struct Failure(Cause);

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self(Cause::Damaged(error.to_string()))
    }
}

fn read_runs(path: &Path, shared: &mut Shared) -> Result<Vec<Record>, Failure> {
    // A relative path that starts with `file:` must not be taken for a URI.
    let path: PathBuf = std::path::absolute(path).map_err(|error| Failure(error.into()))?;
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut tables = connection.prepare(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB ?1 || '*' ORDER BY name",
    )?;
    let tables: Vec<String> =
        tables.query_map([COUNTS], |row| row.get(0))?.collect::<Result<_, _>>()?;
    if tables.is_empty() {
        return Err(Failure(Cause::NotAProfile));
    }
    let mut records = Vec::new();
    for (process, table) in tables.iter().enumerate() {
        let run =
            Run { connection: &connection, suffix: table[COUNTS.len()..].replace('"', "\"\"") };
        let dispatches = run.dispatches(process as u64, shared)?;
        records.extend(run.with_counts(dispatches, shared)?);
    }
    Ok(records)
}

/// The tables whose names end in one run's id.
struct Run<'a> {
    connection: &'a Connection,
    suffix: String,
}

impl Run<'_> {
    fn each_row(
        &self,
        table: &str,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), Failure>,
        columns: &str,
    ) -> Result<(), Failure> {
        let query =
            format!("SELECT {columns} FROM \"rocpd_{table}{}\" ORDER BY rowid", self.suffix);
        let mut statement = self.connection.prepare(&query)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    /// What `value` makes of each row of a table, by the row's id.
    fn by_id<T>(
        &self,
        table: &str,
        mut value: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<HashMap<i64, T>, Failure> {
        let mut found = HashMap::new();
        self.each_row(table, |row| Ok(_ = found.insert(row.get("id")?, value(row)?)), "*")?;
        Ok(found)
    }

    /// Each dispatch, without its counts, and the event that they are filed under.
    fn dispatches(&self, process: u64, shared: &mut Shared) -> Result<Vec<(i64, Record)>, Failure> {
        let nodes = self.by_id("info_agent", |row| {
            let logical_node = whole(row, "logical_index").or_else(|_| whole(row, "id"))?;
            shared.agents.extend(agent(row).map(|agent| Agent { logical_node, ..agent }));
            Ok(logical_node)
        })?;
        let symbols = self.by_id("info_kernel_symbol", |row| {
            let name: String = row.get("display_name").or_else(|_| row.get("kernel_name"))?;
            Ok((name, ["arch_vgpr_count", "accum_vgpr_count", "sgpr_count"].map(|c| real(row, c))))
        })?;
        let mut dispatches = Vec::new();
        let add = |row: &Row<'_>| {
            let Some(event) = row.get("event_id")? else { return Ok(()) };
            let (name, registers) = listed(&symbols, row.get("kernel_id")?, "kernel")?;
            let mut record = Record {
                id: whole(row, "dispatch_id")?,
                gpu: *listed(&nodes, row.get("agent_id")?, "agent")?,
                kernel: shared.kernel(name.as_bytes()),
                launch: launch(row, *registers)?,
                process,
                ..Record::default()
            };
            record.set_times(whole(row, "start")?, whole(row, "end")?);
            dispatches.push((event, record));
            Ok(())
        };
        self.each_row("kernel_dispatch", add, "*")?;
        Ok(dispatches)
    }

    fn with_counts(
        &self,
        dispatches: Vec<(i64, Record)>,
        shared: &mut Shared,
    ) -> Result<Vec<Record>, Failure> {
        let counters = self.by_id("info_pmc", |row| row.get::<_, String>("name"))?;
        let mut counts = HashMap::<Option<i64>, Vec<(i64, f64)>>::new();
        let add = |row: &Row<'_>| {
            let (counter, value) = (row.get(1)?, row.get::<_, Option<f64>>(2)?);
            counts.entry(row.get(0)?).or_default().extend(value.map(|value| (counter, value)));
            Ok(())
        };
        self.each_row("pmc_event", add, "event_id, pmc_id, value")?;
        let mut records = Vec::new();
        for (event, record) in dispatches {
            let Some(mut counts) = counts.remove(&Some(event)) else { continue };
            // The sort is stable: only its place among a counter's rows identifies an instance.
            counts.sort_by_key(|count| count.0);
            let mut names = String::new();
            for (counter, _) in &counts {
                names.extend(listed(&counters, *counter, "counter")?.split('\n').chain(["\n"]));
            }
            let columns = shared.columns_named(names.as_bytes()).map_err(Failure)?;
            records.push(Record {
                columns,
                values: counts.iter().map(|c| c.1).collect(),
                ..record
            });
        }
        Ok(records)
    }
}

fn listed<'a, T>(table: &'a HashMap<i64, T>, id: i64, kind: &str) -> Result<&'a T, Failure> {
    table.get(&id).ok_or_else(|| Failure(Cause::Damaged(format!("{kind} {id} is not listed"))))
}

fn whole(row: &Row<'_>, column: &str) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn real(row: &Row<'_>, column: &str) -> f64 {
    row.get(column).unwrap_or(f64::NAN)
}

fn agent(row: &Row<'_>) -> Option<Agent> {
    let described = || serde_json::from_slice(row.get_ref("extdata").ok()?.as_bytes().ok()?).ok();
    let mut properties: serde_json::Map<_, _> = described().unwrap_or_default();
    properties.entry("name").or_insert(row.get::<_, String>("name").ok().into());
    Agent::from_json(&properties.into())
}

fn launch(row: &Row<'_>, [vgprs, accum_vgprs, sgprs]: [f64; 3]) -> rusqlite::Result<Launch> {
    let size = |[x, y, z]: [&str; 3]| -> rusqlite::Result<_> {
        Ok([whole(row, x)?, whole(row, y)?, whole(row, z)?])
    };
    let (lds, scratch) = (real(row, "group_segment_size"), real(row, "private_segment_size"));
    Ok(Launch {
        grid: size(["grid_size_x", "grid_size_y", "grid_size_z"])?,
        workgroup: size(["workgroup_size_x", "workgroup_size_y", "workgroup_size_z"])?,
        resources: [lds, scratch, vgprs, accum_vgprs, sgprs],
    })
}
