//! The process's limit on open files, which must cover the limit on connections.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::config::Limits;

/// The descriptors that the store, the database and the requests in progress may need.
const RESERVED_FILES: u64 = 128;

/// Raises the soft limit as far as `limits` need it, and warns if the hard limit is in the way.
pub(crate) fn raise_open_file_limit(limits: &Limits) {
    // Up to `max_connections` are served, and as many again may wait.
    let needed = (limits.max_connections.get() as u64).saturating_mul(2).saturating_add(RESERVED_FILES);
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let Some(mut limit) = current.filter(|&limit| limit < needed) else { return };
    let raised = maximum.map_or(needed, |maximum| maximum.min(needed));
    if setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok() {
        limit = raised;
    }
    if limit < needed {
        tracing::warn!(
            "the limit on open files is {limit}, but max_connections = {} needs {needed}, so a crowd of clients can \
             make requests fail; raise it with `ulimit -n` or LimitNOFILE, or lower max_connections",
            limits.max_connections
        );
    }
}
