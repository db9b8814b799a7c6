//! Reads LLVM's text IR into the mirc machine IR, without linking LLVM.
