//! Turns config text into server definitions, and edits it in place.

mod diagnosis;

pub use diagnosis::{Code, Diagnosis, Fix};
