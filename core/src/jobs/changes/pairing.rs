//! Which thing before a change is which thing after it.

use std::collections::{HashMap, VecDeque};

/// What two things must agree in to be taken for one.
pub(super) type PairKey<T> = fn(&T) -> String;

/// Pairs things by the first key, what is left by the second, and so on. The rest stand alone.
pub(super) fn pair<T>(before: Vec<T>, after: Vec<T>, keys: &[PairKey<T>]) -> Vec<[Option<T>; 2]> {
    let mut before: Vec<_> = before.into_iter().map(Some).collect();
    let mut pairs: Vec<_> = after.into_iter().map(|new| [None, Some(new)]).collect();
    for key in keys {
        let mut waiting: HashMap<_, VecDeque<_>> = HashMap::new();
        for (position, old) in before.iter().enumerate() {
            old.as_ref().map(key).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(position));
        }
        for [old, new] in pairs.iter_mut().filter(|[old, _]| old.is_none()) {
            let position = new.as_ref().map(key).and_then(|key| waiting.get_mut(&key)?.pop_front());
            *old = position.and_then(|position| before[position].take());
        }
    }
    pairs.extend(before.into_iter().flatten().map(|old| [Some(old), None]));
    pairs
}
