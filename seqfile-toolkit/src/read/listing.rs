//! The files that a path, a folder or a glob stands for.

use std::fmt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use percent_encoding::percent_decode_str;
use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::storage::{Entry, EntryKind, Location};
use seqfile_core::{Error, Result};

use super::opener::Opener;
use crate::remote::locate;
use crate::{Format, Monitor, ReadOptions};

/// One file to read. It prints as its path or URL.
#[derive(Debug, Clone)]
pub struct InputFile {
    /// `None` for standard input.
    pub(super) location: Option<Location>,
    size: Option<u64>,
    /// The MapFile folder whose `data` this is.
    pub(super) map_file: Option<Location>,
    /// The path from the folder that was named, or from the fixed part of a glob.
    pub(crate) relative_path: PathBuf,
    pub(super) is_named_outright: bool,
}

impl InputFile {
    /// The path or URL; `-` for standard input.
    pub fn path(&self) -> &Path {
        self.location.as_ref().map_or(Path::new("-"), Location::path)
    }

    /// The size in bytes, unless it is a pipe.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The `index` beside it, if it is the `data` of a MapFile that has one.
    pub(super) fn index(&self) -> Result<Option<Location>> {
        let Some(index) = self.map_file.as_ref().map(|folder| folder.join("index")) else { return Ok(None) };
        Ok(index.stat()?.map(|_| index))
    }

    /// The names and values of the folders in its path that Hive would take for partitions.
    pub(super) fn partition(&self) -> Vec<(String, Option<String>)> {
        let unescape =
            |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), String::from);
        let folders = self.path().parent().into_iter().flatten();
        folders
            .filter_map(|folder| folder.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty()))
            .map(|(name, value)| {
                (unescape(name), (value != "__HIVE_DEFAULT_PARTITION__").then(|| unescape(value)))
            })
            .collect()
    }
}

impl fmt::Display for InputFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => location.fmt(f),
            None => f.write_str("standard input"),
        }
    }
}

pub fn list(paths: impl IntoIterator<Item: AsRef<Path>>, opener: &Opener) -> Result<Vec<InputFile>> {
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
    if paths.iter().filter(|path| *path == "-").count() > 1 {
        return Err(Error::usage("standard input can be read only once"));
    }

    let mut lister = Lister { options: &opener.options, monitor: &opener.monitor, files: Vec::new() };
    for path in &paths {
        lister.add_path(path, paths.len() > 1)?;
    }
    Ok(lister.files)
}

struct Lister<'a> {
    options: &'a ReadOptions,
    monitor: &'a Monitor,
    files: Vec<InputFile>,
}

impl Lister<'_> {
    fn add_path(&mut self, path: &Path, has_siblings: bool) -> Result<()> {
        let name = PathBuf::from(path.file_name().unwrap_or_default());
        if path == "-" {
            self.files.push(InputFile {
                location: None,
                size: None,
                map_file: None,
                relative_path: "stdin".into(),
                is_named_outright: true,
            });
            return Ok(());
        }

        let location = locate(&self.options.remote, path)?;
        match (location.stat()?, path.to_str().and_then(split_glob)) {
            (Some(entry), _) if entry.kind() == EntryKind::Folder => {
                self.add_folder(location, if has_siblings { name } else { PathBuf::new() }, 0)
            }
            (Some(_), _) if name == *"_SUCCESS" => Ok(()),
            (Some(entry), _) => {
                self.add_file(location, &entry, name).is_named_outright = true;
                Ok(())
            }
            (None, Some((base, patterns))) => {
                self.add_glob(base, patterns).map_err(|error| error.in_file(&location))
            }
            (None, None) => Err(not_found("there is no such file or folder").in_file(location)),
        }
    }

    fn add_file(&mut self, location: Location, entry: &Entry, relative_path: PathBuf) -> &mut InputFile {
        let size = (entry.kind() == EntryKind::File).then(|| entry.size());
        if entry.kind() != EntryKind::Stream {
            self.monitor.note_input(location.clone(), size.unwrap_or(0));
        }
        self.files.push_mut(InputFile {
            location: Some(location),
            size,
            map_file: None,
            relative_path,
            is_named_outright: false,
        })
    }

    fn add_folder(&mut self, folder: Location, relative_path: PathBuf, depth: usize) -> Result<()> {
        if self.options.format == Some(Format::Dir) {
            let name = folder.path().file_name().unwrap_or("tree".as_ref()).into();
            self.add_file(folder, &Entry::new("", EntryKind::Folder, 0), name);
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(limits::too_deep("the folder").in_file(folder));
        }

        let mut entries = folder.list()?;
        entries.retain(|entry| !entry.is_hidden());
        if let Some(data) = map_file_data(&entries) {
            let name = if relative_path == *"" { "data".into() } else { relative_path };
            let file = self.add_file(folder.join("data"), data, name);
            file.map_file = Some(folder);
            return Ok(());
        }
        if depth > 0 && !self.options.recursive {
            return Err(Error::value("this is a subfolder; use --recursive to read it").in_file(folder));
        }
        if depth == 0 && entries.is_empty() {
            log::warn!("{folder}: the folder holds no files to read");
        }

        for entry in &entries {
            let (child, path) = (folder.join(entry.name()), relative_path.join(entry.name()));
            match entry.kind() {
                EntryKind::Folder if entry.is_link() && child.holds(&folder) => {
                    return Err(Error::value("this link leads back to a folder that holds it").in_file(child));
                }
                EntryKind::Folder => self.add_folder(child, path, depth + 1)?,
                EntryKind::File => drop(self.add_file(child, entry, path)),
                _ => log::warn!("{child}: skipped, as it is not a file"),
            }
        }
        Ok(())
    }

    fn add_glob(&mut self, base: &str, patterns: &str) -> Result<()> {
        let base = locate(&self.options.remote, Path::new(if base.is_empty() { "." } else { base }))?;
        let mut found: Vec<_> = base.stat()?.map(|entry| (PathBuf::new(), entry)).into_iter().collect();

        for pattern in patterns.split('/').filter(|pattern| !pattern.is_empty()) {
            let (matcher, wants_hidden) = (compile(pattern)?, pattern.starts_with(['.', '_']));
            for (path, _) in
                std::mem::take(&mut found).iter().filter(|(_, entry)| entry.kind() == EntryKind::Folder)
            {
                let mut entries = if path == "" { base.list()? } else { base.join(path).list()? };
                entries
                    .retain(|entry| matcher.is_match(entry.name()) && (wants_hidden || !entry.is_hidden()));
                found.extend(entries.into_iter().map(|entry| (path.join(entry.name()), entry)));
            }
        }
        if found.is_empty() {
            return Err(not_found("nothing matches this glob"));
        }

        for (path, entry) in found {
            match entry.kind() {
                EntryKind::Folder => self.add_folder(base.join(&path), path, 0)?,
                _ if entry.name() == "_SUCCESS" => {}
                _ => drop(self.add_file(base.join(&path), &entry, path)),
            }
        }
        Ok(())
    }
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
    let wildcard = path.find(['*', '?', '[', '{'])?;
    Some(path.split_at(path[..wildcard].rfind('/').map_or(0, |slash| slash + 1)))
}

fn compile(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).empty_alternates(true).build().map_err(Error::usage)?;
    Ok(glob.compile_matcher())
}

fn not_found(cause: &str) -> Error {
    std::io::Error::new(std::io::ErrorKind::NotFound, cause).into()
}
