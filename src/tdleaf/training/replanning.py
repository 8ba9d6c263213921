"""Following a cluster that grows or shrinks, in a run with a budget of minutes."""

import logging

from tdleaf.config.schema import Config
from tdleaf.training.run import Run
from tdleaf.training.state import RunState

_WORTH_A_PLAN = 1.4  # the factor by which the cores must have changed
_SETTLING_SECONDS = 5  # a lost actor is replaced sooner

log = logging.getLogger("tdleaf")


class Replanner:
    def __init__(self, run: Run, state: RunState) -> None:
        self._run, self._state, self._cores = run, state, state.machine.cores
        self._fitted_at = 0.0  # so a run that is resumed on other cores adapts at once

    def new_plan(self, actors: int) -> Config | None:
        """For the rest of the run, if its actors have differed from the last plan's for a while."""
        state, machine = self._state, self._run.machine(actors)
        is_alike = 1 / _WORTH_A_PLAN < machine.cores / self._cores < _WORTH_A_PLAN
        if self._run.config.games or is_alike or not actors:
            self._fitted_at = state.seconds
        if state.seconds - self._fitted_at < _SETTLING_SECONDS:
            return None
        self._cores, self._fitted_at = machine.cores, state.seconds
        log.info("The rest of the run is planned for %d cores.", machine.cores)
        return self._run.rest_planned_for(machine, state)
