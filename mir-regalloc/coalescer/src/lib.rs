//! A register coalescer that joins by value and by lane.
