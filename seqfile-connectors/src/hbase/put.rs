//! Puts and deletes, sent in bulk over several connections.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::Duration;

use seqfile_classes::thrift::Item;
use seqfile_core::stream::{Batch, Source, Staged};
use seqfile_core::{Error, Result};
use seqfile_formats::hbase::CellType;
use seqfile_table::TableBatch;
use seqfile_table::array::{RowResult, each_row};

use super::client::Client;
use super::export::Target;
use super::mapping::{Change, Column, Mapping, Row};
use super::table::{Families, Table};
use super::to_bytes::to_bytes;

/// Two of these stay below the 2 MiB that a framed gateway takes by default.
const REQUEST_SIZE: usize = 900 << 10;

pub fn run(target: &mut Target, mapping: Mapping, source: impl Source + 'static) -> Result<u64> {
    let gateway = target.client.gateway();
    let mut clients: Vec<_> = (0..gateway.connections).map(|_| Client::new(gateway)).collect();
    let schema = source.schema().clone();
    let encoder = Encoder { mapping, lanes: clients.len(), hasher: RandomState::new() };
    let records = Staged::new(source, move |batch: &mut Batch| batch.expect_schema(&schema));
    let mut count = 0;
    for mutations in seqfile_table::Table::decode(records).run(move |batch| encoder.encode(batch)) {
        count += send(mutations?, target, &mut clients)?;
    }
    Ok(count)
}

/// What one batch asks of the table.
#[derive(Default)]
struct Mutations {
    records: u64,
    families: Families,
    lanes: Vec<Lane>,
}

/// What goes over one connection. A row always takes the same lane, so that its changes keep their order.
#[derive(Default, Clone)]
struct Lane {
    puts: Vec<Item>,
    deletes: Vec<Item>,
    /// For each row, the columns whose latest value is a null.
    nulls: BTreeMap<Vec<u8>, BTreeSet<Column>>,
}

struct Encoder {
    mapping: Mapping,
    lanes: usize,
    hasher: RandomState,
}

impl Encoder {
    fn encode(&self, batch: &mut TableBatch) -> RowResult<Mutations> {
        let records = batch.undecoded().expect("no step has replaced them");
        let lanes = vec![Lane::default(); self.lanes];
        let mut mutations = Mutations { records: batch.len() as u64, families: Families::new(), lanes };
        each_row(batch.len(), |index| {
            self.mapping.with_row(records.get(index), |row| {
                for change in &row.changes {
                    if !mutations.families.contains(change.family) {
                        mutations.families.insert(change.family.to_vec());
                    }
                }
                mutations.lanes[self.hasher.hash_one(&row.key) as usize % self.lanes].add(row)
            })
        })?;
        Ok(mutations)
    }
}

impl Lane {
    fn add(&mut self, row: Row<'_>) -> Result<()> {
        let key = || Item::of_bytes(&row.key[..]);
        let (puts, markers): (Vec<_>, Vec<_>) =
            row.changes.into_iter().partition(|change| change.kind == CellType::Put);
        let (nulls, markers): (Vec<_>, Vec<_>) = markers.into_iter().partition(|it| it.timestamp.is_none());

        if let Some(earlier) = self.nulls.get_mut(&row.key[..]) {
            puts.iter().for_each(|put| _ = earlier.remove(&put.column()));
        }
        if !nulls.is_empty() {
            self.nulls.entry(row.key.to_vec()).or_default().extend(nulls.iter().map(Change::column));
        }

        for marker in markers {
            let delete_type = Item::i32(delete_type(marker.kind)?);
            let column = [
                (1, Item::of_bytes(marker.family)),
                (2, Item::of_bytes(marker.qualifier)),
                (3, timestamp(&marker)),
            ];
            self.deletes.push(Item::of_fields([
                (1, key()),
                (2, Item::List(vec![Item::of_fields(column)])),
                (4, delete_type),
            ]));
        }
        for cells in groups(puts.into_iter().map(column_value)) {
            self.puts.push(Item::of_fields([(1, key()), (2, cells)]));
        }
        Ok(())
    }

    /// A marker hides cells by their timestamps, and no put follows a null, so both may follow all the puts.
    fn send(mut self, client: &mut Client, table: &Table) -> Result<()> {
        let has_nulls = !self.nulls.is_empty();
        // A delete that names no column would take the whole row.
        for (row, columns) in self.nulls.into_iter().filter(|(_, columns)| !columns.is_empty()) {
            let name =
                |it: Column| Item::of_fields([(1, Item::Bytes(it.family)), (2, Item::Bytes(it.qualifier))]);
            self.deletes.push(Item::of_fields([
                (1, Item::Bytes(row)),
                (2, Item::List(columns.into_iter().map(name).collect())),
                (4, Item::i32(delete_type(CellType::DeleteColumn)?)),
            ]));
        }

        for (method, mutations) in [("putMultiple", self.puts), ("deleteMultiple", self.deletes)] {
            for group in groups(mutations) {
                let size = group.size();
                client.call(method, &Item::of_fields([(1, table.name()), (2, group)])).map_err(|error| {
                    match size {
                    size if size > 2 * REQUEST_SIZE => error.hint(format_args!(
                        "a cell of about {size} bytes may be too large for the gateway's frames or for HBase"
                    )),
                    _ => error,
                }
                })?;
            }
        }
        if has_nulls {
            // A delete also hides a later put of the same millisecond.
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}

fn column_value(change: Change<'_>) -> Item {
    let timestamp = timestamp(&change);
    let value = Item::of_bytes(to_bytes(change.value, change.data_type).unwrap_or_default());
    Item::of_fields([
        (1, Item::of_bytes(change.family)),
        (2, Item::of_bytes(change.qualifier)),
        (3, value),
        (4, timestamp),
    ])
}

fn timestamp(change: &Change<'_>) -> Item {
    change.timestamp.map_or(Item::Absent, Item::i64)
}

/// The TDeleteType that leaves the same marker.
fn delete_type(kind: CellType) -> Result<i32> {
    match kind {
        CellType::Delete => Ok(0),
        CellType::DeleteColumn => Ok(1),
        CellType::DeleteFamily => Ok(2),
        CellType::DeleteFamilyVersion => Ok(3),
        other => Err(Error::unsupported(format!("a cell of the type {other:?} cannot be written"))),
    }
}

/// Gathers items into lists that fit one request. An item that is larger by itself stands alone.
fn groups(items: impl IntoIterator<Item = Item>) -> impl Iterator<Item = Item> {
    let mut items = items.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut group = vec![items.next()?];
        let mut size = group[0].size();
        while let Some(item) = items.next_if(|item| size + item.size() <= REQUEST_SIZE) {
            size += item.size();
            group.push(item);
        }
        Some(Item::List(group))
    })
}

/// Gives the number of records that were sent.
fn send(mutations: Mutations, target: &mut Target, clients: &mut [Client]) -> Result<u64> {
    mutations.families.iter().try_for_each(|family| target.need_family(family))?;

    let table = &target.table;
    thread::scope(|scope| {
        let lanes = mutations.lanes.into_iter().zip(clients);
        let sending: Vec<_> = lanes.map(|(lane, client)| scope.spawn(|| lane.send(client, table))).collect();
        sending
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    Ok(mutations.records)
}
