//! The hub: manager, gateway and control API behind one lock, and its client.
