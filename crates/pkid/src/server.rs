//! Accepts connections and speaks HTTP/1.1 over TLS on each, until it is told to stop.

mod activity;
mod address;
mod connections;
mod open_files;

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use activity::{Activity, Phase};
pub(crate) use address::Address;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
pub(crate) use open_files::raise_open_file_limit;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use self::activity::Watched;
use self::connections::{Connections, Ticket};
use crate::api::Api;

/// How long requests in progress may take once the daemon is told to stop.
const GRACE: Duration = Duration::from_secs(10);
/// How often to see whether a waiting connection can be served.
const SWEEP_INTERVAL: Duration = Duration::from_millis(50);
const MAX_HEADER_BYTES: usize = 16 << 10;
/// How much of a refused body is read and thrown away.
const MAX_LINGER_BYTES: u64 = 16 << 20;

pub(crate) async fn run(listener: TcpListener, tls: TlsAcceptor, api: Arc<Api>, stop: impl Future<Output = ()>) {
    let connections = Connections::new(&api.config.limits);
    let mut sweep = interval(SWEEP_INTERVAL);
    sweep.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let stopping = watch::Sender::new(());
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = sweep.tick(), if connections.has_queue() => {
                connections.advance_queue();
                continue;
            }
            () = &mut stop => break,
        };
        let (socket, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(cause) => {
                // Most likely there is no file descriptor left, and trying again at once would spin.
                tracing::warn!("cannot accept a connection: {cause}");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let ticket = connections.enqueue(peer.ip().into());
        let (tls, api, stopping) = (tls.clone(), api.clone(), stopping.subscribe());
        tokio::spawn(async move {
            api.metrics.connections.inc();
            let conversation = converse(socket, tls, &api, &ticket, stopping);
            if ticket.activity.supervise(&api.config.limits, conversation).await.is_none() {
                let (phase, since) = ticket.activity.phase();
                tracing::debug!(address = %ticket.activity.address, ?phase, after = ?since.elapsed(), "cut a connection");
                api.metrics.connections_cut.inc();
            }
            api.metrics.connections.dec();
        });
        // Under a flood, a displaced connection must get to close before the next one is accepted.
        tokio::task::yield_now().await;
    }
    drop(listener);
    tracing::info!("stopping");
    stopping.send_replace(());
    if timeout(GRACE, stopping.closed()).await.is_err() {
        tracing::warn!("cutting off {} unfinished requests", stopping.receiver_count());
    }
}

async fn converse(
    socket: TcpStream,
    tls: TlsAcceptor,
    api: &Arc<Api>,
    ticket: &Ticket,
    mut stopping: watch::Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    let activity = &*ticket.activity;
    let handshake = async {
        activity.wait_for_slot().await;
        socket.peek(&mut [0]).await?;
        activity.enter(Phase::Handshake);
        tls.accept(socket).await
    };
    let mut stream = tokio::select! {
        shaken = handshake => match shaken {
            Ok(stream) => stream,
            Err(cause) => return tracing::debug!("a handshake failed: {cause}"),
        },
        _ = stopping.changed() => return,
    };
    activity.enter(Phase::Headers);

    let start = Instant::now();
    let service = service_fn(|request| async move {
        activity.enter(Phase::Working);
        let mut response = api.respond(request, activity).await;
        if ticket.end_turn_if_due(start) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        activity.enter(Phase::Sending);
        Ok::<_, Infallible>(response)
    });
    {
        let watched = TokioIo::new(Watched { stream: &mut stream, activity });
        let mut http = http1::Builder::new();
        // hyper's own timer cannot tell an idle connection from slow headers. `Activity` times both.
        http.header_read_timeout(None).max_header_size(MAX_HEADER_BYTES).max_buf_size(64 << 10).half_close(true);
        let mut connection = pin!(http.serve_connection(watched, service));
        tokio::select! {
            _ = &mut connection => {}
            _ = stopping.changed() => {
                if matches!(activity.phase().0, Phase::Receiving | Phase::Working | Phase::Sending) {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                }
                return;
            }
        }
    }

    // Closing a socket with unread data resets it, and the client would lose the refusal that was just sent.
    activity.enter(Phase::Lingering);
    let (mut unread, mut sink) = (stream.into_inner().0.take(MAX_LINGER_BYTES), tokio::io::sink());
    tokio::select! {
        _ = tokio::io::copy(&mut unread, &mut sink) => {}
        _ = stopping.changed() => {}
    }
}
