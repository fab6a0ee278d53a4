//! Iceberg names each file by its whole URL.

use seqfile_connectors::remote::is_url;
use seqfile_core::Result;
use seqfile_core::storage::Location;

use super::unreadable;
use crate::FilePath;

/// The URL of a table's folder, as its metadata spells it.
#[derive(Clone)]
pub struct Paths(String);

impl Paths {
    pub fn new(root: &str) -> Self {
        Self(root.trim_end_matches('/').into())
    }

    /// For a new table in `folder`.
    pub fn at(folder: &Location) -> Self {
        match is_url(folder.path()) {
            true => Self::new(&folder.to_string()),
            false => Self::new(&format!("file://{}", folder.canonical_path().display())),
        }
    }

    pub fn root(&self) -> &str {
        &self.0
    }

    /// Whether the table is still where it was written.
    pub fn is_at(&self, folder: &Location) -> bool {
        let own = in_one_spelling(&self.0);
        match is_url(folder.path()) {
            true => own == in_one_spelling(Self::at(folder).root()),
            false => Location::from(own).canonical_path() == folder.canonical_path(),
        }
    }

    /// The URL of a file at `path` in the table's folder.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.0)
    }

    /// A file that was written in the table's folder is looked for there, so that a copy is read as itself.
    pub fn file(&self, url: &str) -> Result<FilePath> {
        match in_one_spelling(url).strip_prefix(&(in_one_spelling(&self.0) + "/")) {
            Some(path) => FilePath::inside(path.trim_start_matches('/')),
            None => Ok(FilePath::Outside(url.into())),
        }
    }

    /// The place of a manifest or a manifest list of the table that is now in `folder`.
    pub fn locate(&self, url: &str, folder: &Location) -> Result<Location> {
        match self.file(url)? {
            FilePath::Inside(path) => Ok(folder.join(path)),
            FilePath::Outside(url) => Err(unreadable(&format!("metadata outside its folder, at {url:.200}"))),
        }
    }
}

fn in_one_spelling(url: &str) -> String {
    match url.split_once(':') {
        Some(("file", path)) => format!("/{}", path.trim_start_matches('/')),
        Some(("s3a" | "s3n", rest)) => format!("s3:{rest}"),
        _ => url.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_inside_however_its_url_is_spelled_but_cannot_lead_out() {
        let inside = FilePath::Inside("data/a".into());
        assert_eq!(Paths::new("file:///t/").file("file:/t/data/a").unwrap(), inside);
        assert_eq!(Paths::new("s3://b/t").file("s3a://b/t/data/a").unwrap(), inside);
        assert_eq!(Paths::new("/t").file("/t2/a").unwrap(), FilePath::Outside("/t2/a".into()));
        assert!(Paths::new("/t").file("/t/../a").is_err());
    }
}
