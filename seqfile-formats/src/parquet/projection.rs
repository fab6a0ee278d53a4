//! A file of an Iceberg or Delta table, as the columns that the table has now.
//!
//! Since the file was written, columns and their fields may have been added, dropped, renamed, moved or widened.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, ListArray, MapArray, NullArray, StringArray, StructArray};
use arrow_schema::{DataType, Field as ArrowField, FieldRef, Fields as ArrowFields};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use seqfile_core::model::{Field, Fields, Type};
use seqfile_core::{Error, Result};
use seqfile_table::scan::{Bounds, Condition, Scan};
use seqfile_table::{Projection, TableField, array};

/// For each of some wanted fields, the place of the stored one, and what is to be done to it.
type Picks = Vec<Option<(usize, Change)>>;

#[derive(Debug)]
enum Change {
    /// Importing the array does all that is needed.
    None,
    ToDouble,
    ToDecimal(DataType),
    ToUuidText,
    Struct(Picks),
    List(Box<Change>),
    Map(Box<Change>, Box<Change>),
}

/// A projection, paired with the columns of one file.
#[derive(Debug)]
pub(super) struct Pairing {
    pub fields: Fields,
    picks: Picks,
    scan: Scan,
}

impl Pairing {
    pub fn new(projection: &Projection, stored: &ArrowFields, scan: &Scan) -> Result<Self> {
        let columns = &projection.columns;
        let by_id = stored.iter().any(|field| id_of(field).is_some())
            && columns.iter().all(|column| column.id.is_some());
        if !by_id && columns.iter().all(|column| column.stored_names.is_empty()) {
            return Err(Error::unsupported("the file has no field ids, and its table has no name mapping"));
        }
        let picks = pick_all(columns, stored, by_id)?;
        let is_missing = |(column, pick): &(&TableField, &Option<_>)| {
            pick.is_none() && projection.required.contains(&column.name)
        };
        if let Some((column, _)) = columns.iter().zip(&picks).find(is_missing) {
            let cause = format!(
                "the column {} is only in the partition values of some of the table's files",
                column.name
            );
            return Err(Error::unsupported(cause).hint("have Spark rewrite the table's data files"));
        }
        Ok(Self { fields: TableField::plain(columns), picks, scan: scan.clone() })
    }

    /// For each of the table's columns, its place in the file.
    pub fn places(&self) -> Vec<Option<usize>> {
        self.picks.iter().map(|pick| pick.as_ref().map(|(place, _)| *place)).collect()
    }

    /// The places in the file of the columns that the scan wants, in rising order.
    pub fn wanted(&self) -> Vec<usize> {
        let paired = self.fields.iter().zip(self.places());
        let mut places: Vec<_> =
            paired.filter(|(field, _)| self.scan.wants(field)).filter_map(|(_, place)| place).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The table's columns, from those of the file that were read.
    pub fn columns(&self, stored: &[Option<ArrayRef>]) -> Vec<Option<ArrayRef>> {
        let column = |pick: &Option<(usize, Change)>| {
            let (place, change) = pick.as_ref()?;
            Some(change.apply(stored[*place].as_ref()?))
        };
        self.picks.iter().map(column).collect()
    }
}

/// A file's statistics speak for a column of the table only where the two have one type.
impl Condition for Pairing {
    fn may_hold(&self, stored: &[Field], bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool {
        self.scan.may_want(&self.fields, &|column| {
            let (place, _) = self.picks[column].as_ref()?;
            bounds(*place).filter(|_| stored[*place].data_type() == self.fields[column].data_type())
        })
    }
}

fn id_of(field: &ArrowField) -> Option<i32> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)?.parse().ok()
}

fn pick_all(wanted: &[TableField], stored: &ArrowFields, by_id: bool) -> Result<Picks> {
    let mut picks = Vec::new();
    for field in wanted {
        let place = if by_id {
            stored.iter().position(|own| id_of(own) == field.id)
        } else {
            place_by_name(field, stored)
        };
        let pick = place.map(|place| Ok((place, Change::between(&stored[place], field, by_id)?)));
        picks.push(
            pick.transpose().map_err(|error: Error| error.context(format_args!("column {}", field.name)))?,
        );
    }
    Ok(picks)
}

