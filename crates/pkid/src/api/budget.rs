//! A rate limit, by the generic cell rate algorithm: a minute's worth may be spent at once, and comes back evenly.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(super) struct Budget {
    cost: Duration,
    /// When all that was spent will be back.
    whole_at: Instant,
}

impl Budget {
    pub(super) fn new(per_minute: NonZeroU32, now: Instant) -> Self {
        Self { cost: MINUTE / per_minute.get(), whole_at: now }
    }

    /// How long it is until one more may be spent, unless that is now.
    pub(super) fn wait(&self, now: Instant) -> Option<Duration> {
        (self.whole_at + self.cost).checked_duration_since(now + MINUTE).filter(|wait| !wait.is_zero())
    }

    /// It never goes into debt, so a sender is forgiven soon after it stops.
    pub(super) fn spend(&mut self, now: Instant) {
        self.whole_at = (self.whole_at.max(now) + self.cost).min(now + MINUTE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_allows_a_burst_and_then_the_rate() {
        let start = Instant::now();
        let mut budget = Budget::new(3.try_into().unwrap(), start);
        for _ in 0..3 {
            assert_eq!(budget.wait(start), None);
            budget.spend(start);
        }
        budget.spend(start);
        assert_eq!(budget.wait(start), Some(MINUTE / 3));
        assert_eq!(budget.wait(start + MINUTE / 3), None);
    }
}
