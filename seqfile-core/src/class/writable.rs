//! Rust types that stand for Writables.

use super::{DataInput, DataOutput};
use crate::Result;

/// A Rust type that is stored as a Java class. `'a` lets it borrow from the record.
///
/// | Rust | Hadoop |
/// | --- | --- |
/// | `()`, `bool` | NullWritable, BooleanWritable |
/// | `i8`, `i16`, `i32`, `i64`, `f32`, `f64` | Byte-, Short-, Int-, Long-, Float-, DoubleWritable |
/// | [`VInt`], [`VLong`] | VIntWritable, VLongWritable |
/// | `&str`, `String` | Text |
/// | `&[u8]`, `Vec<u8>` | BytesWritable |
///
/// For other classes, implement it, or work with [`Value`](crate::model::Value)s.
pub trait Writable<'a>: Sized {
    /// The full name of the Java class.
    const CLASS: &'static str;

    /// Java's `readFields`.
    fn read(input: &mut DataInput<'a>) -> Result<Self>;

    /// Java's `write`.
    fn write(&self, out: &mut Vec<u8>) -> Result<()>;
}

/// An `i32` that is stored as a VIntWritable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VInt(pub i32);

/// An `i64` that is stored as a VLongWritable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VLong(pub i64);

macro_rules! writables {
    ($($rust:ty = $class:literal, |$input:ident| $read:expr, |$this:ident, $out:ident| $write:expr;)*) => {$(
        impl<'a> Writable<'a> for $rust {
            const CLASS: &'static str = concat!("org.apache.hadoop.io.", $class);

            #[inline]
            fn read($input: &mut DataInput<'a>) -> Result<Self> {
                $read
            }

            #[inline]
            fn write(&self, $out: &mut Vec<u8>) -> Result<()> {
                let $this = self;
                $write;
                Ok(())
            }
        }
    )*};
}

writables! {
    () = "NullWritable", |_input| Ok(()), |_this, _out| {};
    bool = "BooleanWritable", |input| input.bool(), |this, out| out.push(u8::from(*this));
    i8 = "ByteWritable", |input| input.i8(), |this, out| out.extend(this.to_be_bytes());
    i16 = "ShortWritable", |input| input.i16(), |this, out| out.extend(this.to_be_bytes());
    i32 = "IntWritable", |input| input.i32(), |this, out| out.extend(this.to_be_bytes());
    i64 = "LongWritable", |input| input.i64(), |this, out| out.extend(this.to_be_bytes());
    f32 = "FloatWritable", |input| input.f32(), |this, out| out.extend(this.to_be_bytes());
    f64 = "DoubleWritable", |input| input.f64(), |this, out| out.extend(this.to_be_bytes());
    VInt = "VIntWritable", |input| input.vint().map(VInt), |this, out| out.put_vlong(this.0.into());
    VLong = "VLongWritable", |input| input.vlong().map(VLong), |this, out| out.put_vlong(this.0);
    &'a str = "Text", |input| input.text(), |this, out| out.put_text(this.as_bytes());
    String = "Text", |input| input.text().map(String::from), |this, out| out.put_text(this.as_bytes());
    &'a [u8] = "BytesWritable", |input| input.bytes(), |this, out| out.put_bytes(this)?;
    Vec<u8> = "BytesWritable", |input| input.bytes().map(Vec::from), |this, out| out.put_bytes(this)?;
}
