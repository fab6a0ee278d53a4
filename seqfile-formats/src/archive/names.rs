//! Records as files: a safe name from each key, and content from each value.

use std::borrow::Cow;
use std::sync::Once;

use seqfile_core::class::write_hex;
use seqfile_core::loss::{LossKind, Shown};
use seqfile_core::{ErrorKind, Record, Result};

use crate::warn_once;

/// The longest name that common file systems take, and the longest path that we trust them with.
const MAX_NAME: usize = 255;
const MAX_PATH: usize = 3000;
/// A longer escaped name is cut, which leaves room for a number.
const MAX_ESCAPED: usize = MAX_NAME - 32;

/// Names the files of one output.
pub(super) struct Namer {
    /// The number of the current record, from 1.
    number: u64,
    renamed: Once,
    rooted: Once,
    repeated: Once,
    #[cfg(feature = "archives")]
    seen: std::collections::HashSet<Vec<u8>>,
}

impl Namer {
    pub fn new() -> Self {
        Self {
            number: 0,
            renamed: Once::new(),
            rooted: Once::new(),
            repeated: Once::new(),
            #[cfg(feature = "archives")]
            seen: Default::default(),
        }
    }

    /// A relative path for the next record, which cannot lead outside the folder that it is unpacked in.
    pub fn name(&mut self, record: Record<'_>) -> Result<Vec<u8>> {
        self.number += 1;
        let class = record.schema().key();
        let key = record.key();
        let mut name = Vec::new();
        match class {
            _ if class.is_text() || class.is_bytes() => name.extend_from_slice(class.content(key)?),
            _ if class.is_known() && !class.is_null() => class.write_text(key, &mut name)?,
            _ => write_hex(&mut name, key),
        }
        if name.is_empty() {
            return Ok(self.number.to_string().into());
        }

        let relative = &name[name.iter().take_while(|&&byte| byte == b'/').count()..];
        if !is_safe_path(relative) {
            let escaped = self.escaped(&name);
            if escaped.len() > MAX_ESCAPED {
                let cause = format_args!("{} is too long for the name of a file", Shown(&name));
                record.schema().losses().report(LossKind::Changed, "key", cause)?;
            }
            let [key, file] = [&name, &escaped].map(|name| String::from_utf8_lossy(name));
            warn_once!(
                self.renamed,
                "keys that are no safe paths are escaped: {key:.100?} is written as {file}"
            );
            return Ok(escaped);
        }
        if relative.len() < name.len() {
            warn_once!(
                self.rooted,
                "the leading / is removed from keys, so that their files stay inside the output"
            );
        }
        Ok(relative.to_vec())
    }

    /// Like [`name`](Self::name), for an archive: it may hold a name twice, though that deserves a warning.
    #[cfg(feature = "archives")]
    pub fn name_in_archive(&mut self, record: Record<'_>) -> Result<Vec<u8>> {
        let name = self.name(record)?;
        if !self.seen.insert(name.clone()) {
            let name = String::from_utf8_lossy(&name);
            warn_once!(
                self.repeated,
                "the name {name} is repeated; the archive has each entry, but most tools unpack only the last"
            );
        }
        Ok(name)
    }

    /// Other names for the current record, whose own is taken: first beside it, then at the top of the tree.
    pub fn alternatives(&self, name: &[u8]) -> [Vec<u8>; 2] {
        let stem_start = name.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        let dot =
            name.iter().rposition(|&byte| byte == b'.').filter(|&dot| dot > stem_start).unwrap_or(name.len());
        let numbered = [&name[..dot], format!("~{}", self.number).as_bytes(), &name[dot..]].concat();

        let [old, new] = [name, &numbered].map(String::from_utf8_lossy);
        warn_once!(
            self.repeated,
            "the name {old} is repeated; such files get their record's number, as in {new}"
        );
        let escaped = self.escaped(&numbered);
        [if is_safe_path(&numbered) { numbered } else { escaped.clone() }, escaped]
    }

    /// One name that stands for the whole of `key`.
    fn escaped(&self, key: &[u8]) -> Vec<u8> {
        let is_all_dots = key.iter().all(|&byte| byte == b'.');
        let mut name = String::new();
        for &byte in key {
            if byte.is_ascii_alphanumeric() || b"-_~+,=@".contains(&byte) || byte == b'.' && !is_all_dots {
                name.push(byte.into());
            } else {
                name.push_str(&format!("%{byte:02X}"));
            }
            if name.len() > MAX_ESCAPED {
                return format!("{name}~{}", self.number).into();
            }
        }
        name.into()
    }
}

fn is_safe_path(path: &[u8]) -> bool {
    // An archive may be unpacked on Windows, with its backslashes and drives.
    let escapes = path.split(|byte| b"/\\".contains(byte)).any(|part| part == b"..")
        || matches!(path, [b'\\', ..] | [_, b':', ..]);
    let mut parts = path.split(|&byte| byte == b'/');
    let has_usable_parts =
        parts.clone().all(|part| (1..=MAX_NAME).contains(&part.len())) && parts.next_back() != Some(b".");
    !escapes && has_usable_parts && path.len() <= MAX_PATH && !path.contains(&0)
}

/// What a record's file holds: the bytes of a Text, a BytesWritable or an unknown class, or else the value's text.
pub(super) fn content(record: Record<'_>) -> Result<Cow<'_, [u8]>> {
    let class = record.schema().value();
    let value = record.value();
    if class.is_text() || class.is_bytes() || class.is_null() {
        return class.content(value).map(Cow::Borrowed);
    }
    let mut text = Vec::new();
    match class.write_text(value, &mut text) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(value.into()),
        result => result.map(|()| text.into()),
    }
}
