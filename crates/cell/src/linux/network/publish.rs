//! Servers inside. Each gets the same port on this machine's 127.0.0.1, for as long as it listens.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

use shelld_os::linux::watch_readable;
use tokio::io::unix::AsyncFd;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::spawn_local;
use tokio::time::sleep;

use super::outbound::to_loopback_if_unspecified;
use super::relay;
use super::state::{Network, Server};

/// Any more servers can be reached only from inside.
const MAX_PUBLISHED_PORTS: usize = 64;
/// Nothing tells when a socket is closed. So it is looked at when its process exits, and otherwise ever more rarely.
const FIRST_CHECK_DELAY: Duration = Duration::from_millis(50);
const MAX_CHECK_DELAY: Duration = Duration::from_secs(30);
const BACKLOG: u32 = 1024;

/// `process` is the one that listens at `address`.
pub fn publish(network: &Rc<Network>, address: SocketAddr, process: OwnedFd) -> io::Result<()> {
    let process = watch_readable(process)?;
    let port = address.port();
    let mut servers = network.servers.borrow_mut();
    let earlier = servers.remove(&port).inspect(|earlier| earlier.task.abort());
    if servers.len() >= MAX_PUBLISHED_PORTS {
        return Ok(());
    }
    let is_reserved = network.settings.borrow().reserved_ports.contains(&port);
    let published = match earlier.and_then(|earlier| earlier.published) {
        _ if is_reserved => None,
        Some(listener) => Some(listener),
        None => listen_outside(port).ok().map(Rc::new),
    };
    let task = spawn_local(serve(network.clone(), to_loopback_if_unspecified(address), process, published.clone()));
    servers.insert(port, Server { published, task: task.abort_handle() });
    Ok(())
}

fn listen_outside(port: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(BACKLOG)
}

async fn serve(
    network: Rc<Network>,
    address: SocketAddr,
    process: AsyncFd<OwnedFd>,
    published: Option<Rc<TcpListener>>,
) {
    let accept_for_ever = async {
        let Some(listener) = published else { return std::future::pending().await };
        loop {
            match listener.accept().await {
                // Otherwise the connection could reach a listener of the warden's own, and be passed on again.
                Ok((stream, _)) if !network.expected.borrow().contains_key(&address) => {
                    spawn_local(relay(network.clone(), address, stream));
                }
                _ => sleep(FIRST_CHECK_DELAY).await,
            }
        }
    };
    tokio::select! {
        () = accept_for_ever => {}
        () = wait_until_closed(&network, address, &process) => {}
    }
    network.servers.borrow_mut().remove(&address.port());
}

async fn wait_until_closed(network: &Network, address: SocketAddr, process: &AsyncFd<OwnedFd>) {
    let mut delay = FIRST_CHECK_DELAY;
    let mut has_exited = false;
    loop {
        tokio::select! {
            () = sleep(delay) => delay = (delay * 2).min(MAX_CHECK_DELAY),
            _ = process.readable(), if !has_exited => {
                has_exited = true;
                delay = FIRST_CHECK_DELAY;
            }
        }
        // Binding tells without the server's seeing anything.
        if network.inside.tcp_socket(address).and_then(|socket| socket.bind(address)).is_ok() {
            return;
        }
    }
}

async fn relay(network: Rc<Network>, address: SocketAddr, mut outside: TcpStream) -> io::Result<()> {
    let _permit = network.connections.try_acquire().map_err(io::Error::other)?;
    let mut inside = network.inside.tcp_socket(address)?.connect(address).await?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    let (from_inside, to_inside) = inside.split();
    let (from_outside, to_outside) = outside.split();
    tokio::try_join!(relay::copy(from_outside, to_inside), relay::copy(from_inside, to_outside))?;
    Ok(())
}
