"""What every language model can do, given a way to score text and to predict the next word."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.from_strings import as_column
from lexiscope.formats.reading import Source
from lexiscope.lm import score_tables
from lexiscope.lm.mismatch import SAMPLE_TOKENS, MismatchCheck
from lexiscope.lm.preparation import SPACE, Preparation, Texts, Tokens, are_strings, checked_texts
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.trie import Scores
from lexiscope.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Ids, Positions, Weights, blocks, offsets_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.forks import single_threaded
from lexiscope.runtime.notes import counted, log, progress
from lexiscope.runtime.threads import run_all
from lexiscope.text.blocks import BLOCK_BYTES

MODEL = store.Kind("language model", 1, "train or convert it again", store.CHECKED_BYTES)
_WORK_PER_TOKEN = 8000
"""Reading and scoring a token takes about as long as checking so many bytes of a store."""
NO_ARPA = "ARPA cannot hold a cache or word classes; save the model under a name without .arpa"


def is_arpa(path: PathLike) -> bool:
    return Path(path).name.lower().endswith((".arpa", ".arpa.gz"))


class LanguageModel(ABC):
    """A trained model. Get one from `lm.train` or `lm.load`.

    Where a method takes `texts`, they may be a `Corpus`, one or more `Path`s to read, one string,
    or a string for each document in a list or a column. They are prepared as the training text
    was. Blank lines are not scored.
    """

    order: int

    def __init__(
        self, vocabulary: Vocabulary, preparation: Preparation, settings: dict[str, Any]
    ) -> None:
        self.vocabulary, self.preparation, self.settings = vocabulary, preparation, settings
        self.stored: store.Store | None = None
        self.steps: tuple[str, ...] = ()
        """What `lm.load` was told to add to the stored preparation."""

    @abstractmethod
    def score_marked(self, text: MarkedText) -> Scores: ...

    @abstractmethod
    def next_scores(self, history: Ids) -> Scores: ...

    @abstractmethod
    def unigram_scores(self) -> Weights: ...

    @abstractmethod
    def stored_form(self) -> tuple[dict[str, Any], dict[str, store.Part]]: ...

    @abstractmethod
    def info(self) -> pl.DataFrame:
        """The number of `ngrams` of each `order`."""

    @property
    def is_distribution(self) -> bool:
        return self.settings.get("smoothing") != "stupid-backoff"

    def require_distribution(self, what: str) -> None:
        if not self.is_distribution:
            raise InputError(
                f"stupid back-off gives scores, not probabilities, so it has no {what}; "
                "use `lm score` or `lm rank`, or train with another smoothing"
            )

    def verify(self) -> None:
        """Check a stored model in full. Opening one checks only its first 256 MB."""
        if self.stored:
            self.stored.verify()

    def note_scoring(self, n_tokens: int) -> None:
        """Check a large stored model in full, once that is cheap next to the scoring done."""
        if self.stored:
            self.stored.note_work(n_tokens * _WORK_PER_TOKEN)

    def read(self, source: Source, **read_options: Any) -> Corpus:
        """`lexiscope.read`, cutting the text as the model's was unless the options say how."""
        return self.preparation.corpus(self.preparation.read(source, **read_options))

    @cached_property
    def mismatch(self) -> MismatchCheck:
        is_words = (self.preparation.unit, self.preparation.layer) == ("words", "word")
        is_open = is_words and not self.settings.get("as_is")
        return MismatchCheck(self.vocabulary, self.unigram_scores(), is_open=is_open)

    def _tokens(self, corpus: Corpus) -> Tokens:
        """A text's prepared tokens, unless they plainly are not of the model's kind."""
        tokens = self.preparation.tokens(corpus)
        if self.mismatch.is_open:
            self.mismatch.check(tokens.sample(SAMPLE_TOKENS))
        return tokens

    def _marked(self, texts: Texts) -> MarkedText:
        if not self.mismatch.is_open:
            return self.preparation.marked(texts, self.vocabulary)
        tokens = self._tokens(self.preparation.corpus(texts))
        return tokens.marked(self.vocabulary.ids(tokens.spellings))

    def evaluate(self, texts: Texts) -> pl.DataFrame:
        """How well the model predicts some text, in one row, as KenLM's `query` reckons it.

        Returns:
            `perplexity` and `cross_entropy_bits` per token; the same without the unknown words'
            own terms, as `perplexity_known` and `cross_entropy_known_bits`; `tokens` (words and
            sentence ends), `unknown`, `unknown_rate`, `sentences` and `log10_probability`.
        """
        self.require_distribution("perplexity")
        texts = checked_texts(texts)
        with single_threaded(are_strings(texts)):
            text = (whole := self._marked(texts)).without_blanks()
            if not text.n_sentences:
                raise InputError("there is no text to evaluate the model on")
            if blank := whole.n_sentences - text.n_sentences:
                log.info("Left out %s, which KenLM would score.", counted(blank, "blank line"))
            log10 = self.score_marked(text).log10
            if impossible := int(np.count_nonzero(np.isinf(log10))):
                log.warning(
                    "Perplexity is infinite: %s of probability 0.", counted(impossible, "token")
                )
            return score_tables.evaluation(text, log10)

    def score(self, texts: Texts, *, per: str = "sentence") -> pl.DataFrame:
        """Score each `document`, `sentence` or `token`.

        Returns:
            For documents and sentences: `tokens` (with sentence ends), `unknown`,
            `log10_probability`, `cross_entropy_bits` and `perplexity`. For tokens:
            `log10_probability`, `surprisal_bits`, the `order` of the n-gram matched, and
            `unknown`. Stupid back-off has only a `log10_score`. A blank line or an empty document
            has 0 `tokens` and no perplexity.
        """
        require_choice("unit", per, ("document", "sentence", "token"))
        return self._score(checked_texts(texts, whole=False), per)

    def _score(self, texts: Texts, per: str) -> pl.DataFrame:
        with single_threaded(are_strings(texts)):
            if per == "document" and are_strings(texts) and not isinstance(texts, Mapping):
                return self._honest(self._score_strings(as_column(texts).fill_null("")))
            return self._honest(self._score_corpus(self.preparation.corpus(texts), per))

    def _score_corpus(self, corpus: Corpus, per: str) -> pl.DataFrame:
        tokens = self._tokens(corpus)
        text = tokens.marked(self.vocabulary.ids(tokens.spellings))
        scored, text = text.has_words, text.without_blanks()
        scores = self.score_marked(text)
        if per == "token":
            return score_tables.by_token(corpus, scored, tokens, text, scores)
        if per == "sentence":
            return score_tables.by_sentence(corpus, scored, text, scores.log10)
        return score_tables.by_document(corpus, text, scores.log10)

    def _score_strings(self, texts: pl.Series) -> pl.DataFrame:
        """Documents are independent, so each thread takes a batch from its text to its sums."""

        def score_batch(batch: tuple[int, int]) -> dict[str, Any]:
            text = self._marked(texts[batch[0] : batch[1]]).without_blanks()
            return score_tables.sums(text, self.score_marked(text).log10, text.document_sentences)

        batches = blocks(offsets_of(texts.str.len_bytes().to_numpy() + 2), BLOCK_BYTES) or [(0, 0)]
        table = score_tables.with_rates(*run_all(score_batch, batches, "Scoring"))
        return table.select(pl.int_range(1, pl.len() + 1).cast(pl.String).alias("document"), "*")

    def _honest(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table without what only probabilities have, if the scores are not probabilities."""
        if self.is_distribution:
            return table
        lacking = "perplexity", "cross_entropy_bits", "surprisal_bits", "probability", "share"
        kept = [name for name in table.columns if name not in lacking]
        return table.select(
            pl.col(name).alias(name.replace("_probability", "_score")) for name in kept
        )

    @overload
    def perplexity(self, texts: pl.Expr) -> pl.Expr: ...
    @overload
    def perplexity(self, texts: Texts) -> pl.Series: ...
    def perplexity(self, texts: Texts | pl.Expr) -> pl.Series | pl.Expr:
        """The perplexity of each document; null for an empty one. Of an expression, an expression.

        So `table.filter(model.perplexity(pl.col("text")) < 500)` works, on lazy tables too.
        """
        self.require_distribution("perplexity")
        if isinstance(texts, pl.Expr):
            scored = texts.map_batches(self.perplexity, pl.Float64, is_elementwise=True)
            return scored.alias("perplexity")
        table = self.score(texts, per="document")
        with single_threaded():
            return table["perplexity"]

    @single_threaded()
    def rank(self, alternatives: Sequence[str]) -> pl.DataFrame:
        """Alternative sentences, the likeliest first.

        Returns:
            `text`, the columns of `score`, and each one's `share` of their joint probability.
            A longer sentence is always less likely, which `perplexity` allows for.
        """
        if isinstance(alternatives, str) or not all(text.strip() for text in alternatives):
            raise ParameterError("give a list of sentences to rank, none of them empty")
        table = self._score(list(alternatives), "document").select(pl.exclude("document"))
        table = table.insert_column(0, pl.Series("text", alternatives, dtype=pl.String))
        score = pl.col("log10_probability" if self.is_distribution else "log10_score")
        if self.is_distribution:
            relative = 10 ** (score - score.max())
            table = table.with_columns(share=(relative / relative.sum()).fill_nan(None))
        order = np.argsort(-table.select(score).to_series().to_numpy(), kind="stable")
        return table.select(pl.all().gather(order))

    def history(self, context: str) -> Ids:
        """The marked ids of a text that is to go on."""
        marked = []
        for sentence in self.preparation.sentences(context, unfinished=True) or [[]]:
            marked += [MARKERS[END], MARKERS[START], *sentence]
        return self.vocabulary.ids(marked[1:])

    @single_threaded()
    def predict(self, context: str = "", *, prefix: str = "", top: int | None = 10) -> pl.DataFrame:
        """The likeliest next words after a context, which starts a sentence.

        Args:
            prefix: Give only the words that start with these letters.
            top: Rows to give. With None or 0, the whole distribution, `<unk>` included.

        Returns:
            `word` (`</s>` ends the sentence), `probability`, `log10_probability`, and the `order`
            of the n-gram matched.
        """
        require_at_least(0, top=top)
        log10, orders = self.next_scores(self.history(context))
        words = self.vocabulary.words
        wanted = np.ones(log10.size, dtype=np.bool_)
        if prefix:
            wanted &= words.str.starts_with(
                self.preparation.spell(pl.Series([prefix]))[0]
            ).to_numpy()
        wanted[START], wanted[UNKNOWN] = False, not (top or prefix)
        wanted[END] &= not prefix
        best = _highest(log10, np.flatnonzero(wanted), top)
        found = log10[best].astype(np.float64)
        columns = {"probability": 10**found, "log10_probability": found, "order": orders[best]}
        return self._honest(pl.DataFrame({"word": words.gather(best), **columns}))

    @single_threaded()
    def generate(
        self,
        prompt: str = "",
        *,
        count: int = 1,
        max_tokens: int = 200,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int = 0,
    ) -> pl.DataFrame:
        """Sentences drawn from the model, as a column `text`. The unknown word is never drawn.

        Args:
            prompt: How each begins.
            max_tokens: Stop a sentence after drawing this many.
            temperature: Below 1 is safer and above 1 is wilder; 0 takes the likeliest word.
            top_k: Draw only among this many likeliest words.
        """
        require_at_least(1, count=count, max_tokens=max_tokens, top_k=top_k)
        require_at_least(0, temperature=temperature, seed=seed)
        random, start = np.random.default_rng(seed), self.history(prompt)
        texts = []
        with progress("Generating", count) as advance:
            for _ in range(count):
                history = start
                while history.size < start.size + max_tokens:
                    log10 = self.next_scores(history).log10
                    log10[UNKNOWN] = -np.inf
                    if history.size == 1 and np.isfinite(log10[END + 1 :]).any():
                        log10[END] = -np.inf  # blank lines in the training text are no sentences
                    if (word := _draw(log10, temperature, top_k, random)) == END:
                        break
                    history = np.append(history, np.int32(word))
                drawn = self.vocabulary.words.gather(history[start.size :]).to_list()
                texts.append(self._written(prompt, drawn))
                advance(1)
        return pl.DataFrame({"text": texts})

    def _written(self, prompt: str, words: list[str]) -> str:
        if self.preparation.unit == "characters":
            return prompt + "".join(words).replace(SPACE, " ")
        text = "".join(f" {word}" for word in words)
        if self.preparation.input_format == "text":
            text = re.sub(r" (?=[,.;:!?%)\]”’»。，、]+( |$))|(?<= [(\[“‘«$]) ", "", text)
        return (prompt.rstrip() + text).strip()

    def facts(self) -> dict[str, Any]:
        return {"preparation": asdict(self.preparation), "settings": self.settings}

    def save(self, path: PathLike) -> None:
        """Write the model: as ARPA if the name ends in `.arpa` or `.arpa.gz`, else as a folder.

        The folder is memory-mapped by `lm.load`, so it opens at once and processes share it.
        """
        self.verify()
        if is_arpa(path):
            self._save_arpa(path)
            return
        facts, parts = self.stored_form()
        names = "vocabulary.slots", "vocabulary.text", "vocabulary.offsets"
        parts.update(zip(names, self.vocabulary.arrays, strict=True))
        store.save(path, MODEL, {**self.facts(), **facts}, parts)

    @abstractmethod
    def _save_arpa(self, path: PathLike) -> None: ...

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A model that was opened from a folder goes to a worker process as its path alone."""
        from lexiscope.lm.loading import is_current, reopen

        if self.stored is None or not is_current(self.stored):
            return super().__reduce_ex__(protocol)
        return reopen, (self.stored.path, self.stored.generation, self.steps)

    def __getstate__(self) -> dict[str, Any]:
        """Without what use has added, so that a pipeline's cache knows the model again."""
        state = {**vars(self), "stored": None}
        return {name: v for name, v in state.items() if name not in ("mismatch", "_arguments")}


def _highest(scores: Weights, among: Positions, top: int | None) -> Positions:
    """The `top` of some ids by score; of equal ones, the commoner word, which has the lower id."""
    if top and top < among.size:
        own = scores.take(among)
        among = among[own >= np.partition(own, -top)[-top]]
    return among[np.argsort(-scores[among], kind="stable")[: top or None]]


def _draw(
    log10: Weights, temperature: float, top_k: int | None, random: np.random.Generator
) -> int:
    best = int(log10.argmax())
    if not np.isfinite(log10[best]):
        return END
    if temperature < 1e-6:
        return best
    among = None if top_k is None else _highest(log10, np.arange(log10.size), top_k)
    scores = np.maximum((log10 if among is None else log10[among]) - log10[best], -1e30)
    totals = np.exp(scores * np.float32(math.log(10) / min(temperature, 1e6))).cumsum(dtype=float)
    drawn = int(np.searchsorted(totals, random.random() * totals[-1], side="right"))
    return drawn if among is None else int(among[drawn])
