"""Errors in a config.toml. Each one follows the name of the file."""

TEXTS = {
    "settings_files.misplaced_double_star": (
        "worktree.copy has '{pattern}', but ** can only stand alone between slashes. For a name in "
        "every folder, write it like '**/*.env'."
    ),
    "settings_files.not_a_variable": (
        'env should be a list of variable names, such as ["NPM_TOKEN"], not {name!r}.'
    ),
    "settings_files.not_an_address": (
        'notify should be a list of Apprise addresses, such as ["ntfys://my-topic"].'
    ),
    "settings_files.pattern_outside_repository": (
        "worktree.copy should name paths inside the repository, not '{pattern}'."
    ),
    "settings_files.pattern_too_long": "worktree.copy has a pattern of more than {most} bytes.",
    "settings_files.too_many_double_stars": (
        "worktree.copy has '{pattern}', but a pattern may have ** at most twice."
    ),
    "settings_files.zero_limit": "limits.{name} should be more than zero.",
}
