//! Working on many keys at once, on all cores.

use std::sync::LazyLock;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use swoosh_core::Suite;

/// Whether rayon has its threads. Under a limit on processes it may not, and using it would then panic.
static HAS_THREADS: LazyLock<bool> = LazyLock::new(|| ThreadPoolBuilder::new().build_global().is_ok());

/// Runs `work` on each key, with a progress bar, and returns the outcomes in order.
///
/// Each core holds one key in memory at a time, so memory grows only with the outcomes.
pub(crate) fn map_keys<T: Sync, R: Send>(keys: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let [only] = keys {
        return vec![work(only)];
    }
    // The allocator's huge pages would cost each core 10 MB instead of 5. A refusal costs only memory.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let bar = progress_bar("keys", keys.len());
    let work_and_count = |key| {
        let outcome = work(key);
        bar.inc(1);
        outcome
    };
    if *HAS_THREADS { keys.par_iter().map(work_and_count).collect() } else { keys.iter().map(work_and_count).collect() }
}

/// Expands the paper's matrix once, if `count` proofs in `suite` are about to be made or verified and can share it.
///
/// Otherwise the first proof would expand it for itself alone. The ring suites have no matrix, and must not pay for it.
pub(crate) fn prepare_for_proofs(suite: Suite, count: usize) {
    if count > 1 && matches!(suite, Suite::Swoosh | Suite::SwooshX25519) {
        swoosh_core::preload_matrix();
    }
}

/// Returns a progress bar, which is drawn only if standard error is a terminal and is erased when dropped.
pub(crate) fn progress_bar(unit: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}").expect("a valid template");
    ProgressBar::new(total as u64).with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear)
}
