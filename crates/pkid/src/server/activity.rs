//! What a connection is waiting for, which decides how long it may wait and whether it may be displaced.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::Notify;
use tokio::time::{Instant, Sleep, sleep_until};

use super::Address;
use crate::config::Limits;
use crate::lock;

/// How many times longer a handshake or a transfer may take before it counts as stalled. These take real work.
const SLOW_PHASE_FACTOR: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// It has been accepted, and has no slot yet.
    Queued,
    /// It has a slot, and has yet to send a byte.
    Silent,
    Handshake,
    Headers,
    /// The request of a client without credentials is waiting for its turn or its body.
    Receiving,
    Working,
    Sending,
    Idle,
    /// The last response is out, and the client has yet to close.
    Lingering,
}

pub(crate) struct Activity {
    pub(crate) address: Address,
    phase: Mutex<(Phase, Instant)>,
    /// Only the connection's own task sets this, after it has read all that has come. So a daemon that is behind with its
    /// work does not blame its clients.
    is_stalled: AtomicBool,
    is_leaving: AtomicBool,
    admitted: Notify,
    displaced: Notify,
}

/// A stream that notices when a request starts and when a response has left.
pub(super) struct Watched<'a, S> {
    pub(super) stream: S,
    pub(super) activity: &'a Activity,
}

impl Activity {
    pub(super) fn new(address: Address) -> Self {
        let phase = Mutex::new((Phase::Queued, Instant::now()));
        Self {
            address,
            phase,
            is_stalled: AtomicBool::new(false),
            is_leaving: AtomicBool::new(false),
            admitted: Notify::new(),
            displaced: Notify::new(),
        }
    }

    pub(crate) fn enter(&self, phase: Phase) {
        *lock(&self.phase) = (phase, Instant::now());
        self.is_stalled.store(false, Ordering::Relaxed);
    }

    /// Whether the client has kept the daemon waiting for so long that it may be displaced.
    pub(super) fn is_stalled(&self) -> bool {
        self.is_stalled.load(Ordering::Relaxed)
    }

    pub(super) fn mark_stalled(&self) {
        self.is_stalled.store(true, Ordering::Relaxed);
    }

    /// The phase, and when it began.
    pub(super) fn phase(&self) -> (Phase, Instant) {
        *lock(&self.phase)
    }

    /// Tells the connection that it has a slot.
    pub(super) fn admit(&self) {
        self.admitted.notify_one();
    }

    pub(super) async fn wait_for_slot(&self) {
        self.admitted.notified().await;
        self.enter(Phase::Silent);
    }

    /// Notes that the response in progress is its last.
    pub(super) fn leave(&self) {
        self.is_leaving.store(true, Ordering::Relaxed);
    }

    /// Whether its slot is on its way from one client to the next, and serves no requests meanwhile.
    pub(super) fn is_changing_hands(&self) -> bool {
        self.is_leaving.load(Ordering::Relaxed)
            || matches!(self.phase().0, Phase::Queued | Phase::Silent | Phase::Handshake)
    }

    pub(super) fn displace(&self) {
        self.displaced.notify_one();
    }

    /// Runs `conversation`, unless it overstays a phase or is displaced.
    pub(super) async fn supervise<T>(&self, limits: &Limits, conversation: impl Future<Output = T>) -> Option<T> {
        let mut conversation = pin!(conversation);
        let mut displaced = pin!(self.displaced.notified());
        let mut stall_timer = pin!(sleep_until(Instant::now()));
        let mut timer = pin!(sleep_until(Instant::now()));
        poll_fn(|context| {
            if let Poll::Ready(output) = conversation.as_mut().poll(context) {
                return Poll::Ready(Some(output));
            }
            if displaced.as_mut().poll(context).is_ready() {
                return Poll::Ready(None);
            }
            // Only the conversation changes the phase, so these times hold until it is polled again.
            if has_passed(self.stall_time(limits), stall_timer.as_mut(), context) {
                self.mark_stalled();
            }
            if has_passed(self.deadline(limits), timer.as_mut(), context) { Poll::Ready(None) } else { Poll::Pending }
        })
        .await
    }

    fn stall_time(&self, limits: &Limits) -> Option<Instant> {
        let (phase, since) = self.phase();
        let factor = match phase {
            Phase::Silent | Phase::Headers | Phase::Idle | Phase::Lingering => 1,
            Phase::Handshake | Phase::Receiving | Phase::Sending => SLOW_PHASE_FACTOR,
            // These wait for the daemon, not for the client.
            Phase::Queued | Phase::Working => return None,
        };
        Some(since + limits.displace_after.0 * factor)
    }

    fn deadline(&self, limits: &Limits) -> Option<Instant> {
        let (phase, since) = self.phase();
        let timeout = match phase {
            Phase::Silent | Phase::Handshake => limits.handshake_timeout,
            Phase::Headers => limits.header_timeout,
            Phase::Sending => limits.write_timeout,
            Phase::Queued | Phase::Idle => limits.idle_timeout,
            Phase::Lingering => limits.body_timeout,
            // The API times these itself, so that it can answer.
            Phase::Receiving | Phase::Working => return None,
        };
        Some(since + timeout.0)
    }

    fn advance(&self, from: Phase, to: Phase) {
        if self.phase().0 == from {
            self.enter(to);
        }
    }
}

/// Whether `time` has come. If not, `timer` wakes the task when it does.
fn has_passed(time: Option<Instant>, mut timer: Pin<&mut Sleep>, context: &mut Context<'_>) -> bool {
    let Some(time) = time else { return false };
    if timer.deadline() != time {
        timer.as_mut().reset(time);
    }
    timer.poll(context).is_ready()
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<'_, S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        self.activity.advance(Phase::Idle, Phase::Headers);
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<'_, S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    /// Otherwise hyper would copy each body into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    /// hyper flushes once it has written all that it holds, and every body is handed to it whole.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_flush(cx))?;
        self.activity.advance(Phase::Sending, Phase::Idle);
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
