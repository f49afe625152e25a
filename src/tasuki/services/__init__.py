"""What a person can ask for. The command line, the page, REST, MCP and Python all call these.

A service takes the `Board`. One that needs the person's settings or folder also takes their
`TaskBuilder`, and leaves its notices there. One that needs neither returns its notices.
Landing, schedules and imports have a `service.py` in their own folders.
"""
