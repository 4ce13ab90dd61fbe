//! Serves one page on the loopback address, to those who know its token, and takes the decisions that are made on it.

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

/// What a request that has passed every check asks for.
pub enum Asked<'a> {
    Page,
    /// The work of a row, named as `ENTITY~ROW`.
    Work(&'a str),
    /// With the decision, as JSON.
    Decision(&'a [u8]),
}

/// Gives HTML for the page, and JSON for the rest.
type Handler<'a> = &'a (dyn Fn(&Asked<'_>) -> String + Sync);

/// Why a request gets nothing.
#[derive(Clone, Copy)]
enum Refusal {
    Malformed,
    Forbidden,
    Method,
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
    pub fn serve(&self, cancel: &CancelToken, handler: Handler<'_>) {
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
                    let _ = self.converse(stream, cancel, handler);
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

    fn converse(&self, mut stream: TcpStream, cancel: &CancelToken, handler: Handler<'_>) -> io::Result<()> {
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
            let answer = match self.judge(&request) {
                None => continue,
                Some(Err(refusal)) => refusal.response(),
                Some(Ok(asked @ Asked::Page)) => response("200 OK", "text/html", &handler(&asked)),
                Some(Ok(asked)) => response("200 OK", "application/json", &handler(&asked)),
            };
            return stream.write_all(answer.as_bytes());
        }
        Ok(())
    }

    /// `None` while the request is incomplete.
    fn judge<'b>(&self, bytes: &'b [u8]) -> Option<Result<Asked<'b>, Refusal>> {
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let body = match request.parse(bytes) {
            Ok(httparse::Status::Complete(length)) => &bytes[length..],
            Ok(httparse::Status::Partial) if bytes.len() < MOST_REQUEST_BYTES => return None,
            Ok(httparse::Status::Partial) | Err(_) => return Some(Err(Refusal::Malformed)),
        };
        let only = |name: &str| {
            let mut found = request
                .headers
                .iter()
                .filter(|header| header.name.eq_ignore_ascii_case(name));
            found
                .next()
                .filter(|_| found.next().is_none())
                .map(|header| header.value)
        };
        let target = request.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        // Hashes compare in constant time.
        let has_token = blake3::hash(path.as_bytes()) == blake3::hash(self.path.as_bytes());
        let Some(host) = only("host").filter(|host| has_token && is_loopback_name(host)) else {
            return Some(Err(Refusal::Forbidden));
        };
        match request.method {
            Some("GET") => return Some(Ok(query.strip_prefix("work=").map_or(Asked::Page, Asked::Work))),
            Some("POST") => {}
            _ => return Some(Err(Refusal::Method)),
        }
        // A browser says which site's page is asking. Another port of this computer is another site.
        if only("origin").and_then(|origin| origin.strip_prefix(b"http://")) != Some(host) {
            return Some(Err(Refusal::Forbidden));
        }
        let length = only("content-length").and_then(|length| str::from_utf8(length).ok()?.parse().ok());
        match length {
            Some(length @ ..MOST_REQUEST_BYTES) => Some(Ok(Asked::Decision(body.get(..length)?))),
            _ => Some(Err(Refusal::Malformed)),
        }
    }
}

/// Any other name could be a web site's, made to resolve to this computer. The port may differ behind `ssh -L`.
fn is_loopback_name(host: &[u8]) -> bool {
    let name = host.split(|&byte| byte == b':').next().unwrap_or_default();
    name == b"127.0.0.1" || name.eq_ignore_ascii_case(b"localhost")
}

impl Refusal {
    fn response(self) -> String {
        let (status, body) = match self {
            Self::Malformed => ("400 Bad Request", "This is no request for a page.\n"),
            Self::Forbidden => ("403 Forbidden", "Use the address that the command printed.\n"),
            Self::Method => ("405 Method Not Allowed", "The page takes only GET and POST.\n"),
        };
        response(status, "text/plain", body)
    }
}

fn response(status: &str, kind: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\n\
         Content-Type: {kind}; charset=utf-8\r\n\
         Content-Length: {}\r\n\
         Allow: GET, POST\r\n\
         Cache-Control: no-store\r\n\
         Connection: close\r\n\
         Referrer-Policy: no-referrer\r\n\
         X-Content-Type-Options: nosniff\r\n\
         X-Frame-Options: DENY\r\n\
         \r\n{body}",
        body.len()
    )
}
