//! Connections from inside. The handshake completes at once, and the data waits for the verdict.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use shelld_protocol::{LOCALHOST, SessionId, canonical_host};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::spawn_local;
use tokio::time::timeout_at;

use super::state::{Expected, Network};
use super::tls::{Hello, read_hello};
use super::{relay, upstream};

/// The warden listens at an address for this long after a `connect`. Meanwhile no server inside can have the port.
const LISTEN_TIME: Duration = Duration::from_secs(1);
/// Addresses that are listened at, at one time. A connection to any more is refused.
const MAX_ADDRESSES: usize = 256;
const BACKLOG: u32 = 1024;

/// Makes sure that a connection to `address` reaches the warden, unless it is meant for a server inside.
pub fn expect(network: &Rc<Network>, session: &SessionId, address: SocketAddr) -> io::Result<()> {
    let address = to_loopback_if_unspecified(address);
    let expected = Expected { session: session.clone(), at: Instant::now() };
    let mut all = network.expected.borrow_mut();
    if let Some(known) = all.get_mut(&address) {
        *known = expected;
        return Ok(());
    }
    // A client that waits for its server to start must neither raise a question nor take the port.
    let is_meant_for_inside = address.ip().is_loopback()
        && (network.servers.borrow().contains_key(&address.port()) || !is_taken_outside(address));
    if address.port() == 0 || is_meant_for_inside || all.len() >= MAX_ADDRESSES {
        return Ok(());
    }
    let socket = network.inside.tcp_socket(address)?;
    socket.bind(address)?;
    spawn_local(accept_for_a_while(network.clone(), address, socket.listen(BACKLOG)?));
    all.insert(address, expected);
    Ok(())
}

/// That is where the kernel sends a connection to the unspecified address.
pub(super) fn to_loopback_if_unspecified(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        other => (other, address.port()).into(),
    }
}

/// Binding tells without sending anything. A port below 1024 cannot be tried, and counts as taken.
fn is_taken_outside(address: SocketAddr) -> bool {
    let Ok(socket) = (if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }) else { return false };
    let bound = socket.set_reuseaddr(true).and_then(|()| socket.bind(address));
    bound.is_err_and(|error| matches!(error.kind(), io::ErrorKind::AddrInUse | io::ErrorKind::PermissionDenied))
}

async fn accept_for_a_while(network: Rc<Network>, address: SocketAddr, listener: TcpListener) {
    let latest = || network.expected.borrow().get(&address).map(|expected| (expected.session.clone(), expected.at));
    while let Some((_, at)) = latest() {
        let accepted = timeout_at((at + LISTEN_TIME).into(), listener.accept()).await;
        match (accepted, latest()) {
            (Ok(Ok((stream, _))), Some((session, _))) => {
                drop(spawn_local(serve(network.clone(), session, address, stream)))
            }
            (Err(_), Some((_, latest))) if latest != at => {}
            _ => break,
        }
    }
    network.expected.borrow_mut().remove(&address);
}

async fn serve(network: Rc<Network>, session: SessionId, address: SocketAddr, mut inside: TcpStream) {
    let outcome = match network.connections.try_acquire() {
        Ok(_permit) => relay(&network, &session, address, &mut inside).await,
        Err(full) => Err(io::Error::other(full)),
    };
    if outcome.is_err() {
        // A reset tells the program that this was no orderly end.
        let _ = rustix::net::sockopt::set_socket_linger(&inside, Some(Duration::ZERO));
    }
}

async fn relay(network: &Network, session: &SessionId, address: SocketAddr, inside: &mut TcpStream) -> io::Result<()> {
    let host = network.names.borrow().host_at(address.ip()).ok_or(io::ErrorKind::NotFound)?;
    network.ask(session, &host, address.port()).await?;
    let mut outside = upstream::connect(network, session, &host, address).await?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;

    let (mut from_inside, to_inside) = inside.split();
    let (from_outside, mut to_outside) = outside.split();
    let inward = relay::copy(from_outside, to_inside);
    let outward = async {
        // One server can hold many sites, and the name in a TLS greeting chooses among them.
        let mut first_bytes = Vec::with_capacity(4 << 10);
        let server_name = loop {
            let has_ended = from_inside.read_buf(&mut first_bytes).await? == 0;
            match read_hello(&first_bytes) {
                _ if host == LOCALHOST => break None,
                Hello::Unfinished if has_ended => break None,
                Hello::Unfinished => {}
                Hello::Malformed => return Err(io::ErrorKind::InvalidData.into()),
                Hello::For(name) => break name.as_deref().map(canonical_host),
            }
        };
        if let Some(name) = server_name.filter(|name| *name != host) {
            network.ask(session, &name, address.port()).await?;
        }
        to_outside.write_all(&first_bytes).await?;
        drop(first_bytes);
        relay::copy(from_inside, to_outside).await
    };
    tokio::try_join!(inward, outward)?;
    Ok(())
}
