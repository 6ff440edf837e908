//! One conversation with one MCP server, over any transport and revision.
