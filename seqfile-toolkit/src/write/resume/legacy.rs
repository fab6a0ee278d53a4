//! The folder `_resume` as release 0.2.0 wrote it: `options`, and a note for each unit beside that.
//!
//! Its digests are of the `Debug` text that our types had then. That text is spelled out here, so the types can change.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use seqfile_classes::hive::HiveType;
use seqfile_core::Result;
use seqfile_core::model::{Field, Type};
use seqfile_formats::Encoding;
use seqfile_hive::table::{Column, Table};

use super::digest;
use super::ledger::{self, Contents, Ledger};
use super::note::{Note, from_hex, path_inside};
use super::recipe::{self, Recipe};
use crate::options::{Declared, Slot};
use crate::write::layout::{Job, Shape};
use crate::{Format, InputFile, ReadOptions, WriteOptions};

const OPTIONS: &str = "options";

/// Four lines: the digest of the inputs, the number of records or `-`, the inputs, and the files.
struct OldNote {
    fingerprint: String,
    count: Option<u64>,
    inputs: Vec<String>,
    files: Vec<PathBuf>,
}

impl OldNote {
    fn parse(text: &str) -> Option<Self> {
        let [fingerprint, count, inputs, files] = text.lines().collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            fingerprint: fingerprint.into(),
            count: count.parse().ok(),
            inputs: inputs.split_whitespace().map(from_hex).collect::<Option<_>>()?,
            files: files.split_whitespace().map(path_inside).collect::<Option<_>>()?,
        })
    }

    /// A note that no job will find up to date. It has no sizes, so any input may have had rows.
    fn outdated(&self, contents: &Contents) -> Note {
        let files = self.files.iter().flat_map(|path| contents.within(path));
        Note {
            inputs: self.inputs.iter().map(|input| (input.clone(), u64::MAX)).collect(),
            files: files.map(|(path, size)| (path.clone(), *size)).collect(),
            ..Note::default()
        }
    }

    fn looks_whole(&self, contents: &Contents) -> bool {
        let has_bytes =
            |path: &PathBuf| contents.within(path).any(|(_, size)| *size > 0 || self.count == Some(0));
        self.files.iter().all(has_bytes)
    }
}

fn old_notes(ledger: &Ledger) -> Result<BTreeMap<String, OldNote>> {
    let mut notes = BTreeMap::new();
    for id in ledger::names(&ledger.own(""))?
        .into_iter()
        .filter(|name| const_hex::decode_to_array::<_, 16>(name).is_ok())
    {
        notes.extend(ledger::read_as(&ledger.own(&id), OldNote::parse)?.map(|note| (id, note)));
    }
    Ok(notes)
}

pub fn outdated_notes(ledger: &Ledger, contents: &Contents) -> Result<BTreeMap<String, Note>> {
    Ok(old_notes(ledger)?.into_iter().map(|(id, note)| (id, note.outdated(contents))).collect())
}

/// The recipe and the notes in today's form, if the output has those of 0.2.0. A recipe other than `job`'s has no facts.
pub fn upgrade(
    ledger: &Ledger,
    job: &Job<'_>,
    recipe: &Recipe,
    contents: &Contents,
) -> Result<Option<(Recipe, BTreeMap<String, Note>)>> {
    let Some(stored) = ledger::read(&ledger.own(OPTIONS))? else { return Ok(None) };
    if ![false, true].into_iter().any(|is_strict| job_digest(job, is_strict) == stored) {
        return Ok(Some((Recipe::default(), outdated_notes(ledger, contents)?)));
    }

    let by_name: HashMap<_, _> = job.files.iter().map(|file| (file.to_string(), file)).collect();
    let recipe_digest = digest(recipe.to_string());
    let mut notes = BTreeMap::new();
    for (mut id, old) in old_notes(ledger)? {
        let mut note = old.outdated(contents);
        let inputs: Vec<_> = old.inputs.iter().filter_map(|name| by_name.get(name).copied()).collect();
        if fingerprint(&inputs) == old.fingerprint {
            note.fingerprint = recipe::fingerprint(&recipe_digest, &inputs)?;
            note.count = old.count.filter(|_| old.looks_whole(contents));
            note.inputs = inputs.iter().map(|file| (file.to_string(), file.entry.size())).collect();

            // One of several units in a folder is named after its inputs' digest.
            let folder = old.files.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
            let id_by =
                |stamp: &str| digest(folder.join(recipe::suffix(stamp)).as_os_str().as_encoded_bytes());
            if id == id_by(&old.fingerprint) {
                id = id_by(&recipe::stamp(&inputs)?);
            }
        }
        notes.insert(id, note);
    }
    Ok(Some((recipe.clone(), notes)))
}

