//! Classes: how the bytes of a key or value become a [`Value`], Java's text, an order and a hash.

mod collections;
mod data;
mod map;
mod object;
mod order;
mod registry;
mod scalar;
mod tuple;
mod usual;
mod writable;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use data::{DataInput, DataOutput, utf8};
pub use order::{KeyOrder, Order, Rank};
pub use registry::Registry;
pub use tuple::TupleClass;
pub use usual::UsualClass;
pub use writable::{VInt, VLong, Writable};

pub use crate::vint::unzigzag;

use crate::loss::Losses;
use crate::model::{Type, Value};
use crate::{Error, ErrorKind, Result};
use scalar::Scalar;

const HADOOP_PACKAGE: &str = "org.apache.hadoop.io.";

/// How a class lays its values out in bytes. Implement it to teach every command and output a new class.
pub trait Serialization: Send + Sync + 'static {
    /// The type of what [`read`](Self::read) gives.
    fn data_type(&self) -> Type;

    /// Reads one value, as Java's `readFields` would.
    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>>;

    /// Serializes one value, as Java's `write` would. By default a class can only be read.
    fn write(&self, _value: &Value<'_>, _out: &mut Vec<u8>) -> Result<()> {
        Err(Error::unsupported("this class can be read, but not built from values")
            .hint("copy it as seq or hex"))
    }

    /// Reads one value and appends Java's `toString` of it; by default its [plain form](Value::write_plain).
    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.read(input).map(|value| value.write_plain(out))
    }

    /// Passes over one value, checking that it is whole.
    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        self.read(input).map(drop)
    }

    /// For a layout whose reading can lose something: the same, with its losses going to `losses`.
    fn with_losses(&self, _losses: &Losses) -> Option<Arc<dyn Serialization>> {
        None
    }

    /// For a layout that exists only in memory: the class that holds its values in a SequenceFile.
    fn stored_class(&self) -> Option<Class> {
        None
    }

    /// Rewrites one value in the layout of [`stored_class`](Self::stored_class).
    fn store(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(bytes);
        Ok(())
    }

    /// Classes with the same layout can read each other's bytes, and those with different ones cannot.
    fn layout(&self) -> Option<&str> {
        None
    }

    /// Serializes the value that `text` spells, if the class has a spelling of its own.
    fn write_spelled(&self, _text: &[u8], _out: &mut Vec<u8>) -> Option<Result<()>> {
        None
    }

    /// The concrete type, for a layer that has a faster way than [`read`](Self::read).
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }
}

/// The class of a key or value: its Java name, and whatever is known of its layout.
///
/// A class that is not known still copies, counts and prints as hex; its values are their serialized bytes.
#[derive(Clone)]
pub struct Class {
    name: Arc<str>,
    scalar: Option<Scalar>,
    /// Takes precedence over `scalar`, which then only frames the bytes and orders them.
    serialization: Option<Arc<dyn Serialization>>,
    order: Option<Order>,
}

impl Class {
    /// A class of your own.
    pub fn new(name: &str, serialization: impl Serialization) -> Self {
        Self::unknown(name).with_meaning(serialization)
    }

    /// One of Hadoop's own classes by its full or short name, or else an unknown class of that name.
    pub fn named(name: &str) -> Self {
        Registry::new().class(name)
    }

    fn unknown(name: &str) -> Self {
        Self { name: name.into(), scalar: None, serialization: None, order: None }
    }

    fn of_scalar(name: &str, scalar: Scalar) -> Self {
        Self {
            name: name.into(),
            scalar: Some(scalar),
            serialization: None,
            order: Some(Order::of_scalar(scalar)),
        }
    }

    /// The same layout under another name, for a class that extends or copies another.
    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same name and order, with the bytes read in another way.
    pub fn with_meaning(self, serialization: impl Serialization) -> Self {
        Self { serialization: Some(Arc::new(serialization)), ..self }
    }

    /// The same class, with an order and a hash for its keys.
    pub fn with_order(self, order: Order) -> Self {
        Self { order: Some(order), ..self }
    }

    /// The same class, with whatever its decoding loses going to `losses`. Until then a loss is an error.
    pub fn with_losses(&self, losses: &Losses) -> Self {
        let bound =
            self.serialization.as_ref().map(|own| own.with_losses(losses).unwrap_or_else(|| own.clone()));
        Self { serialization: bound, ..self.clone() }
    }

