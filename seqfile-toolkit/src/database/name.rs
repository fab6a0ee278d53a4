//! The name of a table among many.

use std::fmt;
use std::path::PathBuf;

use seqfile_core::{Error, Result};

use super::views::VIEWS_FOLDER;

/// The name of a table or a view. It prints as `TABLE`, or in a whole metastore as `DATABASE.TABLE`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableName {
    database: Option<String>,
    table: String,
}

impl TableName {
    pub(super) fn new(database: Option<&str>, table: &str) -> Self {
        Self { database: database.map(String::from), table: table.into() }
    }

    /// Its database, if it is one of a whole metastore's.
    pub fn database(&self) -> Option<&str> {
        self.database.as_deref()
    }

    /// Its name within its database.
    pub fn table(&self) -> &str {
        &self.table
    }

    /// Its folder within a copy of the database. A name that would lead anywhere else is refused.
    pub fn folder(&self) -> Result<PathBuf> {
        let names = self.database().into_iter().chain([self.table()]);
        let is_taken = |name: &str| ["", ".", "..", VIEWS_FOLDER].contains(&name);
        if names.clone().any(|name| is_taken(name) || name.contains(['/', '\\', '\0'])) {
            return Err(Error::value("its name cannot be a folder's").hint("rename it in Hive"));
        }
        Ok(names.collect())
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.table),
            None => f.write_str(&self.table),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_its_folder() {
        assert_eq!(TableName::new(Some("sales"), "_a.b").folder().unwrap(), PathBuf::from("sales/_a.b"));
        for name in ["", ".", "..", "../up", "/root", "a\\b", "_views"] {
            assert!(TableName::new(None, name).folder().is_err(), "{name}");
            assert!(TableName::new(Some(name), "orders").folder().is_err(), "{name}");
        }
    }
}
