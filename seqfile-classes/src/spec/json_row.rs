//! `json` and `json(…)`: a document as it is, or its members as columns. Hive's JSON SerDes read the same way.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use seqfile_core::class::utf8;
use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::{Error, Result};

use super::{Content, Descriptor, Layout, SpecKind, content};
use crate::hive::{HiveType, Scalars, Shape};
use crate::json::{self, RawValue};
use crate::recognise::{self, Guess, Sample};

pub(super) const JSON: Descriptor = Descriptor {
    kind: SpecKind::Json,
    usual_class: "Text",
    options: &["encoding"],
    recognise,
    ..Descriptor::new(
        "json",
        "json, json(id int, tags array<string>)",
        "a JSON document, or its members as columns",
        |parser, _| {
            Ok(match parser.sees('(') {
                true => Layout::content(JsonRow::new(HiveType::row(&parser.columns()?)?)),
                false => Layout::content(content::Json),
            })
        },
    )
};

/// Whose ways of bending a value to its type are followed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Habits {
    None,
    /// 0 and 1 are booleans, and `_col0` is the first column.
    Hive,
    /// A lone value is a list of one, and a timestamp may name its zone.
    OpenX,
}

/// JSON objects as rows.
pub struct JsonRow {
    row: HiveType,
    layout: String,
    /// For a column, in lower case, that does not share its member's name: that name.
    pub(crate) members: HashMap<String, String>,
    pub(crate) habits: Habits,
    /// Whether binary is the bytes of its string, and not base64.
    pub(crate) has_raw_binary: bool,
    /// Whether a line that is no JSON is a row of nulls.
    pub(crate) forgives_malformed: bool,
    pub(crate) scalars: Scalars,
}

impl JsonRow {
    pub(crate) fn new(row: HiveType) -> Self {
        let layout = format!("json {}", row.data_type);
        Self {
            row,
            layout,
            members: HashMap::new(),
            habits: Habits::None,
            has_raw_binary: false,
            forgives_malformed: false,
            scalars: Scalars::default(),
        }
    }

    /// The columns, as one struct, if each is the member of its own name.
    pub fn row_by_names(&self) -> Option<&HiveType> {
        self.members.is_empty().then_some(&self.row)
    }

    /// Whether a value of this type is read from its text alone, in quotes or not, in the spelling usual for its type.
    pub fn is_plain(&self, wanted: &HiveType) -> bool {
        match wanted.data_type {
            _ if wanted.shape != Shape::Plain => false,
            Type::Timestamp => self.habits != Habits::OpenX && !self.scalars.has_formats(),
            Type::String | Type::Date | Type::Float32 | Type::Float64 => true,
            ref other => other.digits().is_some(),
        }
    }

