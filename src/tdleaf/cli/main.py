"""The `tdleaf` command. Its exit status is 0, 2 for bad input, or 1 for any other failure."""

import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from tdleaf.cli import terminal
from tdleaf.cli.commands import arena, models, planning, rating, training, workbench
from tdleaf.errors import InputError, TdleafError

_INTERRUPTED = 130  # Typer's status for Ctrl-C

app = typer.Typer(
    help="Learn chess and other games from nothing with TD-Leaf(λ), on a laptop or a Ray cluster.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in {
    "Training": [training.train, training.resume, planning.plan, training.sweep, training.ui],
    "Playing": [rating.rate, arena.match, arena.suite, arena.play, arena.uci],
    "Research": [workbench.explain, workbench.check],
    "Models": [models.inspect, models.export, models.bench, models.perft],
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)  # type: ignore[type-var]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"tdleaf {version('tdleaf')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


class _Interrupts:
    """Ctrl-C inside a library can come out as any other error, such as an ImportError."""

    has_come = False

    def __call__(self, *_: object) -> NoReturn:
        self.has_come = True
        raise KeyboardInterrupt


def main(arguments: list[str] | None = None) -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here needs its idle threads
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    terminal.show_notices()
    interrupts = _Interrupts()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupts)
    try:
        app(arguments, prog_name="tdleaf")
        status: int | str | None = 0
    except SystemExit as end:
        status = 1 if end.code == _INTERRUPTED else end.code
    except (TdleafError, OSError) as error:
        terminal.err.print(f"error: {error}")
        status = 2 if isinstance(error, InputError | FileNotFoundError | IsADirectoryError) else 1
    except BaseException:
        if not interrupts.has_come:
            raise
        status = 1
    if "ray" not in sys.modules:
        sys.exit(status)
    # All is cleaned up by now, and Ray's exit handlers would wait for a head that is gone.
    sys.stdout.flush()
    os._exit(status if isinstance(status, int) else 1)


def main_uci() -> NoReturn:
    main(["uci", *sys.argv[1:]])
