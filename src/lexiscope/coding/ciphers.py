"""Solving a substitution cipher: the key under which a character model finds the text likeliest.

Hill climbing by swaps, from many starts; Jakobsen (1995), "A fast method for the cryptanalysis of
substitution ciphers".
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError, require_at_least, require_within
from lexiscope.formats.reading import from_texts
from lexiscope.formats.texts_or_paths import refuse_file_name
from lexiscope.lm.loading import as_ngram_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.preparation import SPACE
from lexiscope.lm.training import train
from lexiscope.runtime.arrays import Counts, Ids, Weights
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.kernels import helper, i64, kernel
from lexiscope.runtime.notes import counted, log, quiet
from lexiscope.runtime.threads import run_all

MOST_LETTERS, _MOST_RESTARTS = 100, 1000
_MOST_CELLS, _LONGEST_SAMPLE, _ENOUGH_TEXT, _SHORT = 4_000_000, 2000, 3_000_000, 100
_RARE = 1e-4
_SHAKES, _SWAPS_A_SHAKE = 12, 5


class Deciphered(NamedTuple):
    """The plain `text`; the `key`, with each `cipher` sign's `plain` letter and `count`; and the
    model's `bits_per_letter` for the text."""

    text: str
    key: pl.DataFrame
    bits_per_letter: float


@helper
def _score(table: Weights, grams: Ids, key: Ids) -> float:
    total = 0.0
    for gram in grams:
        cell = 0
        for sign in gram:
            cell = cell * key.size + i64(key[np.uint32(sign)])
        total += table[np.uint64(cell)]
    return total


@kernel
def _climb(table: Weights, grams: Ids, n_signs: int, key: Ids) -> float:
    """The key's last place is the space, and those past the signs hold the letters not in use."""
    best, is_better = _score(table, grams, key), True
    while is_better:
        is_better = False
        for a in range(n_signs):
            for b in range(a + 1, key.size - 1):
                key[a], key[b] = key[b], key[a]
                score = _score(table, grams, key)
                if score > best:
                    best, is_better = score, True
                else:
                    key[a], key[b] = key[b], key[a]
    return best


