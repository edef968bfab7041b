//! Making a pipe large enough for bulk data.

use std::fs::File;

/// Enlarges the buffer of `stream`, if it is a pipe.
///
/// A pipe holds 64 KiB, less than one encrypted chunk, so its two ends would wait for each other at every chunk.
#[cfg(target_os = "linux")]
pub fn enlarge_pipe(stream: &File) {
    // 1 MiB is what Linux grants any user by default. A refusal, or a stream that is no pipe, costs only speed.
    let _ = rustix::pipe::fcntl_setpipe_size(stream, 1 << 20);
}

/// Does nothing: only Linux can resize a pipe.
#[cfg(not(target_os = "linux"))]
pub fn enlarge_pipe(_: &File) {}