    /// Reads the text of a [plain](Self::is_plain) value in the column `name`.
    pub fn read_text<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        text: &'a [u8],
        losses: &Losses,
    ) -> Result<Value<'a>> {
        self.scalars.read(name, wanted, text, losses)
    }

    /// Reads any value in the column `name`.
    pub fn read<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        document: &'a RawValue,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let text = document.get();
        Ok(match (&wanted.shape, &wanted.data_type, text.as_bytes()[0]) {
            (_, _, b'n') => Value::Null,
            (_, Type::Any, _) => json::read(document, &Type::Any)?,
            (Shape::Struct(types), Type::Row(fields), b'{') => {
                self.read_row(Some(name), fields, types, document, losses)?
            }
            (Shape::List(item), _, b'[') => Value::List(
                json::items(document)?
                    .into_iter()
                    .map(|element| self.read(name, item, element, losses))
                    .collect::<Result<_>>()?,
            ),
            (Shape::Map(key, value), _, b'{') => {
                let pair = |(text, member)| {
                    Ok((self.read_scalar(name, key, text, losses)?, self.read(name, value, member, losses)?))
                };
                crate::hive::map(
                    json::members(document)?.into_iter().map(pair).collect::<Result<_>>()?,
                    name,
                    losses,
                )?
            }
            (Shape::List(item), _, _) if self.habits == Habits::OpenX && text != "\"\"" => {
                Value::List(vec![self.read(name, item, document, losses)?])
            }
            (_, Type::Timestamp, b'"')
                if self.habits == Habits::OpenX
                    && let Ok(Value::Instant(instant)) =
                        Value::parse(&json::string(text)?, &Type::Instant) =>
            {
                Value::Timestamp(instant)
            }
            (_, Type::Bool, _) if self.habits == Habits::Hive && matches!(text, "0" | "1") => {
                Value::Bool(text == "1")
            }
            (_, Type::Bytes, b'"') if self.has_raw_binary => {
                Value::Bytes(json::string(text)?.into_owned().into_bytes().into())
            }
            (_, _, b'"') if !wanted.data_type.is_nested() => {
                self.read_scalar(name, wanted, json::string(text)?, losses)?
            }
            (_, Type::Bytes, _) => {
                losses.report(
                    LossKind::Unparsable,
                    name,
                    format_args!("{} is unparsable as binary", Shown(text.as_bytes())),
                )?;
                Value::Null
            }
            _ => self.read_scalar(name, wanted, text.into(), losses)?,
        })
    }

    fn read_scalar<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        text: Cow<'a, str>,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        match text {
            Cow::Borrowed(text) => self.scalars.read(name, wanted, text.as_bytes(), losses),
            Cow::Owned(text) => {
                self.scalars.read(name, wanted, text.as_bytes(), losses).map(Value::into_owned)
            }
        }
    }

    /// For each of `fields`, its place among `members`.
    fn places(&self, fields: &[Field], members: &[Field]) -> Vec<Option<usize>> {
        let named = |name: &str| members.iter().position(|member| member.name().eq_ignore_ascii_case(name));
        let has_numbered =
            self.habits == Habits::Hive && members.iter().any(|member| member.name().starts_with("_col"));
        let mut places = seqfile_core::model::match_fields(fields, members);
        for (number, (place, field)) in places.iter_mut().zip(fields).enumerate() {
            if !self.members.is_empty()
                && let Some(name) = self.members.get(&field.name().to_lowercase())
            {
                *place = named(name);
            } else if has_numbered {
                *place = place.or_else(|| named(&format!("_col{number}")));
            }
        }
        places
    }

    /// A member that is absent is null. `column` is the one that the object is in, unless it is the whole document.
    fn read_row<'a>(
        &self,
        column: Option<&str>,
        fields: &Fields,
        types: &[HiveType],
        document: &'a RawValue,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let members = json::members(document)?;
        let is_in_order = self.members.is_empty()
            && members.iter().map(|(member, _)| &**member).eq(fields.iter().map(Field::name));
        let places = match is_in_order {
            true => (0..members.len()).map(Some).collect(),
            false => self.places(
                fields,
                &members.iter().map(|(name, _)| Field::new(&**name, Type::Any)).collect::<Vec<_>>(),
            ),
        };
        if !is_in_order {
            let placed: HashSet<_> = places.iter().flatten().copied().collect();
            for (place, (name, member)) in members.iter().enumerate() {
                if !placed.contains(&place) && member.get() != "null" {
                    let stored = Shown(member.get().as_bytes());
                    let name = &**name;
                    let cause =
                        format_args!("{stored} is in the extra member {name:.60}, which has no column");
                    losses.report(LossKind::Extra, column.unwrap_or(name), cause)?;
                }
            }
        }

        let read = |((place, field), wanted): ((Option<usize>, &Field), _)| {
            place.map_or(Ok(Value::Null), |place| {
                self.read(column.unwrap_or(field.name()), wanted, members[place].1, losses)
            })
        };
        Ok(Value::Row(
            fields.clone(),
            places.into_iter().zip(fields.iter()).zip(types).map(read).collect::<Result<_>>()?,
        ))
    }
}

impl Content for JsonRow {
    fn data_type(&self) -> Type {
        self.row.data_type.clone()
    }

    fn decode<'a>(&self, content: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        let fields = self.row.fields();
        match (utf8(content).and_then(json::parse), &self.row.shape) {
            (Ok(document), Shape::Struct(types)) if document.get().starts_with('{') => {
                return self.read_row(None, &fields, types, document, losses);
            }
            _ if matches!(content.trim_ascii(), b"" | b"null") => {}
            (Err(error), _) if !self.forgives_malformed => return Err(error),
            _ => {
                // Each column is lost, so the first that is wanted stands for them.
                let column =
                    fields.iter().map(Field::name).find(|name| losses.minds(name)).unwrap_or("value");
                losses.report(
                    LossKind::Unparsable,
                    column,
                    format_args!("the document {} is no JSON object", Shown(content)),
                )?;
            }
        }
        Ok(Value::Row(fields.clone(), vec![Value::Null; fields.len()]))
    }

    fn encode(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        content::Json.encode(value, out)
    }

    fn check(&self, content: &[u8]) -> Result<()> {
        match self.forgives_malformed || content.trim_ascii().is_empty() {
            true => Ok(()),
            false => utf8(content).and_then(json::parse).map(drop),
        }
    }

    fn layout(&self) -> Option<&str> {
        Some(&self.layout)
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }
}

