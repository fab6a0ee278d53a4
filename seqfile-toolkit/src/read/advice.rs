//! A look at an unknown file: its header or its columns, and a way to read it that was tried on its first records.

use std::sync::Arc;

use seqfile_classes::payload;
use seqfile_classes::recognise::{Guess, Sample};
use seqfile_core::loss::Losses;
use seqfile_core::model::{Fields, Type};
use seqfile_core::seq::{Header, is_packed_file, kind_of_start};
use seqfile_core::stream::{Batch, Origin, Records, Source};
use seqfile_core::wording::{Setting, worded};
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_formats::rcfile;
use seqfile_formats::spec::is_noted;
use seqfile_table::{Sides, Stream, TableSchema, json};

use super::plan::is_placeholder;
use super::{Files, InputFile, ReadPlan};
use crate::Format;
use crate::options::{Declared, Given};

const SAMPLE_RECORDS: usize = 200;
const SAMPLE_BYTES: usize = 4 << 20;

/// Projects that give themselves away by the package of a class.
const PACKAGES: [(&str, &str); 8] = [
    ("org.apache.hadoop.hbase.client.Result", "HBase's Export"),
    ("org.apache.hadoop.hbase.", "HBase"),
    ("org.apache.nutch.", "Nutch"),
    ("org.apache.mahout.", "Mahout"),
    ("org.apache.avro.", "Avro"),
    ("cascading.tuple.", "Cascading or Scalding"),
    ("org.apache.hadoop.typedbytes.", "Hadoop Streaming"),
    ("org.apache.hadoop.hive.serde2.", "Hive"),
];

/// What the start of a file says.
#[derive(Debug)]
pub enum Survey {
    /// A SequenceFile, with its header.
    Seq(Header),
    /// An RCFile, with its header.
    RcFile(rcfile::Header),
    /// Text whose name does not say so.
    LooseText,
    /// Any other format.
    Other(Format),
}

/// Help with a file that was never seen before.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// What probably wrote it.
    pub writer: Option<String>,
    /// The options with which its first records can be printed, or else unpacked.
    pub settings: Vec<Setting>,
    /// Whether the settings are for unpacking.
    pub unpacks: bool,
    /// What the user should know besides.
    pub note: Option<String>,
    /// The SPECs that the jars give, each for its option.
    pub derived: Vec<Setting>,
}

impl Files {
    /// What the start of `file` says, unless it is a file of no bytes in a folder.
    pub fn survey(&self, file: &InputFile) -> Result<Option<Survey>> {
        let mut input = self.plan.input(file)?;
        let in_file = |error: Error| error.in_file(file);
        let is_unnamed = !file.is_named_outright && self.plan.declared_format(file).is_none();
        match self.plan.format_of(file, &mut input)? {
            Format::Seq if is_unnamed && kind_of_start(input.peek(512)?) == Some("text") => {
                Ok(Some(Survey::LooseText))
            }
            Format::Seq | Format::MapFile if file.size() != Some(0) => {
                self.check_stored_form()?;
                Ok(Some(Survey::Seq(self.plan.seq.header(&mut input)?)))
            }
            Format::RcFile if file.size() != Some(0) => Ok(Some(Survey::RcFile(
                rcfile::Header::read(&mut input, self.plan.header_limit()).map_err(in_file)?,
            ))),
            Format::Seq | Format::MapFile | Format::RcFile => Ok(self.header(file)?.map(Survey::Seq)),
            format => Ok(Some(Survey::Other(format)).filter(|_| !is_placeholder(file, format))),
        }
    }

    /// The columns of `file`, if its header, its table or the options make its records rows. A pipe cannot be read twice.
    pub fn columns(&self, file: &InputFile) -> Result<Option<Fields>> {
        let is_described = file.table.is_some() || self.plan.value.spec.is_some();
        let source = match file.size().map(|_| self.plan.open(file)).transpose() {
            Ok(source) => source.flatten(),
            Err(_) if !is_described && !matches!(self.survey(file)?, Some(Survey::Other(_))) => None,
            Err(error) => return Err(error),
        };
        let rows = source.filter(|source| matches!(source.schema().value().data_type(), Type::Row(_)));
        Ok(rows.map(|rows| TableSchema::new(rows.schema()).fields().clone()))
    }