def _model_of(reference: Corpus, spaces: bool) -> LanguageModel:
    texts = reference.texts().str.head(max(_ENOUGH_TEXT // max(reference.n_documents, 1), 10_000))
    letters = (
        texts.str.to_lowercase()
        .str.replace_all("['’]", "")
        .str.replace_all(r"\P{L}+", " " * spaces)
    )
    lines = letters.str.extract_all(".{1,5000}").explode().drop_nulls()
    if lines.is_empty():
        raise InputError("the reference has no letters")
    with quiet():
        return train(from_texts(lines, input_format="tokens"), order=4, unit="characters")


def _table(model: NgramModel, n_signs: int, spaces: bool) -> tuple[list[str], Weights, int]:
    """The alphabet, commonest first; log₁₀ p of every n-gram of it and the space; and n."""
    if model.preparation.unit != "characters":
        raise InputError("deciphering takes a model of characters: lm train --unit characters")
    words = model.vocabulary.words.to_list()
    if SPACE in words and not spaces:
        log.warning("The cipher shows no spaces and the model has them; --reference does better.")
    letters = [word for word in words if len(word) == 1 and word.isalpha() and word == word.lower()]
    alone = model.ngrams.probabilities[model.vocabulary.ids(letters)]
    ranked = [letters[k] for k in np.argsort(-alone, kind="stable")]
    usual = int((alone > np.log10(_RARE)).sum())
    if not n_signs <= min(len(ranked), MOST_LETTERS) or usual > MOST_LETTERS:
        raise InputError(
            f"the cipher has {n_signs} signs and the language {len(ranked)} letters; each "
            f"sign needs a letter of its own, of at most {MOST_LETTERS}"
        )
    alphabet = ranked[: max(usual, n_signs)]
    ids = model.vocabulary.ids([*alphabet, SPACE])
    order = min(model.order, 4 if ids.size**4 <= _MOST_CELLS else 3)
    grams = ids[np.indices((ids.size,) * order, np.uint8).reshape(order, -1).T]
    return alphabet, np.log10(model.ngrams.score_last(grams).clip(1e-12)).astype(np.float32), order


def _signs(cipher: str) -> tuple[list[str], bool]:
    """Its signs and spaces, and whether those part words: in equal groups they do not."""
    visible = "".join(cipher.split())
    is_lettered = 2 * sum(map(str.isalpha, visible)) > len(visible)
    kept = re.sub(r"[\W\d_]+", " ", re.sub("['’]", "", cipher)) if is_lettered else cipher
    groups = [[sign.lower()[0] for sign in group] for group in kept.split()]
    sizes = Counter(map(len, groups))
    spaces = (
        len(groups) > 1
        and len(visible) < 15 * len(groups)
        and not (len(groups) > 4 and max(sizes.values()) >= len(groups) - 1)
    )
    return [sign for group in groups for sign in [*[" "] * spaces, *group]] + [" "] * spaces, spaces


def _require_language(bits: float, counts: Counts) -> None:
    """In a language, context predicts a letter better than its frequency does."""
    shares = counts / counts.sum()
    if counts.sum() >= _SHORT and bits > (alone := -(shares * np.log2(shares)).sum()):
        raise InputError(
            f"no key was found that makes the cipher read as the language: the best takes "
            f"{bits:.2f} bits a letter, and its signs in any order take {alone:.2f}. It may be in "
            "another language, or not have one character for each letter; or try more --restarts"
        )


def decipher(
    cipher: str,
    reference: Corpus | None = None,
    *,
    model: LanguageModel | PathLike | None = None,
    restarts: int = 16,
    seed: int = 0,
) -> Deciphered:
    """Solve a text in which each letter stands for one other. Case and punctuation stay.

    Args:
        reference: Text in the language, from which a model is learned; or give a `model` of
            characters.
        restarts: Searches from a random key, up to 1,000, of which the best is kept.
    """
    require_within(1, _MOST_RESTARTS, restarts=restarts)
    require_at_least(0, seed=seed)
    if (reference is None) == (model is None):
        raise ParameterError("give either a reference text or a model of the language's characters")
    refuse_file_name(cipher)
    stream, spaces = _signs(cipher)
    counts = Counter(sign for sign in stream if sign != " ")
    if counts.total() < 4:
        raise InputError("the cipher has fewer than 4 letters")
    if counts.total() < _SHORT:
        log.warning(
            "The cipher has %s, so other keys may fit it better than the true one.",
            counted(counts.total(), "letter"),
        )
    given = model or _model_of(reference, spaces)  # type: ignore[arg-type]
    language = as_ngram_model(given, "used to decipher")
    alphabet, table, order = _table(language, len(counts), spaces)
    signs, size = [sign for sign, _ in counts.most_common()], len(alphabet)
    numbers = np.array(
        [size if sign == " " else signs.index(sign) for sign in stream[:_LONGEST_SAMPLE]], np.int32
    )
    grams = np.lib.stride_tricks.sliding_window_view(numbers, order).copy()

    def search(start: int) -> tuple[float, Ids]:
        rng = np.random.default_rng([seed, start])
        key = np.append(rng.permutation(size) if start else np.arange(size), size).astype(np.int32)
        best = _climb(table, grams, len(signs), key)
        for _ in range(_SHAKES):
            shaken, places = key.copy(), rng.permutation(size)[: 2 * _SWAPS_A_SHAKE]
            shaken[places] = shaken[places[::-1]]
            if (score := _climb(table, grams, len(signs), shaken)) > best:
                best, key = score, shaken
        return best, key

    score, key = max(run_all(search, range(restarts), "Deciphering"), key=lambda found: found[0])
    bits = -score / len(grams) / np.log10(2)
    if spaces or SPACE not in language.vocabulary.words:  # or the true key too would score badly
        _require_language(bits, np.array(list(Counter(stream).values())))
    plain = {sign: alphabet[letter] for sign, letter in zip(signs, key.tolist(), strict=False)}
    swaps = {
        ord(own): plain[low].upper() if own != low else plain[low]
        for own in set(cipher)
        if (low := own.lower()[0]) in plain
    }
    found = pl.DataFrame(
        {"cipher": signs, "plain": list(plain.values()), "count": [counts[sign] for sign in signs]}
    )
    return Deciphered(cipher.translate(swaps), found, bits)
