//! Notices when the clock goes back, and remembers that across restarts.
//!
//! Entries always carry the clock's own time, so no wrong time spreads to later ones. What is noted here is weighed
//! only when an old key is revoked. It is a hint: losing it costs nothing that the log itself shows.

use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use swoosh_os::printable;

use crate::home::{Home, PUBLIC};
use crate::lock;

const FILE: &str = "clock.toml";
const VERSION: u32 = 1;
/// A smaller step back, in seconds, is the usual difference between two clocks.
pub(crate) const TOLERANCE: u64 = 5 * 60;
/// How many seconds the saved time may lag.
const SAVING_INTERVAL: u64 = 60 * 60;

pub(crate) struct Clock {
    home: Home,
    history: Mutex<History>,
}

/// What `clock.toml` holds.
#[derive(Serialize, Deserialize)]
struct History {
    version: u32,
    last_seen: u64,
    setbacks: Vec<Setback>,
}

/// The clock had reached `from`, and then went back while the log had `log_size` entries.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Setback {
    pub(crate) log_size: usize,
    pub(crate) from: u64,
}

impl Clock {
    /// Reads what earlier runs have noted. A missing or unreadable file starts the history afresh.
    pub(crate) fn open(home: Home) -> Self {
        let saved = home.read(FILE).ok().and_then(|text| toml::from_str::<History>(&text).ok());
        let fresh = History { version: VERSION, last_seen: 0, setbacks: Vec::new() };
        let history = saved.filter(|history| history.version == VERSION).unwrap_or(fresh);
        Self { home, history: Mutex::new(history) }
    }

    /// Compares the clock with what it showed before. It may write to the disk.
    pub(crate) fn observe(&self, log_size: usize) {
        let mut history = lock(&self.history);
        let now = crate::now();
        if now + TOLERANCE < history.last_seen {
            let from = history.last_seen;
            let step = humantime::format_duration(Duration::from_secs(from - now));
            tracing::warn!("the clock has gone back by at least {step}; unless that corrected it, set it right");
            history.setbacks.push(Setback { log_size, from });
        } else if now.saturating_sub(history.last_seen) < SAVING_INTERVAL {
            return;
        }
        history.last_seen = now;
        let text = toml::to_string(&*history).expect("it holds only numbers");
        if let Err(error) = self.home.write(FILE, PUBLIC, &text) {
            tracing::warn!("{}", printable(&error.to_string()));
        }
    }

    pub(crate) fn setbacks(&self) -> Vec<Setback> {
        lock(&self.history).setbacks.clone()
    }
}
