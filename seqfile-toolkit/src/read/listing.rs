//! The files that a path, a folder or a glob stands for.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use seqfile_connectors::remote::is_url;
use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::loss::LossKind;
use seqfile_core::storage::{Entry, EntryKind, Listings, Location};
use seqfile_core::{Error, Result};
use seqfile_hive::acid::{is_inside_partition, partition_folder};
use seqfile_hive::folders::{Snapshot, current_entries, looks_transactional};
use seqfile_hive::metastore::Address;
use seqfile_hive::rows::HiveTable;
use seqfile_lake::{TableFormat, is_metadata_file, read_metadata_file};

use super::foreign::refuse_foreign;
use super::{InputFile, ReadPlan, acid, hive, lake};
use crate::Format;
use crate::job_output::{JOURNAL_FOLDER, is_part_name};
use crate::remote::locate;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Some files, and the first Hive table among their paths, which may have none.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<InputFile>,
    pub table: Option<Arc<HiveTable>>,
    /// Why subfolders could not be listed, where that does not end the job.
    pub unread: Vec<Error>,
}

pub fn list(paths: impl IntoIterator<Item: AsRef<Path>>, plan: &ReadPlan) -> Result<Listing> {
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
    if paths.iter().filter(|path| *path == "-").count() > 1 {
        return Err(Error::usage("standard input can be read only once"));
    }

    let defined =
        plan.options.ddl.as_ref().map(|path| hive::table_of_ddl(path, &plan.options)).transpose()?;
    let mut listing = Listing { table: defined.clone(), ..Listing::default() };
    let snapshot = defined
        .as_ref()
        .filter(|table| table.is_transactional())
        .map(|table| Snapshot { is_full_acid: table.definition().is_full_acid(), ..Snapshot::default() });
    for path in &paths {
        if let Some(address) = path.to_str().and_then(Address::parse).transpose()? {
            if defined.is_some() {
                return Err(Error::usage("the metastore defines this table").suggest("leave out {ddl}"));
            }
            let (table, files) =
                hive::list_table(&address, plan).map_err(|error| error.in_file(path.display()))?;
            listing.table.get_or_insert(table);
            listing.files.extend(files);
            continue;
        }

        if let Some(folder) = defined.as_ref().and_then(|table| table.definition().spark_path())
            && path.to_string_lossy().trim_end_matches('/').ends_with("-__PLACEHOLDER__")
        {
            let error = Error::value("this is only Spark's placeholder for the table's folder");
            return Err(error.hint(format!("its files are in {folder}")).in_file(path.display()));
        }

        let mut lister = Lister { is_table: defined.is_some(), ..Lister::for_table(plan, snapshot.as_ref()) };
        lister.add_path(path, paths.len() > 1)?;
        listing.table = listing.table.or(lister.lake_table);
        listing.unread.append(&mut lister.unread);
        listing.files.extend(defined.iter().try_fold(lister.files, |files, table| {
            hive::adopt(table, files, &plan.losses.of_table(table.name()))
        })?);
    }
    if plan.options.reads_trees() {
        warn_of_equal_names(&listing.files)?;
    }
    Ok(listing)
}

pub struct Lister<'a> {
    plan: &'a ReadPlan,
    /// Set if the table's definition says that it is transactional.
    snapshot: Option<&'a Snapshot>,
    /// Whether all files are a Hive table's, whatever their names and depth.
    is_table: bool,
    listings: Arc<Listings>,
    files: Vec<InputFile>,
    unread: Vec<Error>,
    /// The first Iceberg or Delta table that was found.
    lake_table: Option<Arc<HiveTable>>,
}

impl<'a> Lister<'a> {
    pub fn for_table(plan: &'a ReadPlan, snapshot: Option<&'a Snapshot>) -> Self {
        Self {
            plan,
            snapshot,
            is_table: true,
            listings: Arc::default(),
            files: Vec::new(),
            unread: Vec::new(),
            lake_table: None,
        }
    }

    /// The same, where these folders were listed ahead.
    pub fn knowing(self, listings: &Arc<Listings>) -> Self {
        Self { listings: listings.clone(), ..self }
    }

