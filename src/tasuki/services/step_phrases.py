"""The few things that a person can say in words. Only a whole phrase counts, so a negation never does."""

from tasuki.domain.text import folded

PHRASES = {
    "test": (
        "テスト実行して",
        "run the tests",
        "run tests",
        "run test",
        "test",
        "test it",
        "テストを実行して",
    ),
    "lint": (
        "Lint実行して",
        "run lint",
        "run the linter",
        "run the lint",
        "run linter",
        "lint",
        "lint it",
        "Lintを実行して",
    ),
    "verify": (
        "テストとLint実行して",
        "verify",
        "run the checks",
        "run tests and lint",
        "テストとLintを実行して",
    ),
    "commit": (
        "コミットして",
        "commit",
        "commit it",
        "commit this",
        "commit the changes",
        "commit changes",
    ),
    "pr": (
        "PR作って",
        *(
            f"{verb} {article}{noun}"
            for verb in ("create", "open", "make")
            for article in ("a ", "the ", "")
            for noun in ("PR", "pull request")
        ),
        "pr",
        "PRを作って",
    ),
}


def understand(said: str) -> str | None:
    """The step that a phrase asks for."""
    return next(
        (step for step, phrases in PHRASES.items() if _bare(said) in map(_bare, phrases)), None
    )


def understood() -> str:
    return "\n".join(
        f"  {step:<7} {phrases[1]} / {phrases[0]}" for step, phrases in PHRASES.items()
    )


def _bare(text: str) -> str:
    return "".join(folded(text).split()).lstrip("「").rstrip("。、.,!?」")
