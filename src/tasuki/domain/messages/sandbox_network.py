"""What the sandbox's proxy answers. Each text is one line of ASCII, as it goes in a status line."""

TEXTS = {
    "sandbox_network.refused": (
        "Tasuki's sandbox refused {host}, which is not on its allow-list. "
        "An agent can ask for it with the `hosts` argument of the `block` tool."
    ),
    "sandbox_network.local_address": (
        "Tasuki's sandbox refused {host}, which leads to this machine or to a link-local address. "
        "Connect to localhost without the proxy. For a service of the user's, an agent can ask "
        "with the `ports` argument of the `block` tool."
    ),
    "sandbox_network.bad_request": (
        "This is the proxy of Tasuki's sandbox. It accepts CONNECT, and requests other than TRACE "
        "for a full http:// address."
    ),
    "sandbox_network.unreachable": "Tasuki's sandbox allows {host}, but cannot reach it: {cause}",
    "sandbox_network.no_answer": "It gave no valid answer.",
    "sandbox_network.proxy_unreachable": "The user's own proxy does not answer ({cause}).",
    "sandbox_network.proxy_refused": "The user's own proxy answered with the status {status}.",
    "sandbox_network.unknown_proxy": (
        "The user's own proxy must have a valid http:// or socks5:// address."
    ),
}
