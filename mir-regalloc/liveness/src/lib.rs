//! Slot indexes and live intervals with value numbers and lanes.
