//! Values that are worked out once, for all threads.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn new(known: HashMap<K, V>) -> Self {
        Self(Mutex::new(known))
    }

    pub fn lock(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `make` runs without the lock, so it may ask for other values.
    pub fn get<Q>(&self, key: &Q, make: impl FnOnce() -> V) -> V
    where
        Q: Eq + Hash + ToOwned<Owned = K> + ?Sized,
        K: std::borrow::Borrow<Q>,
    {
        if let Some(known) = self.lock().get(key) {
            return known.clone();
        }
        let made = make();
        self.lock().entry(key.to_owned()).or_insert(made).clone()
    }
}
