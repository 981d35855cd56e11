//! Work on all cores, where there are threads.

/// Maps in order, on all cores where there are threads and enough to do.
pub(crate) fn map_each<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    map: impl Fn(T) -> U + Sync + Send,
) -> Vec<U> {
    let items: Vec<T> = items.into_iter().collect();
    #[cfg(feature = "parallel")]
    if items.len() > 32 {
        use rayon::prelude::*;
        return items.into_par_iter().map(map).collect();
    }
    items.into_iter().map(map).collect()
}
