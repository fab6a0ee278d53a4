//! What Hive knows of a table, and what follows from that for reading its files.

use seqfile_classes::Encoding;
use seqfile_classes::calendar::Clock;
use seqfile_classes::hive::{HiveType, Properties, SerDe};
use seqfile_core::{Error, Result};

pub(crate) const LAZY_SIMPLE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
pub(crate) const TEXT_INPUT: &str = "org.apache.hadoop.mapred.TextInputFormat";
pub(crate) const SEQUENCE_INPUT: &str = "org.apache.hadoop.mapred.SequenceFileInputFormat";
pub(crate) const RC_INPUT: &str = "org.apache.hadoop.hive.ql.io.RCFileInputFormat";
/// The input format of a table that is `STORED AS PARQUET`.
pub const PARQUET_INPUT: &str = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat";
pub(crate) const AVRO_INPUT: &str = "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat";
pub(crate) const ORC_INPUT: &str = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat";
const COMBINED_TEXT_INPUT: &str = "org.apache.hadoop.mapred.lib.CombineTextInputFormat";
const LZO_INPUTS: [&str; 2] =
    ["com.hadoop.mapred.DeprecatedLzoTextInputFormat", "com.hadoop.mapreduce.LzoTextInputFormat"];

/// One column of a table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type.
    pub data_type: HiveType,
    /// Its `COMMENT`.
    pub comment: Option<String>,
}

impl Column {
    /// A column without a comment.
    pub fn new(name: impl Into<String>, data_type: HiveType) -> Self {
        Self { name: name.into(), data_type, comment: None }
    }
}

/// A table's definition.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// How new rows are stored.
    pub storage: Storage,
    /// Those of `PARTITIONED BY`.
    pub partition_columns: Vec<Column>,
    /// Its `TBLPROPERTIES`.
    pub properties: Properties,
}

/// How the files of a table, or of one partition, hold its rows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Storage {
    /// The columns that the files hold.
    pub columns: Vec<Column>,
    /// The class that reads the files.
    pub input_format: String,
    /// The class that makes columns of their records.
    pub serde: String,
    /// Its `SERDEPROPERTIES`.
    pub serde_properties: Properties,
}

/// The kind of file that an input format reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// Lines.
    Text,
    /// Text, of which only the files that end in `.lzo` count.
    Lzop,
    /// SequenceFiles, whose values are the rows.
    SequenceFile,
    /// RCFiles.
    RcFile,
    /// Parquet files.
    Parquet,
    /// Avro's container files.
    Avro,
    /// ORC files.
    Orc,
}

impl Container {
    /// Whether its files name and type their own columns, so that they need no SerDe.
    pub fn has_own_columns(self) -> bool {
        matches!(self, Self::Parquet | Self::Avro | Self::Orc)
    }
}

/// All that it takes to read the files of one storage.
#[derive(Debug)]
pub struct RowFormat {
    /// The kind of its files.
    pub container: Container,
    /// Where files have columns of their own, this reads any text that is left from before a change of format.
    pub serde: SerDe,
    /// The columns, as one struct.
    pub row: HiveType,
    /// Those of the SerDe and of the table.
    pub properties: Properties,
    /// The character set of its text, unless that is UTF-8.
    pub encoding: Option<Encoding>,
    /// What ends a record of text, if no line end does.
    pub delimiter: Option<Vec<u8>>,
    /// How many records at the start of each file, and at its end, are no rows.
    pub header: u64,
    /// How many lines at the end of each file are no rows.
    pub footer: u64,
}

impl Storage {
    /// Whether its files name and type their own columns.
    pub fn has_own_columns(&self) -> bool {
        container(&self.input_format).is_ok_and(Container::has_own_columns)
    }
}

impl Table {
    /// Whether its files are in `base` and `delta` folders.
    pub fn is_transactional(&self) -> bool {
        self.properties.get("transactional").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
    }

