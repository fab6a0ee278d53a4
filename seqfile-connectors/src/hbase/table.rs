//! A table's name, families and regions.

use std::collections::BTreeSet;
use std::fmt;

use seqfile_classes::thrift::Item;
use seqfile_core::{Error, ErrorKind, Result};

use super::client::Client;

/// Column families by name.
pub type Families = BTreeSet<Vec<u8>>;

/// What a gateway tells of a table.
pub enum Finding {
    Missing,
    /// It is from before HBase 2.2, or its user has neither ADMIN nor CREATE. HBase itself refuses what is amiss.
    Hidden,
    Has(Families),
}

/// A table's name, which may be `namespace:name`.
#[derive(Debug, Clone)]
pub struct Table(String);

impl Table {
    pub fn new(name: &str) -> Result<Self> {
        // The gateway answers a malformed name with an error that says nothing.
        let is_word = |word: &str, marks: &str| {
            word.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                && word.chars().all(|c| c.is_alphanumeric() || marks.contains(c))
        };
        let table = Self(name.to_owned());
        let (namespace, name) = table.parts();
        if is_word(namespace, "_") && is_word(name, "_-.") {
            return Ok(table);
        }
        Err(Error::usage(format!("'{table}' is not a table's name")).hint("use letters, digits, _, - and ."))
    }

    /// The name as calls on data take it.
    pub fn name(&self) -> Item {
        Item::of_bytes(self.0.as_str())
    }

    /// Looks at the table. A disabled one is an error.
    pub fn inspect(&self, client: &mut Client) -> Result<Finding> {
        let arguments = Item::of_fields([(1, self.admin_name())]);
        let mut is_denied = |question| {
            Ok::<_, Error>(
                client
                    .call_if_allowed(question, &arguments)?
                    .is_some_and(|answer| answer != Item::Bool(true)),
            )
        };
        if is_denied("tableExists")? {
            return Ok(Finding::Missing);
        }
        if is_denied("isTableEnabled")? {
            return Err(client.gateway().error(format_args!("the table '{self}' is disabled")));
        }

        let Some(descriptor) = client.call_if_allowed("getTableDescriptor", &arguments)? else {
            return Ok(Finding::Hidden);
        };
        Ok(Finding::Has(
            descriptor.field(2).items().iter().map(|family| family.field(1).bytes().to_vec()).collect(),
        ))
    }

    /// The rows at which regions start, in order, as far as the gateway tells. Replicas of a region count once.
    pub fn region_starts(&self, client: &mut Client) -> Result<BTreeSet<Vec<u8>>> {
        let locations =
            client.call_if_allowed("getAllRegionLocations", &Item::of_fields([(1, self.name())]))?;
        let locations = locations.iter().flat_map(Item::items);
        Ok(locations.map(|location| location.field(2).field(3).bytes().to_vec()).collect())
    }

    /// Creates the table with one region, and one family that keeps `versions` of each cell.
    pub fn create(&self, client: &mut Client, family: &[u8], versions: u32) -> Result<()> {
        let descriptor =
            [(1, self.admin_name()), (2, Item::List(vec![family_descriptor(family, versions)?]))];
        self.alter(client, "createTable", Item::of_fields([(1, Item::of_fields(descriptor))]))
    }

    pub fn add_family(&self, client: &mut Client, family: &[u8], versions: u32) -> Result<()> {
        let arguments = Item::of_fields([(1, self.admin_name()), (2, family_descriptor(family, versions)?)]);
        self.alter(client, "addColumnFamily", arguments)
    }

    pub fn missing(&self) -> Error {
        Error::new(ErrorKind::Io, format!("there is no table '{self}'"))
    }

    pub fn lacks(&self, family: &[u8], families: &Families) -> Error {
        let names: Vec<_> = families.iter().map(|name| format!("'{}'", name.escape_ascii())).collect();
        let message = format!(
            "the table '{self}' has no family '{}', only {}",
            family.escape_ascii(),
            names.join(", ")
        );
        Error::new(ErrorKind::Mismatch, message)
    }

    fn alter(&self, client: &mut Client, method: &str, arguments: Item) -> Result<()> {
        let outcome = client.call_once(method, &arguments).map(drop);
        outcome.map_err(|failure| {
            client.gateway().error(format_args!("cannot set up the table '{self}': {failure}"))
        })
    }

    /// The name as calls on the schema take it: a TTableName.
    fn admin_name(&self) -> Item {
        let (namespace, name) = self.parts();
        Item::of_fields([(1, Item::of_bytes(namespace)), (2, Item::of_bytes(name))])
    }

    /// The namespace and the name.
    pub fn parts(&self) -> (&str, &str) {
        self.0.split_once(':').unwrap_or(("default", &self.0))
    }
}

fn family_descriptor(name: &[u8], versions: u32) -> Result<Item> {
    let is_forbidden = |byte: &u8| byte.is_ascii_control() || br":/\".contains(byte);
    if matches!(name, [] | [b'.', ..]) || name.iter().any(is_forbidden) {
        let error = Error::usage(format!("'{}' is not a family's name", name.escape_ascii()));
        return Err(error.hint(r"it must be printable, without :, / and \, and not start with a dot"));
    }
    Ok(Item::of_fields([(1, Item::of_bytes(name)), (10, Item::of_count(versions))]))
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
