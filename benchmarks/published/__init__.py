"""Published tools and MCP servers, installed from their packages and put to the gate."""
