//! Ranges of row keys.

/// The most bytes that a row key may have.
pub const MAX_ROW_SIZE: usize = i16::MAX as usize;

/// The rows from `start` up to, but not including, `stop`. As in HBase, an empty `stop` is no bound.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RowRange {
    pub start: Vec<u8>,
    pub stop: Vec<u8>,
}

impl RowRange {
    pub fn with_prefix(prefix: &[u8]) -> Self {
        let carried = prefix.iter().rev().take_while(|&&byte| byte == 0xff).count();
        let mut stop = prefix[..prefix.len() - carried].to_vec();
        if let Some(last) = stop.last_mut() {
            *last += 1;
        }
        Self { start: prefix.to_vec(), stop }
    }

    /// What is left of the range once `row` has been read.
    pub fn after(self, row: &[u8]) -> Option<Self> {
        // A row of the greatest length cannot be extended, so the next one differs within it.
        let start = if row.len() < MAX_ROW_SIZE { [row, &[0]].concat() } else { Self::with_prefix(row).stop };
        (!start.is_empty() && self.is_before_stop(&start)).then_some(Self { start, ..self })
    }

    pub fn intersect(self, other: Self) -> Self {
        let stop = [self.stop, other.stop].into_iter().filter(|stop| !stop.is_empty()).min();
        Self { start: self.start.max(other.start), stop: stop.unwrap_or_default() }
    }

    /// Cuts the range at those of the sorted `cuts` that lie inside. The pieces tile it even if regions have
    /// split or merged since.
    pub fn cut_at(&self, cuts: impl IntoIterator<Item = Vec<u8>>) -> Vec<Self> {
        if !self.is_before_stop(&self.start) {
            return Vec::new();
        }
        let inner = cuts.into_iter().filter(|cut| *cut > self.start && self.is_before_stop(cut));
        let bounds: Vec<_> =
            [self.start.clone()].into_iter().chain(inner).chain([self.stop.clone()]).collect();
        bounds.windows(2).map(|pair| Self { start: pair[0].clone(), stop: pair[1].clone() }).collect()
    }

    fn is_before_stop(&self, row: &[u8]) -> bool {
        self.stop.is_empty() || row < &self.stop[..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: &[u8], stop: &[u8]) -> RowRange {
        RowRange { start: start.into(), stop: stop.into() }
    }

    #[test]
    fn a_prefix_carries_past_bytes_of_ff() {
        assert_eq!(RowRange::with_prefix(b"ab"), range(b"ab", b"ac"));
        assert_eq!(RowRange::with_prefix(b"a\xff\xff"), range(b"a\xff\xff", b"b"));
        assert_eq!(RowRange::with_prefix(b"\xff"), range(b"\xff", b""));
    }

    #[test]
    fn an_empty_stop_is_no_bound() {
        assert_eq!(range(b"b", b"").intersect(range(b"a", b"c")), range(b"b", b"c"));
        assert_eq!(range(b"", b"").intersect(range(b"", b"")), range(b"", b""));
    }

    #[test]
    fn a_scan_goes_on_with_the_very_next_row() {
        assert_eq!(range(b"", b"b").after(b"a"), Some(range(b"a\0", b"b")));
        assert_eq!(range(b"", b"a\0").after(b"a"), None);
        assert_eq!(range(b"", b"").after(&[0xff; MAX_ROW_SIZE]), None);
        assert_eq!(range(b"", b"").after(&[0; MAX_ROW_SIZE]).unwrap().start.last(), Some(&1));
    }

    #[test]
    fn pieces_tile_the_range() {
        let cuts = || ["", "b", "d", "f"].map(Vec::from);
        assert_eq!(range(b"b", b"f").cut_at(cuts()), [range(b"b", b"d"), range(b"d", b"f")]);
        assert_eq!(range(b"e", b"").cut_at(cuts()), [range(b"e", b"f"), range(b"f", b"")]);
        assert_eq!(range(b"c", b"c").cut_at(cuts()), []);
    }
}
