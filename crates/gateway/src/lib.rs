//! Serves the managed servers to AI clients as MCP.