    /// The full Java name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the layout is known.
    pub fn is_known(&self) -> bool {
        self.scalar.is_some() || self.serialization.is_some()
    }

    /// Whether this is NullWritable, which serializes to nothing.
    pub fn is_null(&self) -> bool {
        self.scalar == Some(Scalar::Null)
    }

    /// Whether this is stored as Text is, whatever its content means.
    pub fn is_text(&self) -> bool {
        self.scalar == Some(Scalar::Text)
    }

    /// Whether this is stored as BytesWritable is, whatever its content means.
    pub fn is_bytes(&self) -> bool {
        self.scalar == Some(Scalar::Bytes)
    }

    /// The type of the values.
    pub fn data_type(&self) -> Type {
        match (&self.serialization, self.scalar) {
            (Some(serialization), _) => serialization.data_type(),
            (None, scalar) => scalar.map_or(Type::Bytes, Scalar::data_type),
        }
    }

    /// See [`Serialization::layout`].
    pub fn layout(&self) -> Option<&str> {
        self.serialization.as_ref().map_or(Some(self.name()), |serialization| serialization.layout())
    }

    /// Its serialization, if that is a `T`.
    pub fn serialization<T: Any>(&self) -> Option<&T> {
        self.serialization.as_ref()?.as_any()?.downcast_ref()
    }

