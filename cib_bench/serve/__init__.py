"""The benchmark over HTTP and MCP. Both are thin layers over `service.Service`."""