    /// Whether it is transactional, and its rows can be updated and deleted too.
    pub fn is_full_acid(&self) -> bool {
        let kind = self.properties.get("transactional_properties");
        self.is_transactional() && !kind.is_some_and(|kind| kind.eq_ignore_ascii_case("insert_only"))
    }

    /// How to read the files of `storage`, which is the table's own or a partition's. What we cannot follow is refused.
    pub fn row_format(&self, storage: &Storage, clock: Clock) -> Result<RowFormat> {
        // The last layer wins. What a partition's SerDe does not set, it takes from the table.
        let layers = match self.partition_columns[..] {
            [] => [&self.storage.serde_properties, &storage.serde_properties, &self.properties],
            _ => [&self.storage.serde_properties, &self.properties, &storage.serde_properties],
        };
        let properties: Properties = layers.into_iter().flat_map(Properties::clone).collect();
        let get = |name: &str| properties.get(name).map(String::as_str);

        if let Some(handler) = get("storage_handler") {
            return Err(storage_handler(handler));
        }
        let container = container(&storage.input_format)?;
        if self.is_full_acid() && container != Container::Orc {
            return Err(unsupported("a transactional table with updates and deletes that is not ORC"));
        }
        let row = HiveType::of_columns(
            storage.columns.iter().map(|column| (column.name.clone(), column.data_type.clone())),
        );
        let serde_class = if container.has_own_columns() { LAZY_SIMPLE } else { &storage.serde };
        let serde = SerDe::new(serde_class, row.clone(), &properties, clock)?;
        if storage.columns.is_empty() || serde.is_columnar() != (container == Container::RcFile) {
            return Err(unsupported(&format!(
                "the SerDe {:.200} with these columns and {:.200}",
                storage.serde, storage.input_format
            )));
        }
        let encoding = get("serialization.encoding").filter(|_| !storage.serde.contains("LazyBinary"));
        let encoding = encoding.map(Encoding::of_java).transpose()?.flatten();
        if encoding.is_some() && container == Container::RcFile {
            return Err(unsupported("serialization.encoding in an RCFile"));
        }

        // Old partitions may still be text, whatever the table is now.
        let count = |name: &str| {
            let count = get(name).map_or(Ok(0), |digits| digits.trim().parse());
            if matches!(count, Ok(1..)) && !matches!(container, Container::Text | Container::Lzop) {
                log::warn!("{name} is only for text files, as in Hive 4, so every row of any other is read");
            }
            count.map_err(|_| Error::value(format!("{name} is not a number")))
        };
        let delimiter = get("textinputformat.record.delimiter").map(Vec::from);
        Ok(RowFormat {
            container,
            serde,
            encoding,
            delimiter,
            header: count("skip.header.line.count")?,
            footer: count("skip.footer.line.count")?,
            row,
            properties,
        })
    }
}

fn container(input_format: &str) -> Result<Container> {
    match input_format {
        TEXT_INPUT | COMBINED_TEXT_INPUT => Ok(Container::Text),
        AVRO_INPUT => Ok(Container::Avro),
        SEQUENCE_INPUT => Ok(Container::SequenceFile),
        RC_INPUT => Ok(Container::RcFile),
        _ if LZO_INPUTS.contains(&input_format) => Ok(Container::Lzop),
        ORC_INPUT => Ok(Container::Orc),
        // Hudi's input formats have Parquet in their names too, but read only some of the files.
        PARQUET_INPUT
        | "parquet.hive.DeprecatedParquetInputFormat"
        | "parquet.hive.MapredParquetInputFormat" => Ok(Container::Parquet),
        _ => Err(unsupported(&format!("the input format {input_format:.200}"))),
    }
}

pub(crate) fn unsupported(what: &str) -> Error {
    Error::unsupported(format!("{what} is not supported"))
        .hint("have Hive copy the table into a SequenceFile or text table")
}

pub(crate) fn storage_handler(class: &str) -> Error {
    Error::unsupported(format!(
        "the table has the storage handler {class:.200}, so its rows are not in its folder"
    ))
}

pub(crate) fn view() -> Error {
    Error::unsupported("this is a view, which has no files").hint("read the tables that it selects from")
}
