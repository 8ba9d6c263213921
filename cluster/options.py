"""Where a run's actors live. It changes a run's speed and never its weights."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tdleaf.errors import InputError
from tdleaf.system.resources import usable_cores, usable_memory

MAX_ACTORS = 4096
ACTOR_BYTES = 200 * 2**20
_DRIVER_BYTES = 1500 * 2**20  # the learner with its replay, Ray's head and the MLflow sync


@dataclass(frozen=True)
class ClusterOptions:
    address: str | None  # of a cluster; None for a private Ray on this machine
    max_actors: int | None  # None fills the cluster
    working_folder: str

    @classmethod
    def chosen(cls, address: str | None = None, actors: int | None = None) -> Self:
        if address is None and is_ray_job():
            address = "auto"
        address = _checked(address)
        memory = usable_memory()
        most = MAX_ACTORS if address else max(memory // ACTOR_BYTES, 1)
        if actors is not None and not 1 <= actors <= most:
            raise InputError(
                f"actors = {actors}: should be from 1 to {most:,}, as each takes 200 MB"
            )
        if actors is None and address is None:
            actors = max(min(usable_cores(), (memory - _DRIVER_BYTES) // ACTOR_BYTES), 1)
        return cls(address, actors, str(Path.cwd()))

    @property
    def local_cpus(self) -> int:
        return self.max_actors or 1


def is_ray_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def _checked(address: str | None) -> str | None:
    if address is None or address.lower() == "auto":
        return address and "auto"
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise InputError(
            f"address = {address.rpartition('@')[2]!r}: write HOST:PORT of the head node, or auto"
        )
    return address
