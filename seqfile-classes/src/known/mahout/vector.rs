//! Mahout's vectors. A dense vector has no `indices`.

use std::sync::LazyLock;

use seqfile_core::class::DataInput;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::{Class, Error, Result};

use crate::known::{fields, read_leb, row_class};

const DENSE: u8 = 1;
const IN_INDEX_ORDER: u8 = 2;
const NAMED: u8 = 4;
const SINGLE_PRECISION: u8 = 8;

static VECTOR: LazyLock<Fields> = LazyLock::new(|| {
    fields([
        ("name", Type::String),
        ("size", Type::Int64),
        ("indices", Type::list(Type::Int64)),
        ("values", Type::list(Type::Float64)),
    ])
});

pub(super) fn classes() -> Vec<Class> {
    let vector = ("vector", data_type());
    let weight = ("weight", Type::Float64);
    let properties = ("properties", Type::map(Type::String, Type::String));
    let clustering = |name: &str| format!("org.apache.mahout.clustering.classify.{name}");
    vec![
        row_class("org.apache.mahout.math.VectorWritable", &VECTOR, |input| {
            Vector::read(input).map(Vector::into_values)
        }),
        row_class(
            &clustering("WeightedVectorWritable"),
            &fields([vector.clone(), weight.clone()]),
            read_weighted,
        ),
        row_class(
            &clustering("WeightedPropertyVectorWritable"),
            &fields([vector, weight, properties]),
            |input| {
                let mut values = read_weighted(input)?;
                values.push(Value::Map(
                    input.list(|input| Ok((Value::String(input.utf()?), Value::String(input.utf()?))))?,
                ));
                Ok(values)
            },
        ),
    ]
}

pub(super) fn data_type() -> Type {
    Type::Row(VECTOR.clone())
}

fn read_weighted<'a>(input: &mut DataInput<'a>) -> Result<Vec<Value<'a>>> {
    Ok(vec![Vector::read(input)?.into_row(), Value::Float64(input.f64()?)])
}

pub(super) struct Vector<'a> {
    name: Value<'a>,
    size: i64,
    is_dense: bool,
    /// Each index and number, in stored order.
    cells: Vec<(i64, f64)>,
}

impl<'a> Vector<'a> {
    pub fn read(input: &mut DataInput<'a>) -> Result<Self> {
        let flags = input.u8()?;
        let size = read_leb(input)? as i64;
        Self::read_contents(input, flags, size)
    }

    /// Reads what follows the flags and the size, which the rows of a matrix share.
    pub fn read_contents(input: &mut DataInput<'a>, flags: u8, size: i64) -> Result<Self> {
        if flags >= 16 {
            return Err(Error::corrupt(format!("the vector has the unknown flags {flags:#x}")));
        }
        let is_dense = flags & DENSE != 0;
        let count = if is_dense { size } else { read_leb(input)? as i64 };

        let mut cells = Vec::new();
        let mut index = 0_i64;
        for place in 0..input.count(count)? {
            index = match flags & IN_INDEX_ORDER {
                _ if is_dense => place as i64,
                0 => read_leb(input)? as i64,
                _ => index.wrapping_add(read_leb(input)? as i64),
            };
            cells.push((
                index,
                if flags & SINGLE_PRECISION == 0 { input.f64()? } else { input.f32()?.into() },
            ));
        }

        let name = if flags & NAMED == 0 { Value::Null } else { Value::String(input.utf()?) };
        Ok(Self { name, size, is_dense, cells })
    }

    pub fn in_index_order(mut self) -> Self {
        self.cells.sort_by_key(|&(index, _)| index);
        self
    }

    pub fn into_row(self) -> Value<'a> {
        Value::Row(VECTOR.clone(), self.into_values())
    }

    fn into_values(self) -> Vec<Value<'a>> {
        let indices = || Value::List(self.cells.iter().map(|&(index, _)| Value::Int(index)).collect());
        let indices = if self.is_dense { Value::Null } else { indices() };
        let numbers = self.cells.iter().map(|&(_, number)| Value::Float64(number));
        vec![self.name, Value::Int(self.size), indices, Value::List(numbers.collect())]
    }
}
