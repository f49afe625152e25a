"""Errors in the hosts, paths and ports that are opened in the sandbox."""

TEXTS = {
    "sandbox_settings.host_with_path": (
        "The sandbox can allow only a whole host, and {value!r} has a path. Write {host!r}."
    ),
    "sandbox_settings.localhost": (
        "{value!r} is this machine. To reach one of your own services, give its number under "
        "`ports`."
    ),
    "sandbox_settings.mode_in_repository": (
        "A repository cannot set sandbox.mode. Remove it here, and set it in your own config.toml."
    ),
    "sandbox_settings.not_a_full_path": (
        "{value!r} is not a full path. Begin it with / or ~/, as in '~/datasets'."
    ),
    "sandbox_settings.not_a_host": (
        "{value!r} is not a host. Write each one like 'api.example.com', '*.example.com' or "
        "'example.com:8443'."
    ),
    "sandbox_settings.not_a_port": "{value!r} is not a port. Use a number from 1 to {highest}.",
    "sandbox_settings.path_with_pattern": (
        "{value!r} is a pattern. Name the folder itself, which includes everything in it."
    ),
    "sandbox_settings.too_wide": (
        "The sandbox cannot open {path}, because that would expose your whole home folder or "
        "Tasuki's own files. Name only the folder that is needed."
    ),
}
