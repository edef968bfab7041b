//! Finding out whether a limit on processes leaves room for threads.

use std::io;
use std::sync::RwLock;
use std::thread;

/// Fails unless `count` more threads can run at once. It goes before a library that would panic or hang without them.
pub fn check_room_for_threads(count: usize) -> io::Result<()> {
    let gate = RwLock::new(());
    thread::scope(|scope| {
        let closed = gate.write();
        let started: io::Result<Vec<_>> =
            (0..count).map(|_| thread::Builder::new().spawn_scoped(scope, || drop(gate.read()))).collect();
        drop(closed);
        let blame_limit = |cause: io::Error| {
            io::Error::new(cause.kind(), format!("{cause}; raise the limit on processes (ulimit -u, or TasksMax)"))
        };
        // Unlike the end of the scope, this waits until each thread has exited.
        for thread in started.map_err(blame_limit)? {
            let _ = thread.join();
        }
        Ok(())
    })
}
