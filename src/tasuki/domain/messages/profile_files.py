"""Errors in a profile's file, also in another tool's. Each follows the name of the file."""

TEXTS = {
    "profile_files.command_and_runner": (
        "`command: …` and `runner: command` or `runner: acp` go together. Give both or neither."
    ),
    "profile_files.disabled": "The agent is disabled.",
    "profile_files.front_matter_is_list": (
        "The front matter is a list. That describes remote agents, which Tasuki cannot run."
    ),
    "profile_files.front_matter_too_long": "The front matter is longer than {most:,} characters.",
    "profile_files.indented_permission": (
        "The line `{key}:` is indented, so the agent's rights are not clear. Remove the "
        "indentation."
    ),
    "profile_files.invalid_yaml": (
        "The front matter is not valid YAML: {problem}. Put quotes around a value that contains "
        "': '."
    ),
    "profile_files.invalid_yaml_at_line": (
        "The front matter is not valid YAML at line {line}: {problem}. Put quotes around a value "
        "that contains ': ' or begins with ! or *."
    ),
    "profile_files.key_given_twice": "The file gives {key} twice. Keep only one.",
    "profile_files.keys_not_applied": "Tasuki does not apply these settings: {keys:commas}.",
    "profile_files.merged_keys": "The front matter merges keys with `<<`. Write each key out.",
    "profile_files.misplaced_settings": (
        "The settings should be at the very top, between two lines of `---`."
    ),
    "profile_files.name_length": "A profile's name should have from 1 to {most} characters.",
    "profile_files.no_developer_instructions": "The file has no developer_instructions.",
    "profile_files.no_front_matter": (
        "The file has no front matter at its very top, between two lines of `---`."
    ),
    "profile_files.not_keys_and_values": "The front matter should be lines of `key: value`.",
    "profile_files.remote_agent": "The file describes a remote agent, which Tasuki cannot run.",
    "profile_files.reserved_name": (
        "The name {name!r} is reserved for work that people did. Choose another name."
    ),
    "profile_files.too_many_values": (
        "The front matter has more than {values:,} values or {characters:,} characters, counting "
        "each use of an alias."
    ),
    "profile_files.unreadable_permission": (
        "The setting {key} cannot be read, so the agent's rights are not clear."
    ),
    "profile_files.zero_concurrency": "concurrency should be at least 1.",
}
