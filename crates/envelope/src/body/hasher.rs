//! Hashing sealed chunks on a second core. SHA-256 costs about as much as the cipher, so this nearly doubles the speed.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::chunk::Chunk;
use crate::keys::{Digest, sha256};

/// The chunks before this position are hashed by the caller's thread, since a short file would not repay another.
const FIRST_THREADED_POSITION: u32 = 16;
/// How many chunks the thread may hold. Several keep it busy while the caller waits for its stream.
const THREAD_CAPACITY: usize = 8;

/// A queue that hashes each chunk that passes through it. Chunks come out in the order in which they went in.
#[derive(Default)]
pub(super) struct Hasher {
    /// Those that were hashed by the caller's thread. They are older than any that the worker holds.
    hashed: VecDeque<(Chunk, Digest)>,
    worker: Option<Worker>,
}

impl Hasher {
    pub(super) fn push(&mut self, chunk: Chunk) {
        if chunk.position == FIRST_THREADED_POSITION {
            self.worker = Worker::start();
        }
        match &mut self.worker {
            Some(worker) => worker.push(chunk),
            None => self.hashed.push_back(with_hash(chunk)),
        }
    }

    /// Whether the caller should [`pop`](Self::pop) before it pushes more.
    pub(super) fn is_full(&self) -> bool {
        !self.hashed.is_empty() || self.worker.as_ref().is_some_and(|worker| worker.held >= THREAD_CAPACITY)
    }

    /// Waits for the oldest chunk, if there is any.
    pub(super) fn pop(&mut self) -> Option<(Chunk, Digest)> {
        self.hashed.pop_front().or_else(|| self.worker.as_mut()?.pop())
    }
}

/// A thread that hashes. It sees only ciphertext, and ends when this is dropped.
struct Worker {
    input: Sender<Chunk>,
    output: Receiver<(Chunk, Digest)>,
    held: usize,
}

impl Worker {
    /// Starts the thread, unless there is no core for it or a limit on processes forbids it.
    fn start() -> Option<Self> {
        if thread::available_parallelism().ok()?.get() == 1 {
            return None;
        }
        let (input, chunks) = channel();
        let (hashed_chunks, output) = channel();
        let work = move || chunks.into_iter().try_for_each(|chunk| hashed_chunks.send(with_hash(chunk)));
        thread::Builder::new().name("swoosh-hasher".into()).spawn(work).ok()?;
        Some(Self { input, output, held: 0 })
    }

    fn push(&mut self, chunk: Chunk) {
        self.input.send(chunk).expect("the thread runs until its channels close");
        self.held += 1;
    }

    fn pop(&mut self) -> Option<(Chunk, Digest)> {
        self.held = self.held.checked_sub(1)?;
        Some(self.output.recv().expect("the thread runs until its channels close"))
    }
}

fn with_hash(chunk: Chunk) -> (Chunk, Digest) {
    let hash = sha256(chunk.bytes());
    (chunk, hash)
}
