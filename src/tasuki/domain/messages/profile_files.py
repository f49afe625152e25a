"""Errors in a profile's file, also in another tool's. Each follows the name of the file."""

TEXTS = {
    "profile_files.command_and_runner": (
        "`command: …` and `runner: command` or `runner: acp` go together."
    ),
    "profile_files.disabled": "it is disabled.",
    "profile_files.front_matter_is_list": (
        "its front matter is a list, as that of remote agents is."
    ),
    "profile_files.front_matter_too_long": "its front matter is longer than {most:,} characters.",
    "profile_files.indented_permission": (
        "its line `{key}:` is indented, so its rights are not clear."
    ),
    "profile_files.invalid_yaml": (
        "not valid YAML: {problem}. Put a value that holds ': ' in quotes."
    ),
    "profile_files.invalid_yaml_at_line": (
        "not valid YAML at line {line}: {problem}. Put a value that holds ': ' in quotes."
    ),
    "profile_files.key_given_twice": "it gives {key} twice. Keep only one.",
    "profile_files.keys_not_applied": "Not applied: {keys:commas}.",
    "profile_files.merged_keys": "it merges keys with `<<`. Write each key out.",
    "profile_files.misplaced_settings": (
        "its settings should stand at the very top, between two lines of `---`."
    ),
    "profile_files.name_length": "its name should have from 1 to {most} characters.",
    "profile_files.no_developer_instructions": "it has no developer_instructions.",
    "profile_files.no_front_matter": (
        "it has no front matter at its very top, between two lines of `---`."
    ),
    "profile_files.not_keys_and_values": "its front matter should be lines of `key: value`.",
    "profile_files.remote_agent": "it is a remote agent.",
    "profile_files.reserved_name": (
        "the name {name!r} stands for work that people did. Choose another."
    ),
    "profile_files.too_many_values": (
        "its front matter has more than {values:,} values or {characters:,} characters, counting "
        "each use of an alias."
    ),
    "profile_files.unreadable_permission": "its {key} cannot be read, so its rights are not clear.",
    "profile_files.zero_concurrency": "concurrency should be at least 1.",
}
