//! The structs and enums that a Thrift IDL file defines, with those of the files that it includes.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::{Error, Result};

use super::tokens::Tokens;

/// Typedefs can double a type at each step.
const MAX_TYPE_PARTS: usize = 2 * MAX_DEPTH;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Shape {
    Bool,
    Int(u8),
    Double,
    String,
    Binary,
    Uuid,
    List(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    Enum(Arc<HashMap<i64, String>>),
    /// Its place among the structs.
    Struct(usize),
    /// A name as `file.Name`. Names may be used before they are defined, so they are resolved last.
    Named(String),
}

#[derive(Debug)]
pub(super) struct Member {
    pub id: i64,
    pub name: String,
    pub shape: Shape,
}

#[derive(Debug)]
pub(super) struct Struct {
    /// As `file.Name`.
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Debug, Default)]
pub(super) struct Idl {
    pub structs: Vec<Struct>,
    names: HashMap<String, Shape>,
    main_scope: String,
    /// The files that the first one includes, at any depth.
    pub included: Vec<std::path::PathBuf>,
}

impl Idl {
    pub fn load(path: &Path) -> Result<Self> {
        let mut idl = Self { main_scope: scope_of(path), ..Self::default() };
        let mut waiting = vec![path.to_owned()];
        let mut seen = HashSet::new();
        while let Some(file) = waiting.pop() {
            let in_file = |error: Error| error.in_file(file.display());
            let text = std::fs::read(&file).map_err(|error| in_file(Error::usage(error)))?;
            if seen.insert(file.canonicalize()?) {
                let included = idl.add(&scope_of(&file), &String::from_utf8_lossy(&text)).map_err(in_file)?;
                waiting.extend(included.iter().map(|name| locate(name, [&file, path])));
                idl.included.extend((file != path).then_some(file));
            }
        }
        idl.resolve_all().map_err(|error| error.in_file(path.display()))
    }

    /// The place of the struct `Name` or `file.Name`, or else what to tell the user.
    pub fn find_struct(&self, name: &str) -> Result<usize, String> {
        let shape = self.resolve(&Shape::Named(qualified(&self.main_scope, name)), &mut { MAX_TYPE_PARTS });
        let mut included =
            self.structs.iter().enumerate().filter(|(_, found)| found.name.ends_with(&format!(".{name}")));
        match (shape, included.next(), included.next()) {
            (Ok(Shape::Struct(place)), ..) | (_, Some((place, _)), None) => Ok(place),
            _ => {
                let own = format!("{}.", self.main_scope);
                let names: Vec<_> =
                    self.structs.iter().map(|found| found.name.trim_start_matches(&own)).collect();
                Err(format!("expected one of the structs {:.400}", names.join(", ")))
            }
        }
    }

    /// Adds what one file defines, and gives the files that it includes.
    fn add(&mut self, scope: &str, text: &str) -> Result<Vec<String>> {
        let mut file = File { tokens: Tokens::new(text), scope };
        let mut included = Vec::new();
        while !file.tokens.peek().is_empty() {
            match file.tokens.next()? {
                "include" => included.push(file.tokens.next()?.trim_matches(['"', '\'']).into()),
                keyword => self.add_definition(keyword, &mut file)?,
            }
            file.skip_trailer()?;
        }
        Ok(included)
    }

    fn add_definition(&mut self, keyword: &str, file: &mut File<'_>) -> Result<()> {
        let (name, shape) = match keyword {
            "typedef" => file.shape(0).and_then(|shape| Ok((file.name()?, shape)))?,
            "enum" => (file.name()?, Shape::Enum(file.constants()?.into())),
            "struct" | "union" | "exception" => {
                let name = file.name()?;
                self.structs.push(Struct { name: name.clone(), members: file.members()? });
                (name, Shape::Struct(self.structs.len() - 1))
            }
            _ => return file.skip_definition(keyword),
        };
        match self.names.insert(name.clone(), shape) {
            Some(_) => Err(file.tokens.mistake(format_args!("{name} is defined twice"))),
            None => Ok(()),
        }
    }