    /// What probably wrote `file`, and how to read it. A jar that cannot tell a class's layout is an error.
    pub fn advice(&self, file: &InputFile, survey: &Survey) -> Result<Advice> {
        let print = |format: &str| Setting::new("format").to(format);
        let header = match survey {
            Survey::Seq(header) => header,
            Survey::LooseText => return Ok(self.advice_on_text(file, vec![Setting::new("from").to("text")])),
            Survey::Other(Format::Text) if file.table.is_none() => {
                return Ok(self.advice_on_text(file, Vec::new()));
            }
            Survey::Other(format) => {
                let is_rows = matches!(format, Format::Csv | Format::Parquet | Format::Orc);
                return Ok(Advice {
                    settings: vec![print(if is_rows { "csv" } else { "jsonl" })],
                    ..Advice::default()
                });
            }
            Survey::RcFile(_) => {
                let lacks_ddl = file.table.is_none() && self.plan.value.spec.is_none();
                let note = "an RCFile does not say what its cells mean, so they are shown raw; {ddl} gives them names and types";
                let (note, settings) = match lacks_ddl {
                    true => (Some(worded(note)), vec![Setting::new("value_as").to("bytes"), print("table")]),
                    false => (None, vec![print("jsonl")]),
                };
                return Ok(Advice {
                    writer: Some("Hive, as a table".into()),
                    settings,
                    note,
                    ..Advice::default()
                });
            }
        };

        let [key, value] =
            [header.key_class(), header.value_class()].map(|name| self.plan.registry.class(name));
        let schema = payload::describe(Schema::new(key, value).with_metadata(header.metadata().clone()))?;
        let key = schema.key().clone();
        let value = schema.value().clone();
        let mut advice = Advice::default();
        for (option, class) in [("key_as", &key), ("value_as", &value)]
            .into_iter()
            .filter(|(option, _)| !self.plan.options.has(option))
        {
            advice.derived.extend(
                self.plan
                    .derive(class)
                    .map_err(|error| error.in_file(file))?
                    .map(|spec| Setting::new(option).to(spec)),
            );
        }
        advice.writer = writer_by_header(header, &value).map(String::from);

        let is_told = ["value_as", "ddl", "jar", "cells"].iter().any(|name| self.plan.options.has(name))
            || file.table.is_some()
            || is_noted(header.metadata());
        let first = self.first_records(file, SAMPLE_RECORDS);
        let sample = first.as_ref().filter(|_| !is_told).and_then(sample_of);
        if sample.as_ref().is_some_and(holds_packed_files) {
            let settings = vec![Setting::new("to").to("dir"), Setting::new("output").to("unpacked")];
            return Ok(Advice {
                writer: Some("a job that packs small files".into()),
                settings,
                unpacks: true,
                ..advice
            });
        }
        let attempt =
            |settings: &[Setting]| first.as_ref().map(|first| self.try_settings(file, first, settings));
        let fits =
            |guess: &Guess| guess.settings.is_empty() || matches!(attempt(&guess.settings), Some(Ok(_)));
        if let Some(guess) = sample.iter().flat_map(Sample::guesses).find(fits) {
            (advice.writer, advice.settings, advice.note) = (Some(guess.writer), guess.settings, guess.note);
        }

        let (format, note) = match attempt(&advice.settings).unwrap_or(Ok([key, value])) {
            Ok([key, value]) => {
                ("jsonl", lack_of_meaning(&key, &value, advice.settings.is_empty() && !is_told))
            }
            Err(error) => ("hex", Some(format!("the first records cannot be decoded: {}", error.message()))),
        };
        advice.settings.push(print(format));
        Ok(Advice { note: advice.note.or(note), ..advice })
    }

    /// Lines may be JSON, or the rows of a Hive table.
    fn advice_on_text(&self, file: &InputFile, mut settings: Vec<Setting>) -> Advice {
        let first = file.size().filter(|_| self.plan.value.spec.is_none()).and_then(|_| {
            let request = self.plan.request_for(file, Format::Text).ok()?;
            let lines = Format::Text.open(&request, self.plan.input(file).ok()?).ok()?;
            Some(first_records_of(lines.into_records(), SAMPLE_RECORDS))
        });
        let guess = first.and_then(|first| {
            let fits = |guess: &Guess| {
                !guess.settings.is_empty() && self.try_settings(file, &first, &guess.settings).is_ok()
            };
            sample_of(&first)?.guesses().find(fits)
        });
        settings.extend(guess.iter().flat_map(|guess| guess.settings.clone()));
        settings.push(Setting::new("format").to("jsonl"));
        Advice { settings, ..Advice::default() }
    }

    /// Warns if the first file holds Spark's batches, whose elements are records only by a SPEC.
    pub(crate) fn warn_of_batches(&self) {
        let is_bare =
            self.plan.value.spec.is_none() && self.table.is_none() && self.plan.scan.condition.is_none();
        let could_be_sparks = |schema: &Schema| schema.key().is_null() && schema.value().is_bytes();
        let file = self.iter().find(|file| is_bare && file.size().is_some_and(|size| size > 0));
        let source = file.and_then(|file| self.plan.seq.source(self.plan.input(file).ok()?).ok());
        let first = source
            .filter(|source| could_be_sparks(source.schema()))
            .map(|source| first_records_of(source, 1));
        let mut settings = first
            .and_then(|first| sample_of(&first)?.guesses().next())
            .into_iter()
            .flat_map(|guess| guess.settings);
        if let Some(spec) =
            settings.find(|setting| setting.value().is_some_and(|spec| spec.starts_with("spark-")))
        {
            log::warn!("this counts Spark's batches; to count their elements, use {spec}");
        }
    }

