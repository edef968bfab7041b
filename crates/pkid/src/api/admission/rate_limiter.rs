//! A rate limit, by the generic cell rate algorithm: a minute's allowance may be used at once, and comes back evenly.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

/// Allows a number of events per minute.
#[derive(Clone, Copy)]
pub(super) struct RateLimiter {
    /// A minute divided by that number: how long the allowance takes to recover from one event.
    interval: Duration,
    /// When the allowance will be full again. Each event moves this on by `interval`, up to a minute from now.
    full_at: Instant,
}

impl RateLimiter {
    pub(super) fn new(per_minute: NonZeroU32, now: Instant) -> Self {
        Self { interval: MINUTE / per_minute.get(), full_at: now }
    }

    /// Returns how long it is until another event is allowed, or `None` if one is allowed now.
    pub(super) fn time_to_wait(&self, now: Instant) -> Option<Duration> {
        // An event is allowed if full_at + interval ≤ now + MINUTE.
        let wait = (self.full_at + self.interval).saturating_duration_since(now + MINUTE);
        if wait.is_zero() { None } else { Some(wait) }
    }

    /// Counts one event. Those beyond the limit add nothing, so a sender is let in again soon after it stops.
    pub(super) fn count(&mut self, now: Instant) {
        self.full_at = (self.full_at.max(now) + self.interval).min(now + MINUTE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_allows_a_burst_and_then_the_rate() {
        let start = Instant::now();
        let mut limiter = RateLimiter::new(3.try_into().unwrap(), start);
        for _ in 0..3 {
            assert_eq!(limiter.time_to_wait(start), None);
            limiter.count(start);
        }
        limiter.count(start);
        assert_eq!(limiter.time_to_wait(start), Some(MINUTE / 3));
        assert_eq!(limiter.time_to_wait(start + MINUTE / 3), None);
    }
}
