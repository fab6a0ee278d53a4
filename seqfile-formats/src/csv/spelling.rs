//! Values as people and spreadsheets spell them, where that has one reading.

use seqfile_core::model::{Date, Type, Value};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The value that `text` spells in another way than the usual one.
pub(super) fn read(text: &str, data_type: &Type) -> Option<Value<'static>> {
    let text = text.trim();
    let usual = match data_type {
        Type::Date => {
            date(text.strip_suffix(" 00:00:00").or(text.strip_suffix("T00:00:00")).unwrap_or(text))?
                .to_string()
        }
        Type::Timestamp => match text.find(':').and_then(|colon| text[..colon].rfind(' ')) {
            Some(blank) => format!("{}{}", date(&text[..blank])?, &text[blank..]),
            None => date(text)?.to_string(),
        },
        _ if data_type.is_integer() => {
            let (whole, fraction) = text.split_once('.')?;
            // In much of the world, 1.000 is a thousand.
            (fraction.bytes().all(|digit| digit == b'0') && fraction.len() != 3).then(|| whole.to_owned())?
        }
        _ => return None,
    };
    Value::parse(&usual, data_type).ok().map(Value::into_owned)
}

/// A date with a year of four digits, whose month cannot be taken for its day.
fn date(text: &str) -> Option<Date> {
    let parts: Vec<_> = text.split([' ', ',', '-', '/', '.']).filter(|part| !part.is_empty()).collect();
    let number = |digits: &str| digits.parse::<u8>().ok();
    let (year, month, day) = match parts[..] {
        [year, month, day] if year.len() == 4 && !year.starts_with(char::is_alphabetic) => {
            (year, named_month(month).or(number(month))?, number(day)?)
        }
        [first, second, year] if year.len() == 4 => match (named_month(first), named_month(second)) {
            (Some(month), None) => (year, month, number(second)?),
            (None, Some(month)) => (year, month, number(first)?),
            _ => match (number(first)?, number(second)?) {
                (day, month) if day > 12 || day == month => (year, month, day),
                (month, day) if day > 12 => (year, month, day),
                _ => return None,
            },
        },
        _ => return None,
    };
    format!("{year}-{month:02}-{day:02}").parse().ok()
}

fn named_month(name: &str) -> Option<u8> {
    let name = name.to_ascii_lowercase();
    MONTHS
        .iter()
        .zip(1..)
        .find(|(month, _)| name.len() >= 3 && month.starts_with(&name))
        .map(|(_, number)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_one_reading_is_read() {
        let day = Some(Value::Date("1990-03-14".parse().unwrap()));
        for text in
            ["14 Mar 1990", "March 14, 1990", "14-MAR-1990", "14.03.1990", "3/14/1990", "1990-03-14 00:00:00"]
        {
            assert_eq!(read(text, &Type::Date), day, "{text}");
        }
        for text in ["03/04/1990", "14 Mar 90", "30 Feb 1990", "1990-03-14 10:00:00", "Ma 14 1990"] {
            assert_eq!(read(text, &Type::Date), None, "{text}");
        }
        assert_eq!(
            ["1.0", "1.5", "1.000"].map(|text| read(text, &Type::Int32)),
            [Some(Value::Int(1)), None, None]
        );
        assert_eq!(
            read("14 Mar 1990 10:30:00", &Type::Timestamp),
            Value::parse("1990-03-14 10:30:00", &Type::Timestamp).ok()
        );
    }

    #[test]
    fn any_date_reads_by_its_month_s_name() {
        let mut random = fastrand::Rng::with_seed(29);
        for _ in 0..300 {
            let year = random.u16(1000..3000);
            let month = random.usize(..12);
            let day = random.u8(1..=28);
            let usual = format!("{year}-{:02}-{day:02}", month + 1).parse().ok();
            assert_eq!(date(&format!("{day} {} {year}", &MONTHS[month][..3])), usual);
            assert_eq!(date(&format!("{} {day}, {year}", MONTHS[month])), usual);
        }
    }
}
