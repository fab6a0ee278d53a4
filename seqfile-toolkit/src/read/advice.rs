//! A guess at what wrote a SequenceFile, from its classes and its first value.

use seqfile_core::seq::{Header, SeqSource};
use seqfile_core::stream::Records;

/// Help with a file that was never seen before.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Advice {
    /// What probably wrote it.
    pub writer: String,
    /// The flags to try.
    pub flags: String,
}

/// Projects that give themselves away by the package of a class.
const PACKAGES: [(&str, &str); 5] = [
    ("org.apache.hadoop.hbase.", "HBase"),
    ("org.apache.nutch.", "Nutch"),
    ("org.apache.mahout.", "Mahout"),
    ("org.apache.hadoop.typedbytes.", "Hadoop Streaming"),
    ("org.apache.hadoop.hive.serde2.", "Hive"),
];

const JSONL: &str = "--format jsonl";
const FIELDS: &str = "'fields(id int, name text, …)', in the order of its write method";

impl Advice {
    pub(super) fn guess(header: &Header, source: Option<SeqSource>) -> Option<Self> {
        let registry = seqfile_formats::registry();
        let (key, value) = (registry.class(header.key_class()), registry.class(header.value_class()));
        let first = source.and_then(|source| {
            let mut records = Records::new(source);
            let record = records.read().ok()??;
            Some((key.content(record.key()).ok()?.to_vec(), value.content(record.value()).ok()?.to_vec()))
        });
        let (first_key, first_value) = first.unwrap_or_default();

        let (key_name, value_name) = (key.to_string(), value.to_string());
        let has_hive_key =
            key_name == "BytesWritable" && first_key.is_empty() || key.name().contains(".hive.ql.exec.");
        let project =
            PACKAGES.iter().find(|(package, _)| value.name().starts_with(package)).map(|(_, name)| *name);
        let as_text =
            if first_value.starts_with(b"{") { "--value-as json --format jsonl" } else { "--value-as utf8" };
        let is_text =
            !first_value.is_empty() && str::from_utf8(&first_value).is_ok_and(|text| !text.contains('\0'));

        let (writer, flags): (_, String) = match (&*key_name, &*value_name) {
            _ if seqfile_formats::spec::is_noted(header.metadata()) => {
                ("seqtool, with the types in the header", JSONL.into())
            }
            (_, "Text") if has_hive_key => {
                let count = first_value.split(|&byte| byte == 1).take(50).count();
                let columns: Vec<_> = (1..=count).map(|column| format!("c{column} string")).collect();
                ("Hive, as a table", format!("--value-as 'hive({})' {JSONL}", columns.join(", ")))
            }
            (_, "BytesWritable") if has_hive_key => {
                ("Hive, with LazyBinarySerDe", "--value-as 'hive-binary(id int, …)'".into())
            }
            (_, "Result") if value.is_known() => ("HBase's Export", JSONL.into()),
            (_, "ArrayWritable") => {
                ("a job that stores arrays", "--value-as 'array(Text)', or another class".into())
            }
            ("LongWritable", _) if !value.is_known() && project.is_none() => (
                "Sqoop, or a job with a class of its own",
                format!("--value-as 'sqoop(id int, name varchar, …)' or {FIELDS}"),
            ),
            _ if !value.is_known() => {
                (project.unwrap_or("a job with a class of its own"), format!("--value-as {FIELDS}"))
            }
            _ if !key.is_known() => ("a job with a class of its own", format!("--key-as {FIELDS}")),
            (_, "BytesWritable") if first_value.starts_with(b"\xac\xed") => (
                "Spark's saveAsObjectFile or saveAsPickleFile",
                "--format raw --values; the values are serialized Java objects".into(),
            ),
            ("LongWritable", "BytesWritable") if is_text => ("Flume's HDFS sink", as_text.into()),
            ("Text", "BytesWritable") => ("a job that packs small files", "--to dir -o FOLDER".into()),
            (_, "BytesWritable") if is_text => ("a job that stores text as bytes", as_text.into()),
            (_, "BytesWritable") => {
                ("a job that stores binary messages", "--value-as 'protobuf(FILE.proto, Message)'".into())
            }
            _ => (project?, JSONL.into()),
        };
        Some(Self { writer: writer.into(), flags })
    }
}
