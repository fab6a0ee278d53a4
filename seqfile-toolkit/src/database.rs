//! Many tables at once: those of a Hive database, of a whole metastore, or of a folder that either was converted to.
//!
//! In such a folder each table is a subfolder: `TABLE` for one database, and `DATABASE/TABLE` for a metastore.
//!
//! ```no_run
//! use seqfile_toolkit::ReadOptions;
//! use seqfile_toolkit::database::Database;
//!
//! let read = ReadOptions::new().tables(["order*"]);
//! let sales = Database::at("hive://metastore/sales", &read)?.expect("the URL names a database");
//! for table in sales.tables() {
//!     let files = sales.read_options().list([sales.path_of(table)?])?;
//!     println!("{table} has {} files", files.iter().len());
//! }
//! # Ok::<(), seqfile_toolkit::Error>(())
//! ```

mod choice;
mod name;
mod plan;
mod proof;
mod views;

use std::path::{Path, PathBuf};

use seqfile_classes::calendar::Clock;
use seqfile_core::storage::{EntryKind, Location};
use seqfile_core::{Error, Result};
use seqfile_hive::metastore::{Address, Metastore};

use choice::Choice;
pub use name::TableName;
pub use plan::TablePlan;
pub(crate) use views::VIEWS_FOLDER;

use crate::ReadOptions;
use crate::remote::locate;

/// The tables and views that [`ReadOptions::tables`] chooses, each in the order of their names.
#[derive(Debug)]
pub struct Database {
    path: PathBuf,
    /// `None` for a folder.
    address: Option<Address>,
    read: ReadOptions,
    choice: Choice,
    tables: Vec<TableName>,
    views: Vec<TableName>,
    not_chosen: Vec<TableName>,
}

impl Database {
    /// The database at `hive://HOST/DATABASE`, or all databases at `hive://HOST`. Any other path gives `None`.
    ///
    /// A glob that matches no name is refused, since a slip in it would leave tables behind.
    pub fn at(path: impl AsRef<Path>, read: &ReadOptions) -> Result<Option<Self>> {
        let path = path.as_ref();
        let address = path.to_str().and_then(Address::parse).transpose()?;
        let Some(address) = address.filter(|address| address.table.is_none()) else { return Ok(None) };

        // A slip in the zone is no fault of each table.
        Clock::named(read.timezone.as_deref())?;
        let mut database = Self::empty(path, Some(address.clone()), read, Choice::new(&read.tables)?);
        database.ask_metastore(&address).map_err(|error| error.in_file(path.display()))?;
        database.choice.refuse_idle_globs(database.tables.iter().chain(&database.views))?;
        Ok(Some(database))
    }

    /// The copy of this database at `path`, under the same choice of tables. That is a folder, or another database.
    pub fn copy_at(&self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let address = path.to_str().and_then(Address::parse).transpose()?;
        let mut copy = Self::empty(path, address.clone(), &self.read, self.choice.clone());
        match address {
            Some(address)
                if address.table.is_some() || copy.is_whole_metastore() != self.is_whole_metastore() =>
            {
                return Err(Error::usage(
                    "a database goes with a database, and a metastore with a metastore",
                ));
            }
            Some(address) => copy.ask_metastore(&address).map_err(|error| error.in_file(path.display()))?,
            None => copy.list_folder(self)?,
        }
        Ok(copy)
    }

    /// The tables.
    pub fn tables(&self) -> &[TableName] {
        &self.tables
    }

    /// The views, which have no rows of their own.
    pub fn views(&self) -> &[TableName] {
        &self.views
    }

    /// The tables and views that the globs left out.
    pub fn not_chosen(&self) -> &[TableName] {
        &self.not_chosen
    }

    /// The path or URL by which to read one of its tables.
    pub fn path_of(&self, table: &TableName) -> Result<PathBuf> {
        // Without this, `hive://` would take a database's name for a host.
        let slash = if self.path.as_os_str() == "hive://" { "/" } else { "" };
        Ok(Path::new(&format!("{}{slash}", self.path.display())).join(table.folder()?))
    }

    /// The options by which to read each table: those that were given, without the choice of tables.
    pub fn read_options(&self) -> &ReadOptions {
        &self.read
    }

    /// The same for one table, which the monitor then names as `task`.
    pub(crate) fn start_task(&self, task: String) -> ReadOptions {
        let monitor = self.read.monitor.as_ref().map(|monitor| monitor.start_task(task));
        ReadOptions { monitor, ..self.read.clone() }
    }

    fn empty(path: &Path, address: Option<Address>, read: &ReadOptions, choice: Choice) -> Self {
        Self {
            path: path.into(),
            address,
            read: ReadOptions { tables: Vec::new(), ..read.clone() },
            choice,
            tables: Vec::new(),
            views: Vec::new(),
            not_chosen: Vec::new(),
        }
    }

    fn is_whole_metastore(&self) -> bool {
        self.address.as_ref().is_some_and(|address| address.database.is_none())
    }

    fn add(&mut self, name: TableName, is_view: bool) {
        if !self.choice.takes(&name) {
            self.not_chosen.push(name);
        } else if is_view {
            self.views.push(name);
        } else {
            self.tables.push(name);
        }
    }

    fn ask_metastore(&mut self, address: &Address) -> Result<()> {
        let mut metastore = Metastore::connect(address)?;
        if address.database.is_some() {
            return self.add_database(&mut metastore, None);
        }
        for database in metastore.databases()? {
            metastore.use_database(&database);
            self.add_database(&mut metastore, Some(&database))?;
        }
        Ok(())
    }

    fn add_database(&mut self, metastore: &mut Metastore, database: Option<&str>) -> Result<()> {
        let names = metastore.tables()?;
        let views = metastore.views()?;
        for name in names {
            self.add(TableName::new(database, &name), views.contains(&name));
        }
        Ok(())
    }

    /// A connection for the database that holds `table`.
    fn connect_for(&self, table: &TableName) -> Result<Metastore> {
        let address = self.address.as_ref().ok_or_else(|| Error::usage("a folder has no metastore"))?;
        let mut metastore = Metastore::connect(address)?;
        if let Some(database) = table.database() {
            metastore.use_database(database);
        }
        Ok(metastore)
    }

    fn list_folder(&mut self, original: &Self) -> Result<()> {
        let root = locate(&self.read.remote, &self.path)?;
        if root.stat()?.is_none_or(|entry| entry.kind() != EntryKind::Folder) {
            let error = Error::value("there is no such folder");
            return Err(error.hint("name the one that has a subfolder for each table").in_file(root));
        }

        // A name that starts with `_` hides a folder, but a table or a database may have one.
        if !original.is_whole_metastore() {
            return self.add_folder(&root, None, original);
        }
        let is_database = |name: &str| original.tables.iter().any(|table| table.database() == Some(name));
        for database in subfolders(&root, is_database)? {
            self.add_folder(&root.join(&database), Some(&database), original)?;
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Location, database: Option<&str>, original: &Self) -> Result<()> {
        let is_table = |name: &str| original.tables.contains(&TableName::new(database, name));
        for name in subfolders(folder, is_table)? {
            self.add(TableName::new(database, &name), false);
        }
        for name in views::saved_in(folder)? {
            self.add(TableName::new(database, &name), true);
        }
        Ok(())
    }
}

/// The names of the folders in `folder`. A hidden one counts only if it `is_known`.
fn subfolders(folder: &Location, is_known: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.list()? {
        let name = entry.name().to_string_lossy();
        if entry.kind() == EntryKind::Folder && (!entry.is_hidden() || is_known(&name)) {
            names.push(name.into_owned());
        }
    }
    Ok(names)
}
