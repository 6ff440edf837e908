//! Finds the AI clients on this computer and points them at Patchbay.
