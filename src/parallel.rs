//! Spreads reading over the cores.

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
        let start = |share| (share, std::thread::Builder::new().spawn_scoped(scope, move || run(share)));
        let others: Vec<_> = shares.map(start).collect();
        let mut results = run(first);
        for (share, thread) in others {
            results.extend(thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| run(share)));
        }
        results
    })
}
