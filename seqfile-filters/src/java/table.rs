//! Whole matches by a table that is built in full beforehand.
//!
//! On a key of a dozen bytes, a general search spends more on setting out than on the bytes.

use std::sync::Arc;

use regex_automata::dfa::dense::{self, DFA};
use regex_automata::dfa::{Automaton, StartKind};
use regex_automata::util::primitives::StateID;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, nfa::thompson};

/// Past this, building the table would delay the start, and it would not stay in the cache.
const MAX_SIZE: usize = 64 << 10;
/// How many bytes pass between looks at whether a match is still possible.
const STRIDE: usize = 32;

#[derive(Clone)]
pub struct Table {
    automaton: Arc<DFA<Vec<u32>>>,
    start: StateID,
}

impl Table {
    /// The table of a Rust pattern that is anchored at both ends, unless it would be large.
    pub fn new(pattern: &str) -> Option<Self> {
        let limits =
            dense::Config::new().dfa_size_limit(Some(MAX_SIZE)).determinize_size_limit(Some(MAX_SIZE));
        let automaton = dense::Builder::new()
            .configure(limits.start_kind(StartKind::Anchored))
            .syntax(syntax::Config::new().utf8(false))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(MAX_SIZE)))
            .build(pattern)
            .ok()?;
        let start = automaton.start_state(&start::Config::new().anchored(Anchored::Yes)).ok()?;
        Some(Self { automaton: Arc::new(automaton), start })
    }

    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        let automaton = &*self.automaton;
        let mut state = self.start;
        for piece in text.chunks(STRIDE) {
            if automaton.is_dead_state(state) {
                return false;
            }
            state = piece.iter().fold(state, |state, &byte| automaton.next_state(state, byte));
        }
        automaton.is_match_state(automaton.next_eoi_state(state))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_general_search() {
        let pieces: [&[u8]; 6] = [b"a", b"b", b"7", b"\n", "é".as_bytes(), b"\xff"];
        let mut texts = vec![Vec::new(), b"a".repeat(100), [&b"b"[..], &b"a".repeat(100)].concat()];
        for index in 0..3000 {
            texts.push([&texts[index / 6], pieces[index % 6]].concat());
        }

        for pattern in ["", "a*", "a|ab", "a*?b?", r"[ab]*77?.", "(?s).*é.*", r"(?m)a$\n^b", r"(?-u:a\b.)"] {
            let pattern = format!(r"\A(?:{pattern})\z");
            let table = Table::new(&pattern).unwrap();
            let regex = regex::bytes::Regex::new(&pattern).unwrap();
            for text in &texts {
                assert_eq!(table.is_match(text), regex.is_match(text), "{pattern} on {text:?}");
            }
        }
    }

    #[test]
    fn a_pattern_with_many_states_gets_no_table() {
        assert!(Table::new(r"\A[ab]*a[ab]{20}\z").is_none());
    }
}
