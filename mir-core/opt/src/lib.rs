//! Target-neutral optimisations on the mirc machine IR.
