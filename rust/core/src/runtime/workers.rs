//! Scoped threads that can be told to stop. No thread outlives a call, so forking is safe.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::input::BLOCK;
use crate::{Error, Result};

/// How often to ask whether the user wants to stop.
const POLL: Duration = Duration::from_millis(50);
/// Fewer values than this do not pay for a thread.
const MIN_SHARE: usize = 1 << 16;

/// How many threads to use, and how to learn that the user wants to stop.
pub struct Workers<'a> {
    threads: usize,
    interrupted: &'a (dyn Fn() -> bool + Sync),
    owner: ThreadId,
    polled: Mutex<Instant>,
    stopped: AtomicBool,
}

impl<'a> Workers<'a> {
    /// Up to `threads` workers. `interrupted` is asked about every 50 ms, and only on the calling
    /// thread.
    pub fn new(threads: usize, interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self {
            threads: threads.max(1),
            interrupted,
            owner: thread::current().id(),
            polled: Mutex::new(Instant::now()),
            stopped: AtomicBool::new(false),
        }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// Fails once the user has asked to stop. Long loops call this as they go.
    pub(crate) fn check(&self) -> Result<()> {
        if thread::current().id() == self.owner {
            let mut polled = self.polled.lock().expect("only the owner locks");
            if polled.elapsed() >= POLL {
                self.stopped.fetch_or((self.interrupted)(), Relaxed);
                *polled = Instant::now();
            }
        }
        if self.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Calls `visit` on each block of `rows`, stopping when told to.
    pub(crate) fn blocks(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(Range<usize>),
    ) -> Result<()> {
        for (i, start) in rows.clone().step_by(BLOCK).enumerate() {
            if i % 512 == 0 {
                self.check()?;
            }
            visit(start..rows.end.min(start + BLOCK));
        }
        Ok(())
    }

    /// Splits `rows`, which are among `all` to be read, so that every thread has work to the end.
    pub(crate) fn split(&self, rows: Range<usize>, all: usize) -> Vec<Range<usize>> {
        let wanted = if all >= 4 * self.threads * rows.len() { 1 } else { self.threads };
        let parts = wanted.min(rows.len() / MIN_SHARE).max(1);
        let size = rows.len().div_ceil(parts).next_multiple_of(BLOCK);
        let edge = |part: usize| rows.end.min(rows.start + part * size);
        (0..parts).map(|part| edge(part)..edge(part + 1)).collect()
    }

    /// Sorts `items`. They are halved about their median until each thread has a piece to sort.
    pub(crate) fn sort<T: Ord + Send>(&self, items: &mut [T]) -> Result<()> {
        if items.is_sorted() {
            return Ok(());
        }
        let effort = items.len();
        let mut pieces = vec![items];
        while pieces.len() < self.threads && pieces[0].len() >= 2 * MIN_SHARE {
            let halves = self.map(pieces, effort, |piece| {
                piece.select_nth_unstable(piece.len() / 2);
                Ok(<[_; 2]>::from(piece.split_at_mut(piece.len() / 2)))
            })?;
            pieces = halves.into_flattened();
        }
        self.map(pieces, effort, |piece| {
            piece.sort_unstable();
            Ok(())
        })?;
        Ok(())
    }

    /// Maps `job` over `tasks`, in order. `effort` is the total work, in values scanned.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        tasks: Vec<T>,
        effort: usize,
        job: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let threads = self.threads.min(tasks.len()).min(effort / MIN_SHARE);
        let queue = Mutex::new(tasks.into_iter().enumerate());
        let (sender, receiver) = channel();
        let mut done = Vec::new();
        thread::scope(|scope| {
            let (queue, job) = (&queue, &job);
            let work = move || {
                let next = || queue.lock().expect("no job runs under the lock").next();
                while let Some((index, task)) = next() {
                    let result = self.check().and_then(|()| job(task));
                    sender.send((index, result)).expect("the receiver outlives the scope");
                }
            };
            for _ in 1..threads {
                // If the system refuses a thread, the others take its share.
                let _ = thread::Builder::new().spawn_scoped(scope, work.clone());
            }
            work();
            drop(work);
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => done.push(result),
                    Err(RecvTimeoutError::Timeout) => drop(self.check()),
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
