//! The protocol of one connection: the TLS handshake, HTTP/1.1 requests, and the close.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::Arc;

use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::slots::ConnectionPermit;
use super::tracked_stream::TrackedStream;
use crate::api::Api;
use crate::connection::{ConnectionState, Phase};

const MAX_HEADER_BYTES: usize = 16 << 10;
const MAX_BUFFER_BYTES: usize = 64 << 10;
/// How much of a refused body is read and thrown away.
const MAX_LINGER_BYTES: u64 = 16 << 20;

/// Serves a connection until either side closes it. After `shutdown` it finishes only the request in progress.
pub(super) async fn serve(
    socket: TcpStream,
    tls: TlsAcceptor,
    api: &Arc<Api>,
    permit: &ConnectionPermit,
    mut shutdown: watch::Receiver<()>,
) {
    // If this fails, responses are only slower.
    let _ = socket.set_nodelay(true);
    let connection = &*permit.connection;
    let handshake = tokio::select! {
        handshake = accept_tls(socket, tls, connection) => handshake,
        _ = shutdown.changed() => return,
    };
    let mut stream = match handshake {
        Ok(stream) => stream,
        Err(cause) => {
            tracing::debug!("a handshake failed: {cause}");
            return;
        }
    };
    connection.enter(Phase::Headers);

    let served_since = Instant::now();
    let service = service_fn(|request| async move {
        connection.enter(Phase::Working);
        let mut response = api.respond(request, connection).await;
        if permit.yield_slot_if_due(served_since) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        connection.enter(Phase::Sending);
        Ok::<_, Infallible>(response)
    });
    {
        let tracked = TokioIo::new(TrackedStream { stream: &mut stream, connection });
        let mut requests = pin!(http_settings().serve_connection(tracked, service));
        tokio::select! {
            _ = &mut requests => {}
            _ = shutdown.changed() => {
                if matches!(connection.phase(), Phase::Receiving | Phase::Working | Phase::Sending) {
                    requests.as_mut().graceful_shutdown();
                    let _ = requests.await;
                }
                return;
            }
        }
    }

    connection.enter(Phase::Lingering);
    let (socket, _) = stream.into_inner();
    tokio::select! {
        () = discard_input(socket) => {}
        _ = shutdown.changed() => {}
    }
}

/// Waits for a slot and for the client's first byte, and then runs the handshake.
async fn accept_tls(
    socket: TcpStream,
    tls: TlsAcceptor,
    connection: &ConnectionState,
) -> io::Result<TlsStream<TcpStream>> {
    connection.wait_for_slot().await;
    connection.enter(Phase::Silent);
    socket.peek(&mut [0]).await?;
    connection.enter(Phase::Handshake);
    tls.accept(socket).await
}

fn http_settings() -> http1::Builder {
    let mut builder = http1::Builder::new();
    // hyper's own timer cannot tell an idle connection from slow headers, so `timeouts` times both.
    builder.header_read_timeout(None);
    builder.max_header_size(MAX_HEADER_BYTES).max_buf_size(MAX_BUFFER_BYTES).half_close(true);
    builder
}

/// Reads until the client closes. Closing a socket with unread data resets it, and the client would lose the last response.
async fn discard_input(socket: TcpStream) {
    let _ = tokio::io::copy(&mut socket.take(MAX_LINGER_BYTES), &mut tokio::io::sink()).await;
}
