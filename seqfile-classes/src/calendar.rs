//! Zones, and the calendar of Java's old date classes, which is Julian before 1582-10-15.

use jiff::tz::AmbiguousOffset::{self, Fold, Gap, Unambiguous};
use jiff::tz::TimeZone;
use seqfile_core::model::{Date, Timestamp};
use seqfile_core::{Error, Result};

const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// 1582-10-15, in days since 1970.
pub const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// 1900-01-01 in seconds since 1970. Java's old classes know nothing of a zone's history before it.
const FIRST_KNOWN_SECOND: i64 = -2_208_988_800;
/// A day in January and one in July of 2030, of which one has standard time in any zone.
const WINTERS: [i64; 2] = [1_894_665_600, 1_910_304_000];

/// The date that Java's old classes show for a day. A leap day that only they have becomes the day after.
pub fn from_julian(stored: Date) -> Result<Date> {
    if stored.days() >= FIRST_GREGORIAN_DAY {
        return Ok(stored);
    }
    // Years start in March here, so that a leap day is the last of its year.
    let days = i64::from(stored.days()) + 719_470;
    let year = (4 * days + 3).div_euclid(1461);
    Date::from_days(i64::from(stored.days()) + 2 - year.div_euclid(100) + year.div_euclid(400))
}

/// The clock by which a writer stored times in binary. The bytes do not tell.
#[derive(Debug, Clone, Default)]
pub enum Clock {
    /// Nobody has said.
    #[default]
    Unknown,
    /// It stored what a wall clock showed, as Hive 3.1 and later do.
    Wall,
    /// It ran in this zone, and stored instants in Java's old calendar.
    Zoned(Zone),
}

impl Clock {
    /// The clock that the option `timezone` names: a zone, or `none`.
    pub fn named(name: Option<&str>) -> Result<Self> {
        match name {
            None => Ok(Self::Unknown),
            Some(name) if name.eq_ignore_ascii_case("none") => Ok(Self::Wall),
            Some(name) => Zone::named(name).map(Self::Zoned),
        }
    }

    /// Its zone, if it has one.
    pub fn zone(&self) -> Option<&Zone> {
        if let Self::Zoned(zone) = self { Some(zone) } else { None }
    }
}

/// A time zone.
#[derive(Debug, Clone)]
pub struct Zone(TimeZone);

impl Zone {
    /// The zone without an offset.
    pub const UTC: Self = Self(TimeZone::UTC);

    /// The zone with an IANA name, or with an offset such as `+02:00` or `GMT+02:00`.
    pub fn named(name: &str) -> Result<Self> {
        let offset = ["GMT", "UTC"]
            .iter()
            .find_map(|start| name.strip_prefix(start))
            .filter(|rest| rest.starts_with(['+', '-']));
        let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(offset.unwrap_or(name));
        zone.map(Self).map_err(|_| {
            Error::usage(format!("there is no time zone '{name:.60}'"))
                .hint("use a name such as Europe/Berlin, or +02:00")
        })
    }

    /// What Java's old classes show for an instant: a wall clock in this zone, in their calendar.
    pub fn java_wall_clock(&self, instant: Timestamp) -> Result<Timestamp> {
        let local = self.old_wall_clock(instant)?;
        Ok(Timestamp::new(from_julian(local.date())?, local.time()))
    }

    /// Like [`wall_clock`](Self::wall_clock), by the rules that Java's old classes have for this zone.
    pub fn old_wall_clock(&self, instant: Timestamp) -> Result<Timestamp> {
        let offset = self.java_offset_at(instant.nanos().div_euclid(NANOS_PER_SECOND) as i64);
        Timestamp::from_nanos(instant.nanos() + i128::from(offset) * NANOS_PER_SECOND)
    }

    /// What a clock here showed at an instant.
    pub fn wall_clock(&self, instant: Timestamp) -> Result<Timestamp> {
        let offset = self.offset_at(instant.nanos().div_euclid(NANOS_PER_SECOND) as i64);
        Timestamp::from_nanos(instant.nanos() + i128::from(offset) * NANOS_PER_SECOND)
    }

    /// The instant that was meant by one that Java's old classes counted.
    pub fn instant_from_java(&self, stored: Timestamp) -> Result<Timestamp> {
        let is_recent = stored.nanos() >= i128::from(FIRST_KNOWN_SECOND) * NANOS_PER_SECOND;
        if is_recent { Ok(stored) } else { self.instant(self.java_wall_clock(stored)?) }
    }

    /// The instant at which a clock here showed `wall_clock`. Where the clocks changed, the earlier offset counts.
    pub fn instant(&self, wall_clock: Timestamp) -> Result<Timestamp> {
        let (Unambiguous { offset } | Gap { before: offset, .. } | Fold { before: offset, .. }) =
            self.offsets_of(wall_clock);
        Timestamp::from_nanos(wall_clock.nanos() - i128::from(offset.seconds()) * NANOS_PER_SECOND)
    }

    /// Whether the clocks here jumped over `wall_clock`, so that its [instant](Self::instant) shows a later time.
    pub fn skips(&self, wall_clock: Timestamp) -> bool {
        matches!(self.offsets_of(wall_clock), Gap { .. })
    }

    fn offsets_of(&self, wall_clock: Timestamp) -> AmbiguousOffset {
        let second = wall_clock.nanos().div_euclid(NANOS_PER_SECOND) as i64;
        self.0.to_ambiguous_timestamp(TimeZone::UTC.to_datetime(clamped(second))).offset()
    }

    /// Like [`offset_at`](Self::offset_at), as Java's old classes have it.
    pub fn java_offset_at(&self, second: i64) -> i32 {
        match second {
            ..FIRST_KNOWN_SECOND => {
                WINTERS.map(|second| self.offset_at(second)).into_iter().min().unwrap_or(0)
            }
            second => self.offset_at(second),
        }
    }

    /// How many seconds the clocks here were ahead of UTC, at a second since 1970.
    pub fn offset_at(&self, second: i64) -> i32 {
        self.0.to_offset(clamped(second)).seconds()
    }
}

/// Prints as a name that Java knows.
impl std::fmt::Display for Zone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let minutes = self.offset_at(0) / 60;
        match self.0.iana_name() {
            Some(name) => f.write_str(name),
            None => write!(
                f,
                "GMT{}{:02}:{:02}",
                if minutes < 0 { '-' } else { '+' },
                minutes.abs() / 60,
                minutes.abs() % 60
            ),
        }
    }
}

/// A zone's rules do not change out at the ends of the library's range.
fn clamped(second: i64) -> jiff::Timestamp {
    let end = if second < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
    jiff::Timestamp::from_second(second).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_days_read_as_java_sql_date_prints_them() {
        let days = [
            (-719_164, "0001-01-01"),
            (-354_280, "1000-01-01"),
            (-141_428, "1582-10-04"),
            (-141_427, "1582-10-15"),
        ];
        for (stored, shown) in days {
            assert_eq!(from_julian(Date::from_days(stored).unwrap()).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn wall_clocks_and_instants_follow_the_zone() {
        let zone = Zone::named("America/Los_Angeles").unwrap();
        let instant = "2020-01-02 04:00:00".parse().unwrap();
        let wall_clock = "2020-01-01 20:00:00".parse().unwrap();
        assert_eq!(zone.java_wall_clock(instant).unwrap(), wall_clock);
        assert_eq!(zone.instant(wall_clock).unwrap(), instant);
        assert_eq!(
            zone.java_wall_clock("1800-07-01 08:00:00".parse().unwrap()).unwrap().to_string(),
            "1800-07-01T00:00:00"
        );
    }
}
