//! Thrift's binary and compact protocols, as far as the bytes describe themselves.
//!
//! Values are trees, so stored messages, Hive's metastore and HBase's gateway all do without generated code.

mod read;
mod write;

use std::borrow::Cow;

pub use read::{read_reply, read_struct};
pub use write::call;

/// A way to spell values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// TBinaryProtocol.
    Binary,
    /// TCompactProtocol.
    Compact,
}

/// A value, whose bytes are held in a `B`. Asking one for what it is not gives nothing, as for a field that is not set.
#[derive(Debug, Clone, PartialEq)]
pub enum Item<B = Vec<u8>> {
    /// A field that is not set, or a stored message of no bytes.
    Absent,
    /// True or false.
    Bool(bool),
    /// How many bits it has, and the number.
    Int(u8, i64),
    /// A double.
    Double(f64),
    /// A string or a binary.
    Bytes(B),
    /// Sixteen bytes.
    Uuid(B),
    /// A list or a set.
    List(Vec<Self>),
    /// Keys and values in turn.
    Map(Vec<Self>),
    /// Fields by their ids.
    Struct(Vec<(i16, Self)>),
}

/// What a server sends back.
#[derive(Debug)]
pub enum Reply {
    /// A struct with the result in field 0, or else one of the method's own exceptions.
    Answer(Item),
    /// The server has no such method.
    UnknownMethod,
    /// The server did not run the method, for this reason.
    Refusal(String),
    /// It starts with this byte, and is no reply to the call.
    Foreign(u8),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Int(u8),
    Double,
    Bytes,
    Uuid,
    List,
    Map,
    Struct,
}

const STOP: u8 = 0;
const COMPACT_TRUE: u8 = 1;
const COMPACT_FALSE: u8 = 2;
/// In the compact protocol, a list of this many items or more has its count apart.
const LONG_LIST: u8 = 15;

/// Each kind with its code in the binary protocol, and in the compact one. A set reads as a list.
const CODES: [(Kind, u8, u8); 13] = [
    (Kind::Bytes, 11, 8),
    (Kind::Struct, 12, 12),
    (Kind::Int(64), 10, 6),
    (Kind::Int(32), 8, 5),
    (Kind::List, 15, 9),
    (Kind::Bool, 2, COMPACT_TRUE),
    (Kind::Bool, 2, COMPACT_FALSE),
    (Kind::Int(8), 3, 3),
    (Kind::Int(16), 6, 4),
    (Kind::Double, 4, 7),
    (Kind::List, 14, 10),
    (Kind::Map, 13, 11),
    (Kind::Uuid, 16, 13),
];

/// How a call or a reply starts.
const BINARY_START: [u8; 3] = [0x80, 1, 0];
const COMPACT_START: u8 = 0x82;
const COMPACT_VERSION: u8 = 1;
const CALL: u8 = 1;
const REPLY: u8 = 2;
const EXCEPTION: u8 = 3;

impl Protocol {
    fn codes(self) -> impl Iterator<Item = (Kind, u8)> {
        CODES
            .into_iter()
            .map(move |(kind, binary, compact)| (kind, if self == Self::Binary { binary } else { compact }))
    }
}

impl Item {
    /// An `i16`.
    pub fn i16(number: i16) -> Self {
        Self::Int(16, number.into())
    }

    /// An `i32`.
    pub const fn i32(number: i32) -> Self {
        Self::Int(32, number as i64)
    }

    /// An `i64`.
    pub fn i64(number: i64) -> Self {
        Self::Int(64, number)
    }

    /// An `i32`, or the greatest if `count` is more.
    pub fn of_count(count: u32) -> Self {
        Self::i32(count.try_into().unwrap_or(i32::MAX))
    }

    /// A string or a binary.
    pub fn of_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Bytes(bytes.into())
    }

    /// A struct. Its fields that are [`Absent`](Self::Absent) are not sent.
    pub fn of_fields<const N: usize>(fields: [(i16, Self); N]) -> Self {
        Self::Struct(fields.into())
    }

    /// A struct whose fields have the ids 1, 2 and so on.
    pub fn of(fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Struct((1..).zip(fields).collect())
    }

    /// A field of a struct.
    pub fn field(&self, id: i16) -> &Self {
        let Self::Struct(fields) = self else { return &Self::Absent };
        fields.iter().find(|(own, _)| *own == id).map_or(&Self::Absent, |(_, item)| item)
    }

    /// The bytes of a string or a binary.
    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    /// The text of a string.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// An integer of any size.
    pub fn number(&self) -> Option<i64> {
        if let Self::Int(_, number) = self { Some(*number) } else { None }
    }

    /// The items of a list.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The keys of a map, each with its value.
    pub fn pairs(&self) -> &[[Self; 2]] {
        if let Self::Map(items) = self { items.as_chunks().0 } else { &[] }
    }

    /// At least as many bytes as the value takes in either protocol.
    pub fn size(&self) -> usize {
        match self {
            Self::Absent => 0,
            Self::Bool(_) | Self::Int(..) | Self::Double(_) => 10,
            Self::Bytes(bytes) | Self::Uuid(bytes) => 5 + bytes.len(),
            Self::List(items) | Self::Map(items) => 6 + items.iter().map(Self::size).sum::<usize>(),
            Self::Struct(fields) => 1 + fields.iter().map(|(_, item)| 4 + item.size()).sum::<usize>(),
        }
    }
}
