//! Hive's metastore, read-only, over Thrift. It works with Hive 2 to 4.

mod connection;
mod gssapi;
mod sasl;
mod site;
mod view;

use seqfile_classes::hive::{HiveType, Properties};
use seqfile_core::{Error, ErrorKind, Result};

use crate::folders::{Committed, Snapshot};
use crate::table::{self, Column, Storage, Table};
use connection::Connection;
use seqfile_classes::thrift::{Item, Reply};
pub use view::View;

const SCHEME: &str = "hive://";
const PARTITIONS_AT_ONCE: usize = 500;
/// The capability without which Hive 3 and later refuse to describe an insert-only table.
const INSERT_ONLY: i32 = 2;

const VIEW: &str = "VIRTUAL_VIEW";

/// `hive://[HOST[:PORT]][/DATABASE[/TABLE]]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// Without one, `hive-site.xml` names the servers.
    server: Option<String>,
    /// Unset if it names the whole metastore.
    pub database: Option<String>,
    /// Unset if it names a whole database.
    pub table: Option<String>,
}

impl Address {
    /// The address, if `path` is of its scheme.
    pub fn parse(path: &str) -> Option<Result<Self>> {
        let parts: Vec<_> = path.strip_prefix(SCHEME)?.trim_end_matches('/').split('/').collect();
        let (server, database, table) = match parts[..] {
            // The URL is not repeated, since it may hold a password.
            [server, ..] if server.contains('@') => {
                return Some(Err(Error::usage("a metastore takes no user or password in its URL")));
            }
            [server] => (server, None, None),
            [server, database] => (server, Some(database.to_lowercase()), None),
            [server, database, table] => (server, Some(database.to_lowercase()), Some(table.to_lowercase())),
            _ => {
                return Some(Err(Error::usage(
                    "a table of a metastore is hive://HOST[:PORT]/DATABASE/TABLE",
                )));
            }
        };
        let server = (!server.is_empty()).then(|| site::with_port(server));
        Some(Ok(Self { server, database, table }))
    }
}

/// A folder of a table's files, and how they hold their rows.
#[derive(Debug)]
pub struct Partition {
    /// Its values as Hive spells them in a path, such as `dt=1/hr=2`. A table without partitions has one with none.
    pub name: String,
    /// The URL of its folder.
    pub location: String,
    /// How it was written.
    pub storage: Storage,
}

/// A connection, and the database that it is for.
#[derive(Debug)]
pub struct Metastore {
    connection: Connection,
    database: Item,
}

impl Metastore {
    /// Connects and logs in.
    pub fn connect(address: &Address) -> Result<Self> {
        let connection = Connection::new(address.server.as_deref())?;
        Ok(Self { connection, database: Item::of_bytes(address.database.as_deref().unwrap_or_default()) })
    }

    /// The names of all databases, in order.
    pub fn databases(&mut self) -> Result<Vec<String>> {
        let mut names = texts(&self.call("get_all_databases", [])?);
        names.sort_unstable();
        Ok(names)
    }

    /// Makes the later calls be about this database.
    pub fn use_database(&mut self, name: &str) {
        self.database = Item::of_bytes(name);
    }

    /// The method's result, or `None` if the server is too old to have it.
    fn try_call(&mut self, method: &str, arguments: impl IntoIterator<Item = Item>) -> Result<Option<Item>> {
        match self.connection.call(method, &Item::of(arguments))? {
            Reply::UnknownMethod => Ok(None),
            Reply::Refusal(refusal) => Err(failed(method, &refusal)),
            Reply::Answer(Item::Struct(mut fields)) if !fields.is_empty() => match fields.swap_remove(0) {
                (0, result) => Ok(Some(result)),
                (_, exception) => Err(failed(method, &exception.field(1).text())),
            },
            Reply::Answer(_) | Reply::Foreign(_) => Err(failed(method, "")),
        }
    }

    fn call(&mut self, method: &str, arguments: impl IntoIterator<Item = Item>) -> Result<Item> {
        let missing = || {
            Error::unsupported(format!("the server has no method {method}"))
                .hint("name the metastore, which is not HiveServer2")
        };
        self.try_call(method, arguments)?.ok_or_else(missing)
    }

    /// The names of the database's tables and views, in order.
    pub fn tables(&mut self) -> Result<Vec<String>> {
        // A database that does not exist would seem to have none.
        self.call("get_database", [self.database.clone()])?;
        let mut names = texts(&self.call("get_all_tables", [self.database.clone()])?);
        names.sort_unstable();
        Ok(names)
    }

    /// The names of the database's views. A server that is too old to tell gives none, and refuses each as a table.
    pub fn views(&mut self) -> Result<Vec<String>> {
        let arguments = [self.database.clone(), Item::of_bytes("*"), Item::of_bytes(VIEW)];
        Ok(self.try_call("get_tables_by_type", arguments)?.as_ref().map(texts).unwrap_or_default())
    }

    /// The definition of a view.
    pub fn view(&mut self, name: &str) -> Result<View> {
        Ok(View::of(&self.describe(name)?))
    }

