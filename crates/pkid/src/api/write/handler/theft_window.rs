//! Applying the seven-day rule when the clock has been wrong.
//!
//! By that rule, revoking a key within seven days of its rotation also revokes the keys that it signed for, since a thief
//! may have made them.
//!
//! The rule compares the times of two entries, and every client replays it, so it cannot change. If the clock was behind
//! at the rotation or ahead at the revocation, the two look further apart than they were, and a thief's key stays
//! current. The daemon finds such keys here, and revokes each with an entry of its own.

use swoosh_core::Fingerprint;
use swoosh_registry::log::{Authority, Entry, KeyState, Log, THEFT_WINDOW};

use crate::clock::{MAX_SKEW_SECONDS, Setback};

/// Returns the latest key that the revocation of `revoked` should have revoked too, but has not.
pub(super) fn missed_successor(log: &Log, revoked: Fingerprint, setbacks: &[Setback], now: u64) -> Option<Fingerprint> {
    let keys = log.account(log.owner(revoked)?)?.keys();
    let position = keys.iter().position(|key| key.fingerprint == revoked)?;
    let later = &keys[position + 1..];
    // A key's successors are those that an unbroken chain of signatures leads to.
    let successors = later.iter().take_while(|key| matches!(key.authority, Authority::Key(_)));
    let missed = successors.filter(|key| key.state != KeyState::Revoked).last()?;

    let entries = log.entries();
    let rotation = entries.iter().position(|entry| entry.fingerprint == later[0].fingerprint)?;
    // After a key's rotation, the only entry that can name it is its revocation.
    let revocation = rotation + entries[rotation..].iter().position(|entry| entry.fingerprint == revoked)?;
    if may_be_in_window(&entries[..=revocation], rotation, setbacks, now) { Some(missed.fingerprint) } else { None }
}

/// Whether the last of `entries`, a revocation, may in truth have come within seven days of the one at `rotation`.
///
/// Anybody can send a published revocation again. So the answer must not change once `now` is past the entry's time.
fn may_be_in_window(entries: &[Entry], rotation: usize, setbacks: &[Setback], now: u64) -> bool {
    // The revocation cannot have been made in the future.
    let revoked_at = entries[entries.len() - 1].time.min(now);
    if entries[rotation].time > revoked_at {
        // The clock is behind at this moment, so nothing can be concluded from it.
        return false;
    }

    // The rotation came after all these times. One that lies beyond the revocation is from a clock that was ahead.
    let logged = entries[..rotation].iter().map(|entry| entry.time);
    let observed = setbacks.iter().filter(|setback| setback.log_size <= rotation).map(|setback| setback.from);
    let earliest = logged.chain(observed).filter(|&time| time <= revoked_at).max().unwrap_or(0);

    // If the rotation's own time is before `earliest`, all that is known is that it came before the next entry with a
    // credible time.
    let credible = earliest.saturating_sub(MAX_SKEW_SECONDS)..=revoked_at;
    let mut times = entries[rotation..].iter().map(|entry| entry.time);
    let rotated_by = times.find(|time| credible.contains(time)).unwrap_or(revoked_at);
    revoked_at - rotated_by <= THEFT_WINDOW.as_secs()
}

#[cfg(test)]
mod tests {
    use swoosh_registry::log::Action;

    use super::*;

    const DAY: u64 = 24 * 60 * 60;

    /// Calls [`may_be_in_window`] with entries on these days: those before the rotation, and those from it to the
    /// revocation.
    fn reaches(before: &[u64], from_rotation: &[u64], setbacks: &[Setback], today: u64) -> bool {
        let entry =
            |day: &u64| Entry::new(day * DAY, Action::Rotate, "a".parse().unwrap(), [0; 32].into(), Authority::Admin);
        let entries: Vec<_> = before.iter().chain(from_rotation).map(entry).collect();
        may_be_in_window(&entries, before.len(), setbacks, today * DAY)
    }

    #[test]
    fn a_right_clock_gives_the_rule_of_the_log() {
        assert!(reaches(&[90], &[100, 107], &[], 107));
        assert!(!reaches(&[90], &[100, 108], &[], 108));
    }

    #[test]
    fn a_rotation_with_the_clock_behind_counts_from_the_next_credible_entry() {
        assert!(reaches(&[90], &[0, 120], &[], 120));
        assert!(reaches(&[90], &[0, 1, 113, 120], &[], 120));
        assert!(!reaches(&[90], &[0, 1, 112, 120], &[], 120));
    }

    #[test]
    fn a_setback_shows_what_a_quiet_log_does_not() {
        let setback = |log_size| [Setback { log_size, from: 119 * DAY }];
        assert!(reaches(&[90], &[100, 120], &setback(1), 120));
        assert!(!reaches(&[90], &[100, 120], &setback(2), 120));
    }

    #[test]
    fn a_time_in_the_future_taints_no_later_rotation() {
        assert!(!reaches(&[90, 500], &[100, 108], &[], 108));
        assert!(!reaches(&[90, 500], &[100, 108], &[], 501));
        assert!(!reaches(&[90], &[100, 108], &[Setback { log_size: 1, from: 500 * DAY }], 108));
    }

    #[test]
    fn a_revocation_with_the_clock_ahead_counts_once_the_clock_is_right() {
        assert!(!reaches(&[90], &[100, 500], &[], 500));
        assert!(reaches(&[90], &[100, 500], &[], 101));
        assert!(!reaches(&[90], &[100, 500], &[], 108));
        assert!(!reaches(&[90], &[100, 500], &[], 0));
    }
}
