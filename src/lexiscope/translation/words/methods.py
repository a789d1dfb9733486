"""The models of word alignment, and the ways to join their two directions."""

from typing import NamedTuple

ALIGNING = "Aligning words"


class Method(NamedTuple):
    stages: tuple[tuple[str, int], ...]
    """The models that are trained in turn, each with its rounds of EM."""
    estimator: str = "likeliest"
    """Which of `Lexicon`'s."""
    agrees: bool = False
    """Whether the two directions are trained together."""


METHODS = {
    "fertility": Method((("ibm1", 3), ("hmm", 1), ("fertility", 3)), "backed_off", agrees=True),
    "joint": Method((("ibm1", 3), ("hmm", 5)), "backed_off", agrees=True),
    "hmm": Method((("ibm1", 5), ("hmm", 5))),
    "diagonal": Method((("diagonal", 5),), "sparse"),
    "ibm2": Method((("ibm1", 10), ("ibm2", 5))),
    "ibm1": Method((("ibm1", 5),)),
}
SYMMETRIZATIONS = (
    *("grow-diag-final-and", "grow-diag", "intersection", "union", "posterior"),
    *("forward", "reverse"),
)
DEFAULT_METHOD, GROWN = "fertility", "grow-diag-final-and"


class Settings(NamedTuple):
    method: str = DEFAULT_METHOD
    iterations: int | None = None
    case_sensitive: bool = False
    tokenize: bool = False
    count_repeats: bool = False

    @property
    def best_symmetrization(self) -> str:
        """Posteriors are only to be trusted where the two directions were trained to agree."""
        return "posterior" if METHODS[self.method].agrees else GROWN

    @property
    def stages(self) -> list[str]:
        """The model of each round."""
        *first, (last, rounds) = METHODS[self.method].stages
        return [name for name, n in (*first, (last, self.iterations or rounds)) for _ in range(n)]
