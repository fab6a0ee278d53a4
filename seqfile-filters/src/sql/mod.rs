//! Conditions and lists of columns in SQL's syntax.
//!
//! Text is parsed once, before any file is opened. It is then bound to a table's columns, which finds
//! every mistake of name or type, and evaluated on whole columns. Before a partition or a row group is read,
//! `prune` asks whether any of its rows could meet a condition.

mod aggregate;
mod arithmetic;
mod bind;
mod cast;
mod compare;
mod eval;
mod functions;
mod lexer;
mod parser;
mod prune;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use seqfile_classes::spec::stored;
use seqfile_core::model::{Field, Fields, Type};
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_table::array::{RowError, RowResult};
use seqfile_table::key::Key;
use seqfile_table::scan::{self, Bounds};
use seqfile_table::{Rows, Table, TableBatch, TableSchema};

pub use aggregate::Grouping;
use bind::{Binder, Node, Operation};
use eval::Rowset;
use lexer::Text;
use parser::{Expr, Item};

/// Refuses a condition, or a list of columns or aggregates, that calls a function which there is not.
pub fn check_functions(what: &'static str, text: &str, takes_aggregates: bool) -> Result<()> {
    let text = Text::new(what, text);
    let is_known = |name: &str| functions::exists(name) || takes_aggregates && aggregate::exists(name);
    match parser::unknown_function(&text, is_known) {
        Some((name, at)) if aggregate::exists(&name) => {
            Err(text.mistake(at, format_args!("{name} is an aggregate, which `seqtool count --agg` takes")))
        }
        Some((name, at)) if takes_aggregates => Err(text.mistake(at, aggregate::not_found(&name))),
        Some((name, at)) => Err(text.mistake(at, functions::not_found(&name))),
        None => Ok(()),
    }
}

/// A parsed condition.
#[derive(Debug)]
pub struct Condition {
    text: Text,
    root: Expr,
    is_inverted: bool,
    must_decide: bool,
}

impl Condition {
    /// Reads the text of a `WHERE`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = Text::new("the condition", text);
        Ok(Self { root: parser::condition(&text)?, text, is_inverted: false, must_decide: false })
    }

    /// Whether it holds just where it is false or null.
    pub fn invert(self, is_inverted: bool) -> Self {
        Self { is_inverted, ..self }
    }

    /// Makes null an error where it would drop a record.
    pub fn must_decide(self) -> Self {
        Self { must_decide: true, ..self }
    }

    /// The text of each member that it picks out of a column, such as `value.age`.
    pub fn members(&self) -> Vec<&str> {
        self.root.members().iter().map(|span| self.text.slice(span)).collect()
    }

    /// The names that it takes for columns.
    pub fn names(&self) -> Vec<String> {
        self.root.names()
    }

    /// The rows of `table` for which it is true. They are not changed.
    pub fn apply(&self, table: Table) -> Result<Table> {
        let bound = self.bind(table.schema())?;
        Ok(table.then(move |batch| bound.keep(batch)))
    }

    /// The condition for rows of `schema`, which shows every mistake of name or type.
    pub fn bind(&self, schema: &TableSchema) -> Result<BoundCondition> {
        let columns = schema.clone().picked();
        let mut binder = binder_for(&self.text, &columns);
        let root = binder.condition(&self.root)?;
        let places = binder.places;
        Ok(BoundCondition {
            columns,
            places,
            root,
            is_inverted: self.is_inverted,
            must_decide: self.must_decide,
        })
    }
}

/// A condition whose names are places in a schema.
pub struct BoundCondition {
    columns: TableSchema,
    places: Vec<usize>,
    root: Node,
    is_inverted: bool,
    must_decide: bool,
}

seqfile_core::debug_by_name!(BoundCondition);

impl BoundCondition {
    /// The step that keeps the rows for which it is true.
    pub fn keep(&self, batch: &mut TableBatch) -> RowResult<()> {
        let arrays = batch.columns(&self.columns, &self.places)?;
        let losses = self.columns.records().losses();
        let truths = Rowset::new(&arrays, batch.len(), losses, batch.origin().name()).array(&self.root)?;
        if self.must_decide && !self.is_inverted {
            refuse_undecided(&truths)?;
        }
        let is_true = eval::is_true(truths.as_boolean());
        batch.retain(|index| is_true.value(index) != self.is_inverted);
        Ok(())
    }
}

