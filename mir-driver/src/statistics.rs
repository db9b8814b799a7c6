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

    pub(crate) fn add_counts(&mut self, counts: impl IntoIterator<Item = (Transform, u64)>) {
        for (transform, count) in counts {
            *self.counts.entry(transform).or_default() += count;
        }
    }

    pub(crate) fn add_times<'a>(&mut self, times: impl IntoIterator<Item = (&'a str, Duration)>) {
        for (name, time) in times {
            match self.times.iter_mut().find(|(known, _)| known == name) {
                Some((_, sum)) => *sum += time,
                None => self.times.push((name.into(), time)),
            }
        }
    }
}
