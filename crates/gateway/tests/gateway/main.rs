//! What the end-to-end tests of the gateway cannot reach.

mod stored;
