//! Tables as a Parquet file.

use super::columns::{Column, Kind, Table};
use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use std::io::{self, Write};

/// A good number of rows for each table that is written.
pub const GROUP_ROWS: usize = 1 << 17;

/// Writes one file, with a row group for each table.
pub struct ParquetWriter<W: Write + Send>(SerializedFileWriter<W>);

impl<W: Write + Send> ParquetWriter<W> {
    /// Starts a file that has the columns of `table`.
    pub fn new(sink: W, table: &Table) -> io::Result<Self> {
        let declare = |Column { name, kind, .. }: &Column| match kind {
            Kind::Text => format!("optional binary {name} (STRING);"),
            Kind::Integer => format!("optional int64 {name};"),
            Kind::Count => format!("optional int64 {name} (UINT_64);"),
            Kind::Real => format!("optional double {name};"),
            Kind::Boolean => format!("optional boolean {name};"),
        };
        let fields: String =
            table.columns.iter().chain(&table.exact_counts()).map(declare).collect();
        let schema = parse_message_type(&format!("message wavetally {{{fields}}}"))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        Ok(Self(SerializedFileWriter::new(sink, schema.into(), properties.into())?))
    }

    /// Adds the rows of a table that has those columns.
    pub fn write(&mut self, table: &Table) -> io::Result<()> {
        let mut group = self.0.next_row_group()?;
        for column in table.columns.iter().chain(&table.exact_counts()) {
            let too_many = || io::Error::other("the table has other columns than the file");
            let writer = group.next_column()?.ok_or_else(too_many)?;
            let texts: Vec<_> = column.texts.iter().map(|text| byte_array(text)).collect();
            match column.kind {
                Kind::Text => {
                    write::<ByteArrayType>(writer, column, |at| texts[at as usize].clone())
                }
                Kind::Integer | Kind::Count => write::<Int64Type>(writer, column, u64::cast_signed),
                Kind::Real => write::<DoubleType>(writer, column, f64::from_bits),
                Kind::Boolean => write::<BoolType>(writer, column, |value| value != 0),
            }?;
        }
        group.close()?;
        Ok(())
    }

    /// Completes the file, and gives back its sink.
    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.into_inner()?)
    }
}

/// Even an empty one points at memory. Else glibc's AVX-512 comparison is very slow.
fn byte_array(text: &str) -> ByteArray {
    let mut bytes = Vec::with_capacity(text.len().max(1));
    bytes.extend_from_slice(text.as_bytes());
    bytes.into()
}

fn write<D: DataType>(
    mut writer: SerializedColumnWriter<'_>,
    column: &Column,
    convert: impl Fn(u64) -> D::T,
) -> Result<(), ParquetError> {
    let cells = (0..column.values.len()).map(|row| column.value(row));
    let is_present: Vec<_> = cells.clone().map(|cell| i16::from(cell.is_some())).collect();
    let values: Vec<_> = cells.flatten().map(convert).collect();
    writer.typed::<D>().write_batch(&values, Some(&is_present), None)?;
    writer.close()
}
