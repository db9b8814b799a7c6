//! Phi elimination and the two-address pass.
