//! `java`: an object that Java's ObjectOutputStream wrote, as Hadoop's JavaSerialization does too.

mod extract;
mod jdk;
mod scala;
mod stream;
mod time;
mod view;

use std::sync::Arc;

use seqfile_core::loss::Losses;
use seqfile_core::model::{Type, Value};
use seqfile_core::{Class, Error, Result, Schema};

use super::{Untyped, guess};
use crate::recognise::{Guess, Sample};
use crate::spec::{Content, Descriptor, Framed, Layout};
pub(super) use stream::Stream;

pub(super) const JAVA: Descriptor = Descriptor {
    recognise,
    ..Descriptor::new("java", "java", "a serialized Java or Scala object", |_, _| {
        Ok(Layout::content(Untyped(decode)))
    })
};

fn recognise(sample: &Sample) -> Option<Guess> {
    let key = sample.schema.key();
    let value = sample.schema.value();
    if is_plain(value) || is_plain(key) && sample.values.iter().all(|content| is_stream(content)) {
        return Some(guess::by_header("a job with Hadoop's JavaSerialization"));
    }
    if guess::all_fit(value, &sample.values, is_kryo) {
        let note = "Kryo stores no names of fields, so its bytes cannot be read without the program that wrote them.";
        return Some(Guess {
            writer: "a job that uses Kryo".into(),
            settings: Vec::new(),
            note: Some(note.into()),
        });
    }
    guess::by_content(sample, "a job that stores serialized Java objects", "java", is_stream)
}

fn is_stream(content: &[u8]) -> bool {
    // The tags are letters, so a word such as "yp" parses too.
    !guess::is_readable(content) && Stream::parse(content).is_ok()
}

/// Kryo writes a class that was not registered as 1, 0 and its name. A long name has its length in front.
fn is_kryo(content: &[u8]) -> bool {
    let [1, 0, name @ ..] = content else { return false };
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"[.$_".contains(byte);
    name.windows(6).take(3).any(|start| start.iter().all(is_in_name))
}

pub(super) fn decode(content: &[u8]) -> Result<Value<'_>> {
    view::to_value(&Stream::parse(content)?)
}

/// Whether it is a class of Java or Scala themselves, which is never a Writable.
fn is_plain(class: &Class) -> bool {
    ["java.", "scala.", "["].iter().any(|start| class.name().starts_with(start))
}

/// A header does not name its serialization. But a plain class shows that it is Java's, and then the class on
/// the other side very likely has it too.
pub(super) fn describe(schema: Schema) -> Schema {
    if !is_plain(schema.key()) && !is_plain(schema.value()) {
        return schema;
    }
    let described = |class: &Class| match class.is_known() {
        true => class.clone(),
        false => Framed::class(class, Arc::new(Serialized(type_of(class))), false),
    };
    let key = described(schema.key());
    let value = described(schema.value());
    schema.with_key(key).with_value(value)
}

fn type_of(class: &Class) -> Type {
    match class.name() {
        "java.lang.String" => Type::String,
        "java.lang.Boolean" => Type::Bool,
        "java.lang.Byte" => Type::Int8,
        "java.lang.Short" => Type::Int16,
        "java.lang.Integer" => Type::Int32,
        "java.lang.Long" => Type::Int64,
        "java.lang.Float" => Type::Float32,
        "java.lang.Double" => Type::Float64,
        "[B" => Type::Bytes,
        _ => Type::Any,
    }
}

/// The values of a class that a header names.
struct Serialized(Type);

impl Content for Serialized {
    fn data_type(&self) -> Type {
        self.0.clone()
    }

    fn decode<'a>(&self, content: &'a [u8], _: &Losses) -> Result<Value<'a>> {
        if content.first() != Some(&stream::RESET) {
            let error = Error::unsupported("the class is not known, and is not stored by JavaSerialization");
            return Err(error.suggest("describe it with {key_as} or {value_as}"));
        }
        decode(content)
    }
}

#[cfg(test)]
mod tests {
    use seqfile_core::class::DataOutput;

    use super::*;
    use crate::payload::testing::{check_round_trips, shown};

    /// The start of an object or an array whose class has these flags and fields, and no superclass.
    fn head(tag: u8, class: &str, flags: u8, fields: &[&[u8]]) -> Vec<u8> {
        let mut out = vec![tag, b'r'];
        out.put_utf(class).unwrap();
        [&out, &[0; 8][..], &[flags, 0, fields.len() as u8], &fields.concat(), b"xp"].concat()
    }

    fn array(items: &[Vec<u8>]) -> Vec<u8> {
        let count = (items.len() as u32).to_be_bytes();
        [head(b'u', "[Ljava.lang.Object;", 2, &[]), count.into(), items.concat()].concat()
    }

    fn reference(handle: u32) -> Vec<u8> {
        [&b"q"[..], &(0x7e_0000 + handle).to_be_bytes()].concat()
    }

    fn object(value: &Value<'_>) -> Vec<u8> {
        match value {
            Value::Bool(flag) => {
                [head(b's', "java.lang.Boolean", 2, &[b"Z\0\x05value"]), vec![(*flag).into()]].concat()
            }
            Value::Int(number) => {
                [head(b's', "java.lang.Long", 2, &[b"J\0\x05value"]), number.to_be_bytes().into()].concat()
            }
            Value::String(text) => {
                let mut out = vec![b't'];
                out.put_utf(text).map(|()| out).unwrap()
            }
            Value::List(items) => array(&Vec::from_iter(items.iter().map(object))),
            Value::Map(pairs) => {
                let items = pairs.iter().flat_map(|(key, value)| [key, value]).flat_map(object);
                [head(b's', "java.util.HashMap", 3, &[]), items.collect(), b"x".into()].concat()
            }
            _ => b"p".into(),
        }
    }

    fn stream(object: Vec<u8>) -> Vec<u8> {
        [b"\xac\xed\0\x05".into(), object].concat()
    }

    #[test]
    fn random_trees_read_back() {
        check_round_trips(|value| stream(object(value)), decode);
    }

    #[test]
    fn a_shared_object_is_repeated_and_a_cycle_is_marked() {
        let bytes = stream(array(&[b"t\0\x01a".into(), reference(2), reference(1)]));
        assert_eq!(shown(decode(&bytes)), r#"["a","a",{"$cycle":true}]"#);
        assert!(shown(decode(&stream(array(&[reference(2)])))).contains("no object"));
    }

    #[test]
    fn growth_and_depth_are_bounded() {
        // Each array holds the one before it twice.
        let doubling =
            (0..60).map(|level| array(&vec![reference(1 + 2 * level); if level == 0 { 0 } else { 2 }]));
        assert!(shown(decode(&stream(array(&Vec::from_iter(doubling))))).contains("grows past the limit"));

        let nested = |depth| stream((0..depth).fold(b"p".into(), |inner, _| array(&[inner])));
        assert!(decode(&nested(99)).is_ok());
        assert!(shown(decode(&nested(500))).contains("100 levels"));
    }

    #[test]
    fn a_writable_beside_a_plain_class_is_not_taken_for_damage() {
        let schema = describe(Schema::new(Class::named("java.lang.String"), Class::named("my.Writable")));
        assert_eq!(shown(schema.key().decode(b"yt\0\x02ab")), r#""ab""#);
        assert!(schema.value().check(b"\0\x01").is_ok());
        assert!(shown(schema.value().decode(b"\0\x01")).contains("describe it with"));
    }
}