    /// Whether both are clones of one class.
    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.serialization, &other.serialization) {
            (Some(ours), Some(theirs)) => Arc::ptr_eq(ours, theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none() && self.name == other.name,
        }
    }

    /// How keys of this class sort and hash, or an error if only its Java code can tell.
    pub fn order(&self) -> Result<&Order> {
        self.order.as_ref().ok_or_else(|| {
            Error::unsupported(format!("the order and hash of the key class {} are not known", self.name))
                .suggest("name a class with the same layout in {key_as}")
        })
    }

    /// Decodes one whole serialized value.
    #[inline]
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Value<'a>> {
        if self.serialization.is_none()
            && self.is_text()
            && let Some(Ok(text)) = Scalar::Text.quick_content(bytes).map(utf8)
        {
            return Ok(Value::String(text.into()));
        }
        self.decode_any(bytes)
    }

    fn decode_any<'a>(&self, bytes: &'a [u8]) -> Result<Value<'a>> {
        if !self.is_known() {
            return Ok(Value::Bytes(bytes.into()));
        }
        DataInput::read_all(bytes, |input| self.read(input)).map_err(|error| self.blame(error))
    }

    /// Serializes `value`, or refuses it if the class cannot hold it unchanged.
    pub fn encode(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        match (&self.serialization, self.scalar, value) {
            (Some(serialization), ..) => serialization.write(value, out),
            (None, Some(scalar), _) => scalar.write(value, out),
            (None, None, Value::Bytes(bytes)) => {
                out.extend_from_slice(bytes);
                Ok(())
            }
            (None, None, _) => Err(value.mismatch(format_args!("the unknown class {}", self.name))),
        }
    }

    /// Serializes the value that `text` spells. Text and BytesWritable take the bytes as they are.
    pub fn encode_text(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        if let Some(written) = self.serialization.as_ref().and_then(|own| own.write_spelled(text, out)) {
            return written;
        }
        match self.scalar {
            Some(scalar @ (Scalar::Text | Scalar::Bytes)) => scalar.write(&Value::Bytes(text.into()), out),
            Some(Scalar::Md5) => {
                let digest =
                    const_hex::decode(text).map_err(|_| Error::value("an MD5Hash is 32 hex digits"))?;
                self.encode(&Value::Bytes(digest.into()), out)
            }
            _ => {
                let text = utf8(text)?;
                let wanted = self.data_type();
                match Value::parse(text, &wanted)? {
                    value if value.is_rounded_from(text) => {
                        Err(Error::value(format!("'{text:.60}' has more digits than a {wanted} holds")))
                    }
                    value => self.encode(&value, out),
                }
            }
        }
    }

    /// Checks that `bytes` are exactly one value. What is not known passes.
    #[inline(always)]
    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        if self.quick_content(bytes).is_some() { Ok(()) } else { self.check_slowly(bytes) }
    }

    /// Whether all `values` are of a form that plainly passes [`check`](Self::check). `false` decides nothing.
    #[inline(always)]
    pub(crate) fn are_plainly_valid<'a>(&self, mut values: impl Iterator<Item = &'a [u8]>) -> bool {
        // A loop for each class, so that the class is not asked for again at each value.
        match self.usual() {
            Some(UsualClass::Text) => values.all(|bytes| Scalar::Text.quick_content(bytes).is_some()),
            Some(UsualClass::Long) => values.all(|bytes| Scalar::Long.quick_content(bytes).is_some()),
            None => !self.is_known(),
        }
    }

    /// Which of the commonest classes this is, if it has no further meaning.
    pub fn usual(&self) -> Option<UsualClass> {
        match (&self.serialization, self.scalar?) {
            (None, Scalar::Text) => Some(UsualClass::Text),
            (None, Scalar::Long) => Some(UsualClass::Long),
            _ => None,
        }
    }

    fn check_slowly(&self, bytes: &[u8]) -> Result<()> {
        if !self.is_known() {
            return Ok(());
        }
        match DataInput::read_all(bytes, |input| self.skip(input)) {
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(self.blame(error)),
            _ => Ok(()),
        }
    }

    /// The bytes of a Text or BytesWritable without their length; of any other class, all the bytes.
    #[inline(always)]
    pub fn content<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        match self.scalar {
            Some(scalar @ (Scalar::Text | Scalar::Bytes)) => match scalar.quick_content(bytes) {
                Some(content) => Ok(content),
                None if bytes.is_empty() && self.stored_class().is_some() => Ok(bytes),
                None => DataInput::read_all(bytes, |input| scalar.content(input))
                    .map_err(|error| self.blame(error)),
            },
            _ => Ok(bytes),
        }
    }

    /// Appends what Java's `toString` gives, which is always UTF-8.
    ///
    /// Fails with [`ErrorKind::Unsupported`] if the class, or one nested in this value, is not known.
    pub fn write_text(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        DataInput::read_all(bytes, |input| self.read_text(input, out)).map_err(|error| self.blame(error))
    }

    /// Like [`write_text`](Self::write_text), but a Text's bytes go out as they are, UTF-8 or not.
    #[inline(always)]
    pub fn write_unchecked_text(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self.usual() {
            Some(usual) if usual.write_text(bytes.into(), out).is_some() => {}
            Some(UsualClass::Text) => out.extend_from_slice(self.content(bytes)?),
            _ => self.write_text(bytes, out)?,
        }
        Ok(())
    }

    /// Reads one value from the middle of another.
    #[inline]
    pub fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        match &self.serialization {
            Some(serialization) => serialization.read(input),
            None => self.known_scalar()?.read(input),
        }
    }

    /// Reads one value from the middle of another, and appends Java's `toString` of it.
    pub fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        match &self.serialization {
            Some(serialization) => serialization.read_text(input, out),
            None => self.known_scalar()?.read_text(input, out),
        }
    }

    /// Passes over one value in the middle of another.
    pub fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        match &self.serialization {
            Some(serialization) => serialization.skip(input),
            None => self.known_scalar()?.content(input).map(drop),
        }
    }

    /// The class that holds these values in a SequenceFile, if it is not this one.
    pub fn stored_class(&self) -> Option<Class> {
        self.serialization.as_ref()?.stored_class()
    }

    /// The class that holds these values in a SequenceFile.
    pub fn as_stored(&self) -> Class {
        self.stored_class().unwrap_or_else(|| self.clone())
    }

    /// Appends one value as a SequenceFile holds it.
    pub fn store(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match &self.serialization {
            Some(serialization) => serialization.store(bytes, out)?,
            None => out.extend_from_slice(bytes),
        }
        Ok(())
    }

    #[inline(always)]
    fn quick_content<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        if self.serialization.is_some() { None } else { self.scalar?.quick_content(bytes) }
    }

    #[inline]
    fn known_scalar(&self) -> Result<Scalar> {
        self.scalar
            .ok_or_else(|| Error::unsupported(format!("the layout of the class {} is not known", self.name)))
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Corrupt => error.context(format_args!("cannot decode the {self}")),
            _ => error,
        }
    }
}

/// Prints the name without its package.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.rsplit('.').next().unwrap_or_default())
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Class").field(&self.name).finish()
    }
}

/// Appends `bytes` in lower-case hex, the one form in which every class can be shown.
pub fn write_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + bytes.len() * 2, 0);
    const_hex::encode_to_slice(bytes, &mut out[start..]).expect("the room was just made");
}
