//! A symbolic checker for register allocation, and a generator of test functions.
