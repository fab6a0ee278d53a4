//! Python's natural values as the typed model.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyString, PyTime,
    PyTuple,
};
use seqfile_toolkit::model::{Field, Timestamp, Type, Value};
use seqfile_toolkit::{Error, limits};

use crate::error::Outcome;
use crate::to_python::decimal_class;

/// The value of `object`. The `wanted` type only tells a row from a map; the class checks the rest.
pub fn from_python(object: &Bound<'_, PyAny>, wanted: &Type) -> Outcome<Value<'static>> {
    convert(object, wanted, 0)
}

fn convert(object: &Bound<'_, PyAny>, wanted: &Type, depth: usize) -> Outcome<Value<'static>> {
    if depth > limits::MAX_DEPTH {
        return Err(limits::too_deep("the value").into());
    }
    let iso_text = || object.call_method0("isoformat")?.extract::<String>();

    Ok(if object.is_none() {
        Value::Null
    } else if object.is_instance_of::<PyString>() {
        Value::String(object.extract::<String>()?.into())
    } else if object.is_instance_of::<PyBool>() {
        Value::Bool(object.is_truthy()?)
    } else if object.is_instance_of::<PyInt>() {
        Value::Int(object.extract().map_err(|_| Error::value("an integer does not fit in 64 bits"))?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Float64(object.extract()?)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().to_vec().into())
    } else if let Ok(bytes) = object.cast::<PyByteArray>() {
        Value::Bytes(bytes.to_vec().into())
    } else if let Ok(dict) = object.cast::<PyDict>() {
        convert_dict(dict, wanted, depth + 1)?
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let item_type = if let Type::List(item) = wanted { item } else { &Type::Any };
        Value::List(
            object.try_iter()?.map(|item| convert(&item?, item_type, depth + 1)).collect::<Outcome<_>>()?,
        )
    } else if object.is_instance_of::<PyDateTime>() {
        match object.call_method0("utcoffset")?.is_none() {
            true => Value::Timestamp(iso_text()?.parse::<Timestamp>()?),
            false => Value::parse(&iso_text()?, &Type::Instant)?.into_owned(),
        }
    } else if object.is_instance_of::<PyDate>() {
        Value::Date(iso_text()?.parse()?)
    } else if object.is_instance_of::<PyTime>() {
        Value::Time(iso_text()?.parse()?)
    } else if object.is_instance(decimal_class(object.py())?)? {
        Value::Decimal(object.call_method1("__format__", ("f",))?.extract::<String>()?.parse()?)
    } else if object.get_type().module()? == "numpy" && object.hasattr("tolist")? {
        convert(&object.call_method0("tolist")?, wanted, depth + 1)?
    } else {
        return Err(PyTypeError::new_err(format!(
            "a {} cannot be a key or a value",
            object.get_type().name()?
        ))
        .into());
    })
}

fn convert_dict(dict: &Bound<'_, PyDict>, wanted: &Type, depth: usize) -> Outcome<Value<'static>> {
    let (key_type, value_type) = match wanted {
        Type::Row(fields) => return convert_row(dict, fields, depth),
        Type::Map(key, value) => (&**key, &**value),
        _ => (&Type::Any, &Type::Any),
    };
    let pairs = dict
        .iter()
        .map(|(key, value)| Ok((convert(&key, key_type, depth)?, convert(&value, value_type, depth)?)));
    Ok(Value::Map(pairs.collect::<Outcome<_>>()?))
}

/// A field that the dict lacks is null.
fn convert_row(dict: &Bound<'_, PyDict>, fields: &Arc<[Field]>, depth: usize) -> Outcome<Value<'static>> {
    let mut values = vec![Value::Null; fields.len()];
    for (name, value) in dict {
        let name: String = name.extract()?;
        let index = fields.iter().position(|field| field.name() == name);
        let index = index.ok_or_else(|| Error::value(format!("the row has no field '{name}'")))?;
        values[index] = convert(&value, fields[index].data_type(), depth)?;
    }
    Ok(Value::Row(fields.clone(), values))
}
