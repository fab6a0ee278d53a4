//! All that decides an output besides its inputs, as named facts, so that a message can say which one differs.
//!
//! Each fact is a line: its kind, its name in hex, and a digest of its value, since a condition may hold a secret.
//! Values are spelled as users spell them, and never by `Debug`, which changes with the code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{fmt, fs};

use seqfile_core::model::Field;
use seqfile_core::wording::{Setting, worded};
use seqfile_core::{Error, Result};
use seqfile_hive::table::Table;

use super::digest;
use super::note::from_hex;
use crate::InputFile;
use crate::options::Declared;
use crate::write::layout::{Job, Shape};
use crate::write::listed;

/// The options that may change between runs. They say what stops a job, or like `ddl` count by what they lead to.
const FREE_OPTIONS: [&str; 12] = [
    "resume",
    "gone",
    "catalog",
    "force",
    "keep_going",
    "strict",
    "lenient",
    "bad_rows",
    "ignore_crc",
    "max_record_size",
    "max_header_size",
    "ddl",
];

/// The digest of each value, by its kind and name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recipe(BTreeMap<(String, String), String>);

impl Recipe {
    pub fn of(Job { files, options, shape, .. }: &Job<'_>) -> Result<Self> {
        let mut recipe = Self::default();
        let read = &files.plan.options;
        let given = [options.spelled(), read.spelled(), read.query.spelled(), read.query.filters.spelled()];
        for (name, value) in given.iter().flatten().filter(|(name, _)| !FREE_OPTIONS.contains(name)) {
            recipe.add("option", name, value);
        }

        match shape {
            Shape::Mirror => recipe.add("option", "mirror", ""),
            Shape::Parts { fields, partition_places } => {
                let column = |(place, field): (usize, &'_ Field)| {
                    let role = if partition_places.contains(&place) { " partition" } else { "" };
                    (field.name().to_owned(), format!("{}{role}", field.data_type()))
                };
                recipe.add_columns(fields.iter().enumerate().map(column));
            }
        }
        files.table.iter().for_each(|table| recipe.add_table(table.definition()));

        let specs = [&files.plan.key.spec, &files.plan.value.spec];
        for path in specs.into_iter().flatten().flat_map(|spec| spec.files()).chain(&read.jars) {
            recipe.add_contents(path, path).map_err(|error| error.in_file(path.display()))?;
        }
        Ok(recipe)
    }

    /// The same without the columns, and without the properties that change with them or with the rows.
    pub fn without_columns(mut self) -> Self {
        let is_changing = |name: &str| {
            ["avro.schema.", "spark.sql.", "impala."].iter().any(|start| name.starts_with(start))
        };
        self.0.retain(|(kind, name), _| {
            kind != "column" && kind != "order" && !name.strip_prefix("property ").is_some_and(is_changing)
        });
        self
    }

    /// A fact that is added twice has both values.
    pub fn add(&mut self, kind: &str, name: &str, value: impl AsRef<[u8]>) {
        let known = self.0.entry((kind.into(), name.into())).or_default();
        *known = digest([known.as_bytes(), value.as_ref()].concat());
    }

    fn add_columns(&mut self, columns: impl Iterator<Item = (String, String)>) {
        for (name, data_type) in columns {
            self.add("column", &name, data_type);
            self.add("order", "", name);
        }
    }

    fn add_table(&mut self, table: &Table) {
        let columns = table.storage.columns.iter().chain(&table.partition_columns);
        self.add_columns(columns.map(|column| (column.name.clone(), column.data_type.to_string())));
        self.add("table", "input format", &table.storage.input_format);
        self.add("table", "SerDe", &table.storage.serde);

        // Statistics and times have no dot in their names.
        let properties = table.properties.iter().filter(|(name, _)| name.contains('.'));
        for (name, value) in table.storage.serde_properties.iter().chain(properties) {
            self.add("table", &format!("property {name}"), value);
        }
    }

    /// Adds the bytes at `path`, which is `root` or lies in it.
    fn add_contents(&mut self, root: &Path, path: &Path) -> Result<()> {
        if !path.is_dir() {
            self.add("file", &root.to_string_lossy(), digest(fs::read(path)?));
            return Ok(());
        }
        let inside: BTreeSet<_> =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        inside
            .iter()
            .filter(|path| path.is_file() || !path.is_symlink() && path.is_dir())
            .try_for_each(|path| self.add_contents(root, path))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let fact = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [kind, name, value] => Some(((kind.into(), from_hex(name)?), value.into())),
            _ => None,
        };
        text.lines().map(fact).collect::<Option<_>>().map(Self)
    }

    /// How it differs from the `earlier` one, in words. One without facts stands for any that is not known.
    pub fn differences(&self, earlier: &Self) -> String {
        if earlier.0.is_empty() {
            return "release 0.2.0 did not note which".into();
        }
        let mut facts: BTreeSet<_> = self.0.keys().chain(earlier.0.keys()).collect();
        facts.retain(|fact| self.0.get(fact) != earlier.0.get(fact));
        if facts.iter().any(|(kind, _)| kind == "column") {
            facts.retain(|(kind, _)| kind != "order");
        }

        // Options come first, as the cause of what else differs.
        let (options, others): (Vec<_>, Vec<_>) = facts.into_iter().partition(|(kind, _)| kind == "option");
        listed(options.into_iter().chain(others).map(|fact @ (kind, name)| {
            let subject = match &**kind {
                "option" => Setting::new(name).to_string(),
                "order" => "the order of the columns".into(),
                "table" => format!("the table's {name}"),
                kind => format!("the {kind} {name}"),
            };
            match (earlier.0.contains_key(fact), self.0.contains_key(fact)) {
                (false, _) => format!("{subject} is new"),
                (_, false) => format!("{subject} is missing"),
                _ => format!("{subject} has changed"),
            }
        }))
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|((kind, name), value)| writeln!(f, "{kind} {} {value}", const_hex::encode(name)))
    }
}

/// A digest that changes when any of these files does.
pub fn stamp(inputs: &[&InputFile]) -> Result<String> {
    stamp_within(inputs, usize::MAX)
}

/// Like [`stamp`], as if their table had only its first `width` columns.
pub fn stamp_within(inputs: &[&InputFile], width: usize) -> Result<String> {
    let mut words = Vec::new();
    for file in inputs {
        let no_file =
            || Error::usage(worded("{resume} needs files, whose changes can be noticed")).in_file(file);
        let modified = file.entry.modified().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let size = file.size().ok_or_else(no_file)?;
        let nanoseconds = modified.unwrap_or_default().as_nanos();
        words.extend([file.to_string(), size.to_string(), nanoseconds.to_string()]);

        let Some(place) = &file.table else { continue };
        words.extend(place.partition.iter().map(|(name, value)| match value {
            Some(value) => format!("{name}={value}"),
            None => name.clone(),
        }));
        words.extend(
            place.format.serde.fields().iter().take(width).map(|field| field.data_type().to_string()),
        );
    }
    Ok(digest(words.join("\0")))
}

/// What tells the parts of a unit from the others in its folder.
pub fn suffix(stamp: &str) -> String {
    format!("-{stamp:.16}")
}

/// What a unit's note holds for a job whose recipe has this digest.
pub fn fingerprint(recipe_digest: &str, inputs: &[&InputFile]) -> Result<String> {
    Ok(digest([recipe_digest, &stamp(inputs)?].concat()))
}