    /// Thrift's `Table`, which stands for views too.
    fn describe(&mut self, name: &str) -> Result<Item> {
        let database = self.database.clone();
        let name = Item::of_bytes(name);
        let capabilities = Item::of([Item::List(vec![Item::i32(INSERT_ONLY)])]);
        match self.try_call("get_table_req", [Item::of([database.clone(), name.clone(), capabilities])])? {
            Some(result) => Ok(result.field(1).clone()),
            None => self.call("get_table", [database, name]),
        }
    }

    /// A table, and its own folder.
    pub fn table(&mut self, name: &str) -> Result<(Table, String)> {
        let found = self.describe(name)?;
        if found.field(12).text() == VIEW {
            return Err(table::view());
        }
        let table = Table {
            name: found.field(1).text().into(),
            storage: storage(found.field(7))?,
            partition_columns: columns(found.field(8))?,
            properties: properties(found.field(9)),
        };
        Ok((table, found.field(7).field(2).text().into()))
    }

    /// The names of a table's partitions, such as `dt=1/hr=2`.
    pub fn partition_names(&mut self, table: &str) -> Result<Vec<String>> {
        let arguments = [self.database.clone(), Item::of_bytes(table), Item::i16(-1)];
        Ok(texts(&self.call("get_partition_names", arguments)?))
    }

    /// Those partitions of a table whose names are `wanted`, in the order of the names.
    pub fn partitions(&mut self, table: &str, wanted: impl Fn(&str) -> bool) -> Result<Vec<Partition>> {
        let mut names = self.partition_names(table)?;
        let database = self.database.clone();
        let table = Item::of_bytes(table);
        names.retain(|name| wanted(name));
        names.sort_unstable();
        let keys: Vec<_> = names
            .iter()
            .take(1)
            .flat_map(|name| name.split('/'))
            .filter_map(crate::folders::parse_partition)
            .collect();

        let mut partitions = Vec::new();
        for batch in names.chunks(PARTITIONS_AT_ONCE) {
            let batch = Item::List(batch.iter().map(|name| Item::of_bytes(&**name)).collect());
            for found in
                self.call("get_partitions_by_names", [database.clone(), table.clone(), batch])?.items()
            {
                let folders = keys
                    .iter()
                    .zip(found.field(1).items())
                    .map(|((key, _), value)| crate::folders::partition_name(key, Some(&value.text())));
                let name = folders.collect::<Vec<_>>().join("/");
                partitions.push(Partition {
                    name,
                    location: found.field(6).field(2).text().into(),
                    storage: storage(found.field(6))?,
                });
            }
        }
        if partitions.len() != names.len() {
            return Err(Error::new(ErrorKind::Io, "the table's partitions changed while they were listed")
                .hint("try again"));
        }
        partitions.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        Ok(partitions)
    }

    /// Which writes to a transactional table are committed.
    pub fn snapshot(&mut self, table: &str, is_full_acid: bool) -> Result<Snapshot> {
        let open = self.call("get_open_txns", [])?;
        let transactions = committed(open.field(1), open.field(2));
        let invalid: Vec<_> = transactions.invalid.iter().map(i64::to_string).collect();
        let lowest = transactions.invalid.first().unwrap_or(&i64::MAX);
        let spelled = format!("{}:{lowest}:{}:", transactions.highest.unwrap_or(0), invalid.join(","));

        let name = Item::of_bytes(format!("{}.{table}", self.database.text()));
        let request = Item::of([Item::List(vec![name]), Item::of_bytes(spelled)]);
        let Some(answer) = self.try_call("get_valid_write_ids", [request])? else {
            // Hive 2 names its folders by the transactions themselves.
            return Ok(Snapshot { writes: transactions.clone(), transactions, is_full_acid });
        };
        let writes = answer.field(1).items().first().ok_or_else(|| failed("get_valid_write_ids", ""))?;
        Ok(Snapshot { writes: committed(writes.field(2), writes.field(3)), transactions, is_full_acid })
    }
}

fn failed(method: &str, reason: &str) -> Error {
    Error::new(ErrorKind::Io, format!("the metastore refused {method}: {:.400}", reason))
}

fn texts(list: &Item) -> Vec<String> {
    list.items().iter().map(|item| item.text().into()).collect()
}

fn committed(highest: &Item, invalid: &Item) -> Committed {
    let mut invalid: Vec<_> = invalid.items().iter().filter_map(Item::number).collect();
    invalid.sort_unstable();
    Committed { highest: highest.number(), invalid }
}

fn properties(map: &Item) -> Properties {
    map.pairs().iter().map(|[key, value]| (key.text().into(), value.text().into())).collect()
}

fn columns(list: &Item) -> Result<Vec<Column>> {
    let column = |column: &Item| {
        let name = column.field(1).text().to_lowercase();
        let data_type = HiveType::parse(&column.field(2).text().to_lowercase());
        let data_type = data_type.map_err(|error| {
            error.with_kind(ErrorKind::Unsupported).context(format_args!("column {name}"))
        })?;
        Ok(Column { name, data_type, comment: Some(column.field(3).text().into()) })
    };
    list.items().iter().map(column).collect()
}

fn storage(descriptor: &Item) -> Result<Storage> {
    let serde = descriptor.field(7);
    Ok(Storage {
        columns: columns(descriptor.field(1))?,
        input_format: descriptor.field(3).text().into(),
        serde: serde.field(2).text().into(),
        serde_properties: properties(serde.field(3)),
    })
}