    fn resolve_all(mut self) -> Result<Self> {
        let mut structs = std::mem::take(&mut self.structs);
        for member in structs.iter_mut().flat_map(|found| &mut found.members) {
            member.shape = self
                .resolve(&member.shape, &mut { MAX_TYPE_PARTS })
                .map_err(|error| error.context(&member.name))?;
        }
        Ok(Self { structs, ..self })
    }

    fn resolve(&self, shape: &Shape, parts_left: &mut usize) -> Result<Shape> {
        *parts_left = parts_left
            .checked_sub(1)
            .ok_or_else(|| Error::usage("the type is too large, or holds itself"))?;
        let mut inner = |shape| self.resolve(shape, parts_left);
        Ok(match shape {
            Shape::List(item) => Shape::List(inner(item)?.into()),
            Shape::Map(key, value) => Shape::Map(inner(key)?.into(), inner(value)?.into()),
            Shape::Named(name) => inner(
                self.names
                    .get(name)
                    .ok_or_else(|| Error::usage(format!("the type {name} is not defined")))?,
            )?,
            other => other.clone(),
        })
    }
}

fn scope_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn qualified(scope: &str, name: &str) -> String {
    if name.contains('.') { name.into() } else { format!("{scope}.{name}") }
}

/// An included file is beside one of `neighbours`, or else it is named from the current folder.
fn locate(name: &str, neighbours: [&Path; 2]) -> PathBuf {
    let mut places = neighbours.into_iter().map(|neighbour| neighbour.with_file_name(name));
    places.find(|place| place.exists()).unwrap_or_else(|| name.into())
}

/// The grammar of one file.
struct File<'a> {
    tokens: Tokens<'a>,
    scope: &'a str,
}

