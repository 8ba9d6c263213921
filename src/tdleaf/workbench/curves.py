"""A picture of one game's values and λ-returns."""

import io

from matplotlib.figure import Figure

from tdleaf.workbench.explain import Explanation

PIXELS, _DPI = (990, 450), 90


def curves_png(explanation: Explanation) -> bytes:
    figure = Figure(figsize=(PIXELS[0] / _DPI, PIXELS[1] / _DPI), layout="constrained")
    axes, moves = figure.subplots(), explanation.moves
    numbers = [int(move.number.rstrip(".")) + 0.5 * move.number.endswith("...") for move in moves]
    axes.axhline(0, color="0.85", linewidth=1)
    axes.plot(numbers, [move.value for move in moves], "k.", label="value J", zorder=3)
    for lam, returns in explanation.lambda_returns.items():
        axes.plot(numbers, returns, linewidth=1.3, label=f"λ = {lam}")
    if explanation.game == "chess":
        axes.set(xlabel="move", ylabel="value for White", ylim=(-1.05, 1.05))
    else:
        axes.set(xlabel="move", ylabel="value for the first player")
    axes.set_title("Each move's value, and the λ-returns that it would be moved towards")
    figure.legend(frameon=False, loc="outside right center")
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return png.getvalue()
