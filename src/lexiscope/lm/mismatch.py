"""Noticing that a model's tokens were prepared in another way than the text that it is to score.

An ARPA file does not say that its text was lower-cased or cut into pieces, and a perplexity for
other text is noise. Unknown tokens alone prove nothing, as gibberish and foreign text have them
too. So the vocabulary must show the preparation, the text must not, and it must be the cause of
many unknown tokens.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexiscope.errors import InputError
from lexiscope.lm.preparation import STEPS
from lexiscope.lm.vocabulary import MARKERS, MISSING, Vocabulary
from lexiscope.runtime.arrays import Weights

SAMPLE_TOKENS = 2000
_SAMPLE_WORDS = 4000
_GIVE_UP_TOKENS = 50_000
_TAG = re.compile(r"<.+>|\[.+\]|\+\+.+\+\+|!\w+|-[A-Z]{3}-")
_EDGES = "\"'()[],.;:!?“”‘’«»_*"
_ATTACHED = re.compile(r"[^\W\d_][,;:!?]$")
_MARKS = {
    "SentencePiece pieces, where ▁ starts a word": re.compile("^▁"),
    "byte-level BPE pieces, where Ġ starts a word": re.compile("^Ġ"),
    "BPE pieces, where </w> ends a word": re.compile("(?<=.)</w>$"),
    "BPE pieces, where @@ joins two": re.compile("(?<=.)@@$"),
    "WordPiece pieces, where ## joins two": re.compile("^##(?=[^#])"),
}


class _Cause(NamedTuple):
    description: str
    remedy: str
    """A sentence, or one of `preparation.STEPS`."""
    explains: Callable[[list[str]], int]
    """How many of some unknown tokens are unknown for this reason."""
    least: int
    """So many such tokens, and so large a share of all, are plain evidence."""
    share: float
    mark: re.Pattern[str] | None = None
    """What the text would show, had it been prepared like the model's."""


