"""Which sandbox is in force, why Tasuki's own cannot start, and how to fix that."""

TEXTS = {
    "sandbox_fixes.in_force": "Tasuki's own: agents' commands run in it without a question",
    "sandbox_fixes.off": (
        'off (sandbox.mode = "off"): commands run with your rights, and without a question'
    ),
    "sandbox_fixes.off_advice": "Keep this setting only inside a container or a virtual machine.",
    "sandbox_fixes.unavailable": (
        "Tasuki's sandbox cannot start, because {cause}. An agent uses its own sandbox if it has "
        "one, and otherwise asks you before most commands."
    ),
    "sandbox_fixes.notice": "{unavailable} {fix} `tasuki doctor` shows this again.",
    "sandbox_fixes.not_linux": "it needs Linux",
    "sandbox_fixes.not_installed": "bubblewrap is not installed",
    "sandbox_fixes.fails": "bubblewrap fails ({complaint})",
    "sandbox_fixes.use_linux": "To work with no questions, run Tasuki in a Linux virtual machine.",
    "sandbox_fixes.install": "Install your distribution's package `bubblewrap`.",
    "sandbox_fixes.install_command": "Install it with `{command}`.",
    "sandbox_fixes.container": (
        "This is a container. If agents may use all that is in it, add `[sandbox]` and "
        '`mode = "off"` to {config_file}.'
    ),
    "sandbox_fixes.container_or_install": (
        "{fix} Bubblewrap works only in a container that allows user namespaces. {install}"
    ),
    "sandbox_fixes.user_namespaces": (
        "User namespaces are turned off. Turn them on with `{command}`."
    ),
    "sandbox_fixes.apparmor": (
        "AppArmor restricts user namespaces. Allow them for bubblewrap with `{command}`."
    ),
    "sandbox_fixes.reload_apparmor": (
        "AppArmor restricts user namespaces. Check that `bwrap` on your PATH is /usr/bin/bwrap, "
        "and run `sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
    ),
    "sandbox_fixes.unknown": (
        "Check that this user may create user namespaces: "
        "`unshare --user --map-root-user --mount --pid --fork --mount-proc true` must succeed."
    ),
}
