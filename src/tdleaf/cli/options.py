"""The flags that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option


def option(text: str, *names: str, panel: str | None = None, **more: Any) -> Any:
    return Option(*names, help=text, show_default=False, rich_help_panel=panel, **more)


def _allow_each(names: list[str] | None) -> None:
    from tdleaf import allow

    for name in names or []:
        allow(name)


MODEL_HELP = (
    "A model file, a run folder, tables as JSON, `shipped`, `shipped-xiangqi` or `material`."
)

ModelName = Annotated[str, Argument(metavar="MODEL", help=MODEL_HELP)]
OptionalModel = Annotated[
    str | None, Argument(metavar="[MODEL]", help=f"{MODEL_HELP} Default: shipped.")
]
ConfigName = Annotated[
    str | None, Argument(metavar="[CONFIG]", help="A TOML file, a preset's name, or a GAME.py.")
]
GameName = Annotated[
    str | None, option("If no model says which it is. Default: chess.", "--game", metavar="GAME")
]
AsJson = Annotated[bool, option("Print JSON, and nothing else.", "--json")]
Force = Annotated[bool, option("Replace the file, if a different one is there.", "--force")]
# It acts as it is parsed, so a command need only list it.
Allow = Annotated[
    list[str] | None,
    option(
        "Let this code run, if a config, run or model needs it.",
        "--allow",
        metavar="FILE.py|uci:COMMAND",
        callback=_allow_each,
    ),
]

Minutes = Annotated[float | None, option("The budget, in minutes of training.", metavar="M")]
Games = Annotated[int | None, option("The budget, in games.", metavar="N")]
Actors = Annotated[
    int | None,
    option("An autoscaler is asked for so many. Default: one for each free core.", metavar="N"),
]
Address = Annotated[str | None, option("Use a `ray start` cluster.", metavar="HOST:PORT|auto")]
Assignments = Annotated[
    list[str] | None, option("A setting, such as td.lambda=0.5.", "--set", metavar="KEY=VALUE")
]

Depth = Annotated[int | None, option("Plies for each move.", metavar="D", panel="Limit")]
Nodes = Annotated[int | None, option("Nodes for each move.", metavar="N", panel="Limit")]
Clock = Annotated[
    str | None, option("Time for each game.", metavar="SECONDS+INCREMENT", panel="Limit")
]
Seconds = Annotated[float | None, option("Time for each move.", metavar="S", panel="Limit")]
