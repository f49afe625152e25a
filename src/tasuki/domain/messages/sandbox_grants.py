"""What the sandbox has refused, and the questions that offer to grant it."""

TEXTS = {
    "sandbox_grants.host": "connect to {target}",
    "sandbox_grants.port": "connect to port {target} of localhost",
    "sandbox_grants.read": "read {target}",
    "sandbox_grants.write": "write to {target}",
}
