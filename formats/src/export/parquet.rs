//! Values as a Parquet table, a row for each dispatch, metric and coordinate.

use crate::import::Launch;
use hashbrown::HashMap;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use std::io::Write;
use wavetally_engine::{Coordinates, Dim};

pub use parquet::errors::ParquetError;

/// The rows that are held before they are written.
const GROUP_ROWS: usize = 1 << 17;

const TEXTS: [&str; 5] = ["kernel", "metric", "coordinates", "unit", "flags"];
const REALS: [&str; 2] = ["value", "duration_ns"];
const WHOLES: [&str; 14] = [
    "dispatch",
    "gpu",
    "pass",
    "xcc",
    "instance",
    "se",
    "sa",
    "wgp",
    "grid_x",
    "grid_y",
    "grid_z",
    "workgroup_x",
    "workgroup_y",
    "workgroup_z",
];

/// One value.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// The dispatch's number.
    pub dispatch: u64,
    /// The GPU's number.
    pub gpu: u64,
    /// The run that counted it, if it is a count.
    pub pass: Option<usize>,
    /// How the kernel was launched.
    pub launch: &'a Launch,
    /// How long it ran.
    pub duration_ns: Option<f64>,
    /// What the value is.
    pub metric: &'a str,
    /// Where in the GPU it lies.
    pub coordinates: Coordinates,
    /// NaN is written as null.
    pub value: f64,
    /// Its unit.
    pub unit: &'a str,
    /// Its flags.
    pub flags: &'a str,
}

/// The values of one column that are not null, and for each row whether it has one.
#[derive(Default)]
struct Column<T> {
    values: Vec<T>,
    present: Vec<i16>,
}

impl<T> Column<T> {
    fn push(&mut self, value: Option<T>) {
        self.present.push(value.is_some().into());
        self.values.extend(value);
    }

    fn write<D: DataType<T = T>>(
        &mut self,
        group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    ) -> Result<(), ParquetError> {
        let absent = || ParquetError::General("the schema has too few columns".into());
        let mut column = group.next_column()?.ok_or_else(absent)?;
        column.typed::<D>().write_batch(&self.values, Some(&self.present), None)?;
        self.values.clear();
        self.present.clear();
        column.close()
    }
}

/// Writes one file.
pub struct Writer<W: Write + Send> {
    file: SerializedFileWriter<W>,
    texts: [Column<ByteArray>; TEXTS.len()],
    reals: [Column<f64>; REALS.len()],
    wholes: [Column<i64>; WHOLES.len()],
    /// Each text once, however many rows have it.
    shared: HashMap<String, ByteArray>,
    places: HashMap<Coordinates, String>,
}

impl<W: Write + Send> Writer<W> {
    /// Starts a file in `sink`.
    pub fn new(sink: W) -> Result<Self, ParquetError> {
        let fields = [
            TEXTS.map(|name| format!("optional binary {name} (STRING);")).concat(),
            REALS.map(|name| format!("optional double {name};")).concat(),
            WHOLES.map(|name| format!("optional int64 {name};")).concat(),
        ];
        let schema = parse_message_type(&format!("message wavetally {{{}}}", fields.concat()))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(sink, schema.into(), properties.into())?;
        let (texts, reals, wholes, shared, places) = Default::default();
        Ok(Self { file, texts, reals, wholes, shared, places })
    }

    /// Adds a row.
    pub fn push(&mut self, row: &Row<'_>) -> Result<(), ParquetError> {
        let place = self.places.entry(row.coordinates).or_insert_with_key(ToString::to_string);
        let texts = [row.kernel, row.metric, place, row.unit, row.flags];
        for (column, text) in self.texts.iter_mut().zip(texts) {
            // Most rows repeat most texts of the row before.
            let last = column.values.last().filter(|last| last.data() == text.as_bytes());
            let known =
                last.unwrap_or_else(|| self.shared.entry_ref(text).or_insert_with(|| text.into()));
            column.push(Some(known.clone()));
        }
        for (column, real) in self.reals.iter_mut().zip([Some(row.value), row.duration_ns]) {
            column.push(real.filter(|real| real.is_finite()));
        }
        let numbers = [Some(row.dispatch), Some(row.gpu), row.pass.map(|pass| pass as u64)];
        let dims = [Dim::XCC, Dim::INSTANCE, Dim::SE, Dim::SA, Dim::WGP];
        let indexes = dims.map(|dim| row.coordinates.get(dim).map(u64::from));
        let sizes = row.launch.grid.into_iter().chain(row.launch.workgroup).map(Some);
        let wholes = numbers.into_iter().chain(indexes).chain(sizes);
        for (column, whole) in self.wholes.iter_mut().zip(wholes) {
            column.push(whole.map(u64::cast_signed));
        }
        if self.reals[0].present.len() == GROUP_ROWS { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        self.texts.iter_mut().try_for_each(|column| column.write::<ByteArrayType>(&mut group))?;
        self.reals.iter_mut().try_for_each(|column| column.write::<DoubleType>(&mut group))?;
        self.wholes.iter_mut().try_for_each(|column| column.write::<Int64Type>(&mut group))?;
        group.close().map(drop)
    }

    /// Completes the file, and gives back its sink.
    pub fn finish(mut self) -> Result<W, ParquetError> {
        if !self.reals[0].present.is_empty() {
            self.write_group()?;
        }
        self.file.into_inner()
    }
}