fn fingerprint(inputs: &[&InputFile]) -> String {
    let describe = |file: &&InputFile| {
        let table = file
            .table
            .as_ref()
            .map(|place| format!("({:?}, {})", place.partition, fields(&place.format.serde.fields())));
        format!(
            "{:?} {} {:?} {}\n",
            file.path(),
            file.size().unwrap_or(0),
            file.entry.modified(),
            optional(table)
        )
    };
    digest(inputs.iter().map(describe).collect::<String>())
}

fn job_digest(Job { files, options, shape, .. }: &Job<'_>, is_strict: bool) -> String {
    let read = &files.plan.options;
    let query = &files.plan.options.query;
    let lines = [
        write_options(options),
        read_options(read, is_strict),
        [
            plain("condition", &query.condition),
            plain("select", &query.select),
            plain("limit", &query.limit),
            plain("sample", &query.sample),
            plain("seed", &query.seed),
        ]
        .concat(),
        [
            plain("regex", &query.filters.regex),
            plain("grep", &query.filters.grep),
            plain("percent", &query.filters.percent),
            plain("md5", &query.filters.md5),
            plain("prefix", &query.filters.prefix),
            plain("start_key", &query.filters.start_key),
            plain("stop_key", &query.filters.stop_key),
            plain("invert", &query.filters.invert),
        ]
        .concat(),
        optional(files.plan.value.spec.as_ref().map(|spec| optional(spec.fields().as_deref().map(fields)))),
        files.table.as_ref().map(|found| table(found.definition())).unwrap_or_default(),
        match shape {
            Shape::Mirror => "mirror".into(),
            Shape::Parts { fields: all, partition_places } => format!("{}{partition_places:?}", fields(all)),
        },
    ];
    digest(lines.join("\n"))
}

fn write_options(options: &WriteOptions) -> String {
    [
        ours("format", options.format.map(format)),
        plain("keys", &options.keys),
        plain("values", &options.values),
        ours("codec", options.codec.as_ref().map(|codec| format!("Codec({:?})", codec.class_name()))),
        plain("level", &options.level),
        plain("crc", &options.crc),
        plain("partition_by", &options.partition_by.as_ref().map(ToString::to_string)),
        plain("max_file_size", &options.max_file_size),
        plain("parts", &options.parts),
        plain("resume", &true),
        plain("keep_format", &options.keep_format),
        ours("compression", options.compression.map(|layout| capitalized(&layout.to_string()))),
        formats_own("block_size", options, "block_size"),
        formats_own("metadata", options, "meta"),
        formats_own("sync_marker", options, "sync"),
        plain("separator", &options.separator),
        formats_own("null", options, "output_null"),
        formats_own("spreadsheet", options, "spreadsheet"),
        formats_own("bom", options, "bom"),
        formats_own("nanoseconds", options, "nanoseconds"),
        formats_own("legacy_types", options, "legacy_types"),
        plain("output_timezone", &options.output_timezone),
    ]
    .concat()
}

fn read_options(options: &ReadOptions, is_strict: bool) -> String {
    let split = options
        .split
        .map(|split| format!("Split {{ start: {}, length: {} }}", split.start(), split.length()));
    [
        ours("format", options.format.map(format)),
        plain("recursive", &options.recursive),
        plain("value_as", &options.value_as),
        plain("jars", &options.jars),
        plain("key", &options.key.as_ref().map(ToString::to_string)),
        plain("key_as", &options.key_as),
        plain("cells", &options.cells),
        plain("key_class", &options.key_class),
        plain("value_class", &options.value_class),
        ours("split", split),
        plain("ignore_crc", &options.ignore_crc),
        plain("max_record_size", &options.max_record_size),
        plain("max_header_size", &options.max_header_size),
        plain("separator", &options.separator),
        ours("encoding", options.encoding.map(encoding)),
        formats_own("delimiter", options, "delimiter"),
        formats_own("skip_lines", options, "skip_lines"),
        formats_own("no_header", options, "no_header"),
        formats_own("no_quotes", options, "no_quotes"),
        formats_own("keep_empty_rows", options, "keep_empty_rows"),
        plain("null", &options.null),
        plain("field_delimiter", &options.field_delimiter),
        plain("collection_delimiter", &options.collection_delimiter),
        plain("map_key_delimiter", &options.map_key_delimiter),
        plain("escape", &options.escape),
        plain("strict", &is_strict),
        plain("timezone", &options.timezone),
    ]
    .concat()
}

