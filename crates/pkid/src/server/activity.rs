//! What a connection is waiting for, which decides how long it may wait and whether it may be displaced.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::Address;
use crate::config::Limits;
use crate::lock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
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
    displaced: Notify,
}

/// A stream that notices when a request starts and when a response has left.
pub(super) struct Watched<'a, S> {
    pub(super) stream: S,
    pub(super) activity: &'a Activity,
}

impl Activity {
    pub(super) fn new(address: Address) -> Self {
        Self { address, phase: Mutex::new((Phase::Handshake, Instant::now())), displaced: Notify::new() }
    }

    pub(crate) fn enter(&self, phase: Phase) {
        *lock(&self.phase) = (phase, Instant::now());
    }

    /// The phase, and when it began.
    pub(super) fn phase(&self) -> (Phase, Instant) {
        *lock(&self.phase)
    }

    pub(super) fn displace(&self) {
        self.displaced.notify_one();
    }

    /// Runs `conversation`, unless it overstays a phase or is displaced.
    pub(super) async fn supervise<T>(&self, limits: &Limits, conversation: impl Future<Output = T>) -> Option<T> {
        let mut conversation = pin!(conversation);
        let mut displaced = pin!(self.displaced.notified());
        let mut timer = pin!(sleep_until(Instant::now()));
        poll_fn(|context| {
            if let Poll::Ready(output) = conversation.as_mut().poll(context) {
                return Poll::Ready(Some(output));
            }
            if displaced.as_mut().poll(context).is_ready() {
                return Poll::Ready(None);
            }
            // Only the conversation changes the phase, so the deadline holds until it is polled again.
            let Some(deadline) = self.deadline(limits) else { return Poll::Pending };
            if timer.deadline() != deadline {
                timer.as_mut().reset(deadline);
            }
            timer.as_mut().poll(context).map(|()| None)
        })
        .await
    }

    fn deadline(&self, limits: &Limits) -> Option<Instant> {
        let (phase, since) = self.phase();
        let timeout = match phase {
            Phase::Handshake => limits.handshake_timeout,
            Phase::Headers => limits.header_timeout,
            Phase::Sending => limits.write_timeout,
            Phase::Idle => limits.idle_timeout,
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
