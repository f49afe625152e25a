"""What `tasuki doctor` finds, and what it advises."""

TEXTS = {
    "doctor.not_on_path": "not found on PATH",
    "doctor.does_not_start": "`{path} --version` fails: {output}",
    "doctor.agent": "{path}, {version}; login: {login}",
    "doctor.install_git": "Install it for worktrees and commits.",
    "doctor.install_gh": "Install it for pull requests.",
    "doctor.correct_file": "Correct the file.",
    "doctor.restore": "To restore a backup, see `tasuki backup --help`.",
    "doctor.space_in_home": (
        "{home} has a space in its path. That breaks some builds in a worktree, such as a Makefile "
        "that uses $(CURDIR)."
    ),
    "doctor.move_home": (
        "When no run is live, stop the gateway, move that folder to a path without a space, such "
        "as ~/.local/share/tasuki, and leave a symbolic link to it in its old place."
    ),
    "doctor.low_disk": "{mib} MiB free",
    "doctor.free_space": "Free some space. `{command}` may help.",
    "doctor.read_log": "Read {log}, then delete it.",
    "doctor.shared_cap": (
        "limits.{limit} is {shared:g} on this board, set by another host; here {local:g}"
    ),
    "doctor.this_host": "{name} (this one)",
    "doctor.host": "{name}: {running} of {jobs} runs, by {service}; has {resources:commas}",
    "doctor.no_agent": "no agent",
    "doctor.host_gone": ("{name}: gone, with {count:,} run", "{name}: gone, with {count:,} runs"),
    "doctor.dispatcher_runs": "running",
    "doctor.dispatcher_needed": "none is running, and tasks wait for one",
    "doctor.dispatcher_not_needed": "none is running, and none is needed",
    "doctor.start_dispatcher": "Start one: `{command}`.",
    "doctor.notifications_fail": "Notifications are held back: {cause}",
    "doctor.claim_expired": "#{id}: the claim of {profile} has expired",
    "doctor.no_worker": "#{id}: run {run} has no worker",
    "doctor.question": "#{id} {title}: waits {reason}",
    "doctor.more_questions": ("{count:,} more question", "{count:,} more questions"),
    "doctor.no_host": "#{id} waits {reason}",
    "doctor.start_on_host": "Start a dispatcher on such a host.",
    "doctor.unassigned": "nobody is assigned to {tasks}",
}
