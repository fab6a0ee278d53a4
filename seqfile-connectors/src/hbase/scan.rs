//! A table as a source of records, as TableInputFormat gives them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::vec;

use seqfile_classes::thrift::Item;
use seqfile_core::class::DataInput;
use seqfile_core::stream::{Batch, Origin, Source};
use seqfile_core::{Error, Result, Schema};
use seqfile_formats::hbase;

use super::Gateway;
use super::client::Client;
use super::pages::Pages;
use super::read_ahead::ReadAhead;
use super::rows::{MAX_ROW_SIZE, RowRange};
use super::table::{Finding, Table};

/// Which rows and cells of a table to read. By default, the newest version of every cell.
#[derive(Debug, Clone)]
pub struct Scan {
    table: String,
    rows: RowRange,
    columns: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    times: Range<i64>,
    versions: u32,
    caching: u32,
    cache_blocks: bool,
}

impl Scan {
    /// A scan of the table `name`, or `namespace:name`.
    pub fn table(name: impl Into<String>) -> Self {
        Self {
            table: name.into(),
            rows: RowRange::default(),
            columns: Vec::new(),
            times: 0..i64::MAX,
            versions: 1,
            caching: 500,
            cache_blocks: false,
        }
    }

    /// Leaves out the rows before this one.
    pub fn start_row(self, row: impl Into<Vec<u8>>) -> Self {
        self.within(RowRange { start: row.into(), stop: Vec::new() })
    }

    /// Leaves out this row and those after it.
    pub fn stop_row(self, row: impl Into<Vec<u8>>) -> Self {
        self.within(RowRange { start: Vec::new(), stop: row.into() })
    }

    /// Leaves out the rows that do not start with `prefix`.
    pub fn prefix(self, prefix: impl AsRef<[u8]>) -> Self {
        self.within(RowRange::with_prefix(prefix.as_ref()))
    }

    /// Reads this family. Once a family or column is named, only those named are read.
    pub fn family(mut self, family: impl Into<Vec<u8>>) -> Self {
        self.columns.push((family.into(), None));
        self
    }

    /// Reads this column. Once a family or column is named, only those named are read.
    pub fn column(mut self, family: impl Into<Vec<u8>>, qualifier: impl Into<Vec<u8>>) -> Self {
        self.columns.push((family.into(), Some(qualifier.into())));
        self
    }

    /// Reads only the cells whose timestamps are in this range.
    pub fn time_range(self, times: Range<i64>) -> Self {
        Self { times, ..self }
    }

    /// Reads up to this many versions of each cell.
    pub fn versions(self, versions: u32) -> Self {
        Self { versions, ..self }
    }

    /// Fetches at most this many rows with one call; 500 by default. Large rows come fewer at a time.
    pub fn caching(self, caching: u32) -> Self {
        Self { caching, ..self }
    }

    /// Lets the region servers keep what is read in their block cache, where it displaces other data.
    pub fn cache_blocks(self, cache_blocks: bool) -> Self {
        Self { cache_blocks, ..self }
    }

    /// Starts the scan. Its records are those of HBase's Export, ImmutableBytesWritable and Result, in row order.
    ///
    /// Regions that are scanned ahead of their turn wait in the system's temporary folder.
    pub fn open(&self, gateway: &Gateway) -> Result<Box<dyn Source>> {
        self.check()?;
        let table = Table::new(&self.table)?;
        gateway.greet()?;

        let mut client = Client::new(gateway);
        match table.inspect(&mut client)? {
            Finding::Missing => return Err(table.missing()),
            Finding::Hidden => {}
            Finding::Has(families) => {
                if let Some((family, _)) = self.columns.iter().find(|(family, _)| !families.contains(family))
                {
                    return Err(table.lacks(family, &families));
                }
            }
        }

        let pages = |rows| Pages::new(gateway, &table, self.cell_selection(), rows, self.caching);
        let splits = self.rows.cut_at(table.region_starts(&mut client)?);
        Ok(Box::new(Scanner {
            schema: Arc::new(hbase::schema()),
            name: format!("{gateway}/{table}").into(),
            waiting: splits.into_iter().map(pages).collect::<Vec<_>>().into_iter(),
            running: VecDeque::new(),
            most_running: gateway.connections,
            rows_read: 0,
        }))
    }

    fn within(self, rows: RowRange) -> Self {
        Self { rows: self.rows.intersect(rows), ..self }
    }

    fn check(&self) -> Result<()> {
        if self.times.start < 0 || self.times.start > self.times.end {
            return Err(Error::usage(
                "the time range must start at 0 or later, and not end before it starts",
            ));
        }
        if self.versions == 0 || self.caching == 0 {
            return Err(Error::usage(
                "the number of versions, and of rows for each call, must be at least 1",
            ));
        }
        if self.rows.start.len().max(self.rows.stop.len()) > MAX_ROW_SIZE {
            return Err(Error::usage(format!("a row key has at most {MAX_ROW_SIZE} bytes")));
        }
        Ok(())
    }

    /// The fields of a TScan that are the same in every call.
    fn cell_selection(&self) -> Vec<(i16, Item)> {
        // In HBase the later of a family and one of its columns wins; here the whole family always does.
        let (families, columns): (Vec<_>, Vec<_>) =
            self.columns.iter().partition(|(_, qualifier)| qualifier.is_none());
        let columns = columns.into_iter().chain(families).map(|(family, qualifier)| {
            Item::of_fields([
                (1, Item::of_bytes(&family[..])),
                (2, qualifier.clone().map_or(Item::Absent, Item::Bytes)),
            ])
        });

        vec![
            (3, Item::List(columns.collect())),
            (5, Item::of_count(self.versions)),
            (6, Item::of_fields([(1, Item::i64(self.times.start)), (2, Item::i64(self.times.end))])),
            (12, Item::Bool(self.cache_blocks)),
        ]
    }
}

/// One split for each region, several of them running at a time.
struct Scanner {
    schema: Arc<Schema>,
    name: Arc<str>,
    waiting: vec::IntoIter<Pages>,
    running: VecDeque<ReadAhead>,
    most_running: usize,
    rows_read: u64,
}

impl Scanner {
    fn next_page(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            for pages in self.waiting.by_ref().take(self.most_running - self.running.len()) {
                self.running.push_back(ReadAhead::start(pages)?);
            }

            let Some(first) = self.running.front_mut() else { return Ok(None) };
            match first.next() {
                Some(page) => return page.map(Some),
                None => self.running.pop_front(),
            };
        }
    }
}

impl Source for Scanner {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some(page) = self.next_page()? else { return Ok(false) };
        batch.begin(&self.schema, Origin::new(self.name.clone(), self.rows_read));

        let mut input = DataInput::new(&page);
        while !input.remaining().is_empty() {
            batch.push(input.bytes()?, input.bytes()?)?;
        }
        self.rows_read += batch.len() as u64;
        Ok(true)
    }
}
