//! Choosing tables by globs.

use globset::{GlobBuilder, GlobMatcher};
use seqfile_core::wording::Setting;
use seqfile_core::{Error, Result};

use super::TableName;

/// Some globs, in any letter case, as Hive's names are. Without any, every table is chosen.
#[derive(Debug, Clone)]
pub struct Choice(Vec<GlobMatcher>);

impl Choice {
    pub fn new(globs: &[String]) -> Result<Self> {
        let mut matchers = Vec::new();
        for glob in globs {
            let glob = GlobBuilder::new(glob).case_insensitive(true).build().map_err(Error::usage)?;
            matchers.push(glob.compile_matcher());
        }
        Ok(Self(matchers))
    }

    pub fn takes(&self, name: &TableName) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| matches(glob, name))
    }

    /// Refuses a glob that matches none of `names`.
    pub fn refuse_idle_globs<'a>(&self, names: impl Iterator<Item = &'a TableName> + Clone) -> Result<()> {
        let is_idle = |glob: &&GlobMatcher| !names.clone().any(|name| matches(glob, name));
        let Some(idle) = self.0.iter().find(is_idle) else { return Ok(()) };
        let setting = Setting::new("tables").to(idle.glob().glob());
        Err(Error::usage(format!("{setting} matches no table")).hint("`seqtool info` lists them"))
    }
}

/// In a whole metastore, a glob may match the name with its database or without.
fn matches(glob: &GlobMatcher, name: &TableName) -> bool {
    glob.is_match(name.table()) || glob.is_match(name.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_whole_names_with_or_without_their_database() {
        let orders = TableName::new(Some("sales"), "orders");
        let takes = |glob: &str| Choice::new(&[glob.into()]).unwrap().takes(&orders);
        assert!(["orders", "ORD*", "sales.*", "*.orders", "{items,orders}"].into_iter().all(takes));
        assert!(!["order", "sales", "other.*"].into_iter().any(takes));

        let choice = Choice::new(&["orders".into(), "itmes".into()]).unwrap();
        assert!(choice.refuse_idle_globs([&orders].into_iter()).unwrap_err().to_string().contains("itmes"));
    }
}
