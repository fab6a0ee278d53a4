//! CompositeInputFormat: a tree of joins, run on one part of each table after another.

mod expression;
mod flat;
mod pairing;
mod product;
mod widened;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use seqfile_classes::spec::stored;
use seqfile_core::class::{Order, TupleClass};
use seqfile_core::model::{Field, Type};
use seqfile_core::stream::{KeyRole, Source};
use seqfile_core::{Class, Error, ErrorKind, Result, Schema};
use seqfile_table::key::{common_class, restore_nulls};
use seqfile_table::{Stream, find_column};

pub use expression::{Expression, Operation, Table, TableFormat};

use crate::cursor::Cursor;
use crate::feed::Feed;
use crate::lazy::in_turn;
use crate::ranges::{Combine, Ranges, Share};
use crate::run::Scratch;
use crate::{Parts, Sorter, result_of};
use product::{Operand, Product};

pub fn join<P: Parts>(expression: Expression<P>, sorter: Sorter) -> Result<Stream> {
    let mut tables = Vec::new();
    let tree = expression.try_map(&mut |table| {
        tables.push(table);
        Ok(tables.len() - 1)
    })?;
    check_part_counts(&tables)?;
    tables.iter().try_for_each(check_has_keys)?;
    let tables = widened::to_common_keys(tables);

    let schema = result_schema(&tree, &tables)?.map_or_else(Schema::of::<(), ()>, |(schema, _)| schema);
    let order = sorter.order_of(&schema)?;
    let key_class = schema.key().clone();
    let flat = sorter.is_flat.then(|| flat::Plan::new(&tree, &tables, &schema)).transpose()?;
    let schema = Arc::new(schema);
    let tree = Tree { tree: Arc::new(tree), order, key_class, scratch: sorter.scratch() };
    let mut join = Join { schema: schema.clone(), tree, tables, next_part: 0, has_strays: Arc::default() };
    let tuples = in_turn(schema, std::iter::from_fn(move || join.open_next_part().transpose()));
    Ok(match flat {
        Some(plan) => plan.apply(tuples).into(),
        None => tuples.into(),
    })
}

fn check_part_counts(tables: &[impl Parts]) -> Result<()> {
    let first = tables.first().ok_or_else(|| Error::usage("there is nothing to join"))?;
    let Some(other) = tables.iter().find(|table| table.part_count() != first.part_count()) else {
        return Ok(());
    };

    let describe = |table: &dyn Parts| match table.part_count() {
        0 => "another has none".to_owned(),
        count => format!("the one with {} has {count}", table.part_name(0)),
    };
    let cause = format!(
        "sources must have the same number of parts, but {} and {}",
        describe(first),
        describe(other)
    );
    Err(Error::new(ErrorKind::Mismatch, cause).suggest("rewrite each with `seqtool sort` and {parts=N}"))
}

/// Rows without keys of their own would be paired by their positions, or each with each.
fn check_has_keys(table: &impl Parts) -> Result<()> {
    let Some(schema) = table.part_schema().filter(|_| table.part_count() > 0) else { return Ok(()) };
    let is_table = matches!(schema.value().data_type(), Type::Row(_)) && schema.key_role() != KeyRole::Data;
    if stored::has_row_numbers(schema) || is_table && stored::key_columns(schema).is_empty() {
        let error = Error::usage("the keys are row numbers or blank, so there is nothing to join by");
        return Err(error.suggest("name a column with {key}").in_file(table.part_name(0)));
    }
    Ok(())
}

/// What `tree` yields, if any of its tables tells, and the name of the first that does.
fn result_schema(tree: &Expression<usize>, tables: &[impl Parts]) -> Result<Option<(Schema, String)>> {
    let (operation, children) = match tree {
        Expression::Table(index) => {
            let table = &tables[*index];
            return table
                .part_schema()
                .map(|schema| Ok((result_of(schema)?, table.part_name(0))))
                .transpose();
        }
        Expression::Join(operation, children) => (*operation, children),
    };

    let children = children.iter().map(|child| result_schema(child, tables)).collect::<Result<Vec<_>>>()?;
    let Some((first, first_name)) = children.iter().flatten().next().cloned() else { return Ok(None) };
    for (child, name) in children.iter().flatten() {
        let same_keys = Schema::new(first.key().clone(), child.value().clone());
        let wanted = if operation == Operation::Override { &first } else { &same_keys };
        wanted
            .check_matches(child)
            .and_then(|()| check_key_columns(&first, child))
            .map_err(|error| error.in_file(name))?;
        if operation == Operation::Override
            && first.value().layout().zip(child.value().layout()).is_some_and(|(ours, theirs)| ours != theirs)
        {
            let error = Error::new(
                ErrorKind::Mismatch,
                format!("its rows are stored in another way than those of {first_name}"),
            );
            return Err(error.hint("convert one of them first").in_file(name));
        }
    }
    let key = children
        .iter()
        .flatten()
        .fold(first.key().clone(), |key, (child, _)| common_class(&key, child.key()));
    if operation == Operation::Override {
        return Ok(Some((stored::note_key_class(first.with_key(key)), first_name)));
    }

    let slot = |child: &Option<(Schema, String)>| {
        child.as_ref().map_or_else(|| Class::named("NullWritable"), |(schema, _)| schema.value().clone())
    };
    let tuples =
        stored::note_key_class(Schema::new(key, TupleClass::of(children.iter().map(slot).collect())));
    let tuples = tuples.with_compression(first.compression().cloned().unwrap_or_default());
    Ok(Some((tuples.with_losses(first.losses()), first_name)))
}

