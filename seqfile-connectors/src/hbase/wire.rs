//! Thrift values as a tree, in which Thrift2's few messages are spelled without generated code.

use thrift::protocol::{
    TFieldIdentifier, TInputProtocol, TListIdentifier, TOutputProtocol, TStructIdentifier, TType,
};
use thrift::{ProtocolErrorKind, new_protocol_error};

/// Deeper than any reply of the gateway.
const MAX_DEPTH: usize = 16;

/// One Thrift value.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Bool(bool),
    I32(i32),
    I64(i64),
    Bytes(Vec<u8>),
    /// All the lists that we send hold structs.
    List(Vec<Item>),
    /// Fields by their number in `hbase.thrift`.
    Struct(Vec<(i16, Item)>),
    /// A field that is not set, or of a type that we never look at.
    Absent,
}

impl Item {
    pub fn of_fields<const N: usize>(fields: [(i16, Item); N]) -> Self {
        Self::Struct(fields.into())
    }

    pub fn of_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Bytes(bytes.into())
    }

    pub fn of_count(count: u32) -> Self {
        Self::I32(count.try_into().unwrap_or(i32::MAX))
    }

    pub fn field(&self, number: i16) -> &Item {
        let Self::Struct(fields) = self else { return &Self::Absent };
        fields.iter().find(|(id, _)| *id == number).map_or(&Self::Absent, |(_, item)| item)
    }

    /// Thrift2 leaves out what is empty, such as the start of the first region.
    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub fn items(&self) -> &[Item] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// At least as many bytes as the value takes in either protocol.
    pub fn size(&self) -> usize {
        match self {
            Self::Absent => 0,
            Self::Bool(_) | Self::I32(_) | Self::I64(_) => 10,
            Self::Bytes(bytes) => 5 + bytes.len(),
            Self::List(items) => 6 + items.iter().map(Self::size).sum::<usize>(),
            Self::Struct(fields) => 1 + fields.iter().map(|(_, item)| 3 + item.size()).sum::<usize>(),
        }
    }

    pub fn write(&self, output: &mut dyn TOutputProtocol) -> thrift::Result<()> {
        match self {
            Self::Absent => Ok(()),
            Self::Bool(flag) => output.write_bool(*flag),
            Self::I32(number) => output.write_i32(*number),
            Self::I64(number) => output.write_i64(*number),
            Self::Bytes(bytes) => output.write_bytes(bytes),
            Self::List(items) => {
                output.write_list_begin(&TListIdentifier::new(TType::Struct, items.len() as i32))?;
                items.iter().try_for_each(|item| item.write(output))?;
                output.write_list_end()
            }
            Self::Struct(fields) => {
                output.write_struct_begin(&TStructIdentifier::new(""))?;
                for (id, item) in fields {
                    let Some(field_type) = item.wire_type() else { continue };
                    output.write_field_begin(&TFieldIdentifier { name: None, field_type, id: Some(*id) })?;
                    item.write(output)?;
                    output.write_field_end()?;
                }
                output.write_field_stop()?;
                output.write_struct_end()
            }
        }
    }

    pub fn read_struct(input: &mut dyn TInputProtocol) -> thrift::Result<Self> {
        Self::read(input, TType::Struct, 0)
    }

    fn read(input: &mut dyn TInputProtocol, wire_type: TType, depth: usize) -> thrift::Result<Self> {
        if depth > MAX_DEPTH {
            return Err(new_protocol_error(ProtocolErrorKind::DepthLimit, "the reply is nested too deeply"));
        }

        Ok(match wire_type {
            TType::Bool => Self::Bool(input.read_bool()?),
            TType::I32 => Self::I32(input.read_i32()?),
            TType::I64 => Self::I64(input.read_i64()?),
            TType::String => Self::Bytes(input.read_bytes()?),
            TType::List => {
                let list = input.read_list_begin()?;
                let items = (0..list.size).map(|_| Self::read(input, list.element_type, depth + 1));
                let items = items.collect::<thrift::Result<_>>()?;
                input.read_list_end()?;
                Self::List(items)
            }
            TType::Struct => {
                let mut fields = Vec::new();
                input.read_struct_begin()?;
                while let TFieldIdentifier { id: Some(id), field_type, .. } = input.read_field_begin()?
                    && field_type != TType::Stop
                {
                    match Self::read(input, field_type, depth + 1)? {
                        Self::Absent => {}
                        item => fields.push((id, item)),
                    }
                    input.read_field_end()?;
                }
                input.read_struct_end()?;
                Self::Struct(fields)
            }
            other => input.skip(other).map(|()| Self::Absent)?,
        })
    }

    fn wire_type(&self) -> Option<TType> {
        Some(match self {
            Self::Absent => return None,
            Self::Bool(_) => TType::Bool,
            Self::I32(_) => TType::I32,
            Self::I64(_) => TType::I64,
            Self::Bytes(_) => TType::String,
            Self::List(_) => TType::List,
            Self::Struct(_) => TType::Struct,
        })
    }
}

#[cfg(test)]
mod tests {
    use thrift::protocol::{TCompactInputProtocol, TCompactOutputProtocol};

    use super::*;

    fn round_trip(item: &Item) -> thrift::Result<Item> {
        let mut bytes = Vec::new();
        item.write(&mut TCompactOutputProtocol::new(&mut bytes))?;
        assert!(bytes.len() <= item.size());
        Item::read_struct(&mut TCompactInputProtocol::new(&bytes[..]))
    }

    #[test]
    fn absent_fields_are_left_out() {
        let cell = Item::of_fields([(1, Item::of_bytes([0, 0xff])), (4, Item::I64(i64::MIN))]);
        let sent = [(1, Item::Bool(false)), (2, Item::Absent), (30, Item::List(vec![cell]))];

        let [first, _, last] = sent.clone();
        assert_eq!(round_trip(&Item::of_fields(sent)).unwrap(), Item::of_fields([first, last]));
    }

    #[test]
    fn deep_nesting_is_refused() {
        let deep = (0..=MAX_DEPTH).fold(Item::I32(0), |inner, _| Item::of_fields([(1, inner)]));
        assert!(round_trip(&deep).is_err());
    }
}
