//! The file of the records that a job sets aside: a line of JSON for each, with its place, its fault and its bytes.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use seqfile_core::class::write_hex;
use seqfile_core::loss::{BadRow, BadRows, Stored};
use seqfile_core::model::Value;
use seqfile_core::{Error, ErrorKind, Result};

use crate::Monitor;
use crate::monitor::lock;

/// How each line starts.
const START: &str = r#"{"path":"#;

/// What becomes of the bad rows of an earlier job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OldBadRows {
    /// The job is refused.
    #[default]
    Refuse,
    /// They are replaced, as its output is.
    Replace,
    /// They stay, as the job goes on where that one ended.
    Keep,
}

/// The files that some options, and all their clones, write to.
#[derive(Debug, Clone, Default)]
pub struct BadRowFiles(Arc<Mutex<HashMap<PathBuf, Arc<BadRowFile>>>>);

impl BadRowFiles {
    pub fn at(&self, path: &Path) -> Arc<BadRowFile> {
        let unopened = || Arc::new(BadRowFile { path: path.into(), opened: Mutex::default() });
        lock(&self.0).entry(path.into()).or_insert_with(unopened).clone()
    }
}

/// Each line is written at once, so the file is whole before any output is published.
#[derive(Debug)]
pub struct BadRowFile {
    path: PathBuf,
    opened: Mutex<Option<Opened>>,
}

#[derive(Debug)]
struct Opened {
    file: File,
    /// The hashes of its lines, since an input may be read twice.
    written: HashSet<u64>,
    hasher: RandomState,
}

impl BadRowFile {
    /// Creates the file, unless that was done. Call it once the inputs are listed.
    pub fn start(&self, old: OldBadRows, monitor: &Monitor) -> Result<()> {
        let mut opened = lock(&self.opened);
        if opened.is_none() {
            monitor.check_output(&self.path.as_path().into())?;
            *opened = Some(Opened::new(&self.path, old).map_err(|error| error.in_file(self.path.display()))?);
            monitor.protect(&self.path);
        }
        Ok(())
    }
}

impl Opened {
    fn new(path: &Path, old: OldBadRows) -> Result<Self> {
        if seqfile_connectors::remote::is_url(path) || path == "-" {
            return Err(Error::usage("bad rows go to a local file"));
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).append(true).create(true).open(path)?;
        let mut opened = Self { file, written: HashSet::new(), hasher: RandomState::new() };

        let size = opened.file.metadata()?.len();
        let mut lines = BufReader::new(std::io::Read::take(&opened.file, size));
        match (lines.fill_buf()?, old) {
            ([], _) => {}
            (start, _) if !start.starts_with(START.as_bytes()) => {
                return Err(
                    Error::new(ErrorKind::Exists, "it exists, and holds no bad rows").hint("choose another")
                );
            }
            (_, OldBadRows::Refuse) => {
                return Err(Error::new(ErrorKind::Exists, "it holds the bad rows of an earlier job")
                    .hint("remove it, or choose another"));
            }
            (_, OldBadRows::Replace) => opened.file.set_len(0)?,
            (_, OldBadRows::Keep) => {
                // A kill may have cut the last line.
                let mut line = Vec::new();
                let mut whole = 0;
                while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                    whole += line.len() as u64;
                    opened.written.insert(opened.hasher.hash_one(std::mem::take(&mut line)));
                }
                opened.file.set_len(whole)?;
            }
        }
        Ok(opened)
    }
}

impl BadRows for BadRowFile {
    fn keep(&self, row: &BadRow) -> Result<()> {
        let line = describe(row);
        let mut opened = lock(&self.opened);
        let opened = opened.as_mut().expect("it is started before any record is read");
        if opened.written.insert(opened.hasher.hash_one(&line)) {
            opened.file.write_all(&line).map_err(|error| Error::from(error).in_file(self.path.display()))?;
        }
        Ok(())
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        // A device or a pipe cannot be synced.
        self.file.sync_data().ok();
    }
}

fn describe(row: &BadRow) -> Vec<u8> {
    let error = &row.error;
    let text = |text: &str| Value::String(text.to_owned().into());
    let number = |number: u64| Value::Int(number as i64);
    let mut members = vec![
        ("path", row.path.as_deref().map_or(Value::Null, text)),
        ("record", number(row.number + 1)),
        ("column", error.column().map_or(Value::Null, text)),
        ("cause", text(error.bare_message())),
    ];
    members.extend(error.line().map(|line| ("line", number(line))));
    members.extend(error.offset().map(|offset| ("offset", number(offset))));
    members.extend(members_of(&row.stored));

    let mut line = Vec::new();
    Value::Map(members.into_iter().map(|(name, value)| (text(name), value)).collect()).write_json(&mut line);
    line.push(b'\n');
    line
}

/// All that the record holds: its bytes in hex and, where they are UTF-8, as text too.
fn members_of(stored: &Stored) -> Vec<(&'static str, Value<'static>)> {
    let as_text = |bytes: &[u8]| str::from_utf8(bytes).ok().map(|text| Value::String(text.to_owned().into()));
    let as_hex = |bytes: &[u8]| {
        let mut hex = Vec::new();
        write_hex(&mut hex, bytes);
        Value::String(String::from_utf8_lossy(&hex).into_owned().into())
    };
    match stored {
        Stored::Cells(cells) => vec![match cells.iter().map(|cell| as_text(cell)).collect() {
            Some(texts) => ("cells", Value::List(texts)),
            None => ("cells_hex", Value::List(cells.iter().map(|cell| as_hex(cell)).collect())),
        }],
        Stored::Row(row) => vec![("row", row.clone())],
        Stored::Record { key, value, content } => {
            let mut members = vec![("key_hex", as_hex(key)), ("value_hex", as_hex(value))];
            members.extend(content.as_deref().and_then(as_text).map(|text| ("text", text)));
            members
        }
    }
}
