//! A timestamp as Parquet's INT96 holds it: the nanoseconds of the day, and then the Julian day.

use arrow_schema::DataType;

/// The type of an array of such timestamps.
pub const INT96: DataType = DataType::FixedSizeBinary(12);

const NANOS_PER_DAY: i128 = 86_400_000_000_000;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

pub(super) fn from_nanos(nanos: &i128) -> impl Iterator<Item = u8> + use<> {
    let day = (nanos.div_euclid(NANOS_PER_DAY) + JULIAN_DAY_OF_1970) as i32;
    (nanos.rem_euclid(NANOS_PER_DAY) as i64).to_le_bytes().into_iter().chain(day.to_le_bytes())
}

pub(super) fn to_nanos(bytes: &[u8]) -> i128 {
    let [time @ .., a, b, c, d]: [u8; 12] = bytes.try_into().expect("an INT96 has twelve bytes");
    let time = i64::from_le_bytes(time);
    let day = i32::from_le_bytes([a, b, c, d]);
    let nanos = (i128::from(day) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY + i128::from(time);
    // Spark counts in 64 bits of microseconds. They wrap around for its last years, and the time turns negative.
    if time < 0 { i128::from((nanos / 1000) as i64) * 1000 + nanos % 1000 } else { nanos }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int96(time: i64, day: i32) -> Vec<u8> {
        [&time.to_le_bytes()[..], &day.to_le_bytes()].concat()
    }

    #[test]
    fn the_last_nanosecond_of_1969_is_on_the_day_before() {
        let bytes = int96(86_399_999_999_999, 2_440_587);
        assert_eq!((to_nanos(&bytes), Vec::from_iter(from_nanos(&-1))), (-1, bytes));
    }

    #[test]
    fn sparks_last_microsecond_is_unwrapped() {
        const MICROS_PER_DAY: i64 = 86_400_000_000;
        let julian = i64::MAX.wrapping_add(2_440_588 * MICROS_PER_DAY);
        let bytes = int96(julian % MICROS_PER_DAY * 1000, (julian / MICROS_PER_DAY) as i32);
        assert_eq!(to_nanos(&bytes), i128::from(i64::MAX) * 1000);
    }
}
