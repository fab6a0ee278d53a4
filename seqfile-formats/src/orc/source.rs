//! A file as a table. The columns of a stripe are decoded side by side, some rows at a time.

use std::ops::Range;

use arrow_array::{ArrayRef, new_null_array};
use seqfile_classes::calendar::Clock;
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Fields};
use seqfile_core::stream::{BATCH_SIZE, Ordered, Origin};
use seqfile_core::{Result, Split};
use seqfile_table::array::{self, RowError, RowResult, View};
use seqfile_table::scan::Scan;
use seqfile_table::{ColumnSource, Rows, Table, TableBatch};

use super::acid::{self, LiveRows, Sieve};
use super::budget::Budget;
use super::column::{Column, Fault, Slots, add_nulls};
use super::file::OrcFile;
use super::protobuf::Message;
use super::runs::Bits;
use super::statistics;
use super::stripe::Stripe;
use super::types::Node;

/// About how many bytes of columns go into one batch.
const CHUNK_SIZE: usize = 4 * BATCH_SIZE;
/// Nothing says how large the rows are once decoded, so a stripe starts with few, and takes more if they were small.
const FIRST_CHUNK_ROWS: usize = 8;
const GROWTH: usize = 8;
const MAX_CHUNK_ROWS: usize = 16 << 10;

/// The options for reading ORC.
#[derive(Debug, Clone)]
pub struct OrcReader {
    /// Only the stripes that start in it are read.
    pub split: Option<Split>,
    /// The columns and rows that are wanted.
    pub scan: Scan,
    /// The writer's zone, for stripes that name none.
    pub clock: Clock,
    /// Where values go that their types cannot hold.
    pub losses: Losses,
}

impl OrcReader {
    /// The rows of `file`, under their numbers.
    pub fn source(&self, file: OrcFile) -> Result<Table> {
        self.open(file, None)
    }

    /// Those rows of a transactional table's file that no later event has replaced or deleted.
    pub fn live_source(&self, file: OrcFile, live: LiveRows) -> Result<Table> {
        let sieve = Sieve::new(&file, live);
        self.open(file, Some(sieve))
    }

    fn open(&self, file: OrcFile, sieve: Option<Sieve>) -> Result<Table> {
        let in_events = sieve.is_some() && file.holds_events();
        let (fields, paths) = columns_of(&file, in_events);
        let rows = Rows::new(fields.clone()).map_err(|error| error.in_file(&file.name))?;

        let is_wanted = |&place: &usize| self.scan.wants(&fields[place]) || self.losses.sets_aside();
        let wanted = Vec::from_iter((0..fields.len()).filter(is_wanted));
        let stripes = self.wanted_stripes(&file, &fields, &paths);
        let mut read = Vec::from_iter(wanted.iter().map(|&place| paths[place].clone()));
        read.extend(if in_events { acid::event_paths() } else { Vec::new() });
        let chunks = Chunks::new(file, read, stripes, self.clock.clone());
        let mut source = OrcSource { rows: rows.clone(), wanted, chunks, sieve, losses: self.losses.clone() };
        Ok(rows.table(move || source.read()))
    }

    fn wanted_stripes(&self, file: &OrcFile, fields: &Fields, paths: &[Path]) -> Vec<usize> {
        // Statistics only save work, so a file can do without them.
        let bytes = self.scan.condition.as_ref().and_then(|_| file.read_footer(file.statistics.clone()).ok());
        let all = Message::parse(bytes.as_deref().unwrap_or_default()).unwrap_or_default();
        let all = Vec::from_iter(all.messages(1).map_while(Result::ok));

        let is_wanted = |&index: &usize| {
            let stripe = &file.stripes[index];
            let bounds = |place: usize| {
                let node = descend(&file.root, paths.get(place)?).last()?;
                let own =
                    all.get(index).filter(|_| all.len() == file.stripes.len())?.all_bytes(1).nth(node.id)?;
                statistics::bounds(
                    Message::parse(own).ok()?,
                    node,
                    stripe.rows.end - stripe.rows.start,
                    file.writer,
                )
            };
            self.split.is_none_or(|split| (split.start()..split.end()).contains(&stripe.streams.start))
                && self.scan.may_want(fields, &bounds)
        };
        (0..file.stripes.len()).filter(is_wanted).collect()
    }
}

/// The way from the root to a column: its place in each struct.
pub(super) type Path = Vec<usize>;

