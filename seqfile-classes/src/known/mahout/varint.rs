//! Mahout's VarIntWritable and VarLongWritable, which are zigzag LEB128 and not Hadoop's vint.

use std::cmp::Ordering;

use seqfile_core::class::{DataInput, KeyOrder, Order, Serialization, unzigzag};
use seqfile_core::model::{Type, Value};
use seqfile_core::{Class, Error, Result};

use crate::known::read_leb;

pub(super) fn classes() -> Vec<Class> {
    let class = |name, width| Class::new(name, width).with_order(Order::new(width));
    vec![
        class("org.apache.mahout.math.VarIntWritable", Varint::Int),
        class("org.apache.mahout.math.VarLongWritable", Varint::Long),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Varint {
    Int,
    Long,
}

impl Varint {
    fn holds(self, number: i64) -> bool {
        self == Self::Long || i32::try_from(number).is_ok()
    }
}

impl Serialization for Varint {
    fn data_type(&self) -> Type {
        if *self == Self::Int { Type::Int32 } else { Type::Int64 }
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        match unzigzag(read_leb(input)?) {
            number if self.holds(number) => Ok(Value::Int(number)),
            number => Err(Error::corrupt(format!("{number} is too large for an int"))),
        }
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        match *value {
            Value::Int(number) if self.holds(number) => {
                prost::encoding::encode_varint(((number << 1) ^ (number >> 63)) as u64, out);
                Ok(())
            }
            _ => Err(value.mismatch(self.data_type())),
        }
    }
}

impl KeyOrder for Varint {
    fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        number(left).cmp(&number(right))
    }

    fn hash(&self, key: &[u8]) -> i32 {
        let number = number(key);
        (if *self == Self::Int { number } else { number ^ (number >> 32) }) as i32
    }
}

fn number(key: &[u8]) -> i64 {
    read_leb(&mut DataInput::new(key)).map_or(0, unzigzag)
}
