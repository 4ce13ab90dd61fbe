//! Serves one page, read-only, on the loopback address, to those who know its token.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::base::context::CancelToken;
use crate::base::id::Nonce;

/// How often a wait looks at the cancel token.
const TICK: Duration = Duration::from_millis(100);
/// How long a client has to send its request, and to take each part of the answer.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_CONNECTIONS: usize = 64;
/// Cookies are shared among all ports of a host, so a request may carry those of other local servers.
const MOST_REQUEST_BYTES: usize = 64 << 10;
const MOST_HEADERS: usize = 100;

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    /// The page's path, which is the token.
    path: String,
}

type Html<'a> = &'a (dyn Fn() -> String + Sync);

/// What a request gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Page,
    Malformed,
    Forbidden,
    ReadOnly,
}

impl Server {
    /// Takes a free port, and makes a new token.
    pub fn bind() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            path: format!("/{}", Nonce::random()),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, self.path)
    }

    /// Answers until it is cancelled. Each connection has a thread, since browsers open some that they never use.
    pub fn serve(&self, cancel: &CancelToken, html: Html<'_>) {
        let open = &AtomicUsize::new(0);
        std::thread::scope(|scope| {
            while !cancel.is_cancelled() {
                let Some(stream) = self.accept() else { continue };
                if open.load(Ordering::Relaxed) >= MOST_CONNECTIONS {
                    continue;
                }
                open.fetch_add(1, Ordering::Relaxed);
                scope.spawn(move || {
                    // A client that has gone away needs no answer.
                    let _ = self.converse(stream, cancel, html);
                    open.fetch_sub(1, Ordering::Relaxed);
                });
            }
        });
    }

    /// Waits one tick at most.
    fn accept(&self) -> Option<TcpStream> {
        let tick = Timespec::try_from(TICK).ok()?;
        poll(&mut [PollFd::new(&self.listener, PollFlags::IN)], Some(&tick)).ok()?;
        Some(self.listener.accept().ok()?.0)
    }

    fn converse(&self, mut stream: TcpStream, cancel: &CancelToken, html: Html<'_>) -> io::Result<()> {
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(TICK))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let started = Instant::now();
        let mut request = Vec::new();
        let mut chunk = [0; 4096];
        while started.elapsed() < PATIENCE && !cancel.is_cancelled() {
            match stream.read(&mut chunk) {
                Ok(0) => break,
                Ok(length) => request.extend_from_slice(&chunk[..length]),
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                    continue;
                }
                Err(error) => return Err(error),
            }
            if let Some(answer) = self.judge(&request) {
                return stream.write_all(answer.response(html).as_bytes());
            }
        }
        Ok(())
    }

    /// `None` while the request is incomplete.
    fn judge(&self, bytes: &[u8]) -> Option<Answer> {
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(bytes) {
            Ok(httparse::Status::Complete(_)) => {}
            Ok(httparse::Status::Partial) if bytes.len() < MOST_REQUEST_BYTES => return None,
            Ok(httparse::Status::Partial) | Err(_) => return Some(Answer::Malformed),
        }
        let hosts = request
            .headers
            .iter()
            .filter(|header| header.name.eq_ignore_ascii_case("host"));
        let is_local = matches!(hosts.collect::<Vec<_>>()[..], [only] if is_loopback_name(only.value));
        // Hashes compare in constant time.
        let has_token = blake3::hash(request.path.unwrap_or_default().as_bytes()) == blake3::hash(self.path.as_bytes());
        Some(if !is_local || !has_token {
            Answer::Forbidden
        } else if request.method == Some("GET") {
            Answer::Page
        } else {
            Answer::ReadOnly
        })
    }
}

/// Any other name could be a web site's, made to resolve to this computer. The port may differ behind `ssh -L`.
fn is_loopback_name(host: &[u8]) -> bool {
    let name = host.split(|&byte| byte == b':').next().unwrap_or_default();
    name == b"127.0.0.1" || name.eq_ignore_ascii_case(b"localhost")
}

impl Answer {
    fn response(self, html: Html<'_>) -> String {
        let (status, body) = match self {
            Self::Page => ("200 OK", html()),
            Self::Malformed => ("400 Bad Request", "This is no request for a page.\n".to_owned()),
            Self::Forbidden => (
                "403 Forbidden",
                "Use the address that the command printed.\n".to_owned(),
            ),
            Self::ReadOnly => ("405 Method Not Allowed", "The page can only be read.\n".to_owned()),
        };
        let kind = if self == Self::Page { "html" } else { "plain" };
        format!(
            "HTTP/1.1 {status}\r\n\
             Content-Type: text/{kind}; charset=utf-8\r\n\
             Content-Length: {}\r\n\
             Allow: GET\r\n\
             Cache-Control: no-store\r\n\
             Connection: close\r\n\
             Referrer-Policy: no-referrer\r\n\
             X-Content-Type-Options: nosniff\r\n\
             X-Frame-Options: DENY\r\n\
             \r\n{body}",
            body.len()
        )
    }
}
