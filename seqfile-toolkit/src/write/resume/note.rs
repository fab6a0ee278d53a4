//! What a resumable output knows of one of its units.
//!
//! A note's first line is the unit's fingerprint, and its second the number of records, or `-` if it is not complete.
//! Each other line is `input` or `file`, a size, and a path in hex.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};

/// Files with their sizes, by their paths from some folder.
pub type Sizes = BTreeMap<PathBuf, u64>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Note {
    /// A digest that changes when the job or any of the inputs does.
    pub fingerprint: String,
    pub count: Option<u64>,
    pub inputs: BTreeMap<String, u64>,
    /// From the output's folder.
    pub files: Sizes,
}

impl Note {
    /// The folder that its first file is in.
    pub fn folder(&self) -> &Path {
        self.files.keys().next().and_then(|file| file.parent()).unwrap_or(Path::new(""))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.strip_suffix('\n')?.split('\n');
        let mut note =
            Self { fingerprint: lines.next()?.into(), count: lines.next()?.parse().ok(), ..Self::default() };
        for line in lines {
            let [kind, size, path] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
            match kind {
                "input" => note.inputs.insert(from_hex(path)?, size.parse().ok()?),
                "file" => note.files.insert(path_inside(path)?, size.parse().ok()?),
                _ => return None,
            };
        }
        Some(note)
    }
}

pub fn from_hex(hex: &str) -> Option<String> {
    String::from_utf8(const_hex::decode(hex).ok()?).ok()
}

/// The path that `hex` spells, unless it could lead out of the output.
pub fn path_inside(hex: &str) -> Option<PathBuf> {
    let is_inside = |path: &String| {
        !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
    };
    from_hex(hex).filter(is_inside).map(PathBuf::from)
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.fingerprint, self.count.map_or("-".into(), |count| count.to_string()))?;
        for (path, size) in &self.inputs {
            writeln!(f, "input {size} {}", const_hex::encode(path))?;
        }
        for (path, size) in &self.files {
            writeln!(f, "file {size} {}", const_hex::encode(path.to_string_lossy().as_bytes()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_note_reads_back() {
        let mut random = fastrand::Rng::with_seed(20);
        for _ in 0..200 {
            let mut note = Note { count: random.bool().then(|| random.u64(..)), ..Note::default() };
            for _ in 0..random.usize(..3) {
                note.inputs.insert(format!("a {}\nb", random.char('0'..)), random.u64(..));
                note.files.insert(format!("a {}\nb", random.char('0'..)).into(), random.u64(..));
            }
            assert_eq!(Note::parse(&note.to_string()), Some(note));
        }
    }

    #[test]
    fn a_note_cannot_name_a_file_outside_the_output() {
        for path in ["../a", "/a", "a/../../b", "."] {
            let note = Note { files: [(path.into(), 1)].into(), ..Note::default() };
            assert_eq!(Note::parse(&note.to_string()), None);
        }
    }
}
