//! The values that options take, and how each is read from what a front end gives.

use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

use seqfile_core::seq::Layout;
use seqfile_core::{Codec, Error, Result, Split};
use seqfile_table::ColumnNames;

use super::{Declaration, Given, Kind};
use crate::{Encoding, Format};

/// The field of an option.
pub trait Slot: Debug {
    /// Takes what a front end gives.
    fn set(&mut self, option: &Declaration, given: &Given) -> Result<()>;

    /// Goes back to the default.
    fn unset(&mut self);

    /// Whether it differs from the default.
    fn is_set(&self) -> bool;

    /// The value as text. Its digests are stored, so a spelling must never change.
    fn spelled(&self) -> String;
}

/// The value of an option that may be left out.
pub trait OptionValue: Debug + Sized {
    /// How front ends take it.
    const KIND: Kind;

    /// The value that a front end gives.
    fn read(option: &Declaration, given: &Given) -> Result<Self>;

    /// See [`Slot::spelled`].
    fn spelled(&self) -> String;
}

/// The value of an option that always has one: a switch or a list.
pub trait PlainValue: Slot {
    /// How front ends take it.
    const KIND: Kind;
}

impl Given {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Typed(text) => unescape(text.as_encoded_bytes()),
            Self::Exact(bytes) => bytes.clone(),
            Self::On | Self::Pair(..) => Vec::new(),
        }
    }

    /// The value as text.
    pub fn text(&self) -> Result<&str> {
        let text = match self {
            Self::Typed(text) => text.to_str(),
            Self::Exact(bytes) => str::from_utf8(bytes).ok(),
            Self::On | Self::Pair(..) => None,
        };
        text.ok_or_else(|| Error::usage("expected text in UTF-8"))
    }

    fn path(&self) -> Result<PathBuf> {
        if let Self::Typed(path) = self { Ok(path.into()) } else { self.text().map(PathBuf::from) }
    }

    fn number<T: TryFrom<i128>>(&self, option: &Declaration) -> Result<T> {
        let number = match self {
            Self::Typed(_) if option.value_name == "SIZE" => size(self.text()?)?.into(),
            _ => self.text()?.parse().map_err(|_| Error::usage("expected a whole number"))?,
        };
        T::try_from(number).map_err(|_| Error::usage("the number is out of range"))
    }

    fn byte(&self) -> Result<u8> {
        match self.bytes()[..] {
            [byte] => Ok(byte),
            _ => Err(Error::usage(r"expected one byte, such as , or \t or \001")),
        }
    }

    fn marker(&self) -> Result<[u8; 16]> {
        match self {
            Self::Exact(bytes) => bytes[..].try_into().map_err(|_| Error::usage("expected 16 bytes")),
            _ => const_hex::decode_to_array(self.text()?).map_err(|_| Error::usage("expected 32 hex digits")),
        }
    }

    fn pair(&self) -> Result<(String, String)> {
        let (key, value) = match self {
            Self::Pair(key, value) => (&**key, &**value),
            _ => self.text()?.split_once('=').ok_or_else(|| Error::usage("expected KEY=VALUE"))?,
        };
        Ok((key.into(), value.into()))
    }
}

macro_rules! option_values {
    ($($kind:ident: $($type:ty),* => $read:expr, $spell:expr;)*) => {$($(
        impl OptionValue for $type {
            const KIND: Kind = Kind::$kind;

            fn read(option: &Declaration, given: &Given) -> Result<Self> {
                let read: fn(&Declaration, &Given) -> Result<Self> = $read;
                read(option, given)
            }

            fn spelled(&self) -> String {
                let spell: fn(&Self) -> String = $spell;
                spell(self)
            }
        }
    )*)*};
}

option_values! {
    Number: i32, u32, u64, usize => |option, given| given.number(option), Self::to_string;
    Number: Duration => |_, given| seconds(given.text()?), |time| time.as_nanos().to_string();
    Text: String, ColumnNames => |_, given| Ok(given.text()?.into()), Self::to_string;
    Text: Format, Layout, Encoding => |_, given| given.text()?.parse(), Self::to_string;
    Text: Codec => |_, given| given.text()?.parse(), |codec| codec.class_name().into();
    Range: Split => |_, given| given.text()?.parse(), Self::to_string;
    Bytes: Vec<u8> => |_, given| Ok(given.bytes()), |bytes| joined(bytes.iter().map(u8::to_string));
    Bytes: u8 => |_, given| given.byte(), Self::to_string;
    Marker: [u8; 16] => |_, given| given.marker(), |bytes| const_hex::encode(bytes);
    Path: PathBuf => |_, given| given.path(), |path| path.display().to_string();
    Pairs: (String, String) => |_, given| given.pair(), |(key, value)| format!("{key}\0{value}");
}