/// Refuses keys of one class that are made of columns which cannot be meant to match.
fn check_key_columns(first: &Schema, other: &Schema) -> Result<()> {
    let columns = |schema: &Schema| -> Vec<Field> {
        let Type::Row(fields) = schema.value().data_type() else { return Vec::new() };
        stored::key_columns(schema)
            .iter()
            .filter_map(|name| Some(fields[find_column(&fields, name).ok()?].clone()))
            .collect()
    };
    let ours = columns(first);
    let theirs = columns(other);
    let has = |fields: &[Field], field: &Field| find_column(fields, field.name()).is_ok();
    for (our, their) in ours.iter().zip(&theirs) {
        let is_crossed =
            !our.name().eq_ignore_ascii_case(their.name()) && has(&ours, their) && has(&theirs, our);
        let is_time = |field: &Field| *field.data_type() == Type::Timestamp;
        if is_crossed || is_time(our) != is_time(their) {
            let error = Error::new(
                ErrorKind::Mismatch,
                format!("its key has {their} where the first source's has {our}"),
            );
            return Err(error.suggest("sort both by the same {key}, of the same types"));
        }
    }
    Ok(())
}

/// The joins, and the places of their tables.
#[derive(Clone)]
struct Tree {
    tree: Arc<Expression<usize>>,
    order: Order,
    key_class: Class,
    scratch: Scratch,
}

impl Tree {
    /// The tables come in `shares` in the order in which the tree names them.
    fn cursor(&self, tree: &Expression<usize>, shares: &mut impl Iterator<Item = Share>) -> Operand {
        match tree {
            Expression::Table(_) => Operand::Table(shares.next().expect("each table has a share")),
            Expression::Join(operation, children) => {
                let children = children.iter().map(|child| self.cursor(child, shares)).collect();
                let order = self.order.clone();
                Operand::Join(Box::new(Product::new(
                    *operation,
                    children,
                    order,
                    &self.key_class,
                    &self.scratch,
                )))
            }
        }
    }
}

impl Combine for Tree {
    const NEEDS_WHOLE_KEYS: bool = true;

    fn combine(&self, shares: Vec<Share>) -> impl Cursor + 'static {
        self.cursor(&self.tree, &mut shares.into_iter())
    }
}

struct Join<P> {
    schema: Arc<Schema>,
    tree: Tree,
    tables: Vec<P>,
    next_part: usize,
    has_strays: Arc<AtomicBool>,
}

impl<P: Parts> Join<P> {
    fn open_next_part(&mut self) -> Result<Option<Ranges<Tree>>> {
        let Tree { order, key_class, scratch, .. } = &self.tree;
        let place = (self.next_part, self.tables[0].part_count());
        if place.0 == place.1 {
            if self.has_strays.load(Relaxed) {
                pairing::check(std::mem::take(&mut self.tables), key_class, order, scratch.fresh())?;
            }
            return Ok(None);
        }
        self.next_part += 1;

        let feed = |table: &mut P| {
            let (Some(source), Some(schema)) = (table.open_part(place.0)?, table.part_schema()) else {
                return Ok(Feed::default());
            };
            let source = pairing::watch(restore_nulls(source), order.clone(), place, self.has_strays.clone());
            Ok(Feed::checked(source, crate::with_nulls(schema), order))
        };
        let feeds = self.tables.iter_mut().map(feed).collect::<Result<_>>()?;
        Ok(Some(Ranges::new(self.schema.clone(), feeds, order.clone(), self.tree.clone())))
    }
}

/// A table that is one source.
pub struct OnePart {
    schema: Arc<Schema>,
    source: Option<Box<dyn Source>>,
}

impl OnePart {
    pub fn new(source: Box<dyn Source>) -> Self {
        Self { schema: source.schema().clone(), source: Some(source) }
    }
}

impl Parts for OnePart {
    fn part_schema(&self) -> Option<&Arc<Schema>> {
        Some(&self.schema)
    }

    fn part_count(&self) -> usize {
        1
    }

    fn part_name(&self, _: usize) -> String {
        "a source".into()
    }

    fn open_part(&mut self, _: usize) -> Result<Option<Box<dyn Source>>> {
        Ok(self.source.take())
    }
}
