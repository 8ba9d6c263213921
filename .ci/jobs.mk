# What .ci/run checks. Each job takes the next free core, so the longest come first.

# With loopback as the only network, nothing that Ray or MLflow might send can leave.
# The time limit turns a hang into a failure.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,--map-root-user)
OFFLINE := timeout --verbose --kill-after=10 45m unshare $(AS_ROOT) --net -- \
	bash -c 'ip link set lo up && exec "$$@"' offline
PYTEST := $(OFFLINE) .venv/bin/pytest
SLOW := slow and not before_release
SHARED := $(SLOW) and not own_cache

unexport MAKEFLAGS  # the two cores are shared out here, not by the make that a job calls

JOBS := quick other-games runs faults tracking lint
.PHONY: all $(JOBS)
all: $(JOBS)

quick:
	$(OFFLINE) make test

# With a shared cache, this job and the first would each wait while the other compiled.
other-games:
	NUMBA_CACHE_DIR=$(SCRATCH) $(PYTEST) -m '$(SLOW) and own_cache'

runs:
	$(PYTEST) -m '$(SHARED)' --ignore tests/tracking

faults:
	$(OFFLINE) .venv/bin/python benchmarks/cluster_faults.py --short

tracking:
	$(PYTEST) -m '$(SHARED)' tests/tracking

lint:
	make lint
