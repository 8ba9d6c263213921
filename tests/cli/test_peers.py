"""Reading other programs' speeds, from stand-ins that print what they print."""

from pathlib import Path

import pytest

from tdleaf.arena.players.spec import program_at
from tdleaf.cli import peers
from tdleaf.errors import InputError


def program(script):
    path = Path("a peer")
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return program_at(f"./{path}")


def test_stockfish_gives_its_speed_on_standard_error():
    assert peers.stockfish_nodes_per_second(program("echo 'Nodes/second    : 1234' >&2")) == 1234


def test_halogen_is_timed_from_its_first_report_and_then_stopped(monkeypatch):
    reports = [f"echo 'D: 0 Q_bar: 1 N: {n}'; echo 'D: 1 Q_bar: 1 N: 7'" for n in (999, 300, 500)]
    monkeypatch.setattr(peers, "monotonic", iter([10, 20, 30]).__next__)
    halogen = program("\n".join([*reports, "exec sleep 600"]))
    assert peers.halogen_positions_per_second(halogen, reports=3) == 40


def test_a_wrong_program_is_named():
    with pytest.raises(InputError, match=r"a peer: .* Is it Stockfish"):
        peers.stockfish_nodes_per_second(program("true"))
    with pytest.raises(InputError, match=r"a peer: .* Is it Halogen"):
        peers.halogen_positions_per_second(program("true"), reports=2)
    with pytest.raises(InputError, match="nowhere: there is no such program"):
        program_at("nowhere")
