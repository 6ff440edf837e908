//! The Patchbay command line.

fn main() {}
