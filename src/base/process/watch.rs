//! Watches one running child: its output, its deadline and its end.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::group::{Group, family};
use super::{Ended, Scope, Stream, spawn};
use crate::base::context::CancelToken;

const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
const NO_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 0 };
const GRACE: Duration = Duration::from_secs(2);
/// More reads than a full pipe needs. A process that left the group may go on writing for ever.
const LAST_READS: usize = 32;

type Reader<'a> = dyn FnMut(Stream, &[u8]) -> ControlFlow<()> + 'a;

pub fn run(
    (mut command, restriction): (Command, Option<spawn::Restriction>),
    stdin: Option<Vec<u8>>,
    scope: Scope,
    reused: Option<&Group>,
    deadline: Option<Instant>,
    cancel: &CancelToken,
    read: &mut Reader<'_>,
) -> io::Result<Ended> {
    let needs_group = scope.is_guarded() && reused.is_none();
    let own = needs_group.then(|| Group::new(scope.respite())).transpose()?;
    let group = reused.or(own.as_ref());
    if let Some(group) = &group {
        group.admit(&mut command);
    } else if scope == Scope::Apart {
        command.process_group(0);
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match restriction {
        Some(restriction) => spawn::restricted_child(&mut command, restriction)?,
        None => spawn::child(&mut command)?,
    };
    let pid = Pid::from_child(&child);
    let signal = |signal| match &group {
        Some(group) => group.signal(signal),
        None => family(pid)
            .into_iter()
            .for_each(|member| _ = kill_process(member, signal)),
    };

    let heeds_interrupt = scope != Scope::Apart;
    let mut interrupted: Option<Instant> = None;
    let mut stopped: Option<(Ended, Instant)> = None;
    let watched = Pipes::open(&mut child, stdin).and_then(|mut pipes| {
        while !pipes.exited {
            let wanted = pipes.pump(&TICK, read)?;
            let now = Instant::now();
            interrupted = interrupted.or((heeds_interrupt && cancel.is_cancelled()).then_some(now));
            let reason = [
                (wanted.is_break(), Ended::Stopped),
                (
                    interrupted.is_some_and(|since| now >= since + scope.respite()),
                    Ended::Interrupted,
                ),
                (deadline.is_some_and(|deadline| now >= deadline), Ended::TimedOut),
            ];
            match (stopped, reason.iter().find(|(applies, _)| *applies)) {
                (Some((_, since)), _) if now >= since + GRACE => signal(Signal::KILL),
                (None, Some(&(_, reason))) if !pipes.exited => {
                    signal(Signal::TERM);
                    signal(Signal::CONT);
                    stopped = Some((reason, now));
                }
                _ => {}
            }
        }
        Ok(pipes)
    });
    if scope == Scope::Group || stopped.is_some() || watched.is_err() {
        signal(Signal::KILL);
    }
    let status = child.wait()?;
    watched?.drain(read)?;
    let natural = status
        .code()
        .map_or_else(|| Ended::Signal(status.signal().unwrap_or_default()), Ended::Code);
    Ok(stopped.map_or(natural, |(reason, _)| reason))
}

/// The child is not reaped, so the id stays its own for as long as we may signal it.
fn wait_for_exit(pid: Pid) {
    let wait = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    // macOS also reports a child that is only stopped.
    while let Ok(Some(status)) = rustix::io::retry_on_intr(wait)
        && (status.stopped() || status.trapped() || status.continued())
    {
        thread::sleep(Duration::from_millis(50));
    }
}

/// The child's open pipes. One with no stream gets a byte when the child exits. Its own pipes
/// cannot tell that: a grandchild can hold them open.
struct Pipes {
    open: Vec<(Option<Stream>, File)>,
    buffer: Vec<u8>,
    exited: bool,
    was_idle: bool,
}

impl Pipes {
    fn open(child: &mut std::process::Child, stdin: Option<Vec<u8>>) -> io::Result<Self> {
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(stdin) {
            thread::Builder::new().spawn(move || pipe.write_all(&bytes))?;
        }
        let (exit, mut exit_signal) = spawn::pipe()?;
        let pid = Pid::from_child(child);
        thread::Builder::new().spawn(move || {
            wait_for_exit(pid);
            let _ = exit_signal.write_all(b".");
        })?;
        let pipes = [
            (Some(Stream::Stdout), child.stdout.take().map(OwnedFd::from)),
            (Some(Stream::Stderr), child.stderr.take().map(OwnedFd::from)),
            (None, Some(exit.into())),
        ];
        let open = pipes
            .into_iter()
            .filter_map(|(stream, pipe)| Some((stream, File::from(pipe?))))
            .collect();
        Ok(Self {
            open,
            buffer: vec![0; 64 * 1024],
            exited: false,
            was_idle: false,
        })
    }

    /// Reads once from each pipe that has something to give within `wait`.
    fn pump(&mut self, wait: &Timespec, read: &mut Reader<'_>) -> io::Result<ControlFlow<()>> {
        let mut polled: Vec<_> = self
            .open
            .iter()
            .map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN))
            .collect();
        self.was_idle = rustix::io::retry_on_intr(|| poll(&mut polled, Some(wait)))? == 0;
        let ready: Vec<_> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
        let mut flow = if self.was_idle {
            read(Stream::Stdout, &[])
        } else {
            ControlFlow::Continue(())
        };
        for at in (0..ready.len()).rev().filter(|&at| ready[at]) {
            let (stream, pipe) = &mut self.open[at];
            match (*stream, pipe.read(&mut self.buffer)?) {
                (Some(stream), length @ 1..) => {
                    if read(stream, &self.buffer[..length]).is_break() {
                        flow = ControlFlow::Break(());
                    }
                }
                (stream, _) => {
                    self.exited |= stream.is_none();
                    self.open.remove(at);
                }
            }
        }
        Ok(flow)
    }

    fn drain(mut self, read: &mut Reader<'_>) -> io::Result<()> {
        for _ in 0..LAST_READS {
            if self.open.is_empty() || self.was_idle {
                break;
            }
            let _ = self.pump(&NO_WAIT, read)?;
        }
        Ok(())
    }
}
