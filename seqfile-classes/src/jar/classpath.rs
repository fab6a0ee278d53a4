//! Finds the bytes of a class in jars and folders.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{ErrorKind as IoKind, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};
use seqfile_core::limits::DEFAULT_MAX_SIZE;
use seqfile_core::{Error, ErrorKind, Result};

const MAX_CLASS_SIZE: usize = 16 << 20;

/// Hadoop adds this folder of a job's jar to the classpath, and the jars in `lib/`.
const CLASSES: &str = "classes/";

pub(super) struct Classpath(Vec<Place>);

enum Place {
    Folder(PathBuf),
    Jar(Jar),
}

struct Jar {
    name: String,
    archive: ZipSliceArchive<Vec<u8>>,
    entries: HashMap<String, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl Classpath {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut places = Vec::new();
        for path in paths {
            let opened = if path.is_dir() { open_folder(path) } else { open_jar(path) };
            places.extend(opened.map_err(|error| error.in_file(path.display()))?);
        }
        Ok(Self(places))
    }

    /// The first class file of this name, such as `com/example/Point`.
    pub fn find(&self, class: &str) -> Result<Option<Vec<u8>>> {
        // The name comes from a file, and must not lead out of a folder.
        if class.split('/').any(|part| part.is_empty() || part.contains(['.', '\\', ':', '\0'])) {
            return Ok(None);
        }
        for place in &self.0 {
            for entry in [format!("{class}.class"), format!("{CLASSES}{class}.class")] {
                let found = match place {
                    Place::Folder(folder) => read_class_file(&folder.join(entry))?,
                    Place::Jar(jar) => jar.read(&entry, MAX_CLASS_SIZE)?,
                };
                if found.is_some() {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }
}

fn open_folder(folder: &Path) -> Result<Vec<Place>> {
    let mut paths = Vec::new();
    if folder.join("lib").is_dir() {
        for entry in fs::read_dir(folder.join("lib"))? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "jar"));
    paths.sort();

    let mut places = vec![Place::Folder(folder.into())];
    for path in paths {
        places.push(Place::Jar(Jar::new(path.display().to_string(), fs::read(&path)?)?));
    }
    Ok(places)
}

fn open_jar(path: &Path) -> Result<Vec<Place>> {
    let jar = Jar::new(path.display().to_string(), fs::read(path)?)?;
    let mut names: Vec<_> =
        jar.entries.keys().filter(|name| name.starts_with("lib/") && name.ends_with(".jar")).collect();
    names.sort();

    let mut libraries = Vec::new();
    let mut room = DEFAULT_MAX_SIZE;
    for name in names {
        let bytes = jar.read(name, room)?.unwrap_or_default();
        room -= bytes.len();
        libraries.push(Jar::new(format!("{}!/{name}", jar.name), bytes)?);
    }
    Ok([jar].into_iter().chain(libraries).map(Place::Jar).collect())
}

impl Jar {
    fn new(name: String, bytes: Vec<u8>) -> Result<Self> {
        let damaged =
            |error| Error::corrupt(format!("this is no jar, or a damaged one: {error}")).in_file(&name);
        let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
        let mut entries = HashMap::new();
        let mut listing = archive.entries();
        while let Some(entry) = listing.next_entry().map_err(damaged)? {
            let path = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            entries.insert(path, (entry.wayfinder(), entry.compression_method()));
        }
        Ok(Self { name, archive, entries })
    }

    fn read(&self, entry: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        let Some(&(place, method)) = self.entries.get(entry) else { return Ok(None) };
        let bytes = self.archive.get_entry(place).map_err(Error::corrupt).and_then(|stored| match method {
            CompressionMethod::STORE => read_up_to(limit, stored.verifying_reader(stored.data())),
            CompressionMethod::DEFLATE => {
                read_up_to(limit, stored.verifying_reader(DeflateDecoder::new(stored.data())))
            }
            _ => Err(Error::unsupported("it is compressed in a way that Java does not read")),
        });
        bytes
            .map(Some)
            .map_err(|error| error.context(format_args!("cannot read {entry}")).in_file(&self.name))
    }
}

fn read_class_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match File::open(path) {
        Err(error) if matches!(error.kind(), IoKind::NotFound | IoKind::NotADirectory) => Ok(None),
        opened => {
            let bytes = opened.map_err(Error::from).and_then(|file| read_up_to(MAX_CLASS_SIZE, file));
            bytes.map(Some).map_err(|error| error.in_file(path.display()))
        }
    }
}

fn read_up_to(limit: usize, reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(Error::new(ErrorKind::Limit, format!("it is larger than the limit of {limit} bytes")));
    }
    Ok(bytes)
}
