"""The kinds of chess model, how large they can be, and the scales of their integers."""

from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["net", "linear", "spline", "none"]
KingBuckets: TypeAlias = Literal[1, 2, 4, 8]

WIDTH_STEP = 32  # a net is a whole number of vectors wide
MAX_WIDTH = 1024
MAX_BUCKETS = 8
MAX_EVALUATOR_WEIGHTS = 2**20

FULL_PHASE = 24
MAX_KNOTS = FULL_PHASE + 1  # one for each phase

CENTIPAWNS = 400  # per unit of an evaluator's output
ACTIVATION_SCALE = 255
OUTPUT_SCALE = 512
EVALUATOR_SCALE = 4096
