//! The rules of expressions in which SQL engines differ, and operands of every type in every place.

#[path = "../../seqfile-table/tests/table/tables.rs"]
mod tables;

use fastrand::Rng;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::{ErrorKind, Result};
use seqfile_filters::sql::Selection;

/// What `expression` gives, as JSON.
fn evaluate(expression: &str) -> Result<String> {
    let fields =
        tables::fields([("zero", Type::Int8), ("f", Type::Float32), ("s", Type::String), ("j", Type::Any)]);
    let json = Value::Json(r#"{"a":[1,"x",null],"B":2.50}"#.into());
    let row = vec![Value::Int(0), Value::Float32(0.1), Value::String("héllo".into()), json];
    let rows = tables::read(Selection::parse(expression)?.apply(tables::source(&fields, &[row]), false)?)?;
    let mut json = Vec::new();
    rows[0][0].write_json(&mut json);
    Ok(String::from_utf8(json).unwrap())
}

#[test]
fn expressions_give_what_the_manual_says() {
    let cases = [
        ("f = 0.1", "true"),
        ("f IN (0.1, 7)", "true"),
        ("f = 0.100000001", "false"),
        ("f = 1e-1", "true"),
        ("9007199254740993 = 9007199254740992e0", "false"),
        ("7 / 2", "3.5"),
        ("-7 % 2", "-1"),
        ("-f", "-0.1"),
        ("0.1 + 0.2", "0.3"),
        ("CAST(-2.7 AS int)", "-2"),
        ("CAST(-2.55 AS decimal(3,1))", "-2.6"),
        ("round(2.5)", "3"),
        ("TRY_CAST(s AS int)", "null"),
        ("substr(s, -4, 2)", r#""él""#),
        ("concat(s, NULL)", "null"),
        (r"s RLIKE 'l+\w$'", "true"),
        ("j.a[0] + j.b = 3.5", "true"),
        ("j.a[2] IS NULL AND j.a[3] IS NULL AND j.c.d IS NULL", "true"),
        ("size(j.a)", "3"),
        ("zero <> 0 AND 1 / zero > 5", "false"),
        ("zero <> 0 AND 1 / zero > 5 OR zero = 0 OR 1 % zero = 0", "true"),
        ("DATE '2020-01-01' = TIMESTAMPTZ '2020-01-01 01:00:00+01'", "true"),
    ];
    for (expression, wanted) in cases {
        assert_eq!(evaluate(expression).unwrap(), wanted, "{expression}");
    }
    assert!(evaluate("j.a[1] > 3").unwrap_err().message().contains("cannot be compared"));
}

#[test]
fn a_mistake_has_its_place_and_a_bad_value_its_record() {
    for mistake in
        ["zeor", "s > 1", "lower(zero)", "lower(s, s)", "nope(s)", "s.a", "zero = 'x'", "CAST(s AS nope)"]
    {
        let error = evaluate(mistake).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.message().ends_with('^'), "{error}");
    }
    for bad in
        ["1 / zero", "9223372036854775807 + (zero + 1)", "CAST(s AS int)", "CAST(zero + 128 AS tinyint)"]
    {
        let error = evaluate(bad).unwrap_err();
        assert_eq!((error.kind(), error.record()), (ErrorKind::Value, Some(1)), "{error}");
    }
}

/// Each `@` stands for any operand, and `#` for any type.
const FORMS: &str = "@ + @;@ - @;@ * @;@ / @;@ % @;-@;@ || @;@ = @;@ < @;@ <=> @;@ IN (@, @);@ BETWEEN @ AND @;NOT @;@ AND @;\
    @ IS NULL;@ LIKE 'a%';@[@];@.x;@.tags;CAST(@ AS #);TRY_CAST(@ AS #);CAST(@ AS json);abs(@);round(@);round(@, 18);\
    coalesce(@, @);coalesce(@, @, @);array_contains(@, @);substr(@, @);substr(@, @, @);replace(@, @, @);size(@);year(@);hour(@)";
const CONSTANTS: &str = "NULL;TRUE;0;-1;9223372036854775807;0.5;1e308;.00000000000000000000000000000000000001;\
    99999999999999999999999999999999999999;'';'1';'x';'[1]';'2020-01-01';DATE '2020-01-01'";

fn expression(random: &mut Rng, fields: &[Field], depth: u32) -> String {
    let mut one_of = |choices: &'static str| random.choice(Vec::from_iter(choices.split(';'))).unwrap();
    let form = one_of(FORMS);
    let constant = one_of(CONSTANTS);
    match random.u8(..4) {
        0 if depth == 0 => constant.into(),
        _ if depth == 0 => random.choice(fields).unwrap().name().into(),
        _ => String::from_iter(form.chars().map(|character| match (character, random.u32(..depth)) {
            ('@', depth) => format!("({})", expression(random, fields, depth)),
            ('#', _) => random.choice(fields).unwrap().data_type().to_string(),
            _ => character.into(),
        })),
    }
}

#[test]
fn any_expression_gives_values_of_its_type_or_says_why_not() {
    let mut random = Rng::with_seed(18);
    let fields = tables::all_fields();
    let mut computed = 0;
    for _ in 0..10_000 {
        let text = expression(&mut random, &fields, 2);
        let source = tables::source(&fields, &tables::rows(&mut random, &fields, 2));
        match Selection::parse(&text).unwrap().apply(source, false).map(tables::read) {
            Ok(Ok(_)) => computed += 1,
            // Such a message means that a function gave a value of another type than it declared.
            Ok(Err(error)) => assert!(!error.message().contains("cannot be stored"), "{text}: {error}"),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Usage, "{text}: {error}"),
        }
    }
    assert!(computed > 1000, "only {computed} expressions had values");
}