    pub fn files_in(mut self, folder: Location, relative_path: PathBuf) -> Result<Vec<InputFile>> {
        self.add_folder(folder, relative_path, 1)?;
        self.unread.pop().map_or(Ok(self.files), Err)
    }

    fn add_path(&mut self, path: &Path, has_siblings: bool) -> Result<()> {
        let name = PathBuf::from(path.file_name().unwrap_or_default());
        if path == "-" {
            let stdin = InputFile::new(None, Entry::new("-", EntryKind::Stream, 0), "stdin".into());
            self.files.push(InputFile { is_named_outright: true, ..stdin });
            return Ok(());
        }

        let location = locate(&self.plan.options.remote, path)?;
        match (location.stat()?, path.to_str().and_then(split_glob)) {
            (Some(entry), _) if entry.kind() == EntryKind::Folder => {
                self.refuse_inside_lake(&location)?;
                self.add_folder(location, if has_siblings { name } else { PathBuf::new() }, 0)
            }
            (Some(_), _) if name == *"_SUCCESS" => Ok(()),
            (Some(_), _)
                if is_metadata_file(&name.to_string_lossy())
                    && self.plan.options.format.is_none()
                    && !self.is_table =>
            {
                let (folder, snapshot) = read_metadata_file(&location)?;
                self.plan.monitor.note_folder(&folder);
                self.add_lake_table(&folder, snapshot, Path::new(""))
            }
            (Some(entry), _) => {
                self.add_lone_file(location, entry, name).map(|file| file.is_named_outright = true)
            }
            (None, Some((base, patterns))) => {
                self.add_glob(base, patterns).map_err(|error| error.in_file(&location))
            }
            (None, None) => Err(not_found("there is no such file or folder").in_file(location)),
        }
    }

    fn add_file(&mut self, location: Location, entry: Entry, relative_path: PathBuf) -> &mut InputFile {
        if entry.kind() != EntryKind::Stream {
            self.plan.monitor.note_source(location.clone(), &entry);
        }
        self.files.push_mut(InputFile::new(Some(location), entry, relative_path))
    }

    /// A folder may be packed as the files that it holds, whatever those mean.
    fn refuse_inside_lake(&self, folder: &Location) -> Result<()> {
        if self.plan.options.reads_trees() { Ok(()) } else { lake::refuse_inside_table(folder) }
    }

    fn add_lake_table(
        &mut self,
        folder: &Location,
        snapshot: seqfile_lake::Snapshot,
        relative_path: &Path,
    ) -> Result<()> {
        let (table, files) = lake::list_table(folder, snapshot, relative_path, self.plan)
            .map_err(|error| error.in_file(folder))?;
        self.lake_table.get_or_insert(table);
        self.files.extend(files);
        Ok(())
    }

    /// Adds a file whose folder was not listed. Flink cuts no file short in an object store.
    fn add_lone_file(
        &mut self,
        location: Location,
        entry: Entry,
        relative_path: PathBuf,
    ) -> Result<&mut InputFile> {
        if self.acid_snapshot().is_some() {
            let file = InputFile { relative_path, ..self.find_in_partition(&location)? };
            return Ok(self.files.push_mut(file));
        }
        let note = location.sibling(valid_length_name(&entry));
        let may_have_note = entry.kind() == EntryKind::File
            && (!is_url(location.path()) || location.path().starts_with("hdfs:"));
        let valid_length = (may_have_note && matches!(note.stat(), Ok(Some(_))))
            .then(|| read_valid_length(&note))
            .transpose()?;
        let file = self.add_file(location, entry, relative_path);
        file.valid_length = valid_length;
        Ok(file)
    }