fn refuse_undecided(truths: &ArrayRef) -> RowResult<()> {
    let Some(row) = (0..truths.len()).find(|&row| truths.is_null(row)) else { return Ok(()) };
    let error = Error::value("the condition is null here, as a field that it tests is null or missing")
        .suggest("check the names, and then decide such records with IS NULL, or say which to remove and add {invert}");
    Err(RowError { row, error })
}

impl scan::Condition for Condition {
    fn may_hold(&self, fields: &[Field], bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool {
        self.is_inverted || prune::outcomes(&self.text, &self.root, fields, bounds).may_be_true
    }
}

/// A folder's name has no type unless the table declares one, so it takes that of what it meets.
fn binder_for<'a>(text: &'a Text, columns: &'a TableSchema) -> Binder<'a> {
    let untyped = columns.partition_places().filter(|_| columns.records().partition_type(0).is_none());
    Binder::new(text, columns.fields(), untyped.collect())
}

/// A parsed list of columns and expressions.
#[derive(Debug)]
pub struct Selection {
    text: Text,
    items: Vec<Item>,
    /// Whether it stands for the whole row, as `*` does.
    is_whole: bool,
}

impl Selection {
    /// Reads the text of a `SELECT`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = Text::new("the list of columns", text);
        let items = parser::selection(&text)?;
        Ok(Self { is_whole: items.iter().any(|item| matches!(item, Item::All)), items, text })
    }

    /// Says that it is an engine's spelling of `*`.
    pub fn whole(self, is_whole: bool) -> Self {
        Self { is_whole: self.is_whole || is_whole, ..self }
    }

    /// The names that it takes for columns, unless it stands for the whole row.
    pub fn names(&self) -> Option<Vec<String>> {
        let names = self
            .items
            .iter()
            .map(|item| if let Item::One { expr, .. } = item { Some(expr.names()) } else { None });
        names.collect::<Option<Vec<_>>>().map(|names| names.concat()).filter(|_| !self.is_whole)
    }

    /// The rows of `table` with just these columns. They keep a key whose columns are all among them.
    ///
    /// What is picked out of JSON stays JSON, unless it is wanted `as_text`: a string then loses its quotes.
    pub fn apply(&self, table: Table, as_text: bool) -> Result<Table> {
        let columns = table.schema().clone();
        let schema = columns.records();
        let mut binder = binder_for(&self.text, &columns);
        let mut chosen: Vec<(String, Node)> = Vec::new();
        for item in &self.items {
            match item {
                Item::All => chosen.extend(
                    columns
                        .all()
                        .into_iter()
                        .map(|place| (columns.fields()[place].name().into(), binder.column(place))),
                ),
                Item::One { expr, alias } => {
                    let node = binder.bind(expr)?;
                    let name = alias
                        .clone()
                        .or(node.name.clone())
                        .unwrap_or_else(|| self.text.slice(&expr.span).into());
                    let is_picked =
                        node.data_type == Type::Any && !matches!(node.operation, Operation::Column(_));
                    chosen.push((
                        name,
                        if as_text && is_picked { binder.cast(node, &Type::String, expr)? } else { node },
                    ));
                }
            }
        }

        let places = binder.places;
        let fields: Fields =
            chosen.iter().map(|(name, node)| Field::new(name, node.data_type.clone())).collect();
        let copies = |name: &str, node: &Node| matches!(node.operation, Operation::Column(slot) if columns.fields()[places[slot]].name() == name);
        let key_places: Option<Vec<_>> = stored::key_columns(schema)
            .iter()
            .map(|name| chosen.iter().position(|(_, node)| copies(name, node)))
            .collect();
        let key =
            key_places.filter(|places| !places.is_empty()).map(|places| Key::of_places(&fields, places));
        let rows = Rows::under(fields, key)
            .map_err(|error| error.with_kind(ErrorKind::Usage).hint("AS gives a column another name"))?
            .made_from(schema);

        let columns = if self.is_whole { columns } else { columns.picked() };
        Ok(table.project(rows, move |batch| {
            let arrays = batch.columns(&columns, &places)?;
            let rowset = Rowset::new(&arrays, batch.len(), columns.records().losses(), batch.origin().name());
            chosen.iter().map(|(_, node)| rowset.array(node)).collect()
        }))
    }
}