seqfile_core::debug_by_name!(JsonRow);

/// Objects with a manageable set of members become columns, and any other documents stay JSON.
fn recognise(sample: &Sample) -> Option<Guess> {
    let is_framed = sample.schema.value().is_text() || sample.schema.value().is_bytes();
    let parse = |value| {
        utf8(value).and_then(json::parse).ok().filter(|document| document.get().starts_with(['{', '[']))
    };
    let documents: Vec<_> =
        sample.values.iter().map(|value| parse(value)).collect::<Option<_>>().filter(|_| is_framed)?;
    let spec = match infer(&documents, 0) {
        Ok(Type::Row(fields)) => recognise::spec_of("json", &fields),
        _ => "json".into(),
    };
    Some(Guess::new(sample.writer_of_text(), spec))
}

/// The type that holds all of these documents.
fn infer(documents: &[&RawValue], depth: usize) -> Result<Type, Error> {
    const MAX_DEPTH: usize = 8;
    const MAX_MEMBERS: usize = 100;

    let present: Vec<_> = documents.iter().copied().filter(|document| document.get() != "null").collect();
    let all_start = |starts: &str| {
        !present.is_empty()
            && present.iter().all(|document| document.get().starts_with(|first| starts.contains(first)))
    };
    Ok(if depth < MAX_DEPTH && all_start("{") {
        let mut members: Vec<(Cow<'_, str>, Vec<&RawValue>)> = Vec::new();
        for (name, member) in present
            .iter()
            .map(|object| json::members(object))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
        {
            match members.iter().position(|(known, _)| *known == name) {
                Some(place) => members[place].1.push(member),
                None if members.len() == MAX_MEMBERS => return Ok(Type::Any),
                None => members.push((name, vec![member])),
            }
        }
        let field =
            |(name, found): &(Cow<'_, str>, Vec<_>)| Ok(Field::new(&**name, infer(found, depth + 1)?));
        if members.is_empty() {
            Type::Any
        } else {
            Type::Row(members.iter().map(field).collect::<Result<_>>()?)
        }
    } else if depth < MAX_DEPTH && all_start("[") {
        Type::list(infer(
            &present.iter().map(|array| json::items(array)).collect::<Result<Vec<_>>>()?.concat(),
            depth + 1,
        )?)
    } else if all_start("\"") {
        Type::String
    } else if all_start("tf-0123456789") {
        Some(recognise::likely_type(present.iter().map(|document| document.get())))
            .filter(|found| *found != Type::String)
            .unwrap_or(Type::Any)
    } else {
        Type::Any
    })
}

#[cfg(test)]
mod tests {
    use seqfile_core::loss::Losses;

    use crate::spec::{Spec, SpecOptions};

    fn read(spec: &str, is_strict: bool, document: &str) -> seqfile_core::Result<String> {
        let spec = Spec::parse(spec, &SpecOptions::default())?;
        let losses = if is_strict { &Losses::default() } else { Losses::ignored() };
        let class = spec.apply(&spec.usual_class())?;
        let mut text = Vec::new();
        let mut json = Vec::new();
        class.encode_text(document.as_bytes(), &mut text)?;
        class.with_losses(losses).decode(&text)?.write_json(&mut json);
        Ok(String::from_utf8(json).unwrap())
    }

    #[test]
    fn members_become_columns_and_misfits_are_null_or_refused() {
        let spec = "json(id int, user struct<name:string>, tags array<bigint>)";
        let fitting = r#"{"tags":[1,null],"ID":7}"#;
        assert_eq!(read(spec, true, fitting).unwrap(), r#"{"id":7,"user":null,"tags":[1,null]}"#);

        let misfit = r#"{"id":"seven","user":{"name":"a\tb"},"tags":3}"#;
        assert_eq!(read(spec, false, misfit).unwrap(), r#"{"id":null,"user":{"name":"a\tb"},"tags":null}"#);
        assert!(read(spec, true, misfit).unwrap_err().message().contains("column id"));
        assert!(read(spec, true, r#"{"other":1}"#).is_err() && read(spec, false, "{").is_err());
    }
}
