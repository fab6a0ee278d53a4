//! MapWritable and SortedMapWritable (`AbstractMapWritable`).

use std::collections::HashSet;

use super::registry::full_name;
use super::{Class, DataInput, DataOutput, Registry, Serialization};
use crate::model::{Type, Value};
use crate::{Error, Result};

/// The classes that need no entry in a map's class table; their ids count up from `FIRST_PREDEFINED`.
const PREDEFINED: [&str; 15] = [
    "ArrayWritable",
    "BooleanWritable",
    "BytesWritable",
    "FloatWritable",
    "IntWritable",
    "LongWritable",
    "MapWritable",
    "MD5Hash",
    "NullWritable",
    "ObjectWritable",
    "SortedMapWritable",
    "Text",
    "TwoDArrayWritable",
    "VIntWritable",
    "VLongWritable",
];
const FIRST_PREDEFINED: u8 = 0x81;

pub(super) struct Map {
    registry: Registry,
    sorted: bool,
}

impl Map {
    pub fn unsorted(registry: &Registry) -> Self {
        Self { registry: registry.clone(), sorted: false }
    }

    pub fn sorted(registry: &Registry) -> Self {
        Self { registry: registry.clone(), sorted: true }
    }

    /// Calls `visit` for the first key, the first value, the second key and so on, with its place and class.
    fn visit<'a>(
        &self,
        input: &mut DataInput<'a>,
        mut visit: impl FnMut(usize, &Class, &mut DataInput<'a>) -> Result<()>,
    ) -> Result<()> {
        let table = (0..input.u8()?).map(|_| Ok((input.u8()?, input.utf()?))).collect::<Result<Vec<_>>>()?;
        let count = input.i32()?;

        for place in 0..input.count(count)? * 2 {
            let id = input.u8()?;
            let listed = table.iter().find(|(listed, _)| *listed == id).map(|(_, name)| &**name);
            let predefined = || PREDEFINED.get(usize::from(id.wrapping_sub(FIRST_PREDEFINED))).copied();
            let name = listed
                .or_else(predefined)
                .ok_or_else(|| Error::corrupt(format!("no class has the id {id}")))?;
            let class = self.registry.class(name);
            input.nested(|input| visit(place, &class, input))?;
        }
        Ok(())
    }

    /// Writes an id and the value, in the class that is natural for it. Id 1 is DoubleWritable.
    fn write_entry(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let name = match value {
            Value::Null => "NullWritable",
            Value::Bool(_) => "BooleanWritable",
            Value::Int(_) => "LongWritable",
            Value::Float32(_) => "FloatWritable",
            Value::Float64(_) => "DoubleWritable",
            Value::String(_) => "Text",
            Value::Bytes(_) => "BytesWritable",
            Value::Map(_) => "MapWritable",
            _ => return Err(value.mismatch("an entry of a MapWritable")),
        };
        let predefined = PREDEFINED.iter().position(|predefined| *predefined == name);
        out.push(predefined.map_or(1, |index| FIRST_PREDEFINED + index as u8));
        self.registry.class(name).encode(value, out)
    }
}

/// Keys of two classes may read alike, as IntWritable 1 and LongWritable 1 do. All keys then get their class's name.
fn tell_keys_apart(pairs: &mut [(Value<'_>, Value<'_>)], classes: &[Class]) {
    let text_of = |key: &Value<'_>| {
        let mut text = Vec::new();
        key.write_plain(&mut text);
        String::from_utf8_lossy(&text).into_owned()
    };
    if pairs.iter().map(|(key, _)| text_of(key)).collect::<HashSet<_>>().len() < pairs.len() {
        for ((key, _), class) in pairs.iter_mut().zip(classes) {
            *key = Value::String(format!("{} ({class})", text_of(key)).into());
        }
    }
}

impl Serialization for Map {
    fn data_type(&self) -> Type {
        Type::Any
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        let mut pairs = Vec::new();
        let mut key = None;
        let mut key_classes = Vec::new();
        self.visit(input, |_, class, input| {
            let value = class.read(input)?;
            match key.take() {
                Some(key) => pairs.push((key, value)),
                None => {
                    key_classes.push(class.clone());
                    key = Some(value);
                }
            }
            Ok(())
        })?;
        if key_classes.iter().any(|class| class.name() != key_classes[0].name()) {
            tell_keys_apart(&mut pairs, &key_classes);
        }
        Ok(Value::Map(pairs))
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let pairs = match value {
            Value::Map(pairs) => pairs,
            Value::Json(_) => {
                return Err(Error::unsupported("JSON does not tell the classes of a MapWritable's entries")
                    .hint("copy it as seq or hex"));
            }
            _ => return Err(value.mismatch("MapWritable")),
        };
        let is_double = |value: &Value<'_>| matches!(value, Value::Float64(_));
        if pairs.iter().any(|(key, value)| is_double(key) || is_double(value)) {
            out.extend([1, 1]);
            out.put_utf(&full_name("DoubleWritable"))?;
        } else {
            out.push(0);
        }

        out.extend((pairs.len() as i32).to_be_bytes());
        pairs.iter().flat_map(|(key, value)| [key, value]).try_for_each(|entry| self.write_entry(entry, out))
    }

    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        // Hadoop prints only an address for a sorted map.
        if self.sorted {
            return self.read(input).map(|value| value.write_json(out));
        }

        out.push(b'{');
        self.visit(input, |place, class, input| {
            match place {
                0 => {}
                _ if place % 2 == 0 => out.extend_from_slice(b", "),
                _ => out.push(b'='),
            }
            class.read_text(input, out)
        })?;
        out.push(b'}');
        Ok(())
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        self.visit(input, |_, class, input| class.skip(input))
    }
}
