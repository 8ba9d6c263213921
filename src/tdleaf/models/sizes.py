"""The kinds of chess model, how large they can be, and the scales of their integers."""

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["net", "linear", "spline", "none"]
KingBuckets: TypeAlias = Literal[1, 2, 4, 8]


class Widths(NamedTuple):
    """A net's hidden units, or 0 for a model that has none."""

    main: int = 0
    attack: int = 0


WIDTH_STEP = 32  # a net is a whole number of vectors wide
MAX_WIDTH = 1024
MAX_BUCKETS = 8
MAX_ATTACK_WIDTH = 128
FACT_SHAPE = 16, 2, 16, 8  # [subject, side, first number, second number]
MOST_FACTS = 128  # in one position
MAX_EVALUATOR_WEIGHTS = 2**20

FULL_PHASE = 24
MAX_KNOTS = FULL_PHASE + 1  # one for each phase

CENTIPAWNS = 400  # per unit of an evaluator's output
ACTIVATION_SCALE = 255
OUTPUT_SCALE = 512
EVALUATOR_SCALE = 4096
