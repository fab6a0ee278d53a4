//! ObjectWritable, which stores the name of its value's class in front of the value.

use std::borrow::Cow;

use super::{Class, DataInput, Registry, Serialization};
use crate::Result;
use crate::model::{Type, Value};

const NULL_INSTANCE: &str = "org.apache.hadoop.io.ObjectWritable$NullInstance";
const INTERFACES: [&str; 2] = ["org.apache.hadoop.io.Writable", "org.apache.hadoop.io.WritableComparable"];

pub(super) struct Object(pub Registry);

/// What follows the declared class.
enum Instance<'a> {
    Primitive(Value<'a>),
    Plain(Value<'a>),
    /// One of this class is next in the input.
    Writable(Class),
}

impl Object {
    /// Reads up to the start of a Writable, or to the end of anything else.
    fn read_head<'a>(&self, input: &mut DataInput<'a>) -> Result<(Cow<'a, str>, Instance<'a>)> {
        let declared = input.utf()?;
        if let Some(primitive) = read_primitive(&declared, input) {
            return Ok((declared, Instance::Primitive(primitive?)));
        }
        if declared.starts_with('[') {
            let items = input.list(|input| input.nested(|input| self.read(input)))?;
            return Ok((declared, Instance::Plain(Value::List(items))));
        }

        // A string, an enum's constant, or a Writable's class: only the last can have a package.
        let word = input.utf()?;
        Ok(match &*word {
            _ if declared == "java.lang.String" => (declared, Instance::Plain(Value::String(word))),
            NULL_INSTANCE => (input.utf()?, Instance::Plain(Value::Null)),
            name if name.contains('.') || name == declared => {
                (declared, Instance::Writable(self.0.class(name)))
            }
            _ => (declared, Instance::Plain(Value::String(word))),
        })
    }
}

/// Reads a value of the Java primitive type `name`, or gives `None` if there is no such type.
pub(super) fn read_primitive<'a>(name: &str, input: &mut DataInput<'a>) -> Option<Result<Value<'a>>> {
    let character = |unit: u16| Value::String(char::from_u32(unit.into()).unwrap_or('?').to_string().into());
    Some(match name {
        "void" => Ok(Value::Null),
        "boolean" => input.bool().map(Value::Bool),
        "char" => input.u16().map(character),
        "byte" => input.i8().map(|number| Value::Int(number.into())),
        "short" => input.i16().map(|number| Value::Int(number.into())),
        "int" => input.i32().map(|number| Value::Int(number.into())),
        "long" => input.i64().map(Value::Int),
        "float" => input.f32().map(Value::Float32),
        "double" => input.f64().map(Value::Float64),
        _ => return None,
    })
}

impl Serialization for Object {
    fn data_type(&self) -> Type {
        Type::Any
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        match self.read_head(input)?.1 {
            Instance::Primitive(value) | Instance::Plain(value) => Ok(value),
            Instance::Writable(class) => input.nested(|input| class.read(input)),
        }
    }

    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        let (declared, instance) = self.read_head(input)?;
        let kind = match instance {
            Instance::Primitive(_) => "",
            _ if INTERFACES.contains(&&*declared) => "interface ",
            _ => "class ",
        };

        out.extend_from_slice(format!("OW[class={kind}{declared},value=").as_bytes());
        match instance {
            Instance::Primitive(Value::Null) | Instance::Plain(Value::Null) => out.extend_from_slice(b"null"),
            Instance::Primitive(value) | Instance::Plain(value) => value.write_plain(out),
            Instance::Writable(class) => input.nested(|input| class.read_text(input, out))?,
        }
        out.push(b']');
        Ok(())
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        match self.read_head(input)?.1 {
            Instance::Writable(class) => input.nested(|input| class.skip(input)),
            _ => Ok(()),
        }
    }
}
