"""Gives small goals with hidden tests to a runner and a model, and reports how they went."""

import argparse
import fcntl
import math
import re
import shlex
import signal
import sys
from pathlib import Path
from typing import IO

from platformdirs import user_state_path

import grading
import results
from attempts import Options, attempt
from goal_files import Goal, read_goals
from home import EvalError, Home
from results import Mode, Result

RED_COMMIT = 1
CANNOT_RUN = 2
INTERRUPTED = 130
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> int:
    args = _parse_arguments()
    options = Options(args.runner, args.model, math.ceil(args.minutes * 60), args.budget)
    folder = (args.results or _default_folder(options)).expanduser().resolve()
    modes = [mode for mode in Mode if args.mode in (mode, "both")]
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # nohup ignores SIGHUP.
            signal.signal(number, _interrupt)

    try:
        goals = read_goals(args.goals)
        with _lock(folder):
            found = _evaluate(Home(folder), goals, modes, options, args.roles)
    except (EvalError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return CANNOT_RUN
    except KeyboardInterrupt:
        print("\nThe eval has stopped. Run the same command to continue.", file=sys.stderr)
        return INTERRUPTED

    print(f"\n{results.summarize(found)}")
    if any(result.is_red_commit for result in found):
        return RED_COMMIT
    return 0


def _evaluate(
    home: Home, goals: list[Goal], modes: list[Mode], options: Options, roles: Path | None
) -> list[Result]:
    """Run each goal that has no result yet, and return all the results in the folder."""
    path = home.results_folder / "results.jsonl"
    found = results.read(path)
    if any((one.runner, one.model) != (options.runner, options.model) for one in found):
        raise EvalError(f"{path} is for another runner or model. Name a new folder with --results.")
    home.prepare(options.runner, roles)
    grading.require_sandbox(home)

    print(f"Results: {path}")
    print(f"Logs:    TASUKI_HOME={shlex.quote(str(home.path))} tasuki logs 1 --board GOAL.MODE\n")
    print("\n".join([results.HEADER, *map(results.describe, found)]), flush=True)
    finished = {(result.goal, result.mode) for result in found}
    for goal in goals:
        for mode in modes:
            if (goal.name, mode) in finished:
                continue
            result = attempt(home, goal, mode, options)
            results.append(path, result)
            found.append(result)
            print(results.describe(result), flush=True)
    return found


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("goals", nargs="*", metavar="GOAL", help="A name in evals/goals. Default: all of them.")
    add("--runner", help="The agent for every role. Default: as in your settings.")
    add("--model", help="The agent's model. Default: as in your settings.")
    add("--mode", choices=[*map(str, Mode), "both"], default="both", help="Default: both.")
    add("--minutes", type=_positive, default=30, help="The time for each goal. Default: 30.")
    add("--budget", type=_positive, default=2, metavar="USD", help="For each goal. Default: 2.")
    add("--results", type=Path, metavar="FOLDER", help="Where to keep or continue the results.")
    add("--roles", type=Path, metavar="FOLDER", help="Profiles that replace the built-in roles.")
    args = parser.parse_args()
    if args.roles and not args.roles.is_dir():
        parser.error(f"{args.roles} is not a folder.")
    return args


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number above 0.")
    return number


def _default_folder(options: Options) -> Path:
    """Return a folder outside the checkout, whose files would otherwise lie above each goal's."""
    name = f"{options.runner or 'default'}-{options.model or 'default'}"
    return user_state_path("tasuki-eval") / re.sub(r"[^\w.-]+", "-", name)


def _lock(folder: Path) -> IO[str]:
    """Keep a second eval from cancelling the goals of this one."""
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / "lock").open("w")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise EvalError(f"Another eval is using {folder}. Wait until it has ended.") from None
    return file


def _interrupt(*_: object) -> None:
    """Stop the eval, and let no further signal interrupt the clean-up."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


if __name__ == "__main__":
    sys.exit(main())
