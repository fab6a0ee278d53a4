//! Output as a folder of parts.

use std::path::PathBuf;
use std::sync::{Arc, Once};

use seqfile_core::class::Order;
use seqfile_core::model::Value;
use seqfile_core::stream::Batch;
use seqfile_core::wording::worded;
use seqfile_core::{Result, Schema};
use seqfile_table::key;

use super::plan::{Started, WritePlan};
use super::record_parts::RecordParts;
use super::row_parts::RowParts;
use super::tree::Tree;
use seqfile_formats::WriteRequest;
use seqfile_formats::format::{Create, CreateSink};

/// A folder of a tree that gets `part-r-00000` and so on.
pub struct PartFolder {
    pub plan: WritePlan,
    pub tree: Tree,
    pub path: PathBuf,
    /// What tells these parts from others in the folder: nothing, or a hyphen and an id.
    pub suffix: String,
    /// What all rows have in the partition columns, for a table whose metadata notes that.
    pub partition: Vec<Value<'static>>,
    /// Whether the tree is published with these parts.
    pub is_whole_tree: bool,
}

/// Parts that are all of `tree`.
pub fn start_own_folder(plan: &WritePlan, tree: Tree, schema: &Arc<Schema>) -> Result<Started> {
    PartFolder { is_whole_tree: true, ..PartFolder::new(plan, &tree, PathBuf::new()) }.start(schema)
}

impl PartFolder {
    pub fn new(plan: &WritePlan, tree: &Tree, path: PathBuf) -> Self {
        Self {
            plan: plan.clone(),
            tree: tree.clone(),
            path,
            suffix: String::new(),
            partition: Vec::new(),
            is_whole_tree: false,
        }
    }

    /// Starts as many parts as the options say, or else one.
    pub fn start(self, schema: &Arc<Schema>) -> Result<Started> {
        if self.plan.options.parts.is_none() && self.plan.options.max_file_size.is_none() {
            let (plan, destination) = self.tree.next_part(&self, schema)?;
            return plan.sink(destination, schema);
        }
        Ok(match self.plan.create() {
            Create::Records(create) => {
                Started::Records(RecordParts::start(Parts::new(self, create, schema)?))
            }
            Create::Text(create) => Started::Table(RowParts::start(Parts::new(self, create, schema)?)),
            Create::Columns(create) => Started::Table(RowParts::start(Parts::new(self, create, schema)?)),
        })
    }

    fn finish(self) -> Result<()> {
        if self.is_whole_tree { self.tree.publish() } else { Ok(()) }
    }
}

/// How the records of a batch are shared out.
#[derive(Clone)]
pub enum Sharing {
    /// By Hadoop's HashPartitioner. All parts are open at once.
    Hashed { order: Order, count: usize, blank_keys: Arc<Once> },
    /// Parts are filled one after another. A record takes up to `overhead` bytes beyond its own.
    Filled { max_size: u64, overhead: usize },
}

/// Some records of a batch that go to one part.
pub struct Share {
    /// The part's place among those that are open.
    pub part: usize,
    pub indexes: Vec<u32>,
}

impl Sharing {
    /// The shares of records with the keys of `batch`, if keys decide.
    pub fn by_keys(&self, batch: &Batch) -> Option<Vec<Share>> {
        let Self::Hashed { order, count, blank_keys } = self else { return None };
        if *count > 1 && key::are_blank(batch) {
            let warning = "the keys are blank, so all records go to one part; go by a column with {key}, or use {max_file_size}";
            blank_keys.call_once(|| log::warn!("{}", worded(warning)));
        }
        let mut homes: Vec<_> =
            batch.iter().map(|record| order.partition(record.key(), *count)).zip(0..).collect();
        homes.sort_unstable();
        let groups = homes.chunk_by(|left, right| left.0 == right.0);
        Some(
            groups
                .map(|group| Share { part: group[0].0, indexes: group.iter().map(|home| home.1).collect() })
                .collect(),
        )
    }

    /// The shares of records with these sizes, each small enough to add to a part at a time.
    pub fn by_sizes(&self, sizes: impl Iterator<Item = usize>) -> Vec<Share> {
        let &Self::Filled { max_size, overhead } = self else { return Vec::new() };
        let mut shares: Vec<Share> = Vec::new();
        let mut total = 0;
        for (size, index) in sizes.map(|size| size + overhead).zip(0..) {
            total += size;
            match shares.last_mut() {
                Some(share) if total <= WriteRequest::piece_size(max_size) => share.indexes.push(index),
                _ => {
                    total = size;
                    shares.push(Share { part: 0, indexes: vec![index] });
                }
            }
        }
        shares
    }
}

/// The sink of one part, be it for records or for rows.
pub trait Part {
    fn part_size(&mut self) -> Result<u64>;

    fn finish_part(self) -> Result<()>;
}

/// The parts of a folder that are open.
pub struct Parts<S> {
    folder: PartFolder,
    create: CreateSink<S>,
    pub schema: Arc<Schema>,
    pub sharing: Sharing,
    pub open: Vec<S>,
    /// No less than the size of the part that is being filled, or 0 while it has no records. Asking a sink for its
    /// size makes it wait for its workers.
    size_bound: u64,
}

impl<S: Part> Parts<S> {
    fn new(folder: PartFolder, create: CreateSink<S>, schema: &Arc<Schema>) -> Result<Self> {
        let count = folder.plan.options.parts.unwrap_or(1);
        let sharing = match folder.plan.options.max_file_size {
            Some(max_size) => {
                Sharing::Filled { max_size, overhead: folder.plan.format.descriptor().overhead }
            }
            None => {
                let order = if count == 1 { Order::bytes() } else { schema.key().order()?.clone() };
                Sharing::Hashed { order, count, blank_keys: Arc::new(Once::new()) }
            }
        };
        let mut parts =
            Self { folder, create, schema: schema.clone(), sharing, open: Vec::new(), size_bound: 0 };
        parts.open = (0..count).map(|_| parts.start_part()).collect::<Result<_>>()?;
        Ok(parts)
    }

    fn start_part(&self) -> Result<S> {
        let (plan, destination) = self.folder.tree.next_part(&self.folder, &self.schema)?;
        (self.create)(&plan.request, destination, &self.schema)
    }

    /// The sink for a share that adds at most `size` bytes to `part`. One that it would overfill is finished first.
    pub fn sink_for(&mut self, part: usize, size: usize) -> Result<&mut S> {
        if let Sharing::Filled { max_size, .. } = self.sharing {
            // A block that is still open, or the header, comes on top.
            let room = max_size.saturating_sub((size + WriteRequest::piece_size(max_size)) as u64);
            if self.size_bound > room {
                self.size_bound = self.open[part].part_size()?.max(1);
            }
            if self.size_bound > room {
                let next = self.start_part()?;
                std::mem::replace(&mut self.open[part], next).finish_part()?;
                self.size_bound = 0;
            }
            self.size_bound += size as u64;
        }
        Ok(&mut self.open[part])
    }

    pub fn finish(self) -> Result<()> {
        self.open.into_iter().try_for_each(Part::finish_part)?;
        self.folder.finish()
    }
}
