"""The entry point of the `tasuki` command."""

import gc


def main() -> None:
    # Most of a command's time is imports, whose objects are not worth searching for garbage.
    gc.set_threshold(100_000)
    from tasuki.cli import main as cli_main

    try:
        cli_main.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
