//! Profiles as rocprofv3's `counter_collection.csv`, with its `agent_info.csv`.

use crate::output::{refuse_to_replace, replace_file};
use crate::report::analysis::{Analysis, KernelFilter};
use crate::report::by_dispatch;
use crate::{Dataset, Diagnostic, Error, Query, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};
use wavetally_engine::Number;
use wavetally_formats::import::{Gpu, JoinedDispatch, RankFiles, Row, agent_info, renamed_from};
use wavetally_formats::table::{Field, Format, Kind, Table, TextWriter};

/// How the name of such a file ends.
pub const ENDING: &str = "counter_collection.csv";
const AGENTS: &str = "agent_info.csv";

/// Rows are written this many at a time.
const ROWS_AT_ONCE: usize = 4096;

#[rustfmt::skip]
const COLUMNS: [(&str, Kind); 19] = [
    ("Correlation_Id", Kind::Integer), ("Dispatch_Id", Kind::Integer), ("Agent_Id", Kind::Text),
    ("Queue_Id", Kind::Integer), ("Process_Id", Kind::Integer), ("Thread_Id", Kind::Integer),
    ("Grid_Size", Kind::Integer), ("Kernel_Id", Kind::Integer), ("Kernel_Name", Kind::Text),
    ("Workgroup_Size", Kind::Integer), ("LDS_Block_Size", Kind::Integer),
    ("Scratch_Size", Kind::Integer), ("VGPR_Count", Kind::Integer),
    ("Accum_VGPR_Count", Kind::Integer), ("SGPR_Count", Kind::Integer),
    ("Counter_Name", Kind::Text), ("Counter_Value", Kind::Real),
    ("Start_Timestamp", Kind::Integer), ("End_Timestamp", Kind::Integer),
];

/// The rows so far, in a temporary file, since the reading may have to begin again.
struct Rows {
    file: BufWriter<File>,
    table: Table,
    gpus: BTreeMap<u64, Option<Gpu>>,
    filter: KernelFilter,
}

impl Rows {
    fn new(output: &Path) -> Result<Self> {
        let mut file = BufWriter::new(super::temporary_beside(output)?);
        let table = Table::new(&COLUMNS);
        TextWriter::new(Format::Csv, &mut file).write(&table)?;
        Ok(Self { file, table, gpus: BTreeMap::new(), filter: KernelFilter::default() })
    }

    /// `row` is the pass of `dispatch` that the value is from.
    fn add(
        &mut self,
        dispatch: JoinedDispatch<'_>,
        row: &Row,
        name: &str,
        value: Number,
    ) -> Result<()> {
        let first = dispatch.first();
        self.gpus.entry(first.gpu).or_insert_with(|| dispatch.gpu().cloned());
        let [process, thread, correlation] = first.origin().map(Field::Whole);
        let [grid, workgroup] = row.shape.sizes().map(Field::Whole);
        let [lds, scratch, vgprs, agprs, sgprs] = row
            .resources()
            .map(|it| if it.is_nan() { Field::Null } else { Field::Whole(it as u64) });
        let [start, end] = row.times().unwrap_or_default().map(Field::Whole);
        #[rustfmt::skip]
        self.table.push(&[
            correlation, Field::Whole(first.id), Field::Shown(&format_args!("Agent {}", first.gpu)),
            Field::Whole(first.queue), process, thread, grid, Field::Whole(first.kernel as u64),
            dispatch.kernel().into(), workgroup, lds, scratch, vgprs, agprs, sgprs,
            name.into(), value.into(), start, end,
        ]);
        if self.table.rows() < ROWS_AT_ONCE { Ok(()) } else { self.write_table() }
    }

