"""Where the command starts. Most of its life is imports, whose objects are no garbage worth looking for."""

import gc


def main() -> None:
    gc.set_threshold(100_000)
    from tasuki.cli import main as cli_main

    try:
        cli_main.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
