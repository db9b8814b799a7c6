//! A modulo scheduler and software pipeliner that validates every loop.
