//! Tests and load-tests any MCP server.
