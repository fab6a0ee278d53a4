//! One type for the values of several files: columns match by name, and numbers widen where that is exact.

use std::collections::HashMap;

use super::{Decimal, Field, Fields, Type, Value};

/// For each of `wanted`, the place in `found` of the field with its name: as spelled, or else in any letter case.
pub fn match_fields(wanted: &[Field], found: &[Field]) -> Vec<Option<usize>> {
    let mut exact: HashMap<_, _> = found.iter().map(Field::name).zip(0..).collect();
    let places: Vec<_> = wanted.iter().map(|field| exact.remove(field.name())).collect();
    let mut left: Vec<_> = exact.into_iter().collect();
    left.sort_unstable();
    let mut folded: HashMap<_, _> =
        left.into_iter().map(|(name, place)| (name.to_lowercase(), place)).collect();
    let in_any_case = |(place, field): (Option<usize>, &Field)| {
        place.or_else(|| folded.remove(&field.name().to_lowercase()))
    };
    places.into_iter().zip(wanted).map(in_any_case).collect()
}

impl Type {
    /// The narrowest type that holds every value of both unchanged, if there is one.
    pub fn widen(&self, other: &Type) -> Option<Type> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Self::Null, known) | (known, Self::Null) => known.clone(),
            (Self::Float32, Self::Float64) | (Self::Float64, Self::Float32) => Self::Float64,
            (Self::List(ours), Self::List(theirs)) => Self::list(ours.widen(theirs)?),
            (Self::Map(key, value), Self::Map(other_key, other_value)) => {
                Self::map(key.widen(other_key)?, value.widen(other_value)?)
            }
            (Self::Row(ours), Self::Row(theirs)) => Self::Row(widen_fields(ours, theirs)?),
            _ => {
                let ((our_whole, our_scale), (their_whole, their_scale)) = (self.digits()?, other.digits()?);
                if self.is_integer() && other.is_integer() {
                    return Some(if our_whole > their_whole { self } else { other }.clone());
                }
                let scale = our_scale.max(their_scale);
                let precision = our_whole.max(their_whole) + scale;
                (precision <= Decimal::MAX_PRECISION).then_some(Self::Decimal { precision, scale })?
            }
        })
    }

    /// Whether it is one of the four widths of integer.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// How many digits an exact number has before and after its point.
    pub fn digits(&self) -> Option<(u8, u8)> {
        Some(match *self {
            Self::Int8 => (3, 0),
            Self::Int16 => (5, 0),
            Self::Int32 => (10, 0),
            Self::Int64 => (19, 0),
            Self::Decimal { precision, scale } => (precision.saturating_sub(scale), scale),
            _ => return None,
        })
    }
}

/// Rows with no name in common are of different tables.
fn widen_fields(ours: &Fields, theirs: &Fields) -> Option<Fields> {
    let places = match_fields(ours, theirs);
    let (mut fields, mut is_new) = (ours.to_vec(), vec![true; theirs.len()]);
    for (field, place) in fields.iter_mut().zip(places) {
        let Some(place) = place else { continue };
        *field = Field::new(field.name(), field.data_type().widen(theirs[place].data_type())?);
        is_new[place] = false;
    }
    fields.extend(theirs.iter().zip(&is_new).filter(|(_, is_new)| **is_new).map(|(field, _)| field.clone()));
    is_new.contains(&false).then(|| fields.into())
}

impl Value<'_> {
    /// The same value in a type that [`Type::widen`] gave for its own.
    pub fn widen(self, wider: &Type) -> Self {
        match (self, wider) {
            (Self::Float32(number), Type::Float64) => Self::Float64(number.into()),
            (Self::Int(number), Type::Decimal { .. }) => Self::Decimal(number.into()),
            (Self::List(items), Type::List(item)) => {
                Self::List(items.into_iter().map(|value| value.widen(item)).collect())
            }
            (Self::Map(pairs), Type::Map(key_type, value_type)) => Self::Map(
                pairs
                    .into_iter()
                    .map(|(key, value)| (key.widen(key_type), value.widen(value_type)))
                    .collect(),
            ),
            (Self::Row(own, mut values), Type::Row(fields)) if own != *fields => {
                let take = |(place, field): (Option<usize>, &Field)| {
                    place.map_or(Self::Null, |place| {
                        std::mem::replace(&mut values[place], Self::Null).widen(field.data_type())
                    })
                };
                Self::Row(
                    fields.clone(),
                    match_fields(fields, &own).into_iter().zip(fields.iter()).map(take).collect(),
                )
            }
            (value, _) => value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row<const N: usize>(fields: [(&str, Type); N]) -> Type {
        Type::Row(fields.map(|(name, data_type)| Field::new(name, data_type)).into())
    }

    #[test]
    fn columns_match_by_name_and_numbers_widen_exactly() {
        let money = Type::Decimal { precision: 6, scale: 2 };
        let first = row([("a", Type::Int32), ("A", Type::Int8), ("b", Type::Float32)]);
        let second = row([("B", Type::Float64), ("A", Type::Int64), ("a", money), ("c", Type::Date)]);
        assert_eq!(
            first.widen(&second).unwrap().to_string(),
            "struct<a:decimal(12,2),A:bigint,b:double,c:date>"
        );

        assert_eq!(Type::Int64.widen(&Type::Float64), None);
        assert_eq!(first.widen(&row([("b", Type::String)])), None);
        assert_eq!(first.widen(&row([("z", Type::Int8)])), None);
    }
}
