//! MCPServerManager: supervises servers, keeps their catalogs and publishes events.
