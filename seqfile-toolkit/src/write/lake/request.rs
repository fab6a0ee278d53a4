//! A table that is to be written, and the checks before that.

use std::path::{Path, PathBuf};

use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type};
use seqfile_core::storage::{Access, EntryKind, Location};
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_formats::days::retyped;
use seqfile_hive::table::Table;
use seqfile_lake::{Catalog, FilePath, TableFolder, TableFormat, Target};
use seqfile_table::TableField;

use super::LakeOutput;
use super::fingerprint::Fingerprinter;
use super::notes::Notes;
use super::survey::{Survey, Surveyor, key_of};
use crate::WriteOptions;
use crate::write::dry_run::Forecast;
use crate::write::layout::{Job, Shape};
use crate::write::resume::stamp;

/// Rows that are to become a table, or to bring one up to date.
pub struct Request<'a> {
    pub format: TableFormat,
    pub options: &'a WriteOptions,
    pub path: &'a Path,
    pub fields: &'a [Field],
    pub partition_places: &'a [usize],
    /// Set if the rows come straight from files.
    pub job: Option<&'a Job<'a>>,
}

/// A table that was looked at, and what is to be done to it.
pub struct Opened {
    pub root: Location,
    pub access: Access,
    pub target: Box<dyn Target>,
    pub notes: Notes,
    pub fingerprinter: Option<Fingerprinter>,
    pub survey: Survey,
}

impl<'a> Job<'a> {
    /// Set if its output at `path` is an Iceberg or Delta table.
    pub fn lake_request(&'a self, path: &'a Path) -> Option<Request<'a>> {
        let Shape::Parts { fields, partition_places } = self.shape else { return None };
        Some(Request {
            format: self.options.table_format()?,
            options: self.options,
            path,
            fields,
            partition_places,
            job: Some(self),
        })
    }
}

