//! A Thrift struct as the row that its IDL describes.

use seqfile_core::class::utf8;
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::{Error, Result};

use super::idl::{Shape, Struct};
use crate::payload::budget::Budget;
use crate::payload::record_types::RecordTypes;
use crate::payload::{values, without_length};
use crate::spec::Content;
use crate::thrift::{Item, Protocol, read_struct};

pub(super) struct Typed {
    structs: Vec<Struct>,
    fields: Vec<Fields>,
    root: usize,
    data_type: Type,
    protocols: &'static [Protocol],
}

/// What the values of one record share.
#[derive(Clone, Copy)]
struct Reading<'r> {
    budget: &'r Budget,
    losses: &'r Losses,
    /// The column that is being read, unless it is the whole record.
    column: Option<&'r str>,
}

impl Typed {
    pub fn new(structs: Vec<Struct>, root: usize, protocols: &'static [Protocol]) -> Self {
        let fields_of = |place: usize, records: &mut RecordTypes<'_>| {
            let members = structs[place].members.iter();
            members.map(|member| Field::new(&member.name, type_of(&member.shape, records))).collect()
        };
        let mut records = RecordTypes::new(structs.len(), &fields_of);
        let data_type = records.of(root);
        let fields = records.into_fields();
        Self { structs, fields, root, data_type, protocols }
    }

    fn value<'a>(&self, item: Item<&'a [u8]>, shape: &Shape, reading: Reading<'_>) -> Result<Value<'a>> {
        Ok(match (item, shape) {
            (Item::Absent, _) => Value::Null,
            (Item::Bool(flag), Shape::Bool) => Value::Bool(flag),
            (Item::Int(bits, number), Shape::Int(wanted)) if bits == *wanted => Value::Int(number),
            (Item::Int(32, number), Shape::Enum(names)) => {
                values::string(names.get(&number).cloned().unwrap_or_else(|| number.to_string()))
            }
            (Item::Double(number), Shape::Double) => Value::Float64(number),
            (Item::Bytes(bytes), Shape::String) => values::string(utf8(bytes)?),
            (Item::Bytes(bytes), Shape::Binary) => Value::Bytes(bytes.into()),
            (Item::Uuid(bytes), Shape::Uuid) => values::uuid(bytes),
            (Item::List(items), Shape::List(shape)) => Value::List(
                items.into_iter().map(|item| self.value(item, shape, reading)).collect::<Result<_>>()?,
            ),
            (Item::Map(items), Shape::Map(key, value)) => {
                let items = items.into_iter().zip([key, value].into_iter().cycle());
                values::map_in_turn(
                    items.map(|(item, shape)| self.value(item, shape, reading)).collect::<Result<_>>()?,
                )?
            }
            (Item::Struct(stored), Shape::Struct(place)) => self.row(stored, *place, reading)?,
            _ => return Err(Error::corrupt("it is stored with another type than the IDL gives it")),
        })
    }

    fn row<'a>(
        &self,
        stored: Vec<(i16, Item<&'a [u8]>)>,
        place: usize,
        reading: Reading<'_>,
    ) -> Result<Value<'a>> {
        let Struct { name, members } = &self.structs[place];
        reading.budget.parts(members.len())?;
        let mut values = vec![Value::Null; members.len()];
        for (id, item) in stored {
            let Some(index) = members.iter().position(|member| member.id == i64::from(id)) else {
                let cause = format_args!("the struct {name} has an extra field, number {id}");
                reading.losses.report(LossKind::Extra, reading.column.unwrap_or(&format!("#{id}")), cause)?;
                continue;
            };
            let member = &members[index];
            values[index] = self
                .value(
                    item,
                    &member.shape,
                    Reading { column: reading.column.or(Some(&member.name)), ..reading },
                )
                .map_err(|error| error.context(format_args!("field {}", member.name)))?;
        }

        Ok(Value::Row(self.fields[place].clone(), values))
    }
}

fn type_of(shape: &Shape, records: &mut RecordTypes<'_>) -> Type {
    match shape {
        Shape::Bool => Type::Bool,
        Shape::Int(8) => Type::Int8,
        Shape::Int(16) => Type::Int16,
        Shape::Int(32) => Type::Int32,
        Shape::Int(_) => Type::Int64,
        Shape::Double => Type::Float64,
        Shape::String | Shape::Uuid | Shape::Enum(_) => Type::String,
        Shape::Binary => Type::Bytes,
        Shape::List(item) => Type::list(type_of(item, records)),
        Shape::Map(key, value) => Type::map(type_of(key, records), type_of(value, records)),
        Shape::Struct(place) => records.of(*place),
        Shape::Named(_) => Type::Any,
    }
}

impl Content for Typed {
    fn data_type(&self) -> Type {
        self.data_type.clone()
    }

    /// Nothing marks the protocol. The right one ends at the last byte.
    fn decode<'a>(&self, content: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        let read = |protocol| read_struct(without_length(content), protocol);
        let item = self.protocols[1..].iter().fold(read(self.protocols[0]), |first, &next| {
            first.or_else(|error| read(next).map_err(|other| error.hint(other.message())))
        });
        self.value(
            item?,
            &Shape::Struct(self.root),
            Reading { budget: &Budget::new(content), losses, column: None },
        )
    }
}
