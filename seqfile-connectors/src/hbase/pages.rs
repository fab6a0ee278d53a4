//! A range of rows, fetched a page at a time.
//!
//! Each call is a whole scan that starts after the last row received. The gateway so holds nothing between
//! calls: there is no scanner to expire, to leak, or to lose in a restart, and any call can be repeated.

use seqfile_classes::thrift::Item;
use seqfile_core::Result;
use seqfile_core::class::DataOutput;
use seqfile_formats::hbase::{self, Cell};

use super::Gateway;
use super::client::Client;
use super::rows::RowRange;
use super::table::Table;

const PAGE_SIZE: usize = 2 << 20;

/// How many rows to ask for while nothing is known of their size.
const FIRST_ROWS: u32 = 8;

/// Yields pages: serialized keys and values in turn, each behind its length.
pub struct Pages {
    client: Client,
    table: Item,
    cell_selection: Vec<(i16, Item)>,
    unread: Option<RowRange>,
    rows_to_ask: u32,
    most_rows: u32,
}

impl Pages {
    pub fn new(
        gateway: &Gateway,
        table: &Table,
        cell_selection: Vec<(i16, Item)>,
        rows: RowRange,
        most_rows: u32,
    ) -> Self {
        Self {
            client: Client::new(gateway),
            table: table.name(),
            cell_selection,
            unread: Some(rows),
            rows_to_ask: FIRST_ROWS.min(most_rows),
            most_rows,
        }
    }

    fn fetch(&mut self, rows: RowRange) -> Result<Vec<u8>> {
        let count = Item::of_count(self.rows_to_ask);
        let mut scan = self.cell_selection.clone();
        scan.extend([(1, Item::of_bytes(&rows.start[..])), (2, Item::of_bytes(&rows.stop[..]))]);
        // With the limit beside the caching, the region server needs no further call to close its scanner.
        scan.extend([(4, count.clone()), (15, count.clone())]);

        let arguments = Item::of_fields([(1, self.table.clone()), (2, Item::Struct(scan)), (3, count)]);
        let reply = self.client.call("getScannerResults", &arguments)?;
        let results = reply.items();
        let page = serialize(results)?;

        if let Some(last) = results.last() {
            self.unread = rows.after(last.field(1).bytes());
            let fitting = u32::try_from(PAGE_SIZE * results.len() / page.len()).unwrap_or(u32::MAX);
            self.rows_to_ask = fitting.clamp(1, self.most_rows.min(self.rows_to_ask.saturating_mul(4)));
        }
        Ok(page)
    }
}

impl Iterator for Pages {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let rows = self.unread.take()?;
        Some(self.fetch(rows))
    }
}

fn serialize(results: &[Item]) -> Result<Vec<u8>> {
    let mut page = Vec::new();
    let mut key = Vec::new();
    let mut value = Vec::new();
    for result in results {
        let row = result.field(1).bytes();
        let cells = result.field(2).items().iter().map(|column| cell(row, column)).collect();

        key.clear();
        key.put_bytes(row)?;
        value.clear();
        hbase::encode_result(cells, &mut value);

        page.put_bytes(&key)?;
        page.put_bytes(&value)?;
    }
    Ok(page)
}

/// A plain scan shows no delete markers, so each TColumnValue is a put.
fn cell(row: &[u8], column: &Item) -> Cell {
    let timestamp = column.field(4).number().unwrap_or(0);
    let [family, qualifier, value] = [1, 2, 3].map(|number| column.field(number).bytes().to_vec());
    Cell::new(row.to_vec(), family, qualifier, timestamp, value)
}
