//! Running on all cores.

use std::sync::LazyLock;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use swoosh_core::Suite;

/// Whether rayon has its threads. Under a limit on processes it may not, and using it would then panic.
static HAS_THREADS: LazyLock<bool> = LazyLock::new(|| ThreadPoolBuilder::new().build_global().is_ok());

/// The outcome of `work` for each key, in order. A core has one key in hand at a time, so only outcomes add up.
pub(crate) fn for_each_key<T: Sync, R: Send>(keys: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let [only] = keys {
        return vec![work(only)];
    }
    // The allocator's huge pages would cost each core 10 MB instead of 5. If the kernel refuses, so be it.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let bar = progress_bar("keys", keys.len());
    if *HAS_THREADS {
        keys.par_iter().map(&work).inspect(|_| bar.inc(1)).collect()
    } else {
        bar.wrap_iter(keys.iter()).map(work).collect()
    }
}

/// Saves the first of several proofs in `suite` from expanding the paper's matrix for itself alone. The ring suites have
/// no matrix, and must not pay for it.
pub(crate) fn expect_proofs(suite: Suite, count: usize) {
    if count > 1 && matches!(suite, Suite::Swoosh | Suite::SwooshX25519) {
        swoosh_core::preload_matrix();
    }
}

/// Drawn only if standard error is a terminal, and erased when dropped.
pub(crate) fn progress_bar(unit: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}").expect("a valid template");
    ProgressBar::new(total as u64).with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear)
}
