"""What the tests share: a user's machine, stand-ins for outside services, and ways to wait."""