fn joined(texts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(texts).join("\0")
}

impl<T: OptionValue> Slot for Option<T> {
    fn set(&mut self, option: &Declaration, given: &Given) -> Result<()> {
        T::read(option, given).map(|value| *self = Some(value))
    }

    fn unset(&mut self) {
        *self = None;
    }

    fn is_set(&self) -> bool {
        self.is_some()
    }

    fn spelled(&self) -> String {
        self.as_ref().map(T::spelled).unwrap_or_default()
    }
}

impl<T: OptionValue> Slot for Vec<T> {
    fn set(&mut self, option: &Declaration, given: &Given) -> Result<()> {
        T::read(option, given).map(|value| self.push(value))
    }

    fn unset(&mut self) {
        self.clear();
    }

    fn is_set(&self) -> bool {
        !self.is_empty()
    }

    fn spelled(&self) -> String {
        joined(self.iter().map(T::spelled))
    }
}

impl Slot for bool {
    fn set(&mut self, _: &Declaration, _: &Given) -> Result<()> {
        *self = true;
        Ok(())
    }

    fn unset(&mut self) {
        *self = false;
    }

    fn is_set(&self) -> bool {
        *self
    }

    fn spelled(&self) -> String {
        self.to_string()
    }
}

impl PlainValue for bool {
    const KIND: Kind = Kind::Switch;
}

impl PlainValue for Vec<PathBuf> {
    const KIND: Kind = Kind::Paths;
}

impl PlainValue for Vec<(String, String)> {
    const KIND: Kind = Kind::Pairs;
}

/// The bytes of typed text, in which `\t`, `\n`, `\r`, `\\`, `\001` and `\x01` each stand for one.
pub fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let [first, after @ ..] = text {
        let (byte, after) =
            Some(after).filter(|_| *first == b'\\').and_then(escaped).unwrap_or((*first, after));
        bytes.push(byte);
        text = after;
    }
    bytes
}

/// The byte that the text after a backslash starts with, and the rest.
fn escaped(text: &[u8]) -> Option<(u8, &[u8])> {
    let number = |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    match text {
        [b't', rest @ ..] => Some((b'\t', rest)),
        [b'n', rest @ ..] => Some((b'\n', rest)),
        [b'r', rest @ ..] => Some((b'\r', rest)),
        [b'\\', rest @ ..] => Some((b'\\', rest)),
        [b'x', high, low, rest @ ..] => Some((number(&[*high, *low], 16)?, rest)),
        [b'0'..=b'3', b'0'..=b'7', b'0'..=b'7', rest @ ..] => Some((number(&text[..3], 8)?, rest)),
        [b'0', rest @ ..] => Some((0, rest)),
        _ => None,
    }
}

/// A number of bytes above 0, with an optional binary unit.
pub fn size(text: &str) -> Result<u64> {
    let (digits, unit) =
        text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.trim().to_ascii_lowercase();
    let is_unit = |prefix: &&str| ["", "b", "ib"].iter().any(|suffix| format!("{prefix}{suffix}") == unit);
    let power = ["", "k", "m", "g", "t"].iter().position(is_unit).zip(digits.parse::<u64>().ok());
    let size =
        power.and_then(|(power, number)| number.checked_mul(1 << (10 * power))).filter(|&size| size > 0);
    size.ok_or_else(|| Error::usage("expected a size above 0, such as 4096, 64K or 128MiB"))
}

/// A time in seconds, such as `10` or `0.5`.
pub fn seconds(text: &str) -> Result<Duration> {
    let number = text.parse().ok().filter(|number| (0.001..=1e6).contains(number));
    number
        .map(Duration::from_secs_f64)
        .ok_or_else(|| Error::usage("it must be from 0.001 to 1000000 seconds"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_from_their_escapes() {
        let mut random = fastrand::Rng::with_seed(17);
        for _ in 0..500 {
            let bytes: Vec<u8> = (0..random.usize(..8)).map(|_| random.u8(..)).collect();
            let spell = |byte: &u8| {
                if byte.is_multiple_of(2) { format!("\\x{byte:02x}") } else { format!("\\{byte:03o}") }
            };
            assert_eq!(unescape(bytes.iter().map(spell).collect::<String>().as_bytes()), bytes);
        }
        assert_eq!(unescape(br"\N\t\\\"), b"\\N\t\\\\");
    }

    #[test]
    fn sizes_have_binary_units_and_are_above_zero() {
        assert_eq!(
            ["7", "64K", "1 MiB", "2gb"].map(|text| size(text).unwrap()),
            [7, 64 << 10, 1 << 20, 2 << 30]
        );
        assert!(["0", "", "K", "1.5M", "-1", "99999999999T"].iter().all(|text| size(text).is_err()));
    }
}