    /// The first records as they are stored, unless the file is a pipe.
    fn first_records(&self, file: &InputFile, count: usize) -> Option<Batch> {
        let input = file.size().and_then(|_| self.plan.input(file).ok())?;
        Some(first_records_of(self.plan.seq.source(input).ok()?, count))
    }

    /// Reads the first records with more options, strictly, and gives the classes of their keys and values.
    fn try_settings(&self, file: &InputFile, first: &Batch, settings: &[Setting]) -> Result<[Class; 2]> {
        let mut options = self.plan.options.glance().losses(Losses::default());
        for setting in settings {
            options.set(
                setting.option(),
                &setting.value().map_or(Given::On, |value| Given::Typed(value.into())),
            )?;
        }
        let records = Held { schema: first.schema().clone(), batch: Some(first.select(0..first.len())?) };
        let source = ReadPlan::new(options)?.stored(file, Box::new(records))?;
        let classes = [source.schema().key().clone(), source.schema().value().clone()];
        if classes.iter().all(Class::is_known) {
            let first = Stream::from(source).limit(SAMPLE_RECORDS as u64).into_table();
            first
                .run(|batch| json::write_pairs(batch, Sides::Both, &mut Vec::new()))
                .try_for_each(|printed| printed)?;
        }
        Ok(classes)
    }
}

/// A damaged record only leaves less to go by.
fn first_records_of(source: impl Source + 'static, count: usize) -> Batch {
    let mut first = Batch::new();
    let mut size = 0;
    first.begin(source.schema(), Origin::unnamed(0));
    let mut records = Records::new(source);
    while first.len() < count
        && size < SAMPLE_BYTES
        && let Ok(Some(record)) = records.read()
        && first.push(record.key(), record.value()).is_ok()
    {
        size += record.key().len() + record.value().len();
    }
    first
}

fn sample_of(records: &Batch) -> Option<Sample> {
    let schema = Schema::clone(records.schema());
    let content = |class: &Class, bytes: &[u8]| class.content(bytes).ok().map(<[u8]>::to_vec);
    let keys = records.iter().map(|record| content(schema.key(), record.key())).collect::<Option<_>>()?;
    let values =
        records.iter().map(|record| content(schema.value(), record.value())).collect::<Option<_>>()?;
    Some(Sample { schema, keys, values })
}

fn writer_by_header(header: &Header, value: &Class) -> Option<&'static str> {
    match PACKAGES.iter().find(|(package, _)| value.name().starts_with(package)) {
        _ if is_noted(header.metadata()) => Some("seqtool, with the types in the header"),
        Some((_, project)) => Some(project),
        None if value.is_known() => None,
        None if header.key_class().ends_with(".LongWritable") => {
            Some("Sqoop, or a job with a class of its own")
        }
        None => Some("a job with a class of its own"),
    }
}

fn holds_packed_files(sample: &Sample) -> bool {
    let is_named = sample.schema.key().is_text() && sample.schema.value().is_bytes();
    let has_ending = |key: &Vec<u8>| {
        key.rsplit(|&byte| byte == b'.').next().is_some_and(|ending| {
            ending.len() < key.len() && (2..=5).contains(&ending.len()) && ending[0].is_ascii_alphabetic()
        })
    };
    let are_files =
        || sample.keys.iter().all(has_ending) && !sample.keys.iter().any(|key| key.starts_with(b"http"));
    is_named
        && !sample.keys.is_empty()
        && (sample.values.iter().any(|value| is_packed_file(value)) || are_files())
}

/// What is still not known of records of these classes, and what would tell.
fn lack_of_meaning(key: &Class, value: &Class, is_unguessed: bool) -> Option<String> {
    let note = match (key.is_known(), value.is_known()) {
        (_, false) if value.name().ends_with(".ArrayWritable") => {
            "an ArrayWritable does not name its elements' class; give it as in {value_as=array(Text)}"
        }
        (_, false) if key.to_string() == "LongWritable" => {
            "the layout of the values' class is not known; give its jar with {jar}, or describe it with {value_as}: \
             sqoop(id int, name varchar) if Sqoop wrote it, or else fields(id int, name text)"
        }
        (_, false) => {
            "the layout of the values' class is not known; give its jar with {jar}, or describe it as in {value_as=fields(id int, name text)}"
        }
        (false, _) => {
            "the layout of the keys' class is not known; give its jar with {jar}, or describe it as in {key_as=fields(id int, name text)}"
        }
        _ if is_unguessed && value.is_bytes() && value.data_type() == Type::Bytes => {
            "what the values' bytes mean is not known; {value_as} can say it"
        }
        _ => return None,
    };
    Some(worded(note))
}

/// A source of one batch.
struct Held {
    schema: Arc<Schema>,
    batch: Option<Batch>,
}

impl Source for Held {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        Ok(self.batch.take().map(|held| *batch = held).is_some())
    }
}