/// An option whose type is the standard library's.
fn plain(name: &str, value: &dyn Slot) -> String {
    if value.is_set() { format!("{name}={value:?};") } else { String::new() }
}

/// The same for the option `declared`, which a format has now, and which was the field `name`.
fn formats_own(name: &str, options: &impl Declared, declared: &str) -> String {
    let (_, value) =
        options.slots().into_iter().find(|(option, _)| option.name == declared).expect("it is declared");
    plain(name, value)
}

fn ours(name: &str, value: Option<String>) -> String {
    value.map(|value| format!("{name}=Some({value});")).unwrap_or_default()
}

fn optional(value: Option<String>) -> String {
    value.map_or("None".into(), |value| format!("Some({value})"))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

fn capitalized(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn format(format: Format) -> String {
    match format {
        Format::MapFile => "MapFile".into(),
        Format::RcFile => "RcFile".into(),
        other => capitalized(&other.to_string()),
    }
}

fn encoding(encoding: Encoding) -> String {
    let (name, is_latin1) = match encoding.to_string() {
        name if name == "ISO-8859-1" => ("windows-1252".into(), true),
        name => (name, false),
    };
    format!("Encoding {{ set: Encoding {{ name: {name:?}, .. }}, is_latin1: {is_latin1} }}")
}

fn fields(fields: &[Field]) -> String {
    list(fields.iter().map(|field| {
        format!("Field {{ name: {:?}, data_type: {} }}", field.name(), data_type(field.data_type()))
    }))
}

fn data_type(of: &Type) -> String {
    let word = match of {
        Type::Null => "Null",
        Type::Bool => "Bool",
        Type::Int8 => "Int8",
        Type::Int16 => "Int16",
        Type::Int32 => "Int32",
        Type::Int64 => "Int64",
        Type::Float32 => "Float32",
        Type::Float64 => "Float64",
        Type::Decimal { precision, scale } => {
            &format!("Decimal {{ precision: {precision}, scale: {scale} }}")
        }
        Type::String => "String",
        Type::Bytes => "Bytes",
        Type::Date => "Date",
        Type::Time => "Time",
        Type::Timestamp => "Timestamp",
        Type::Instant => "Instant",
        Type::List(item) => &format!("List({})", data_type(item)),
        Type::Map(key, value) => &format!("Map({}, {})", data_type(key), data_type(value)),
        Type::Row(all) => &format!("Row({})", fields(all)),
        Type::Any => "Any",
        _ => "",
    };
    word.into()
}

fn hive_type(of: &HiveType) -> String {
    let text = of.to_string();
    let parts = Vec::from_iter(of.parts().into_iter().map(hive_type));
    let shape = match text.split(['<', '(']).next() {
        Some("char" | "varchar") => capitalized(&text),
        Some("array") => format!("List({})", parts.concat()),
        Some("map") => format!("Map({})", parts.join(", ")),
        Some("struct") => format!("Struct({})", list(parts)),
        Some("uniontype") => format!("Union({})", list(parts)),
        _ => "Plain".into(),
    };
    format!("HiveType {{ data_type: {}, shape: {shape} }}", data_type(of.data_type()))
}

fn columns(columns: &[Column]) -> String {
    list(columns.iter().map(|column| {
        format!("Column {{ name: {:?}, data_type: {} }}", column.name, hive_type(&column.data_type))
    }))
}

fn table(Table { storage, partition_columns, properties, .. }: &Table) -> String {
    let properties: Vec<_> = properties.iter().filter(|(name, _)| name.contains('.')).collect();
    format!(
        "Storage {{ columns: {}, input_format: {:?}, serde: {:?}, serde_properties: {:?} }}{}{properties:?}",
        columns(&storage.columns),
        storage.input_format,
        storage.serde,
        storage.serde_properties,
        columns(partition_columns),
    )
}