    fn acid_snapshot(&self) -> Option<&'a Snapshot> {
        self.snapshot.filter(|snapshot| snapshot.is_full_acid)
    }

    /// A file of a table with updates and deletes, which can only be read along with the rest of its partition.
    fn find_in_partition(&self, location: &Location) -> Result<InputFile> {
        let folder = partition_folder(location.path());
        let place = locate(&self.plan.options.remote, if folder == "" { Path::new(".") } else { folder })?;
        let files = Self::for_table(self.plan, self.snapshot).files_in(place, folder.into())?;
        let found = files.into_iter().find(|file| file.relative_path == location.path());
        found.ok_or_else(|| {
            Error::value("this is none of the files that hold the table's rows now").in_file(location)
        })
    }

    fn add_folder(&mut self, folder: Location, relative_path: PathBuf, depth: usize) -> Result<()> {
        let options = &self.plan.options;
        if options.reads_trees() {
            let name = folder.path().file_name().unwrap_or("tree".as_ref()).into();
            self.add_file(folder, Entry::new("", EntryKind::Folder, 0), name);
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(limits::too_deep("the folder").in_file(folder));
        }

        if depth == 0 && self.acid_snapshot().is_some() && is_inside_partition(folder.path()) {
            let error = Error::value("other folders may update or delete the rows of this one");
            return Err(error.hint("name the folder of the table or of a partition").in_file(folder));
        }

        self.plan.monitor.note_folder(&folder);
        let (folder, entries) = enter(folder, &self.listings)?;
        if let Some(format) = TableFormat::of_folder(&folder, &entries)? {
            if self.is_table || depth > 0 && !options.lists_all {
                return Err(lake::not_a_plain_folder(format, &folder));
            }
            if options.format.is_some_and(|named| TableFormat::of(named) != Some(format)) {
                let error = Error::value(format!("this is {}", format.a_table()));
                return Err(error.suggest("leave out {from}").in_file(folder));
            }
            return self.add_lake_table(&folder, format.read(&folder)?, &relative_path);
        }
        let (hidden, entries): (Vec<_>, Vec<_>) = entries.into_iter().partition(Entry::is_hidden);
        let has_hidden =
            |name: &std::ffi::OsStr| hidden.binary_search_by(|entry| entry.name().cmp(name)).is_ok();
        if has_hidden(JOURNAL_FOLDER.as_ref()) && !has_hidden("_SUCCESS".as_ref()) {
            return Err(Error::value("the job that writes this folder has not finished")
                .suggest("run it again with {resume}")
                .in_file(folder));
        }
        refuse_foreign(&folder, &hidden)?;
        self.leave_out_hidden(&folder, &hidden)?;
        if let Some(data) = map_file_data(&entries).filter(|_| !self.is_table) {
            let name = if relative_path == *"" { "data".into() } else { relative_path };
            let file = self.add_file(folder.join("data"), data.clone(), name);
            file.map_file = Some(folder);
            return Ok(());
        }
        if depth > 0 && !options.recursive && !self.is_table {
            return Err(Error::value("this is a subfolder")
                .suggest("use {recursive} to read it")
                .in_file(folder));
        }
        if depth == 0 && entries.is_empty() {
            log::warn!("{folder}: the folder holds no files to read");
        }

        let goes_deeper = (options.recursive || self.is_table)
            && entries.iter().any(|entry| entry.kind() == EntryKind::Folder);
        if goes_deeper && folder.is_distant() && self.listings.known(&folder).is_none() {
            let mut listings = Listings::default();
            listings.add_trees([&folder]);
            self.listings = Arc::new(listings);
        }

        let entries = self.current(&folder, entries)?;
        let format_of = |entry: &Entry| Format::of_path(entry.name()).ok();
        let is_part = |entry: &Entry| is_part_name(&entry.name().to_string_lossy());
        let mut part_formats: Vec<_> = entries.iter().filter(|entry| is_part(entry)).map(format_of).collect();
        part_formats.dedup();
        let goes_by_endings =
            options.format.is_none() && !self.is_table && !options.lists_all && !part_formats.is_empty();
        let is_side_file = |entry: &Entry| {
            goes_by_endings
                && format_of(entry) != Some(Format::Seq)
                && !part_formats.contains(&format_of(entry))
        };

        let first_file = self.files.len();
        for entry in entries {
            let child = folder.join(entry.name());
            let path = relative_path.join(entry.name());
            match entry.kind() {
                EntryKind::Folder if entry.is_link() && child.holds(&folder) => {
                    return Err(Error::value("this link leads back to a folder that holds it").in_file(child));
                }
                EntryKind::Folder => match self.add_folder(child.clone(), path, depth + 1) {
                    Err(error) if options.lists_all && options.recursive => {
                        self.unread.push(error.in_file(child))
                    }
                    listed => listed?,
                },
                EntryKind::File if is_lzop_index(&entry) => {}
                EntryKind::File if is_side_file(&entry) => {
                    let cause = "skipped, as it is neither one of the job's parts nor of their format";
                    self.plan.losses.pass_over(child, Error::value(cause).hint("name it to read it"))?;
                }
                EntryKind::File => {
                    let note = valid_length_name(&entry);
                    let valid_length =
                        has_hidden(&note).then(|| read_valid_length(&folder.join(note))).transpose()?;
                    self.add_file(child, entry, path).valid_length = valid_length;
                }
                _ => self.plan.losses.pass_over(child, Error::value("skipped, as it is not a file"))?,
            }
        }
        if let Some(snapshot) = self.acid_snapshot() {
            let found = self.files.split_off(first_file);
            self.files.extend(acid::join_partition(found, &relative_path, snapshot)?);
        }
        Ok(())
    }

    fn leave_out_hidden(&self, folder: &Location, hidden: &[Entry]) -> Result<()> {
        let losses = &self.plan.losses;
        let has = |name: &str| hidden.iter().any(|entry| entry.name() == name);
        if has("_temporary") && !has("_SUCCESS") {
            let error =
                Error::value("the job that wrote this folder has not finished, so parts may be missing");
            losses.pass_over(folder.join("_temporary"), error)?;
        }
        let is_marker =
            |entry: &&Entry| entry.name() == "_SUCCESS" || entry.name().as_encoded_bytes().ends_with(b".crc");
        hidden
            .iter()
            .filter(|entry| !is_marker(entry))
            .for_each(|entry| losses.leave_out(folder.join(entry.name()), "hidden"));
        Ok(())
    }

    /// The entries that hold rows now. Only a table's definition can say that some were replaced.
    fn current(&self, folder: &Location, entries: Vec<Entry>) -> Result<Vec<Entry>> {
        let Some(snapshot) = self.snapshot else {
            return match entries.iter().find(|entry| !self.is_table && looks_transactional(entry)) {
                Some(entry) if !self.plan.losses.is_ignored() => {
                    let error = Error::value(
                        "this may be of a transactional table, in which it could be replaced or aborted",
                    );
                    let error = error.suggest(
                        "read the table through its metastore or with {ddl}, or name each folder to read",
                    );
                    Err(error.in_file(folder.join(entry.name())))
                }
                _ => Ok(entries),
            };
        };
        let mut names: HashSet<_> = entries.iter().map(|entry| entry.name().to_owned()).collect();
        let current = current_entries(folder, entries, snapshot)?;
        let has_deltas = !snapshot.is_full_acid && current.iter().any(looks_transactional);
        if let Some(loose) = current.iter().find(|entry| has_deltas && !looks_transactional(entry)) {
            let error = Error::value(
                "this may hold rows from before the table was transactional, which Hive may not show",
            );
            let error = error.hint("move it away if it does not belong").in_file(folder.join(loose.name()));
            self.plan.losses.report_whole(LossKind::File, None, error)?;
        }
        current.iter().for_each(|entry| _ = names.remove(entry.name()));
        names
            .iter()
            .for_each(|name| self.plan.losses.leave_out(folder.join(name), "replaced or not committed"));
        Ok(current)
    }

    fn add_glob(&mut self, base: &str, patterns: &str) -> Result<()> {
        let base = locate(&self.plan.options.remote, Path::new(if base.is_empty() { "." } else { base }))?;
        let mut found: Vec<_> =
            base.stat()?.map(|entry| (base.clone(), PathBuf::new(), entry)).into_iter().collect();

        self.refuse_inside_lake(&base)?;
        for pattern in patterns.split('/').filter(|pattern| !pattern.is_empty()) {
            let matcher = compile(pattern)?;
            let wants_hidden = pattern.starts_with(['.', '_']);
            found.retain(|(_, _, entry)| entry.kind() == EntryKind::Folder);
            for (folder, path, _) in std::mem::take(&mut found) {
                let is_match =
                    |entry: &Entry| matcher.is_match(entry.name()) && (wants_hidden || !entry.is_hidden());
                let (folder, mut entries) = enter(folder, &self.listings)?;
                if let Some(format) = TableFormat::of_folder(&folder, &entries)?
                    .filter(|_| !wants_hidden && pattern != "metadata")
                {
                    return Err(lake::not_a_plain_folder(format, &folder));
                }
                // A replaced folder is known by the one that replaced it, which need not match.
                entries.retain(|entry| is_match(entry) || self.snapshot.is_some());
                if pattern.contains(WILDCARDS) {
                    entries = self.current(&folder, entries)?;
                }
                entries.retain(is_match);
                found.extend(
                    entries
                        .into_iter()
                        .map(|entry| (folder.join(entry.name()), path.join(entry.name()), entry)),
                );
            }
        }
        if found.is_empty() {
            return Err(not_found("nothing matches this glob"));
        }

        for (location, path, entry) in found {
            match entry.kind() {
                EntryKind::Folder => self.add_folder(location, path, 0)?,
                _ if entry.name() == "_SUCCESS" || is_lzop_index(&entry) => {}
                _ => drop(self.add_lone_file(location, entry, path)?),
            }
        }
        Ok(())
    }
}

