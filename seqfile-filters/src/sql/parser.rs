//! SQL expressions as a tree. Each method of the parser reads one level of precedence, from the loosest down.

use std::ops::Range;

use seqfile_classes::hive::HiveType;
use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::model::{Type, Value};
use seqfile_core::{Error, Result};

use super::compare::Comparison;
use super::lexer::{Text, Token};

const RESERVED: [&str; 10] = ["and", "or", "not", "is", "in", "between", "like", "ilike", "rlike", "as"];
/// The other words that may stand before a parenthesis without being functions.
const BEFORE_PARENTHESIS: [&str; 15] = [
    "cast", "try_cast", "case", "when", "then", "else", "from", "distinct", "regexp", "escape", "decimal",
    "numeric", "dec", "char", "varchar",
];
/// The operators that are functions of two values, by rising precedence.
const OPERATORS: [&[&str]; 3] = [&["||"], &["+", "-"], &["*", "/", "%"]];

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub operands: Vec<Expr>,
    pub span: Range<usize>,
    height: usize,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Value<'static>),
    /// A column, and whether its name was in quotes.
    Name(String, bool),
    Member(String),
    Not,
    And,
    Or,
    IsNull,
    /// The first operand compared with each of the others. All must hold, as in `BETWEEN`.
    CompareAll(Vec<Comparison>),
    /// The first operand is equal to one of the others.
    In,
    /// With whether a value that does not convert is null.
    Cast(Type, bool),
    /// A function or an operator, by its name in lower case.
    Call(String),
    /// Any subject, then each `WHEN` and its `THEN`, and last the `ELSE`.
    Case {
        has_subject: bool,
    },
}

/// One entry in a list of columns.
#[derive(Debug)]
pub enum Item {
    All,
    One { expr: Expr, alias: Option<String> },
}

/// One entry in a list of aggregates.
#[derive(Debug)]
pub struct Call {
    pub function: String,
    pub is_distinct: bool,
    /// The text of the argument, unless that is `*`.
    pub argument: Option<Range<usize>>,
    pub span: Range<usize>,
    pub alias: Option<String>,
}

impl Expr {
    pub fn names(&self) -> Vec<String> {
        match &self.kind {
            Kind::Name(name, _) => vec![name.clone()],
            _ => self.operands.iter().flat_map(Self::names).collect(),
        }
    }

    /// Where it picks something out of a column, as in `a.b` or `a['b']`.
    pub fn members(&self) -> Vec<Range<usize>> {
        match &self.kind {
            Kind::Member(_) => vec![self.span.clone()],
            Kind::Call(name) if name == "[]" => vec![self.span.clone()],
            _ => self.operands.iter().flat_map(Self::members).collect(),
        }
    }
}

pub fn condition(text: &Text) -> Result<Expr> {
    let mut parser = Parser { text, tokens: text.tokens()?, next: 0, depth: 0 };
    let root = parser.expression()?;
    parser.end("AND, OR or the end").map(|()| root)
}

pub fn selection(text: &Text) -> Result<Vec<Item>> {
    let mut parser = Parser { text, tokens: text.tokens()?, next: 0, depth: 0 };
    let items = parser.list(|parser| {
        if parser.eat("*") {
            return Ok(Item::All);
        }
        Ok(Item::One { expr: parser.expression()?, alias: parser.alias()? })
    })?;
    parser.end("a comma, AS or the end; a name with a space needs double quotes").map(|()| items)
}

pub fn aggregates(text: &Text) -> Result<Vec<Call>> {
    let mut parser = Parser { text, tokens: text.tokens()?, next: 0, depth: 0 };
    let calls = parser.list(Parser::aggregate)?;
    parser.end("a comma, AS or the end").map(|()| calls)
}

/// The first name in `text` that is called as a function, and that `is_known` does not know.
pub fn unknown_function(text: &Text, is_known: impl Fn(&str) -> bool) -> Option<(String, usize)> {
    text.tokens().ok()?.windows(2).find_map(|pair| match pair {
        [(Token::Word(word), span), (Token::Sign("("), _)] => {
            let name = word.to_lowercase();
            let is_keyword = RESERVED.contains(&&*name) || BEFORE_PARENTHESIS.contains(&&*name);
            (!is_keyword && !is_known(&name)).then_some((name, span.start))
        }
        _ => None,
    })
}

