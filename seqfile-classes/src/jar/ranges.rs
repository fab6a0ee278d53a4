//! Sets of whole numbers: the values for which a branch is taken.

/// Inclusive ranges in order, with gaps between them.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ranges(Vec<(i64, i64)>);

impl Ranges {
    pub fn between(low: i64, high: i64) -> Self {
        Self(if low <= high { vec![(low, high)] } else { Vec::new() })
    }

    pub fn only(number: i64) -> Self {
        Self::between(number, number)
    }

    pub fn all() -> Self {
        Self::between(i64::MIN, i64::MAX)
    }

    pub fn parts(&self) -> &[(i64, i64)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, number: i64) -> bool {
        self.0.iter().any(|&(low, high)| low <= number && number <= high)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.and(other) == *self
    }

    pub fn not(&self) -> Self {
        let mut gaps = Vec::new();
        let mut next = Some(i64::MIN);
        for &(low, high) in &self.0 {
            gaps.extend(next.filter(|&start| start < low).map(|start| (start, low - 1)));
            next = high.checked_add(1);
        }
        gaps.extend(next.map(|start| (start, i64::MAX)));
        Self(gaps)
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::union([&self.not(), &other.not()]).not()
    }

    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut parts: Vec<_> = sets.into_iter().flat_map(|set| set.0.iter().copied()).collect();
        parts.sort_unstable();
        parts.dedup_by(|next, last| {
            let touches = next.0 <= last.1.saturating_add(1);
            if touches {
                last.1 = last.1.max(next.1);
            }
            touches
        });
        Self(parts)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Equal,
    Unequal,
    Less,
    AtLeast,
    Greater,
    AtMost,
}

impl Relation {
    pub const IN_OPCODE_ORDER: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::AtLeast, Self::Greater, Self::AtMost];

    /// The numbers that stand in this relation to `bound`.
    pub fn to(self, bound: i64) -> Ranges {
        match self {
            Self::Equal => Ranges::only(bound),
            Self::AtLeast => Ranges::between(bound, i64::MAX),
            Self::AtMost => Ranges::between(i64::MIN, bound),
            Self::Unequal | Self::Less | Self::Greater => self.negated().to(bound).not(),
        }
    }

    pub fn negated(self) -> Self {
        Self::IN_OPCODE_ORDER[self as usize ^ 1]
    }

    /// The relation with its sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            Self::AtMost => Self::AtLeast,
            symmetric => symmetric,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_agree_with_their_members() {
        let numbers = [i64::MIN, i64::MIN + 1, -2, -1, 0, 1, 2, 3, i64::MAX - 1, i64::MAX];
        let mut chance = fastrand::Rng::with_seed(1);
        let mut pick = || numbers[chance.usize(..numbers.len())];
        for _ in 0..500 {
            let mut set = || Ranges::union(&[Ranges::between(pick(), pick()), Ranges::only(pick())]);
            let a = set();
            let b = set();
            assert_eq!(a.not().not(), a);
            for n in numbers {
                assert_eq!(a.not().contains(n), !a.contains(n));
                assert_eq!(a.and(&b).contains(n), a.contains(n) && b.contains(n));
                assert_eq!(Ranges::union([&a, &b]).contains(n), a.contains(n) || b.contains(n));
            }
        }
    }

    #[test]
    fn relations_mean_what_java_does() {
        for (a, b) in [(1, 2), (2, 2), (3, 2), (i64::MIN, i64::MIN), (i64::MAX, i64::MAX)] {
            let truths = [a == b, a != b, a < b, a >= b, a > b, a <= b];
            for (relation, truth) in Relation::IN_OPCODE_ORDER.into_iter().zip(truths) {
                assert_eq!(relation.to(b).contains(a), truth);
                assert_eq!(relation.mirrored().to(a).contains(b), truth);
                assert_eq!(relation.negated().to(b).contains(a), !truth);
            }
        }
    }
}
