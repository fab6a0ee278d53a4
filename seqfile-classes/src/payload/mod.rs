//! Other formats inside keys and values. All of it is data: nothing that the bytes name is loaded or called.

pub mod avro;
pub(crate) mod budget;
mod guess;
mod java;
mod msgpack;
mod pickle;
mod protobuf;
mod record_types;
mod spark;
mod thrift;
mod unbatch;
pub(crate) mod values;

use seqfile_core::loss::Losses;
use seqfile_core::model::{Type, Value};
use seqfile_core::{Class, Result, Schema};

use crate::spec::{Content, Descriptor, Framed};

/// The SPECs, in the order in which `info` tries them.
pub(crate) const SPECS: &[Descriptor] = &[
    spark::PICKLE,
    spark::OBJECT,
    java::JAVA,
    avro::AVRO,
    pickle::PICKLE,
    thrift::THRIFT,
    thrift::COMPACT,
    msgpack::MSGPACK,
    protobuf::PROTOBUF,
];

/// The schema of a SequenceFile, with the layouts that its header alone gives away.
pub fn describe(schema: Schema) -> Result<Schema> {
    Ok(java::describe(avro::describe(schema)))
}

/// elephant-bird's wrappers, which are stored as a BytesWritable is, and never name their message.
pub(crate) fn wrapper_classes() -> Vec<Class> {
    let wrapper = |name, decode| {
        let class = Class::named("BytesWritable").with_name(name);
        Framed::class(&class, std::sync::Arc::new(Untyped(decode)), false)
    };
    vec![wrapper(thrift::WRAPPER, thrift::decode_binary), wrapper(protobuf::WRAPPER, protobuf::decode)]
}

type Decode = for<'a> fn(&'a [u8]) -> Result<Value<'a>>;

/// A format that describes itself, so that each value may have another shape.
struct Untyped(Decode);

impl Content for Untyped {
    fn data_type(&self) -> Type {
        Type::Any
    }

    fn decode<'a>(&self, content: &'a [u8], _: &Losses) -> Result<Value<'a>> {
        self.0(content)
    }
}

/// A subclass of elephant-bird's wrappers is not known by name, so its length is still in front of the message.
/// No message of Thrift or protobuf starts with a zero and goes on, so this mistakes none for a length.
fn without_length(content: &[u8]) -> &[u8] {
    match content.split_first_chunk() {
        Some((length, message)) if u32::from_be_bytes(*length) as usize == message.len() => message,
        _ => content,
    }
}

#[cfg(test)]
mod testing {
    use super::*;

    /// The JSON of what `decode` gives, or its error's message.
    pub fn shown(decoded: Result<Value<'_>>) -> String {
        let mut json = Vec::new();
        match decoded {
            Ok(value) => value.write_json(&mut json),
            Err(error) => return error.message().into(),
        }
        String::from_utf8(json).unwrap()
    }

    /// A random tree of null, booleans, integers, strings, lists and maps, for a test's own writer to store.
    pub fn tree(random: &mut fastrand::Rng, depth: usize) -> Value<'static> {
        let text = |random: &mut fastrand::Rng| {
            let letters = (0..random.usize(..40)).map(|_| random.choice(['a', '\0', 'é', '🙂']).unwrap());
            Value::String(letters.collect())
        };
        let count = random.usize(..5);
        match random.u8(..if depth == 0 { 4 } else { 7 }) {
            0 => Value::Null,
            1 => Value::Bool(random.bool()),
            2 => Value::Int(random.i64(..) >> random.u32(..64)),
            3 => text(random),
            4 => Value::Map((0..count).map(|_| (text(random), tree(random, depth - 1))).collect()),
            _ => Value::List((0..count).map(|_| tree(random, depth - 1)).collect()),
        }
    }

    /// Checks that `decode` gives back random trees that `write` stored, and refuses them when they are cut.
    pub fn check_round_trips(write: impl Fn(&Value<'_>) -> Vec<u8>, decode: Decode) {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let value = tree(&mut random, 4);
            let bytes = write(&value);
            assert_eq!(decode(&bytes).unwrap(), value);
            assert!(decode(&bytes[..random.usize(..bytes.len())]).is_err());
        }
    }
}