fn place_by_name(field: &TableField, stored: &ArrowFields) -> Option<usize> {
    let names = &field.stored_names;
    let is_alike = |own: &FieldRef| names.iter().any(|name| name.to_lowercase() == own.name().to_lowercase());
    // Only Delta, which has no ids, takes names in any letter case.
    let in_any_case = || stored.iter().position(is_alike).filter(|_| field.id.is_none());
    stored.iter().position(|own| names.contains(own.name())).or_else(in_any_case)
}

impl Change {
    fn between(stored: &FieldRef, wanted: &TableField, by_id: bool) -> Result<Self> {
        let part = |stored: &FieldRef, place: usize| {
            Self::between(stored, &wanted.parts[place], by_id).map(Box::new)
        };
        Ok(match (stored.data_type(), &wanted.data_type) {
            (DataType::Struct(fields), Type::Row(_)) => Self::Struct(pick_all(&wanted.parts, fields, by_id)?),
            (DataType::List(item), Type::List(_)) => Self::List(part(item, 0)?),
            (DataType::Map(entries, _), Type::Map(..))
                if let DataType::Struct(pair) = entries.data_type()
                    && let [key, value] = &pair[..] =>
            {
                Self::Map(part(key, 0)?, part(value, 1)?)
            }
            (DataType::FixedSizeBinary(16), Type::String) => Self::ToUuidText,
            _ => Self::between_scalars(stored, &wanted.data_type)?,
        })
    }

    fn between_scalars(stored: &FieldRef, wanted: &Type) -> Result<Self> {
        let imported = array::imported_fields(&[stored.clone()].into())?;
        Ok(match (imported[0].data_type(), wanted) {
            (own, _) if own == wanted || *own == Type::Null || own.is_integer() && wanted.is_integer() => {
                Self::None
            }
            // An INT96 does not say which of the two it is.
            (Type::Timestamp | Type::Instant, Type::Timestamp | Type::Instant) => Self::None,
            (Type::Float32, Type::Float64) => Self::ToDouble,
            (Type::Decimal { precision, scale }, Type::Decimal { precision: wider, scale: same })
                if precision < wider
                    && scale == same
                    && matches!(stored.data_type(), DataType::Decimal128(..)) =>
            {
                Self::ToDecimal(array::arrow_type(wanted))
            }
            (own, _) => {
                return Err(Error::unsupported(format!(
                    "the file holds {own}, which is not read as the table's {wanted}"
                )));
            }
        })
    }

    fn apply(&self, stored: &ArrayRef) -> ArrayRef {
        let nulls = stored.nulls().cloned();
        let field_for = |array: &ArrayRef, is_nullable| {
            Arc::new(ArrowField::new("", array.data_type().clone(), is_nullable))
        };
        match self {
            Self::None => stored.clone(),
            Self::ToDouble => {
                Arc::new(stored.as_primitive::<Float32Type>().unary::<_, Float64Type>(f64::from))
            }
            Self::ToDecimal(wider) => {
                Arc::new(stored.as_primitive::<Decimal128Type>().clone().with_data_type(wider.clone()))
            }
            Self::ToUuidText => Arc::new(
                stored
                    .as_fixed_size_binary()
                    .iter()
                    .map(|bytes| bytes.map(uuid_text))
                    .collect::<StringArray>(),
            ),
            Self::Struct(picks) => {
                let child = |pick: &Option<(usize, Self)>| match pick {
                    Some((place, change)) => change.apply(stored.as_struct().column(*place)),
                    None => Arc::new(NullArray::new(stored.len())),
                };
                let children: Vec<_> = picks.iter().map(child).collect();
                Arc::new(StructArray::new(
                    children.iter().map(|child| field_for(child, true)).collect(),
                    children,
                    nulls,
                ))
            }
            Self::List(change) => {
                let list = stored.as_list::<i32>();
                let items = change.apply(list.values());
                Arc::new(ListArray::new(field_for(&items, true), list.offsets().clone(), items, nulls))
            }
            Self::Map(key_change, value_change) => {
                let map = stored.as_map();
                let keys = key_change.apply(map.keys());
                let values = value_change.apply(map.values());
                let pair = [field_for(&keys, false), field_for(&values, true)];
                let entries = StructArray::new(pair.into(), vec![keys, values], None);
                let field = Arc::new(ArrowField::new("", entries.data_type().clone(), false));
                Arc::new(MapArray::new(field, map.offsets().clone(), entries, nulls, false))
            }
        }
    }
}

fn uuid_text(bytes: &[u8]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|range| const_hex::encode(&bytes[range])).join("-")
}