/// The root, and each node on the way to a column.
fn descend<'a>(root: &'a Node, path: &[usize]) -> impl Iterator<Item = &'a Node> {
    let mut places = path.iter();
    std::iter::successors(Some(root), move |node| node.children.get(*places.next()?))
}

/// The columns of the file's rows, or of the rows inside its events. A root that is not a struct is the one column.
pub(super) fn columns_of(file: &OrcFile, in_events: bool) -> (Fields, Vec<Path>) {
    let (row, path) =
        if in_events { (&file.root.children[acid::ROW], vec![acid::ROW]) } else { (&file.root, Vec::new()) };
    match row.fields() {
        Some(fields) => {
            let paths = (0..fields.len()).map(|place| [&path[..], &[place]].concat());
            (fields.iter().cloned().collect(), paths.collect())
        }
        None => (Fields::from_iter([Field::new("_col0", row.data_type.clone())]), vec![path]),
    }
}

/// Reads one column of a stripe.
struct Lane {
    name: String,
    /// The nulls of the structs that it is in.
    parents: Vec<Bits>,
    column: Column,
}

pub(super) struct Decoded {
    pub array: ArrayRef,
    /// In the order of their rows.
    faults: Vec<Fault>,
}

impl Decoded {
    fn fault_at(&self, row: usize) -> Option<&Fault> {
        self.faults.binary_search_by_key(&row, |fault| fault.row).ok().map(|index| &self.faults[index])
    }
}

impl Lane {
    fn new(stripe: &Stripe<'_>, path: &[usize]) -> Result<Self> {
        let nodes = Vec::from_iter(descend(&stripe.file.root, path));
        let (node, parents) = nodes.split_last().expect("there is a root");
        let field = parents.last().zip(path.last()).and_then(|(parent, &place)| parent.fields()?.get(place));
        let name = field.map_or("_col0", Field::name).to_owned();
        let column = Column::new(stripe, node).map_err(|error| error.in_column(&name))?;
        Ok(Self {
            name,
            parents: parents.iter().filter_map(|parent| stripe.presence(parent)).collect(),
            column,
        })
    }

    fn decode(&mut self, count: usize, budget: &Budget) -> Result<Decoded> {
        let mut faults = Vec::new();
        let mut slots = Slots { count, nulls: None, budget, faults: &mut faults };
        self.parents.iter_mut().try_for_each(|presence| add_nulls(&mut slots, presence))?;
        let array = self.column.read(slots).map_err(|error| error.in_column(&self.name))?;
        faults.sort_by_key(|fault| fault.row);
        Ok(Decoded { array, faults })
    }
}

/// Some rows of some columns.
pub(super) struct Chunk {
    pub rows: Range<u64>,
    pub columns: Vec<Decoded>,
    size: usize,
}

/// Decodes columns of stripes, one chunk ahead of its caller.
pub(super) struct Chunks {
    pub file: OrcFile,
    paths: Vec<Path>,
    stripes: std::vec::IntoIter<usize>,
    clock: Clock,
    /// Where the current stripe starts, and its rows that were not delivered yet.
    offset: u64,
    rows: Range<u64>,
    /// The chunk that is being decoded: how many rows it has, what they take, and the jobs.
    count: usize,
    budget: Budget,
    decoding: Ordered<(Lane, Result<Decoded>)>,
}

impl Chunks {
    pub fn new(file: OrcFile, paths: Vec<Path>, stripes: Vec<usize>, clock: Clock) -> Self {
        let stripes = stripes.into_iter();
        let budget = Budget::new("", 0);
        let decoding = Ordered::new();
        Self { file, paths, stripes, clock, offset: 0, rows: 0..0, count: 0, budget, decoding }
    }

    pub fn is_done(&self) -> bool {
        self.rows.is_empty() && self.stripes.len() == 0
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        self.try_next().map_err(|error| {
            (self.rows, self.stripes) = Default::default();
            error.in_file(&self.file.name).at_offset(self.offset)
        })
    }

