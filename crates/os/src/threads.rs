//! Finding out whether a limit on processes leaves room for threads.

use std::io;
use std::sync::RwLock;
use std::thread;

/// Fails unless `count` more threads can run at once. Call it before a library that would panic or hang without them.
pub fn check_room_for_threads(count: usize) -> io::Result<()> {
    // Each thread waits at the gate, which opens once all have started or one has failed to.
    let gate = RwLock::new(());
    thread::scope(|scope| {
        let closed = gate.write();
        let mut threads = Vec::with_capacity(count);
        for _ in 0..count {
            let thread = thread::Builder::new().spawn_scoped(scope, || drop(gate.read())).map_err(with_advice)?;
            threads.push(thread);
        }
        drop(closed);
        // Unlike the end of the scope, this waits until each thread has exited.
        for thread in threads {
            let _ = thread.join();
        }
        Ok(())
    })
}

fn with_advice(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{cause}; raise the limit on processes (ulimit -u, or TasksMax)"))
}