/// A folder and what it holds. For a Hadoop archive, that is the tree within it.
fn enter(folder: Location, listings: &Listings) -> Result<(Location, Vec<Entry>)> {
    let entries = listings.list(&folder)?;
    folder.archived_tree(&entries)?.map_or(Ok((folder, entries)), |tree| enter(tree, listings))
}

fn is_lzop_index(entry: &Entry) -> bool {
    entry.name().as_encoded_bytes().ends_with(b".lzo.index")
}

fn valid_length_name(entry: &Entry) -> OsString {
    OsString::from_iter(["_".as_ref(), entry.name(), ".valid-length".as_ref()])
}

/// Flink writes the number's digits after their count in two bytes.
fn read_valid_length(note: &Location) -> Result<u64> {
    let mut bytes = Vec::new();
    note.open()?.take(64).read_to_end(&mut bytes)?;
    let digits = if let [0, _, digits @ ..] = &bytes[..] { digits } else { &bytes };
    let length = str::from_utf8(digits).ok().and_then(|digits| digits.trim().parse().ok());
    length
        .ok_or_else(|| Error::corrupt("this should hold the length of its file, but does not").in_file(note))
}

/// Each folder's files are keyed by their paths within it, so two folders may give the same key.
fn warn_of_equal_names(roots: &[InputFile]) -> Result<()> {
    let mut seen = HashSet::new();
    for root in roots
        .iter()
        .filter(|root| roots.len() > 1 && root.entry.kind() == EntryKind::Folder)
        .flat_map(|root| &root.location)
    {
        if let Some(twin) = root.list()?.into_iter().find(|entry| !seen.insert(entry.name().to_owned())) {
            let name = twin.name().display();
            log::warn!(
                "{root}: another input has {name} too, so keys may repeat; name the folder that holds both"
            );
        }
    }
    Ok(())
}

/// The `data` file, if these are the entries of a MapFile, be it one that has lost its index.
fn map_file_data(entries: &[Entry]) -> Option<&Entry> {
    let belongs = |entry: &Entry| {
        entry.kind() == EntryKind::File && ["data", "index", "bloom"].iter().any(|name| entry.name() == *name)
    };
    entries.iter().find(|entry| entry.name() == "data").filter(|_| entries.iter().all(belongs))
}

/// The folders before the first wildcard, and the rest.
fn split_glob(path: &str) -> Option<(&str, &str)> {
    let wildcard = path.find(WILDCARDS)?;
    Some(path.split_at(path[..wildcard].rfind('/').map_or(0, |slash| slash + 1)))
}

fn compile(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).empty_alternates(true).build().map_err(Error::usage)?;
    Ok(glob.compile_matcher())
}

fn not_found(cause: &str) -> Error {
    std::io::Error::new(std::io::ErrorKind::NotFound, cause).into()
}
