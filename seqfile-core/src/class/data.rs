//! Java's `DataInput` and `DataOutput`, with Hadoop's additions.

use std::borrow::Cow;

use byteorder::{BigEndian, WriteBytesExt};

use crate::limits::{self, FORMAT_MAX_SIZE, MAX_DEPTH};
use crate::model::java;
use crate::wording::counted;
use crate::{Error, Result, vint};

const MAX_EMPTY_ITEMS: usize = 16;

/// Reads the parts of a serialized key or value in turn. Every length is checked against what is left.
#[derive(Debug, Clone)]
pub struct DataInput<'a> {
    rest: &'a [u8],
    depth: usize,
}

macro_rules! read_numbers {
    ($($name:ident: $number:ty),*) => {$(
        #[doc = concat!("Reads a big-endian `", stringify!($number), "`.")]
        #[inline]
        pub fn $name(&mut self) -> Result<$number> {
            let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(|| self.too_short(size_of::<$number>()))?;
            self.rest = rest;
            Ok(<$number>::from_be_bytes(*bytes))
        }
    )*};
}

impl<'a> DataInput<'a> {
    /// Starts at the first of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    /// Runs `read` over `bytes`, and fails if it leaves any over.
    #[inline]
    pub fn read_all<T>(bytes: &'a [u8], read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut input = Self::new(bytes);
        let value = read(&mut input)?;
        match input.rest.len() {
            0 => Ok(value),
            left => Err(left_over(left)),
        }
    }

    /// The bytes that are not read yet.
    #[inline]
    pub fn remaining(&self) -> &'a [u8] {
        self.rest
    }

    /// Reads `length` bytes.
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let (bytes, rest) = self.rest.split_at_checked(length).ok_or_else(|| self.too_short(length))?;
        self.rest = rest;
        Ok(bytes)
    }

    /// Reads all that is left.
    #[inline]
    pub fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    read_numbers!(u8: u8, i8: i8, u16: u16, i16: i16, i32: i32, i64: i64, f32: f32, f64: f64);

    /// Reads one byte, of which any but 0 is true.
    #[inline]
    pub fn bool(&mut self) -> Result<bool> {
        Ok(self.u8()? != 0)
    }

    /// Reads Hadoop's variable-length long.
    #[inline]
    pub fn vlong(&mut self) -> Result<i64> {
        let (number, rest) = vint::split(self.rest).ok_or_else(|| self.too_short(self.rest.len() + 1))?;
        self.rest = rest;
        Ok(number)
    }

    /// Reads Hadoop's variable-length int.
    #[inline]
    pub fn vint(&mut self) -> Result<i32> {
        let number = self.vlong()?;
        i32::try_from(number)
            .map_err(|_| Error::corrupt(format!("the vint {number} is too large for an int")))
    }

    /// Checks a stored count of bytes, or of items that take at least a byte each, against what is left.
    #[inline]
    pub fn count(&self, stored: impl Into<i64>) -> Result<usize> {
        let stored = stored.into();
        usize::try_from(stored)
            .ok()
            .filter(|&count| count <= self.rest.len())
            .ok_or_else(|| self.bad_count(stored))
    }

    /// Reads an `i32` count, and then that many items with `read`.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.i32()?;
        let count = self.count(count)?;
        let size = self.rest.len();
        let read_item = |index| match index {
            // Lists of such items inside one another would grow with the square of their bytes.
            MAX_EMPTY_ITEMS if self.rest.len() == size => Err(Error::corrupt(format!(
                "a list has more than the limit of {MAX_EMPTY_ITEMS} items of no bytes"
            ))),
            _ => read(self),
        };
        (0..count).map(read_item).collect()
    }

    /// Reads an `i32` length and that many bytes, as BytesWritable stores them.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.i32()?;
        self.take(self.count(length)?)
    }

    /// Reads a vint length and that many bytes, as Text stores them.
    #[inline]
    pub fn text_bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.vlong()?;
        self.take(self.count(length)?)
    }

    /// Reads a Text, which must be UTF-8.
    #[inline]
    pub fn text(&mut self) -> Result<&'a str> {
        utf8(self.text_bytes()?)
    }

    /// Reads a `u16` length and a string, as `DataOutput.writeUTF` and Hadoop's `UTF8` store them.
    pub fn utf(&mut self) -> Result<Cow<'a, str>> {
        java::decode_utf(self.utf_bytes()?, None).ok_or_else(not_utf8)
    }

    pub(super) fn utf_bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.u16()?;
        self.take(length.into())
    }

    /// Runs `read` one level deeper. Whatever can hold itself must read its parts this way.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(limits::too_deep("the value"));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    #[cold]
    fn too_short(&self, wanted: usize) -> Error {
        Error::corrupt(format!(
            "too short: it needs {}, but has {}",
            counted(wanted as u64, "more byte"),
            self.rest.len()
        ))
    }

    #[cold]
    fn bad_count(&self, stored: i64) -> Error {
        Error::corrupt(format!(
            "a length of {stored} is stored, with {} left",
            counted(self.rest.len() as u64, "byte")
        ))
    }
}

#[cold]
fn left_over(count: usize) -> Error {
    Error::corrupt(format!("it has {} left over at its end", counted(count as u64, "byte")))
}

/// Checks that `bytes` are UTF-8, with an error that names the ways out.
#[inline]
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| not_utf8())
}

#[cold]
pub(super) fn not_utf8() -> Error {
    Error::value("the text is not UTF-8").suggest(
        "name its character set with {encoding}, or keep the bytes with {value_as=bytes} or {key_as=bytes}",
    )
}

/// Appends the parts of a serialized key or value. Fixed-width numbers are their `to_be_bytes`.
pub trait DataOutput: private::Sealed {
    /// Appends Hadoop's variable-length long, which is also its variable-length int.
    fn put_vlong(&mut self, number: i64);

    /// Appends a vint length and `bytes`, as Text stores them.
    fn put_text(&mut self, bytes: &[u8]);

    /// Appends an `i32` length and `bytes`, as BytesWritable stores them.
    fn put_bytes(&mut self, bytes: &[u8]) -> Result<()>;

    /// Appends a `u16` length and a string, as `DataOutput.writeUTF` stores them.
    fn put_utf(&mut self, text: &str) -> Result<()>;
}

impl DataOutput for Vec<u8> {
    #[inline]
    fn put_vlong(&mut self, number: i64) {
        vint::write(self, number);
    }

    #[inline(always)]
    fn put_text(&mut self, bytes: &[u8]) {
        vint::write(self, bytes.len() as i64);
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let length =
            i32::try_from(bytes.len()).map_err(|_| limits::too_large("the value", FORMAT_MAX_SIZE))?;
        self.write_i32::<BigEndian>(length)?;
        self.extend_from_slice(bytes);
        Ok(())
    }

    fn put_utf(&mut self, text: &str) -> Result<()> {
        put_utf_bytes(self, &java::encode_utf(text, true))
    }
}

pub(super) fn put_utf_bytes(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    let length =
        u16::try_from(bytes.len()).map_err(|_| Error::value("the string is longer than 65535 bytes"))?;
    out.write_u16::<BigEndian>(length)?;
    out.extend_from_slice(bytes);
    Ok(())
}

mod private {
    pub trait Sealed {}
    impl Sealed for Vec<u8> {}
}
