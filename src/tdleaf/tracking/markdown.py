"""The Markdown of MLflow's descriptions. Users' text goes in as code, so it stays text."""

import re


def code(text: str) -> str:
    line = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else line and f"`{line}`"


def table(rows: list[list[str]]) -> str:
    """The headings come first. The UI puts no space between columns."""
    headings, *body = ([cell.replace("|", r"\|") + "&emsp;" for cell in row] for row in rows)
    lines = [headings, ["---"] * len(headings), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
