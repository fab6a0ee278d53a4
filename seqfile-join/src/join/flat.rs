//! A join's tuples as the rows of one table: the key's columns once, and then each source's other columns.

use seqfile_classes::spec::stored;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::stream::Source;
use seqfile_core::{Record, Result, Schema};
use seqfile_table::key::Key;
use seqfile_table::{Rows, Table, find_column};

use super::{Expression, Operation};
use crate::Parts;

pub struct Plan {
    sides: Vec<Side>,
    /// Whether the key's columns are taken from the rows, which have them in their own types.
    rows_have_keys: bool,
    key_width: usize,
    rows: Rows,
}

/// One source in the tuple.
struct Side {
    name: String,
    /// The slot that holds it in each tuple on the way down.
    path: Vec<usize>,
    fields: Vec<Field>,
    is_row: bool,
    /// The places of the columns that its key copies.
    key_places: Vec<usize>,
}

impl Side {
    fn all(tree: &Expression<usize>, tables: &[impl Parts], path: Vec<usize>) -> Vec<Self> {
        match tree {
            Expression::Table(index) => tables[*index]
                .part_schema()
                .map(|schema| Self::new(tables[*index].part_name(0), path, schema))
                .into_iter()
                .collect(),
            // Its values are those of one of its sources, which are all alike.
            Expression::Join(Operation::Override, children) => children
                .iter()
                .map(|child| Self::all(child, tables, path.clone()))
                .find(|sides| !sides.is_empty())
                .unwrap_or_default(),
            Expression::Join(_, children) => children
                .iter()
                .enumerate()
                .flat_map(|(slot, child)| Self::all(child, tables, [&path[..], &[slot]].concat()))
                .collect(),
        }
    }

    fn new(name: String, path: Vec<usize>, schema: &Schema) -> Self {
        let (fields, is_row) = match schema.value().data_type() {
            Type::Row(fields) => (fields.to_vec(), true),
            Type::Null => (Vec::new(), false),
            other => (vec![Field::new("value", other)], false),
        };
        let key_places = stored::key_columns(schema)
            .iter()
            .map(|name| find_column(&fields, name))
            .collect::<Result<_>>()
            .unwrap_or_default();
        Self { name, path, fields, is_row, key_places }
    }

    fn other_places(&self) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(|place| !self.key_places.contains(place))
    }

    /// Its columns in `tuple`, unless it is absent.
    fn values<'t, 'a>(&self, tuple: &'t Value<'a>) -> Option<&'t [Value<'a>]> {
        let inside =
            |value: &'t Value<'a>| if let Value::Row(_, values) = value { Some(&values[..]) } else { None };
        let own = self.path.iter().try_fold(tuple, |value, &slot| inside(value)?.get(slot))?;
        if self.is_row { inside(own) } else { Some(std::slice::from_ref(own)) }
    }
}

impl Plan {
    /// For the join of `tables`, whose tuples are of `schema`.
    pub fn new(tree: &Expression<usize>, tables: &[impl Parts], schema: &Schema) -> Result<Self> {
        let sides = Side::all(tree, tables, Vec::new());
        let from_rows = key_fields_of_rows(&sides);
        let rows_have_keys = from_rows.is_some();
        let mut fields = from_rows.unwrap_or_else(|| {
            let named = sides.iter().find_map(|side| {
                if let [place] = side.key_places[..] { Some(side.fields[place].name()) } else { None }
            });
            vec![Field::new(named.unwrap_or("key"), schema.key().data_type())]
        });
        let key_width = fields.len();

        for (number, side) in (1..).zip(&sides) {
            for field in side.other_places().map(|place| &side.fields[place]) {
                let mut name = field.name().to_owned();
                while fields.iter().any(|taken| taken.name().eq_ignore_ascii_case(&name)) {
                    name = format!("{name}_{number}");
                }
                if name != field.name() {
                    log::warn!(
                        "{}: its column {} is named {name}, since that name is taken",
                        side.name,
                        field.name()
                    );
                }
                fields.push(Field::new(name, field.data_type().clone()));
            }
        }
        let fields = fields.into();
        let key = Key::of_places(&fields, (0..key_width).collect());
        Ok(Self { sides, rows_have_keys, key_width, rows: Rows::under(fields, Some(key))?.made_from(schema) })
    }

    pub fn apply(self, tuples: Box<dyn Source>) -> Table {
        self.rows.clone().table_of_records(tuples, move |record| self.row(record))
    }

    fn row<'a>(&self, record: Record<'a>) -> Result<Vec<Value<'a>>> {
        let (key, tuple) = record.decode()?;
        let mut row = match self
            .sides
            .iter()
            .find_map(|side| Some((side, side.values(&tuple)?)))
            .filter(|_| self.rows_have_keys)
        {
            Some((side, values)) => side
                .key_places
                .iter()
                .zip(self.rows.fields().iter())
                .map(|(&place, field)| values[place].clone().widen(field.data_type()))
                .collect(),
            None => vec![key; self.key_width],
        };
        for side in &self.sides {
            let values = side.values(&tuple);
            row.extend(
                side.other_places().map(|place| values.map_or(Value::Null, |values| values[place].clone())),
            );
        }
        Ok(row)
    }
}

/// The key's columns under the first source's names, if every source has them, in types that go together.
fn key_fields_of_rows(sides: &[Side]) -> Option<Vec<Field>> {
    let first = sides.first().filter(|first| !first.key_places.is_empty())?;
    let column = |(index, &place): (usize, &usize)| {
        let widen =
            |wider: Type, side: &Side| wider.widen(side.fields[*side.key_places.get(index)?].data_type());
        Some(Field::new(first.fields[place].name(), sides.iter().try_fold(Type::Null, widen)?))
    };
    first.key_places.iter().enumerate().map(column).collect()
}
