"""What a person can ask for. The command line, the page, REST, MCP and Python all call these."""