    /// As rocprofv3 does, it gives a counter's total over its instances.
    fn add_counts(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()> {
        for (row, columns) in dispatch.rows().iter().zip(dispatch.columns()) {
            for (first, column) in columns.positions() {
                let positions = first..first + column.width;
                let flags = row.values.count_flags(positions.clone());
                let total = match u64::try_from(row.values.count_sum(positions.clone())) {
                    Ok(count) if flags == crate::Flags::NONE => Number::Count(count),
                    _ => Number::Real(row.values.real_sum(positions)),
                };
                self.add(dispatch, row, &column.name, total)?;
            }
        }
        Ok(())
    }

    /// Writes the rows that are held, without the header that the file has already.
    fn write_table(&mut self) -> Result<()> {
        let mut text = Vec::new();
        TextWriter::new(Format::Csv, &mut text).write(&self.table)?;
        self.table.clear();
        let rows = text.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
        Ok(io::Write::write_all(&mut self.file, rows)?)
    }

    /// Puts the table in its place, and beside it those of its GPUs that are described.
    fn save(mut self, output: &Path) -> Result<()> {
        const CHECKED: [&Path; 0] = [];
        self.write_table()?;
        self.file.rewind()?;
        replace_file(output, CHECKED, |to| io::copy(self.file.get_mut(), to).map_err(Error::from))?;
        let stated = self.gpus.iter().filter_map(|(&id, gpu)| Some((id, gpu.as_ref()?)));
        let agents = agent_info::table(&Vec::from_iter(stated));
        if agents.rows() == 0 {
            return Ok(());
        }
        replace_file(&renamed(output, AGENTS), CHECKED, |to| Ok(agents.write(Format::Csv, to)?))
    }
}

/// `table` with `ending` in the place of [`ENDING`].
fn renamed(table: &Path, ending: &str) -> PathBuf {
    table.with_file_name(renamed_from(table, ENDING, ending).unwrap_or(ending.into()))
}

/// The table of one of several ranks. Its name tells a reader which it is.
pub fn path_of_rank(output: &Path, rank: usize) -> PathBuf {
    renamed(output, &format!("rank{rank}_{ENDING}"))
}

pub fn write(dataset: &Dataset, query: &Query, output: &Path) -> Result<Vec<Diagnostic>> {
    let (ranks, tables) = (dataset.ranks()?, dataset.converted_paths(output));
    for table in &tables {
        refuse_to_replace(table, dataset.files())?;
        refuse_to_replace(&renamed(table, AGENTS), dataset.files())?;
    }
    let analysis = Analysis::new(dataset, query);
    let (mut diagnostics, mut is_any_written) = (Vec::new(), false);
    for ((number, rank), table) in ranks.iter().enumerate().zip(&tables) {
        let (rows, own) = rows_of(&analysis, (number, rank), table)?;
        diagnostics.extend(own);
        if rows.gpus.is_empty() {
            diagnostics.push(Diagnostic::RankNotWritten(number, rank.path().into()));
        } else {
            rows.save(table)?;
            is_any_written = true;
        }
    }
    Diagnostic::remove_repeats(&mut diagnostics);
    if is_any_written { Ok(diagnostics) } else { Err(Error::NoCounts) }
}

fn rows_of(
    analysis: &Analysis<'_>,
    rank: (usize, &RankFiles),
    output: &Path,
) -> Result<(Rows, Vec<Diagnostic>)> {
    let query = analysis.query;
    let start = || Rows::new(output);
    if query.metrics.is_empty() {
        let (rows, warnings) = analysis.fold_dispatches(rank.1, start, |rows, whole| {
            for launch in whole.launches() {
                if rows.filter.keeps(&query.selection, launch) {
                    rows.add_counts(launch)?;
                }
            }
            Ok(())
        })?;
        Ok((rows, warnings.into_iter().map(Diagnostic::File).collect()))
    } else {
        by_dispatch::fold_with_rows(analysis, rank, start, |rows, kernel, dispatch| {
            let mut values = kernel.values.iter().filter(|it| it.value.real().is_finite());
            values.try_for_each(|it| rows.add(dispatch, dispatch.first(), &it.label(), it.value))
        })
    }
}