struct Parser<'a> {
    text: &'a Text,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    depth: usize,
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn here(&self) -> usize {
        self.tokens[self.next].1.start
    }

    /// Passes over the next token if it is this keyword or sign.
    fn eat(&mut self, wanted: &str) -> bool {
        let is_next = match self.peek() {
            Token::Word(word) => word.eq_ignore_ascii_case(wanted),
            Token::Sign(sign) => *sign == wanted,
            _ => false,
        };
        self.next += usize::from(is_next);
        is_next
    }

    fn eat_any<'w>(&mut self, choices: &[&'w str]) -> Option<&'w str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    fn expected(&self, what: &str) -> Error {
        self.text.mistake(self.here(), format_args!("expected {what}"))
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("'{wanted}'"))) }
    }

    fn end(&self, choices: &str) -> Result<()> {
        if *self.peek() == Token::End { Ok(()) } else { Err(self.expected(choices)) }
    }

    fn name(&mut self) -> Result<String> {
        let (Token::Word(name) | Token::Name(name)) = self.peek().clone() else {
            return Err(self.expected("a name"));
        };
        self.next += 1;
        Ok(name)
    }

    fn alias(&mut self) -> Result<Option<String>> {
        self.eat("as").then(|| self.name()).transpose()
    }

    fn aggregate(&mut self) -> Result<Call> {
        let start = self.here();
        let no_call = self.expected("an aggregate, such as sum(x)");
        let Some(function) = self.name().ok().filter(|_| self.eat("(")) else { return Err(no_call) };
        let is_distinct = self.eat("distinct");
        let argument_start = self.here();
        let argument = match !is_distinct && self.eat("*") {
            true => None,
            false => self.expression().map(|_| Some(argument_start..self.here()))?,
        };
        self.expect(")")?;
        let span = start..self.tokens[self.next - 1].1.end;
        Ok(Call { function: function.to_lowercase(), is_distinct, argument, span, alias: self.alias()? })
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn too_deep(&self) -> Error {
        self.text.mistake(self.here(), limits::too_deep("it").message())
    }

    /// The node for the tokens from the byte `start` up to here.
    fn node(&self, start: usize, kind: Kind, operands: Vec<Expr>) -> Result<Expr> {
        let height = operands.iter().map(|operand| operand.height + 1).max().unwrap_or(0);
        let span = start..self.tokens[self.next - 1].1.end;
        if height > MAX_DEPTH { Err(self.too_deep()) } else { Ok(Expr { kind, operands, span, height }) }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if self.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            parser.chain("or", Kind::Or, |parser| parser.chain("and", Kind::And, Self::negation))
        })
    }

    /// However long such a chain is, it is one level.
    fn chain(&mut self, word: &str, kind: Kind, operand: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let start = self.here();
        let mut operands = vec![operand(self)?];
        while self.eat(word) {
            operands.push(operand(self)?);
        }
        if operands.len() == 1 { Ok(operands.remove(0)) } else { self.node(start, kind, operands) }
    }

    fn negation(&mut self) -> Result<Expr> {
        let start = self.here();
        if self.eat("not") {
            let operand = self.nested(Self::negation)?;
            return self.node(start, Kind::Not, vec![operand]);
        }
        let mut subject = self.operation(0)?;
        while let Some((kind, mut operands, is_negated)) = self.predicate()? {
            operands.insert(0, subject);
            subject = self.node(start, kind, operands)?;
            if is_negated {
                subject = self.node(start, Kind::Not, vec![subject])?;
            }
        }
        Ok(subject)
    }

    /// What is said of a value, if anything is: its kind, its other operands, and whether it is negated.
    fn predicate(&mut self) -> Result<Option<(Kind, Vec<Expr>, bool)>> {
        let same = || Kind::Call("<=>".into());
        if let Some(sign) = self.eat_any(&["=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>"]) {
            return Ok(Some((
                Comparison::of_sign(sign).map_or_else(same, |one| Kind::CompareAll(vec![one])),
                vec![self.operation(0)?],
                false,
            )));
        }
        if self.eat("is") {
            let is_negated = self.eat("not");
            return Ok(Some(match self.peek().clone() {
                _ if self.eat("null") => (Kind::IsNull, Vec::new(), is_negated),
                _ if self.eat("distinct") => {
                    (self.expect("from").map(|()| same())?, vec![self.operation(0)?], !is_negated)
                }
                Token::Word(word) if ["true", "false"].contains(&&*word.to_lowercase()) => {
                    (same(), vec![self.primary()?], is_negated)
                }
                _ => return Err(self.expected("NULL, TRUE, FALSE or DISTINCT FROM")),
            }));
        }

        let is_negated = self.eat("not");
        let (kind, operands) = match self.eat_any(&["in", "between", "like", "ilike", "rlike", "regexp"]) {
            Some("in") => (Kind::In, self.arguments()?),
            Some("between") => {
                let least = self.operation(0)?;
                self.expect("and")?;
                (
                    Kind::CompareAll(vec![Comparison::AtLeast, Comparison::AtMost]),
                    vec![least, self.operation(0)?],
                )
            }
            Some(matcher) => {
                let pattern = self.operation(0)?;
                let escape = self.eat("escape").then(|| self.primary()).transpose()?;
                (
                    Kind::Call(matcher.replace("regexp", "rlike")),
                    [pattern].into_iter().chain(escape).collect(),
                )
            }
            None if is_negated => return Err(self.expected("IN, BETWEEN, LIKE, ILIKE or RLIKE")),
            None => return Ok(None),
        };
        Ok(Some((kind, operands, is_negated)))
    }

    fn operation(&mut self, level: usize) -> Result<Expr> {
        let Some(signs) = OPERATORS.get(level) else { return self.signed() };
        let start = self.here();
        let mut left = self.operation(level + 1)?;
        while let Some(sign) = self.eat_any(signs) {
            let right = self.operation(level + 1)?;
            left = self.node(start, Kind::Call(sign.into()), vec![left, right])?;
        }
        Ok(left)
    }

    fn signed(&mut self) -> Result<Expr> {
        let start = self.here();
        if let Some(sign) = self.eat_any(&["-", "+"]) {
            let operand = self.nested(Self::signed)?;
            return self.node(start, Kind::Call(sign.into()), vec![operand]);
        }
        let mut subject = self.primary()?;
        while let Some(sign) = self.eat_any(&[".", "["]) {
            let (kind, operands) = match sign {
                "." => (Kind::Member(self.name()?), vec![subject]),
                _ => (
                    Kind::Call("[]".into()),
                    vec![subject, self.expression().and_then(|index| self.expect("]").map(|()| index))?],
                ),
            };
            subject = self.node(start, kind, operands)?;
        }
        Ok(subject)
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect("(")?;
        let arguments = self.list(Self::expression)?;
        self.expect(")").map(|()| arguments)
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.here();
        let token = self.peek().clone();
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if !starts_value(&token) {
            return Err(self.expected("a column or a value"));
        }
        self.next += 1;

        let (kind, operands) = match token {
            Token::Word(word) => self.after_word(word)?,
            Token::Name(name) => (Kind::Name(name, true), Vec::new()),
            Token::Number(digits) => {
                let number = super::cast::number(&digits)
                    .ok_or_else(|| self.text.mistake(start, format_args!("{digits:.60} is not a number")))?;
                (Kind::Literal(number), Vec::new())
            }
            Token::String(text) => (Kind::Literal(Value::String(text.into())), Vec::new()),
            Token::Sign(_) | Token::End => unreachable!("those are no values"),
        };
        self.node(start, kind, operands)
    }

    fn after_word(&mut self, word: String) -> Result<(Kind, Vec<Expr>)> {
        let keyword = word.to_lowercase();
        Ok(match (&*keyword, self.peek()) {
            ("null", _) => (Kind::Literal(Value::Null), Vec::new()),
            ("true" | "false", _) => (Kind::Literal(Value::Bool(keyword == "true")), Vec::new()),
            ("date" | "time" | "timestamp" | "timestamptz", Token::String(_)) => {
                (Kind::Cast(HiveType::parse(&keyword)?.data_type().clone(), false), vec![self.primary()?])
            }
            ("cast" | "try_cast", Token::Sign("(")) => {
                self.next += 1;
                let operand = self.expression()?;
                self.expect("as")?;
                (Kind::Cast(self.type_and_parenthesis()?, keyword == "try_cast"), vec![operand])
            }
            ("case", next) if starts_value(next) || *next == Token::Sign("(") => self.case()?,
            (_, Token::Sign("(")) if self.tokens[self.next + 1].0 == Token::Sign(")") => {
                self.next += 2;
                (Kind::Call(keyword), Vec::new())
            }
            (_, Token::Sign("(")) => (Kind::Call(keyword), self.arguments()?),
            _ => (Kind::Name(word, false), Vec::new()),
        })
    }

    /// What follows `CASE`.
    fn case(&mut self) -> Result<(Kind, Vec<Expr>)> {
        let mut operands = Vec::new();
        let has_subject = !self.eat("when");
        if has_subject {
            operands.push(self.expression()?);
            self.expect("when")?;
        }
        loop {
            operands.push(self.expression()?);
            self.expect("then")?;
            operands.push(self.expression()?);
            if !self.eat("when") {
                break;
            }
        }
        operands.push(match self.eat("else") {
            true => self.expression()?,
            false => self.node(self.here(), Kind::Literal(Value::Null), Vec::new())?,
        });
        self.expect("end").map(|()| (Kind::Case { has_subject }, operands))
    }

    /// A type as in Hive's DDL, up to the parenthesis that closes a cast.
    fn type_and_parenthesis(&mut self) -> Result<Type> {
        let start = self.here();
        let mut depth = 0;
        while *self.peek() != Token::End && (depth > 0 || *self.peek() != Token::Sign(")")) {
            depth +=
                i32::from(*self.peek() == Token::Sign("(")) - i32::from(*self.peek() == Token::Sign(")"));
            self.next += 1;
        }
        let name = self.text.slice(&(start..self.here())).trim();
        let parsed = HiveType::parse(if name.eq_ignore_ascii_case("text") { "string" } else { name });
        let parsed = parsed.map_err(|_| {
            self.text.mistake(
                start,
                format_args!("'{name:.60}' is not a type, such as int, decimal(9,2) or string"),
            )
        })?;
        self.expect(")").map(|()| parsed.data_type().clone())
    }
}

