//! Values as bytes.

use prost::encoding::encode_varint;

use super::*;

/// The bytes of a call of `method`, with a struct of its arguments.
pub fn call(method: &str, arguments: &Item, protocol: Protocol) -> Vec<u8> {
    let mut writer = Writer { protocol, out: Vec::new() };
    match protocol {
        Protocol::Binary => {
            writer.out.extend(BINARY_START.into_iter().chain([CALL]));
            writer.bytes(method.as_bytes());
            writer.count(0);
        }
        Protocol::Compact => {
            writer.out.extend([COMPACT_START, CALL << 5 | COMPACT_VERSION]);
            writer.count(0);
            writer.bytes(method.as_bytes());
        }
    }
    writer.item(arguments);
    writer.out
}

struct Writer {
    protocol: Protocol,
    out: Vec<u8>,
}

impl Writer {
    fn is_compact(&self) -> bool {
        self.protocol == Protocol::Compact
    }

    /// The items of an empty list count as structs.
    fn code(&self, item: Option<&Item>) -> u8 {
        let kind = match item {
            Some(Item::Bool(_)) => Kind::Bool,
            Some(Item::Int(bits, _)) => Kind::Int(*bits),
            Some(Item::Double(_)) => Kind::Double,
            Some(Item::Bytes(_)) => Kind::Bytes,
            Some(Item::Uuid(_)) => Kind::Uuid,
            Some(Item::List(_)) => Kind::List,
            Some(Item::Map(_)) => Kind::Map,
            Some(Item::Struct(_) | Item::Absent) | None => Kind::Struct,
        };
        self.protocol.codes().find(|(known, _)| *known == kind).map_or(STOP, |(_, code)| code)
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Absent => self.out.push(STOP),
            Item::Bool(false) if self.is_compact() => self.out.push(COMPACT_FALSE),
            Item::Bool(flag) => self.out.push(u8::from(*flag)),
            Item::Int(bits, number) => self.integer(*bits, *number),
            Item::Double(number) if self.is_compact() => self.out.extend(number.to_le_bytes()),
            Item::Double(number) => self.out.extend(number.to_be_bytes()),
            Item::Bytes(bytes) => self.bytes(bytes),
            Item::Uuid(bytes) => self.out.extend_from_slice(bytes),
            Item::List(items) => self.list(items),
            Item::Map(items) => self.map(items),
            Item::Struct(fields) => self.fields(fields),
        }
    }

    fn integer(&mut self, bits: u8, number: i64) {
        match self.is_compact() && bits > 8 {
            true => encode_varint((number << 1 ^ number >> 63) as u64, &mut self.out),
            false => self.out.extend(&number.to_be_bytes()[8 - usize::from(bits / 8)..]),
        }
    }

    fn count(&mut self, count: usize) {
        match self.is_compact() {
            true => encode_varint(count as u64, &mut self.out),
            false => self.integer(32, count as i64),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.out.extend_from_slice(bytes);
    }

    fn list(&mut self, items: &[Item]) {
        let code = self.code(items.first());
        self.out.push(if self.is_compact() { LONG_LIST << 4 | code } else { code });
        self.count(items.len());
        items.iter().for_each(|item| self.item(item));
    }

    fn map(&mut self, items: &[Item]) {
        let [key, value] = [0, 1].map(|place| self.code(items.get(place)));
        if self.is_compact() {
            self.count(items.len() / 2);
            self.out.extend((!items.is_empty()).then_some(key << 4 | value));
        } else {
            self.out.extend([key, value]);
            self.count(items.len() / 2);
        }
        items.iter().for_each(|item| self.item(item));
    }

    fn fields(&mut self, fields: &[(i16, Item)]) {
        for (id, item) in fields.iter().filter(|(_, item)| !matches!(item, Item::Absent)) {
            // In the compact protocol, such a field's value stands in place of its code.
            let is_flag = self.is_compact() && matches!(item, Item::Bool(_));
            if is_flag {
                self.item(item);
            } else {
                self.out.push(self.code(Some(item)));
            }
            self.integer(16, (*id).into());
            if !is_flag {
                self.item(item);
            }
        }
        self.out.push(STOP);
    }
}
