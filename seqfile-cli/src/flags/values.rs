//! The values that flags take.

use std::ffi::OsString;
use std::time::Duration;

/// Bytes from the command line, in which `\t`, `\n`, `\r`, `\\`, `\001` and `\x01` each stand for one.
#[derive(Clone)]
pub struct Bytes(pub Vec<u8>);

impl From<OsString> for Bytes {
    fn from(text: OsString) -> Self {
        let (mut bytes, mut rest) = (Vec::new(), text.as_encoded_bytes());
        while let [first, after @ ..] = rest {
            let (byte, after) =
                Some(after).filter(|_| *first == b'\\').and_then(unescape).unwrap_or((*first, after));
            bytes.push(byte);
            rest = after;
        }
        Self(bytes)
    }
}

/// The byte that the text after a backslash starts with, and the rest.
fn unescape(text: &[u8]) -> Option<(u8, &[u8])> {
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

/// One byte, which may be spelled as in [`Bytes`].
pub fn byte(text: &str) -> Result<u8, &'static str> {
    match Bytes::from(OsString::from(text)).0[..] {
        [byte] => Ok(byte),
        _ => Err(r"expected one byte, such as , or \t or \001"),
    }
}

/// A number of bytes above 0, with an optional binary unit.
pub fn size<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.trim().to_ascii_lowercase();
    let is_unit = |prefix: &&str| ["", "b", "ib"].iter().any(|suffix| format!("{prefix}{suffix}") == unit);

    let power = ["", "k", "m", "g", "t"].iter().position(is_unit).zip(digits.parse::<u64>().ok());
    let size =
        power.and_then(|(power, number)| number.checked_mul(1 << (10 * power))).filter(|&size| size > 0);
    size.and_then(|size| size.try_into().ok()).ok_or("expected a size above 0, such as 4096, 64K or 128MiB")
}

/// `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected KEY=VALUE")
}

/// A sync marker in hex.
pub fn sync_marker(text: &str) -> Result<[u8; 16], &'static str> {
    const_hex::decode_to_array(text).map_err(|_| "expected 32 hex digits")
}

/// A time in seconds, such as `10` or `0.5`.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.parse().ok().filter(|number| (0.001..=1e6).contains(number));
    number.map(Duration::from_secs_f64).ok_or_else(|| "it must be from 0.001 to 1000000 seconds".into())
}
