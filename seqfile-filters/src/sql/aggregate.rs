//! What to group by and what to work out for each group, as one list of columns to read.

use seqfile_core::Result;
use seqfile_table::Aggregate;

use super::lexer::Text;
use super::parser::{self, Call};

const NAMES: [&str; 5] = ["sum", "avg", "min", "max", "count"];

/// A parsed `GROUP BY`.
#[derive(Debug)]
pub struct Grouping {
    /// The columns to read: those of the groups, and then each aggregate's argument, under the aggregate's name.
    pub columns: String,
    /// What is worked out of each of the last columns.
    pub aggregates: Vec<Aggregate>,
}

impl Grouping {
    /// `by` is a list of columns, and `aggregates` one such as `sum(x) AS s, count(DISTINCT y)`.
    pub fn parse(by: Option<&str>, aggregates: Option<&str>) -> Result<Self> {
        let mut columns = Vec::from_iter(by.map(String::from));
        let mut functions = Vec::new();
        by.map(super::Selection::parse).transpose()?;
        if let Some(text) = aggregates.map(|text| Text::new("the aggregates", text)) {
            for call in parser::aggregates(&text)? {
                functions.push(function_of(&call, &text)?);
                let argument = call.argument.map_or("1", |span| text.slice(&span));
                let name = call.alias.as_deref().unwrap_or(text.slice(&call.span));
                columns.push(format!("{argument} AS \"{}\"", name.replace('"', "\"\"")));
            }
        }
        // A line's end closes any comment.
        Ok(Self { columns: columns.join("\n, "), aggregates: functions })
    }
}

fn function_of(call: &Call, text: &Text) -> Result<Aggregate> {
    let mistake = |cause: String| Err(text.mistake(call.span.start, cause));
    match (&*call.function, call.is_distinct) {
        ("count", true) => Ok(Aggregate::CountDistinct),
        ("count", false) => Ok(Aggregate::Count),
        (name, _) if !exists(name) => mistake(not_found(name)),
        (name, is_distinct) if is_distinct || call.argument.is_none() => {
            mistake(format!("only count takes DISTINCT or *, and {name} does not"))
        }
        ("sum", _) => Ok(Aggregate::Sum),
        ("avg", _) => Ok(Aggregate::Average),
        ("min", _) => Ok(Aggregate::Least),
        _ => Ok(Aggregate::Greatest),
    }
}

pub fn exists(name: &str) -> bool {
    NAMES.contains(&name)
}

pub fn not_found(name: &str) -> String {
    format!("there is no aggregate '{name:.60}'; the aggregates are {}", NAMES.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_become_columns_under_the_aggregates_names() {
        let grouping =
            Grouping::parse(Some("a -- why"), Some("SUM((b) * c) AS s, count(*), count(distinct \"d\")"))
                .unwrap();
        assert_eq!(grouping.aggregates, [Aggregate::Sum, Aggregate::Count, Aggregate::CountDistinct]);
        assert_eq!(
            grouping.columns,
            "a -- why\n, (b) * c AS \"s\"\n, 1 AS \"count(*)\"\n, \"d\" AS \"count(distinct \"\"d\"\")\""
        );
    }

    #[test]
    fn any_run_of_tokens_is_columns_that_parse_or_a_mistake_with_its_place() {
        let pieces: Vec<_> = "sum( count( min ( ) ) ) a é 1 * , as distinct \"x\" --".split(' ').collect();
        let mut random = fastrand::Rng::with_seed(35);
        for _ in 0..20_000 {
            let text: Vec<_> = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            match Grouping::parse(None, Some(&text.join(" "))) {
                Ok(grouping) => {
                    assert!(super::super::Selection::parse(&grouping.columns).is_ok(), "{text:?}")
                }
                Err(error) => assert!(error.message().ends_with('^'), "{text:?}"),
            }
        }
    }
}
