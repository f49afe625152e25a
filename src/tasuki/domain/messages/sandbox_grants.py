"""What the sandbox has refused, and the questions that offer to grant it."""

TEXTS = {
    "sandbox_grants.host": "connect to {target}",
    "sandbox_grants.port": "connect to port {target} of localhost",
    "sandbox_grants.read": "read {target}",
    "sandbox_grants.write": "write to {target}",
    "sandbox_grants.question": "{question}\n\n{offer}",
    "sandbox_grants.refused": (
        "The sandbox refused this, which may be the cause:\n\n{entries:lines}\n\n{answers}"
    ),
    "sandbox_grants.requested": (
        "The run asks for this access outside the sandbox:\n\n{entries:lines}\n\n{answers}\n\n"
        "To refuse, give any other answer. The work then goes on without the access."
    ),
    "sandbox_grants.entry": "- `{access}` {danger}",
    "sandbox_grants.answers_for_folder": (
        "Answer `allow` to grant it for `{folder}`, or `allow-everywhere` to grant it for all "
        "tasks. The work then runs again."
    ),
    "sandbox_grants.answers_for_task": (
        "Answer `allow` to grant it for this task, or `allow-everywhere` to grant it for all "
        "tasks. The work then runs again."
    ),
    "sandbox_grants.danger_control": (
        "Dangerous: a service on this port can give full control of this machine."
    ),
    "sandbox_grants.danger_logins": "Dangerous: your logins or keys may be there.",
    "sandbox_grants.danger_many_hosts": "Dangerous: anybody may be able to register such a host.",
    "sandbox_grants.danger_private_network": (
        "Dangerous: this address is in a private network, whose services may trust this machine."
    ),
    "sandbox_grants.danger_programs": (
        "Dangerous: what is written there may later run outside the sandbox, with your rights."
    ),
    "sandbox_grants.danger_socket": (
        "Dangerous: a socket, such as Docker's, can give full control of this machine."
    ),
    "sandbox_grants.for_the_agent": (
        "The sandbox did not let the commands {refused:semicolons}. If that is why they fail, do "
        "not change the code or the tests to avoid it. Call `block` with `hosts`, `read`, `write` "
        "or `ports` to ask for the access."
    ),
    "sandbox_grants.listed": "You have opened these in the sandbox. `{command}` takes one back.",
    "sandbox_grants.none": "No answer has opened anything in the sandbox.",
    "sandbox_grants.not_found": (
        "The sandbox has no grant {grant}. Run `tasuki profiles grants` to list them."
    ),
    "sandbox_grants.too_many": "Ask for at most {most} hosts, paths and ports at a time.",
}
