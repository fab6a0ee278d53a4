//! A JSON document as a tree, made in one pass however deep it is.

use std::borrow::Cow;

use seqfile_classes::json;
use seqfile_core::{Error, Result};

pub struct Node<'a> {
    pub text: &'a str,
    /// An array's items, or an object's names and members in turn.
    pub parts: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// The tree of a [`Value::Json`](seqfile_core::model::Value::Json), which is valid and not too deep.
    pub fn parse(document: &'a str) -> Result<Self> {
        Self::at_start_of(document.trim_start()).ok_or_else(|| Error::corrupt("invalid JSON"))
    }

    fn at_start_of(text: &'a str) -> Option<Self> {
        let bytes = text.as_bytes();
        let mut parts = Vec::new();
        let mut end = 1;
        match bytes.first()? {
            b'"' => {
                while *bytes.get(end)? != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end += 1;
            }
            b'[' | b'{' => loop {
                match bytes.get(end)? {
                    b']' | b'}' => break end += 1,
                    b',' | b':' | b' ' | b'\t' | b'\n' | b'\r' => end += 1,
                    _ => end += parts.push_mut(Self::at_start_of(text.get(end..)?)?).text.len(),
                }
            },
            _ => end = text.find([',', ']', '}', ' ', '\t', '\n', '\r']).unwrap_or(text.len()),
        }
        Some(Self { text: text.get(..end)?, parts })
    }

    /// An object's members, each with its name.
    pub fn members(&self) -> Result<Vec<(Cow<'a, str>, &Self)>> {
        self.parts.chunks_exact(2).map(|pair| Ok((json::string(pair[0].text)?, &pair[1]))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(random: &mut fastrand::Rng, depth: usize) -> String {
        let count = random.usize(..4);
        match random.usize(..if depth == 0 { 1 } else { 3 }) {
            0 => random.choice(["null", "-1.5e3", "true", r#""a\\""#, r#""é\"],{""#]).unwrap().into(),
            1 => format!("[{}]", Vec::from_iter((0..count).map(|_| document(random, depth - 1))).join(" , ")),
            _ => {
                let members =
                    (0..count).map(|place| format!("\"k\\n{place}\": {}", document(random, depth - 1)));
                format!("{{ {} }}", Vec::from_iter(members).join(","))
            }
        }
    }

    fn assert_agrees_with_the_library(node: &Node<'_>) {
        let raw = json::parse(node.text).unwrap();
        match node.text.as_bytes()[0] {
            b'[' => assert!(
                json::items(raw)
                    .unwrap()
                    .iter()
                    .map(|item| item.get())
                    .eq(node.parts.iter().map(|part| part.text))
            ),
            b'{' => {
                let ours = node.members().unwrap().into_iter().map(|(name, member)| (name, member.text));
                assert!(
                    json::members(raw)
                        .unwrap()
                        .into_iter()
                        .map(|(name, member)| (name, member.get()))
                        .eq(ours)
                );
            }
            _ => assert!(node.parts.is_empty()),
        }
        node.parts.iter().for_each(assert_agrees_with_the_library);
    }

    #[test]
    fn any_document_has_the_parts_that_the_library_finds() {
        let mut random = fastrand::Rng::with_seed(29);
        for _ in 0..300 {
            let text = document(&mut random, 4);
            let node = Node::parse(&text).unwrap();
            assert_eq!(node.text, text);
            assert_agrees_with_the_library(&node);
        }
        assert!(["", "[1", "\"a\\"].iter().all(|text| Node::parse(text).is_err()));
    }
}
