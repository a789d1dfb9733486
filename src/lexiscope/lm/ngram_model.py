"""A back-off n-gram model, with the calls that score one sentence or one word at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lexiscope.formats.blocks.tokens import field_end
from lexiscope.lm.mismatch import SAMPLE_TOKENS
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.preparation import Preparation
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.trie import WORK_ROWS, BackoffTrie, Scores, Trie, score_window
from lexiscope.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Bytes, Ids, Integers, Keys, Positions, Weights
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.forks import single_threaded
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.notes import counted
from lexiscope.text.interning import find_spans

type State = tuple[int, ...]

_PADDING = b"\n" * 8
_SCRATCH_ROWS = WORK_ROWS + 3


@kernel
def _score_line(
    line: Bytes,
    scratch: Positions,
    start: bool,
    end: bool,
    order: int,
    slots: Keys,
    text: Bytes,
    offsets: Positions,
    words: Ids,
    children: Integers,
    probabilities: Weights,
    backoffs: Weights,
) -> float:
    """Split, look up and score a line in one call. The arrays are cut out of one allocation."""
    width = scratch.shape[1]
    spans, rest = scratch[WORK_ROWS].view(np.int32), scratch[WORK_ROWS + 1].view(np.int32)
    starts = spans[:width]
    stops = spans[width:]
    ids = rest[:width]
    scores = rest[width:].view(np.float32)
    count, at = 0, 0
    while at < line.size - 8:
        starts[count], stops[count] = at, field_end(line, at)
        at, count = stops[count] + 1, count + (stops[count] > at)
    keys = scratch[WORK_ROWS + 2].view(np.uint64)
    find_spans(slots, text, offsets, line, starts[:count], stops[:count], ids[1:], keys, UNKNOWN)
    ids[0], ids[count + 1] = START, END
    ids = ids[1 - start : count + 1 + end]
    total = 0.0
    if ids.size:
        score_window(words, children, probabilities, backoffs, order, ids, scores, scratch)
        for i in range(ids.size):
            total += scores[i]
    return total


class NgramModel(LanguageModel):
    """A `LanguageModel` that an ARPA file can hold, and that can be mixed and pruned."""

    def __init__(
        self,
        ngrams: BackoffTrie,
        vocabulary: Vocabulary,
        preparation: Preparation,
        settings: dict[str, Any],
    ) -> None:
        super().__init__(vocabulary, preparation, settings)
        self.ngrams, self.order = ngrams, ngrams.order
        self._takes_lines_as_they_are = preparation == Preparation()

    @cached_property
    def _arguments(self) -> tuple[Any, ...]:
        return self.order, *self.vocabulary.arrays, *self.ngrams.arrays

    def __repr__(self) -> str:
        sizes = (
            counted(self.vocabulary.size, "word"),
            counted(self.ngrams.trie.levels[-1], "n-gram"),
        )
        return f"<NgramModel of order {self.order}: {sizes[0]}, {sizes[1]}>"

    @single_threaded()
    def info(self) -> pl.DataFrame:
        return pl.DataFrame({"order": range(1, self.order + 1), "ngrams": self.ngrams.trie.sizes})

    def score_marked(self, text: MarkedText) -> Scores:
        self.note_scoring(text.ids.size)
        return self.ngrams.score(text.ids)

    def next_scores(self, history: Ids) -> Scores:
        return self.ngrams.distribution(history)

    def unigram_scores(self) -> Weights:
        return self.ngrams.probabilities[: self.vocabulary.size]

    def log10_probability(
        self, sentence: str | Sequence[str], *, start: bool = True, end: bool = True
    ) -> float:
        """The log₁₀ probability of one sentence, as a string or a list of tokens.

        `start` and `end` say whether it has the sentence markers, like KenLM's `bos` and `eos`.
        A string of several sentences gets their sum. For many texts, `score` is faster.
        """
        if not isinstance(sentence, str):
            return self._line(" ".join(self.preparation.words(list(sentence))), start, end)
        line = sentence.rstrip("\r\n")
        if self._takes_lines_as_they_are and not ("\n" in line or "\r" in line or "s>" in line):
            return self._line(line, start, end)
        sentences = [words for words in self.preparation.sentences(sentence) if words] or [[]]
        last = len(sentences) - 1
        return sum(
            self._line(" ".join(words), start or k > 0, end or k < last)
            for k, words in enumerate(sentences)
        )

    def _line(self, line: str, start: bool, end: bool) -> float:
        data = line.encode(errors="replace") + _PADDING
        if self.mismatch.is_open:
            self.mismatch.check([token.decode() for token in data.split()[:SAMPLE_TOKENS]])
        self.note_scoring(len(data) // 5)
        scratch = np.empty((_SCRATCH_ROWS, len(data) // 2), np.int64)
        return _score_line(np.frombuffer(data, np.uint8), scratch, start, end, *self._arguments)

    def begin(self, *, start: bool = True) -> State:
        """The state at the start of a sentence, or without `start`, in no context."""
        return (START,) if start and self.order > 1 else ()

    def advance(self, state: State, word: str) -> tuple[float, State]:
        """The log₁₀ probability of a word, or of `</s>`, in a state; and the state after it.

        States can be hashed, and equal ones score whatever follows alike, so that a decoder can
        merge the hypotheses that have them.
        """
        spelt = [word] if word == MARKERS[END] else self.preparation.words([word])
        if not spelt:
            return 0.0, state
        ids = (*state, int(self.vocabulary.ids(spelt)[0]))
        if not 0 <= min(ids) <= max(ids) < self.vocabulary.size:
            raise ValueError("this state is not from this model")
        log10, orders = self.ngrams.score(np.array(ids, dtype=np.int32))
        return float(log10[-1]), ids[len(ids) - min(int(orders[-1]), self.order - 1) :]

    def stored_form(self) -> tuple[dict[str, Any], dict[str, store.Part]]:
        return {"levels": self.ngrams.trie.levels}, stored_trie("ngrams", self.ngrams)

    def _save_arpa(self, path: PathLike) -> None:
        from lexiscope.lm.arpa_writing import write_arpa

        write_arpa(self, path)


_ARRAYS = {"words": ["i4"], "children": ["u4", "i8"], "probabilities": ["f4"], "backoffs": ["f4"]}


def stored_trie(name: str, ngrams: BackoffTrie) -> dict[str, store.Part]:
    return {f"{name}.{part}": array for part, array in zip(_ARRAYS, ngrams.arrays, strict=True)}


def opened_trie(stored: store.Store, name: str, levels: Sequence[int], n_words: int) -> BackoffTrie:
    """A stored trie, once its arrays are known to have the sizes that the kernels rely on."""
    arrays = [stored.array(f"{name}.{part}") for part in _ARRAYS]
    sizes = levels[-1], levels[-2] + 1, levels[-1], levels[-2]
    fits = all(
        array.shape == (size,) and array.dtype in types
        for array, size, types in zip(arrays, sizes, _ARRAYS.values(), strict=True)
    )
    if not fits or list(levels[:2]) != [0, n_words] or list(levels) != sorted(levels):
        raise stored.damaged("its arrays do not agree with its header")
    return BackoffTrie(Trie(tuple(levels), *arrays[:2]), *arrays[2:])
