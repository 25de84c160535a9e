//! Times as counts of seconds since 1970.

pub(super) const DAY: i64 = 86_400;
/// Slots lie in the years 1970 to 9999. RFC 3339 cannot write a later one.
pub(super) const LAST_INSTANT: i64 = 253_402_300_799;

/// The first time after `low` of which `holds` is true. It must be true from then until `high`.
pub(super) fn first_where(mut low: i64, mut high: i64, holds: impl Fn(i64) -> bool) -> i64 {
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if holds(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
