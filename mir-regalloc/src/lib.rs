//! A greedy register allocator with splitting, rematerialisation and subregisters.