fn starts_value(token: &Token) -> bool {
    match token {
        Token::Word(word) => !RESERVED.contains(&&*word.to_lowercase()),
        other => !matches!(other, Token::Sign(_) | Token::End),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(expr: &Expr) -> String {
        let operands: Vec<_> = expr.operands.iter().map(shape).collect();
        match &expr.kind {
            Kind::Name(name, _) => name.clone(),
            Kind::Literal(value) => format!("{value:?}"),
            Kind::Call(name) | Kind::Member(name) => format!("{name}({})", operands.join(" ")),
            kind => format!("{kind:?}({})", operands.join(" ")),
        }
    }

    fn parse(text: &str) -> Result<String> {
        condition(&Text::new("it", text)).map(|root| shape(&root))
    }

    #[test]
    fn precedence_is_sqls() {
        assert_eq!(parse("a or not b and c").unwrap(), "Or(a And(Not(b) c))");
        assert_eq!(
            parse("a - b - c * d.e[f] is not null").unwrap(),
            "Not(IsNull(-(-(a b) *(c [](e(d) f)))))"
        );
        assert_eq!(
            parse("`a``b` not between date and \"x y\" and c").unwrap(),
            "And(Not(CompareAll([AtLeast, AtMost])(a`b date x y)) c)"
        );
    }

    #[test]
    fn depth_is_limited_but_length_is_not() {
        for deep in [
            "(".repeat(5000),
            "not ".repeat(5000),
            "- ".repeat(5000),
            "a+".repeat(5000) + "a",
            "a".to_owned() + &".b".repeat(5000),
        ] {
            assert!(parse(&deep).unwrap_err().message().contains("100 levels"));
        }
        assert!(parse(&("a or ".repeat(5000) + "a")).is_ok());
    }

    #[test]
    fn any_run_of_tokens_is_a_tree_or_a_mistake_with_its_place() {
        let pieces: Vec<_> =
            "a é 1 .5 1e 'x' ' ` ( ) [ ] , . - * = not and in is null between cast as int date -- like case when then else end"
                .split(' ')
                .collect();
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..20_000 {
            let text: Vec<_> = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = text.join(if random.bool() { " " } else { "" });
            assert!(parse(&text).err().is_none_or(|error| error.message().ends_with('^')), "{text}");
        }
    }
}