impl Request<'_> {
    /// Starts on the table, if it may be written.
    pub fn start(&self, losses: &Losses) -> Result<LakeOutput> {
        let lock = self.options.folder_at(self.path)?.lock()?;
        LakeOutput::start(self, self.open()?, lock, losses)
    }

    /// How the table stands to the job. It refuses what [`start`](Self::start) would, and changes nothing.
    pub fn forecast(&self) -> Result<Forecast> {
        let Opened { target, survey, .. } = self.open()?;
        let units = self.job.map_or(&[][..], |job| job.units);
        let folder_of = |path: &FilePath| match path {
            FilePath::Inside(path)
                if units.iter().any(|unit| unit.folder != Path::new("")) || units.is_empty() =>
            {
                let folder = Path::new(path).parent().unwrap_or(Path::new(""));
                folder.strip_prefix(self.format.data_folder()).unwrap_or(folder).to_owned()
            }
            _ => PathBuf::new(),
        };
        let is_new = |column: &&TableField| {
            target.snapshot().is_some_and(|old| old.columns.iter().all(|old| old.name != column.name))
        };
        Ok(Forecast {
            up_to_date: (0..units.len())
                .filter(|&place| survey.current.contains_key(&key_of(&units[place])))
                .collect(),
            outgoing: survey.removed.iter().map(folder_of).collect(),
            kept: survey.kept.iter().map(|piece| piece.folder.clone()).collect(),
            new_columns: survey.columns.iter().filter(is_new).map(|column| column.name.clone()).collect(),
        })
    }

    fn open(&self) -> Result<Opened> {
        let root = self.options.folder_at(self.path)?;
        self.open_at(root.clone()).map_err(|error| error.in_file(root))
    }

    fn open_at(&self, root: Location) -> Result<Opened> {
        if let Some(field) = self
            .partition_places
            .iter()
            .map(|&place| &self.fields[place])
            .find(|field| *field.data_type() == Type::Bytes)
        {
            return Err(Error::usage(format!(
                "the column {} is binary, which cannot name a partition",
                field.name()
            )));
        }
        let access = self.options.monitor.access()?;
        let notes = Notes::new(&root, self.format, access.clone());
        self.check_folder(&root, &notes)?;
        let target =
            self.format.open(TableFolder::new(root.clone(), access.clone()), self.catalog(&root)?)?;

        let stamped = self.job.map(|job| stamp(&Vec::from_iter(job.files.iter())).map(|_| job));
        // Rows from a pipe get no notes.
        let job = if self.options.resume { stamped.transpose()? } else { stamped.and_then(Result::ok) };
        let fingerprinter = job.map(|job| Fingerprinter::new(job, self.fields)).transpose()?;
        let surveyor = Surveyor {
            request: self,
            root: &root,
            target: &*target,
            notes: &notes,
            job: job.zip(fingerprinter.as_ref()),
        };
        let survey = surveyor.survey()?;
        Ok(Opened { root, access, target, notes, fingerprinter, survey })
    }

    /// Refuses what is neither a table of this format, nor the start of one, nor empty.
    fn check_folder(&self, root: &Location, notes: &Notes) -> Result<()> {
        let taken = |cause: &str| Error::new(ErrorKind::Exists, cause);
        let entries = match root.stat()?.map(|entry| entry.kind()) {
            None => return Ok(()),
            Some(EntryKind::Folder) => root.list()?,
            Some(_) => {
                return Err(
                    taken("the output exists already, and is no folder").hint("remove it, or choose another")
                );
            }
        };
        // A run can be killed before its first note is whole.
        let is_empty = entries.iter().all(|entry| entry.name() == crate::job_output::JOURNAL_FOLDER);
        match TableFormat::of_folder(root, &entries)? {
            Some(format) if format == self.format => Ok(()),
            Some(format) => {
                Err(taken(&format!("this is {}", format.a_table())).hint("write to another folder"))
            }
            None if is_empty || notes.is_started()? => Ok(()),
            None => Err(taken("the folder holds files, and is no table")
                .hint("remove it yourself, or choose another")),
        }
    }

    /// The table has its folder's name there, and its namespace that of the folder above.
    fn catalog(&self, root: &Location) -> Result<Option<Catalog>> {
        let Some(url) = &self.options.catalog else { return Ok(None) };
        let path = root.canonical_path();
        let mut names =
            path.ancestors().map_while(|path| path.file_name()?.to_str()).filter(|name| !name.ends_with(':'));
        let (table, namespace) = names.next().zip(names.next()).ok_or_else(|| {
            Error::usage("a catalog needs a namespace and a name for the table")
                .hint("write to a folder such as lake/NAMESPACE/TABLE")
        })?;
        Catalog::connect(url, namespace, table).map(Some)
    }

    fn source_table(&self) -> Option<&Table> {
        self.job?.files.table.as_ref().map(|table| table.definition())
    }

    pub fn comment(&self) -> Option<String> {
        self.source_table()?.properties.get("comment").cloned()
    }

    /// The input's columns, with their comments, and with instants if wall clocks become those.
    pub fn wanted_columns(&self) -> Vec<TableField> {
        let declared = self
            .source_table()
            .into_iter()
            .flat_map(|table| table.storage.columns.iter().chain(&table.partition_columns));
        let wanted = |field: &Field| {
            let comment = declared
                .clone()
                .find(|column| column.name == field.name())
                .and_then(|column| column.comment.clone());
            let field = match self.options.output_timezone {
                Some(_) => retyped(field, &Type::Timestamp, &Type::Instant),
                None => field.clone(),
            };
            TableField {
                comment: comment.filter(|text| !text.is_empty()),
                ..TableField::new(field.name(), field.data_type())
            }
        };
        self.fields.iter().map(wanted).collect()
    }

    pub fn partition_columns(&self) -> Vec<String> {
        self.partition_places.iter().map(|&place| self.fields[place].name().to_owned()).collect()
    }
}
