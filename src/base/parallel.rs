//! Spreads work over threads.

/// `items.map(work)`, in order. A thread is started only for a share of at least `least` items.
pub fn map<A: Sync, B: Send>(items: &[A], least: usize, work: &(dyn Fn(&A) -> B + Sync)) -> Vec<B> {
    shares(items, least, &|share| share.iter().map(work).collect())
}

/// [`map`] for work that has something to set up once on each thread.
pub fn shares<A: Sync, B: Send>(items: &[A], least: usize, run: &(dyn Fn(&[A]) -> Vec<B> + Sync)) -> Vec<B> {
    if items.len() < 2 * least {
        return run(items);
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut shares = items.chunks(items.len().div_ceil(threads).max(least).max(1));
    std::thread::scope(|scope| {
        let first = shares.next().unwrap_or_default();
        let start = |share| {
            (
                share,
                std::thread::Builder::new().spawn_scoped(scope, move || run(share)),
            )
        };
        let others: Vec<_> = shares.map(start).collect();
        let mut results = run(first);
        for (share, thread) in others {
            results.extend(
                thread
                    .ok()
                    .and_then(|thread| thread.join().ok())
                    .unwrap_or_else(|| run(share)),
            );
        }
        results
    })
}

/// [`map`] for slow work of uneven length: up to `threads` threads each take the next item.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let take = || {
        let at = next.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Some((at, work(items.get(at)?)))
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let drain = || std::iter::from_fn(take).collect::<Vec<_>>();
        let threads: Vec<_> = (0..threads.min(items.len())).map(|_| scope.spawn(drain)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