class MismatchCheck:
    """Gathers evidence from the first texts that a model scores, in however many calls. Once
    enough has fitted it looks no more, so one odd record among millions stops nothing."""

    def __init__(self, vocabulary: Vocabulary, unigrams: Weights, *, is_open: bool) -> None:
        self.is_open = is_open
        self._vocabulary, self._unigrams = vocabulary, unigrams
        self._counts: Counter[str | tuple[str, int]] = Counter()

    def check(self, tokens: list[str]) -> None:
        """Take some prepared tokens, and raise if all so far plainly do not fit."""
        known = self._are_known(tokens)
        unknown = [t for t, k in zip(tokens, known, strict=True) if not (k or _TAG.fullmatch(t))]
        counts = self._counts
        counts.update(tokens=len(tokens), known=sum(known), unknown=len(unknown))
        found = []
        for k, cause in enumerate(self._causes if counts["unknown"] else ()):
            counts["explained", k] += cause.explains(unknown)
            counts["marked", k] += _matching(cause.mark, tokens) if cause.mark else 0
            explained, total = counts["explained", k], counts["tokens"]
            is_plain = explained >= max(cause.least, cause.share * total)
            if is_plain and explained > 20 * counts["marked", k]:
                found.append(cause)
        if found:
            share, self._counts = counts["unknown"] / counts["tokens"], Counter()
            raise _refusal(found, share)
        if counts["known"] >= SAMPLE_TOKENS // 2 or counts["tokens"] >= _GIVE_UP_TOKENS:
            self.is_open = False

    def _are_known(self, tokens: list[str]) -> list[bool]:
        return (self._vocabulary.ids(tokens, MISSING) != MISSING).tolist()

    def _known_as(self, respell: Callable[[str], str]) -> Callable[[list[str]], int]:
        return lambda unknown: sum(self._are_known(list(map(respell, unknown))))

    @cached_property
    def pieces(self) -> str | None:
        """What the model's tokens are, if they are pieces of words."""
        least = max(3, 0.03 * len(self._words))
        return next(
            (n for n, mark in _MARKS.items() if _matching(mark, self._words) >= least), None
        )

    @cached_property
    def _causes(self) -> list[_Cause]:
        return [*self._of_cutting(self._words), *self._of_case(self._words)]

    @cached_property
    def _words(self) -> list[str]:
        """The model's likeliest words."""
        likeliest = np.arange(self._unigrams.size)
        if likeliest.size > _SAMPLE_WORDS:
            likeliest = np.argpartition(self._unigrams, -_SAMPLE_WORDS)[-_SAMPLE_WORDS:]
        _, text, offsets = self._vocabulary.arrays
        words = [
            text[offsets[k] : offsets[k + 1]].tobytes().decode(errors="replace")
            for k in likeliest[likeliest >= len(MARKERS)].tolist()
        ]
        return [word for word in words if not _TAG.fullmatch(word)]

    def _of_cutting(self, words: list[str]) -> Iterator[_Cause]:
        letters = set("".join(words))

        def spellable(unknown: list[str]) -> int:
            return sum(
                len(token) > 1 and sum(map(letters.__contains__, token)) >= 0.8 * len(token)
                for token in unknown
            )

        if name := self.pieces:
            remedy = "First cut the text with the tokenizer that the model was made with"
            yield _Cause(f"its tokens are {name}", remedy, spellable, 2, 0.05, _MARKS[name])
            return
        if sum(len(word) == 1 for word in words) >= max(15, 0.95 * len(words)):
            remedy = "First put a space between the characters, as was done for the model"
            yield _Cause("its tokens are single characters", remedy, spellable, 2, 0.4)
            return
        for name, mark in _MARKS.items():
            unmarked = self._known_as(lambda token, mark=mark: mark.sub("", token))  # type: ignore[misc]
            description = f"its tokens are words, and the text's are {name}"
            yield _Cause(description, "Give it whole words", unmarked, 10, 0.05)
        if len(words) >= 200 and _matching(_ATTACHED, words) <= 0.002 * len(words):
            bare = self._known_as(lambda token: token.strip(_EDGES))
            if any(self._are_known([",", ".", "。", "।", "،"])):
                description = "its punctuation was split from the words"
                yield _Cause(description, "split", bare, 20, 0.05)
            else:
                yield _Cause("its punctuation was removed", "no-punctuation", bare, 20, 0.05)

    def _of_case(self, words: list[str]) -> Iterator[_Cause]:
        bare = [re.sub("^Ġ|</w>$", "", word) for word in words]
        with_lower = sum(word != word.upper() for word in bare)
        with_upper = sum(word != word.lower() for word in bare)
        if with_upper >= 20 and with_lower <= 0.002 * with_upper:
            yield _Cause(
                "its words are all in upper case", "upper", self._known_as(str.upper), 3, 0.2
            )
        if with_lower >= 100 and with_upper <= 0.002 * with_lower:
            # Ordinary prose has capitalised words; a few records in capitals are only spam.
            capitalised = self._known_as(lambda token: token[0].lower() + token[1:])
            # A worker may start at a heading, so the evidence must be more than one has.
            for evidence in ((capitalised, 20, 0.03), (self._known_as(str.lower), 200, 0.5)):
                yield _Cause("its words are all in lower case", "lower", *evidence)


def _refusal(causes: list[_Cause], unknown_share: float) -> InputError:
    described = {cause.description: cause.remedy for cause in causes}
    remedies = [remedy for remedy in described.values() if remedy not in STEPS]
    if steps := ",".join(remedy for remedy in described.values() if remedy in STEPS):
        remedies.append(f"To have this text prepared alike, give --prepare {steps}")
    return InputError(
        f"the model's text was prepared in another way than this text: {', and '.join(described)}. "
        f"So {unknown_share:.0%} of the tokens are unknown to it, and the scores would be noise. "
        f"{'. '.join(remedies)}. To score the text as it is, give --prepare as-is (in Python, "
        "lm.load takes prepare)"
    )


def _matching(pattern: re.Pattern[str], tokens: Sequence[str]) -> int:
    return sum(map(bool, map(pattern.search, tokens)))