impl File<'_> {
    fn name(&mut self) -> Result<String> {
        Ok(qualified(self.scope, self.tokens.word()?))
    }

    fn shape(&mut self, depth: usize) -> Result<Shape> {
        if depth > MAX_DEPTH {
            return Err(self.tokens.mistake(limits::too_deep("the type")));
        }
        let shape = match self.tokens.word()? {
            "bool" => Shape::Bool,
            "byte" | "i8" => Shape::Int(8),
            "i16" => Shape::Int(16),
            "i32" => Shape::Int(32),
            "i64" => Shape::Int(64),
            "double" => Shape::Double,
            "string" => Shape::String,
            "binary" => Shape::Binary,
            "uuid" => Shape::Uuid,
            container @ ("list" | "set" | "map") => self.container(container == "map", depth + 1)?,
            name => Shape::Named(qualified(self.scope, name)),
        };
        self.skip_cpp_type()?;
        self.skip_annotations().map(|()| shape)
    }

    fn container(&mut self, is_map: bool, depth: usize) -> Result<Shape> {
        self.skip_cpp_type()?;
        self.tokens.expect("<")?;
        let first = self.shape(depth)?.into();
        let shape = if is_map {
            self.tokens.expect(",")?;
            Shape::Map(first, self.shape(depth)?.into())
        } else {
            Shape::List(first)
        };
        self.tokens.expect(">").map(|()| shape)
    }

    fn constants(&mut self) -> Result<HashMap<i64, String>> {
        let mut constants = HashMap::new();
        let mut number = -1_i64;
        self.tokens.expect("{")?;
        while !self.tokens.eat("}") {
            let name = self.tokens.word()?;
            number = if self.tokens.eat("=") { self.tokens.number()? } else { number.wrapping_add(1) };
            constants.entry(number).or_insert_with(|| name.into());
            self.skip_trailer()?;
        }
        Ok(constants)
    }

    fn members(&mut self) -> Result<Vec<Member>> {
        // Fields without an id count down from -1.
        let mut members = Vec::<Member>::new();
        let mut made_up_id = 0;
        self.tokens.eat("xsd_all");
        self.tokens.expect("{")?;
        while !self.tokens.eat("}") {
            let member = self.member(&mut made_up_id)?;
            if members.iter().any(|other| other.id == member.id || other.name == member.name) {
                return Err(self
                    .tokens
                    .mistake(format_args!("the id or the name of {} is taken", member.name)));
            }
            members.push(member);
        }
        Ok(members)
    }

    fn member(&mut self, made_up_id: &mut i64) -> Result<Member> {
        let id =
            if self.tokens.peek().starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first)) {
                self.tokens.number().and_then(|id| self.tokens.expect(":").map(|()| id))?
            } else {
                *made_up_id -= 1;
                *made_up_id
            };
        self.tokens.eat("required");
        self.tokens.eat("optional");
        let shape = self.shape(0)?;
        self.tokens.eat("&");
        let name = self.tokens.word()?.into();
        if self.tokens.eat("=") {
            self.tokens.skip_group()?;
        }
        self.skip_trailer().map(|()| Member { id, name, shape })
    }

    /// Passes over a definition that says nothing about the bytes of a struct.
    fn skip_definition(&mut self, keyword: &str) -> Result<()> {
        match keyword {
            "cpp_include" => {}
            "namespace" => drop(self.tokens.next()?),
            "const" => while self.tokens.next()? != "=" {},
            "service" => {
                while self.tokens.peek() != "{" {
                    self.tokens.word()?;
                }
            }
            _ => {
                return Err(self
                    .tokens
                    .mistake(format_args!("expected a definition, but found '{keyword:.40}'")));
            }
        }
        self.tokens.skip_group()
    }

    fn skip_cpp_type(&mut self) -> Result<()> {
        if self.tokens.eat("cpp_type") { self.tokens.skip_group() } else { Ok(()) }
    }

    fn skip_annotations(&mut self) -> Result<()> {
        if self.tokens.peek() == "(" { self.tokens.skip_group() } else { Ok(()) }
    }

    fn skip_trailer(&mut self) -> Result<()> {
        self.skip_annotations()?;
        while self.tokens.eat(",") || self.tokens.eat(";") {}
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"
        namespace * a.b  # A comment
        const map<string, list<i32>> LIMITS = {"a}\"": [1, 2]};
        service Calls extends other.Base { oneway void ping(1: i32 a) throws (1: Oops b) }
        /* A struct { that is not one. */
        struct Node { 1: required Ids ids = [1] (a = "b"), 0x10: optional Node & next; Level level }
        typedef set<i64 (js.type = "Long")> Ids
        enum Level { LOW, HIGH = 5, HIGHER (a = 'b') } // The end"#;

    fn parse(text: &str) -> Result<Idl> {
        let mut idl = Idl { main_scope: "main".into(), ..Idl::default() };
        idl.add("main", text)?;
        idl.resolve_all()
    }

    #[test]
    fn all_but_the_types_is_passed_over() {
        let idl = parse(SAMPLE).unwrap();
        let members = &idl.structs[idl.find_struct("Node").unwrap()].members;
        let levels = HashMap::from([(0, "LOW".into()), (5, "HIGH".into()), (6, "HIGHER".into())]);
        assert_eq!(
            Vec::from_iter(members.iter().map(|member| (member.id, member.shape.clone()))),
            [
                (1, Shape::List(Shape::Int(64).into())),
                (16, Shape::Struct(0)),
                (-1, Shape::Enum(levels.into()))
            ]
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("struct A {\n1: i32 a\n1: i32 b }", "line 3: the id or the name of b is taken"),
            ("struct A { 1: B b }", "b: the type main.B is not defined"),
            ("typedef list<B> B struct A { 1: B b }", "b: the type is too large, or holds itself"),
            ("message A {}", "line 1: expected a definition, but found 'message'"),
            (&format!("typedef {}", "list<".repeat(5000)), "100 levels"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }

    #[test]
    fn a_damaged_file_parses_or_is_bad_usage() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let start = random.usize(..SAMPLE.len());
            let mut text = SAMPLE.to_owned();
            text.replace_range(
                start..random.usize(start..=SAMPLE.len()),
                random.choice(["", "é", "\"", "<", "/*"]).unwrap(),
            );
            assert!(parse(&text).err().is_none_or(|error| error.kind() == seqfile_core::ErrorKind::Usage));
        }
    }
}
