//! Counts and times, summed over all workers.

use std::collections::BTreeMap;
use std::time::Duration;

use mir_core::Transform;

/// How often each transformation fired, and where the time went.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    counts: BTreeMap<Transform, u64>,
    times: Vec<(String, Duration)>,
}

impl Statistics {
    /// The transformations that fired, by name.
    pub fn counts(&self) -> impl Iterator<Item = (Transform, u64)> {
        self.counts.iter().map(|(&transform, &count)| (transform, count))
    }

    /// The time of all threads in the phases `scan`, `read`, `emit` and `write`, and in each pass.
    pub fn times(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.times.iter().map(|(name, time)| (name.as_str(), *time))
    }

    pub(crate) fn add_count(&mut self, transform: Transform, count: u64) {
        *self.counts.entry(transform).or_default() += count;
    }

    pub(crate) fn add_time(&mut self, name: &str, time: Duration) {
        match self.times.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.1 += time,
            None => self.times.push((name.into(), time)),
        }
    }
}
