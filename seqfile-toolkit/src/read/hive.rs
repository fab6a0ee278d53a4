//! The files of a Hive table, by its DDL or its metastore.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use seqfile_classes::calendar::Clock;
use seqfile_core::limits::DEFAULT_MAX_HEADER_SIZE;
use seqfile_core::loss::Losses;
use seqfile_core::model::Field;
use seqfile_core::storage::Listings;
use seqfile_core::{Error, Result};
use seqfile_hive::ddl;
use seqfile_hive::folders::parse_partition;
use seqfile_hive::metastore::{Address, Metastore, Partition};
use seqfile_hive::rows::HiveTable;
use seqfile_hive::table::{Container, RowFormat, Storage, Table};

use super::file_steps::may_want_partition;
use super::listing::Lister;
use super::{InputFile, ReadPlan};
use crate::ReadOptions;
use crate::remote::locate;

/// The table of this definition.
pub fn table_of(definition: Table, options: &ReadOptions) -> Result<Arc<HiveTable>> {
    HiveTable::new(definition, Clock::named(options.timezone.as_deref())?, |url| {
        let file = locate(&options.remote, Path::new(url))?.open()?;
        Ok(std::io::read_to_string(file.take(DEFAULT_MAX_HEADER_SIZE as u64))?)
    })
}

/// The table whose `CREATE TABLE` is in the file at `path`.
pub fn table_of_ddl(path: &Path, options: &ReadOptions) -> Result<Arc<HiveTable>> {
    let text = std::fs::read_to_string(path).map_err(Error::usage);
    text.and_then(|text| table_of(ddl::parse(&text)?, options)).map_err(|error| error.in_file(path.display()))
}

/// Makes `files`, which were found at the path that was given with the DDL, the table's.
pub fn adopt(table: &Arc<HiveTable>, files: Vec<InputFile>, losses: &Losses) -> Result<Vec<InputFile>> {
    let mut adopted = Vec::new();
    let mut strays = Vec::new();
    for file in with_rows(files, table.format(), losses)? {
        match table
            .place_in(&file.partition_folders(), table.format())
            .map_err(|error| error.in_file(&file))?
        {
            Some(place) => adopted.push(InputFile { table: Some(Arc::new(place)), ..file }),
            None => strays.push(file),
        }
    }

    let names: Vec<_> =
        table.definition().partition_columns.iter().map(|column| format!("{}=…", column.name)).collect();
    let cause = format!("the file is in no partition folder {}", names.join("/"));
    if let ([], [stray, ..]) = (&adopted[..], &strays[..]) {
        return Err(Error::value(cause).hint("name the table's own folder").in_file(stray));
    }
    for stray in strays {
        losses.pass_over(stray, Error::value(format!("{cause}, so it is skipped, as in Hive")))?;
    }
    Ok(adopted)
}

/// Those of `files` that the table's input format reads.
fn with_rows(files: Vec<InputFile>, format: &RowFormat, losses: &Losses) -> Result<Vec<InputFile>> {
    let is_read = |file: &InputFile| {
        format.container != Container::Lzop || file.path().extension().is_some_and(|ending| ending == "lzo")
    };
    let (read, skipped): (Vec<_>, Vec<_>) = files.into_iter().partition(is_read);
    for file in skipped {
        losses.pass_over(
            file,
            Error::value("skipped, as the table's input format reads only files that end in .lzo"),
        )?;
    }
    Ok(read)
}

pub fn is_address(path: &Path) -> bool {
    path.to_str().and_then(Address::parse).is_some()
}

/// The table at `address`, and the files of those partitions that the scan may want.
pub fn list_table(address: &Address, plan: &ReadPlan) -> Result<(Arc<HiveTable>, Vec<InputFile>)> {
    let name = address
        .table
        .as_ref()
        .ok_or_else(|| Error::usage("this names a whole database, and not a table").hint("add /TABLE"))?;
    let mut metastore = Metastore::connect(address)?;
    let (definition, location) = metastore.table(name)?;
    let table = table_of(definition, &plan.options)?;
    let snapshot = table
        .is_transactional()
        .then(|| metastore.snapshot(name, table.definition().is_full_acid()))
        .transpose()?;

    let losses = plan.losses.of_table(table.name());
    let location = table.definition().spark_path().map_or(location, String::from);
    if table.definition().has_unlisted_partitions() {
        let folder = locate(&plan.options.remote, Path::new(&location))?;
        folder.stat()?.ok_or_else(|| missing_folder().in_file(&folder))?;
        let files = adopt(&table, Lister::for_table(plan, None).files_in(folder, "".into())?, &losses)?;
        return Ok((table, files));
    }
    let place_of = |name: &str, format: &_| {
        table.place_in(&name.split('/').filter_map(parse_partition).collect(), format)
    };
    let fields: Vec<_> = table
        .definition()
        .partition_columns
        .iter()
        .map(|column| Field::new(&column.name, column.data_type.data_type().clone()))
        .collect();
    let is_wanted = |name: &str| match place_of(name, table.format()) {
        Ok(Some(place)) if place.fits() => may_want_partition(&plan.scan, &fields, &place.partition, true),
        _ => true,
    };
    let partitions = match fields[..] {
        [] => vec![Partition {
            name: String::new(),
            location: location.clone(),
            storage: table.definition().storage.clone(),
        }],
        _ => metastore.partitions(name, is_wanted)?,
    };

    let listings = Arc::new(list_ahead(&location, &partitions, plan));
    let mut files = Vec::new();
    let mut last: Option<(Storage, Arc<RowFormat>)> = None;
    for Partition { name, location, storage } in partitions {
        let format = match last.take() {
            Some((known, format)) if known == storage => format,
            _ if table.definition().is_spark_source() => table.format().clone(),
            _ => table
                .format_of_partition(storage.clone())
                .map_err(|error| error.context(format_args!("the partition {name}")))?,
        };
        last = Some((storage, format.clone()));

        let folder = locate(&plan.options.remote, Path::new(&location))?;
        let has_entries = listings.known(&folder).is_some_and(|entries| !entries.is_empty());
        if !has_entries && folder.stat()?.is_none() {
            losses.pass_over(folder, missing_folder())?;
            continue;
        }
        let place = place_of(&name, &format)?
            .ok_or_else(|| Error::value(format!("the partition {name} lacks a column")))?;
        let place = Arc::new(place);
        let found =
            Lister::for_table(plan, snapshot.as_ref()).knowing(&listings).files_in(folder, name.into())?;
        let in_table = |file| InputFile { table: Some(place.clone()), ..file };
        files.extend(with_rows(found, &format, &losses)?.into_iter().map(in_table));
    }
    Ok((table, files))
}

/// The trees of `partitions`, whose table is at `location`. What is amiss with one shows in its turn.
fn list_ahead(location: &str, partitions: &[Partition], plan: &ReadPlan) -> Listings {
    let place = |location: &str| locate(&plan.options.remote, Path::new(location)).ok();
    let mut listings = Listings::default();
    let is_inside = |partition: &Partition| Path::new(&partition.location).starts_with(location);
    if plan.scan.condition.is_none() && !partitions.is_empty() && partitions.iter().all(is_inside) {
        listings.add_trees(&place(location));
    }
    let folders: Vec<_> = partitions.iter().map_while(|partition| place(&partition.location)).collect();
    listings.add_trees(&folders);
    listings
}

fn missing_folder() -> Error {
    Error::value("the metastore names this folder, but it is not there")
}
