//! `pickle`: a value that Python pickled, in any protocol from 0 to 5. No call in it is ever made.

mod calls;
mod cloudpickle;
mod extract;
mod literals;
mod machine;
mod opcodes;
mod view;

use seqfile_core::Result;
use seqfile_core::model::Value;

use super::{Untyped, guess};
use crate::spec::{Descriptor, Layout};
pub(super) use machine::Pickle;

pub(super) const PICKLE: Descriptor = Descriptor {
    recognise: |sample| {
        // The opcodes are letters, so a text as short as "N." is a pickle.
        guess::by_content(sample, "a Python job that stores pickles", "pickle", |content| {
            content.len() > 3 && Pickle::parse(content).is_ok()
        })
    },
    ..Descriptor::new("pickle", "pickle", "a Python pickle, as data", |_, _| {
        Ok(Layout::content(Untyped(decode)))
    })
};

fn decode(content: &[u8]) -> Result<Value<'_>> {
    Pickle::parse(content)?.to_value()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payload::testing::{check_round_trips, shown, tree};

    fn opcodes(value: &Value<'_>) -> Vec<u8> {
        match value {
            Value::Bool(flag) => vec![0x89 - u8::from(*flag)],
            Value::Int(number) if number % 2 == 0 => format!("L{number}L\n").into(),
            Value::Int(number) => [&[0x8a, 8][..], &number.to_le_bytes()].concat(),
            Value::String(text) => [&[0x8c, text.len() as u8], text.as_bytes()].concat(),
            Value::List(items) => {
                [b"](".into(), Vec::from_iter(items.iter().flat_map(opcodes)), b"e".into()].concat()
            }
            Value::Map(pairs) => {
                let items = pairs.iter().flat_map(|(key, value)| [key, value]).flat_map(opcodes);
                [b"(".into(), Vec::from_iter(items), b"d".into()].concat()
            }
            _ => b"N".into(),
        }
    }

    fn dump(value: &Value<'_>) -> Vec<u8> {
        [&b"\x80\x04"[..], &opcodes(value), b"."].concat()
    }

    #[test]
    fn random_trees_read_back() {
        check_round_trips(dump, decode);
    }

    #[test]
    fn a_list_splits_into_lists_of_one() {
        let mut random = fastrand::Rng::with_seed(2);
        let items = Vec::from_iter((0..100).map(|_| tree(&mut random, 3)));
        let mut singles = Vec::new();
        let mut keep = |single: &[u8]| decode(single).map(|list| singles.push(list.into_owned()));
        Pickle::parse(&dump(&Value::List(items.clone()))).unwrap().split_list(&mut keep).unwrap();
        assert_eq!(singles, Vec::from_iter(items.into_iter().map(|item| Value::List(vec![item]))));
    }

    #[test]
    fn the_strings_and_classes_of_python_2_are_read() {
        assert_eq!(
            shown(decode(b"(S'a\\n\\xc3\\xa9\\''\nU\x01\xffI01\nI7\nt.")),
            r#"["a\né'","/w==",true,7]"#
        );
        assert_eq!(shown(decode(b"(im\nOld\n(dS'a'\nI1\nsb.")), r#"{"$class":"m.Old","a":1}"#);
        assert_eq!(shown(decode(b"cdatetime\ndate\n(U\x04\x07\xe4\x02\x1dtR.")), r#""2020-02-29""#);
    }

    #[test]
    fn growth_and_depth_are_bounded() {
        // Each pair holds the one before it twice.
        assert!(
            shown(decode(&[b"N", &*b"2\x86".repeat(60), b"."].concat())).contains("grows past the limit")
        );

        let nested = |depth| [b"N", &*vec![0x85; depth], b"."].concat();
        assert!(decode(&nested(100)).is_ok());
        assert!(shown(decode(&nested(100_000))).contains("100 levels"));
        assert!(shown(decode(b"\x8e\xff\xff\xff\xff\xff\xff\xff\xff.")).contains("1 byte left"));
    }
}