    fn try_next(&mut self) -> Result<Option<Chunk>> {
        while self.rows.is_empty() {
            let Some(index) = self.stripes.next() else { return Ok(None) };
            let place = &self.file.stripes[index];
            (self.offset, self.rows) = (place.streams.start, place.rows.clone());
            let stripe = Stripe::open(&self.file, place, &self.clock)?;
            if !self.rows.is_empty() {
                let lanes = self.paths.iter().map(|path| Lane::new(&stripe, path)).collect::<Result<_>>()?;
                self.start_chunk(lanes, FIRST_CHUNK_ROWS);
            }
        }

        let (lanes, columns): (Vec<_>, Vec<_>) = std::iter::from_fn(|| self.decoding.take()).unzip();
        let columns = columns.into_iter().collect::<Result<_>>()?;
        let rows = self.rows.start..self.rows.start + self.count as u64;
        let size = self.budget.spent();
        self.rows.start = rows.end;
        if !self.rows.is_empty() {
            let fitting = CHUNK_SIZE.min(self.file.max_size / 4) / (size / self.count).max(1);
            self.start_chunk(lanes, fitting.clamp(1, MAX_CHUNK_ROWS.min(self.count * GROWTH)));
        }
        Ok(Some(Chunk { rows, columns, size }))
    }

    fn start_chunk(&mut self, lanes: Vec<Lane>, most: usize) {
        self.count = (self.rows.end - self.rows.start).min(most as u64) as usize;
        self.budget = Budget::new("a batch of rows", self.file.max_size);
        for mut lane in lanes {
            let count = self.count;
            let budget = self.budget.clone();
            self.decoding.submit(0, move || {
                let decoded = lane.decode(count, &budget);
                (lane, decoded)
            });
        }
    }
}

struct OrcSource {
    rows: Rows,
    /// The places of the columns that are read. In a chunk, those of the events follow them.
    wanted: Vec<usize>,
    chunks: Chunks,
    sieve: Option<Sieve>,
    losses: Losses,
}

impl OrcSource {
    fn read(&mut self) -> Result<Option<TableBatch>> {
        while let Some(Chunk { rows, mut columns, size }) = self.chunks.next()? {
            let events = columns.split_off(self.wanted.len());
            let fields = self.rows.fields().clone();
            let mut placed = Vec::from_iter(fields.iter().map(|_| None));
            self.wanted.iter().zip(columns).for_each(|(&place, column)| placed[place] = Some(column));
            let piece = Piece { fields, columns: placed, size, losses: self.losses.clone() };

            let name = &self.chunks.file.name;
            let origin = Origin::new(name.clone(), rows.start);
            let mut batch =
                TableBatch::of_columns(&self.rows, origin, (rows.end - rows.start) as usize, piece);
            if let Some(sieve) = &mut self.sieve {
                let is_live = sieve.sift(rows, &events).map_err(|error| error.in_file(name))?;
                batch.retain(|index| is_live[index]);
            }
            if !batch.is_empty() {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }
}

/// The columns of one batch. One that is not wanted is `None`.
struct Piece {
    fields: Fields,
    columns: Vec<Option<Decoded>>,
    size: usize,
    losses: Losses,
}

impl ColumnSource for Piece {
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>> {
        let column = |&place: &usize| {
            let field = &self.fields[place];
            let Some(Decoded { array, faults }) = &self.columns[place] else {
                return Ok(new_null_array(&array::arrow_type(field.data_type()), rows.len()));
            };
            for Fault { row, kind, cause, .. } in faults {
                if let Ok(index) = rows.binary_search(&(*row as u32)) {
                    self.losses
                        .report(*kind, field.name(), format_args!("{cause}"))
                        .map_err(RowError::at(index))?;
                }
            }
            Ok(array::take(array, rows))
        };
        places.iter().map(column).collect()
    }

    /// A row with a fault cannot be read as values, so it is set aside as text.
    fn stored_cells(&self, row: u32) -> Result<Option<Vec<Vec<u8>>>> {
        let row = row as usize;
        if self.columns.iter().flatten().all(|column| column.fault_at(row).is_none()) {
            return Ok(None);
        }
        let cell = |(field, column): (&Field, &Decoded)| {
            let stored = column.fault_at(row).and_then(|fault| fault.stored.clone());
            stored.filter(|_| !field.data_type().is_nested()).unwrap_or_else(|| {
                let mut text = Vec::new();
                View::new(&column.array, field.data_type()).value(row).write_plain(&mut text);
                text
            })
        };
        // All columns are read if rows are set aside.
        Ok(Some(self.fields.iter().zip(self.columns.iter().flatten()).map(cell).collect()))
    }

    fn size(&self) -> usize {
        self.size
    }
}
