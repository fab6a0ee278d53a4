//! The values that options take, and how each is read from what a front end gives.

use std::path::PathBuf;
use std::time::Duration;

use seqfile_core::seq::Layout;
use seqfile_core::{Codec, Error, Result, Split};
use seqfile_formats::Encoding;

use super::{Declaration, Given, Kind};
use crate::{Format, Gone};

/// The field of an option.
pub trait Slot {
    fn set(&mut self, option: &Declaration, given: &Given) -> Result<()>;
    fn unset(&mut self);
    fn is_set(&self) -> bool;
}

pub trait HasKind {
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

    fn text(&self) -> Result<&str> {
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

macro_rules! slots {
    ($($kind:ident: $($type:ty),* => |$slot:ident, $option:pat_param, $given:pat_param| $set:expr;)*) => {$(
        slots!(@each $kind, |$slot, $option, $given| $set, $($type),*);
    )*};
    (@each $kind:ident, |$slot:ident, $option:pat_param, $given:pat_param| $set:expr, $($type:ty),*) => {$(
        impl HasKind for $type {
            const KIND: Kind = Kind::$kind;
        }

        impl Slot for $type {
            fn set(&mut self, $option: &Declaration, $given: &Given) -> Result<()> {
                let $slot = self;
                $set;
                Ok(())
            }

            fn unset(&mut self) {
                *self = Self::default();
            }

            fn is_set(&self) -> bool {
                Emptiness::is_filled(self)
            }
        }
    )*};
}

slots! {
    Switch: bool => |slot, _, _| *slot = true;
    Number: Option<i32>, Option<u32>, Option<u64>, Option<usize> => |slot, option, given| *slot = Some(given.number(option)?);
    Number: Option<Duration> => |slot, _, given| *slot = Some(seconds(given.text()?)?);
    Text: Option<String> => |slot, _, given| *slot = Some(given.text()?.into());
    Text: Option<Format>, Option<Gone>, Option<Layout>, Option<Codec>, Option<Encoding> => |slot, _, given| *slot = Some(given.text()?.parse()?);
    Range: Option<Split> => |slot, _, given| *slot = Some(given.text()?.parse()?);
    Bytes: Option<Vec<u8>> => |slot, _, given| *slot = Some(given.bytes());
    Bytes: Option<u8> => |slot, _, given| *slot = Some(given.byte()?);
    Marker: Option<[u8; 16]> => |slot, _, given| *slot = Some(given.marker()?);
    Path: Option<PathBuf> => |slot, _, given| *slot = Some(given.path()?);
    Paths: Vec<PathBuf> => |slot, _, given| slot.push(given.path()?);
    Pairs: Vec<(String, String)> => |slot, _, given| slot.push(given.pair()?);
}

trait Emptiness {
    fn is_filled(&self) -> bool;
}

impl Emptiness for bool {
    fn is_filled(&self) -> bool {
        *self
    }
}

impl<T> Emptiness for Option<T> {
    fn is_filled(&self) -> bool {
        self.is_some()
    }
}

impl<T> Emptiness for Vec<T> {
    fn is_filled(&self) -> bool {
        !self.is_empty()
    }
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
