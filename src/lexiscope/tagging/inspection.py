"""Looking inside a tagger: Brill's rules, and an HMM's probabilities and its transducer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.errors import InputError
from lexiscope.formats.targets import writing_bytes
from lexiscope.learn.trellis import forward_backward
from lexiscope.runtime.arrays import blocks
from lexiscope.runtime.files import PathLike
from lexiscope.tagging.methods.brill import BrillTagger
from lexiscope.tagging.methods.hmm import HiddenMarkovTagger
from lexiscope.tagging.tagger import Tagger

MOST_ARCS = 20_000_000
_TOKENS_AT_ONCE = 1 << 13


def rules(tagger: Tagger) -> pl.DataFrame:
    """A Brill tagger's rules in order: change the tag `old` to `new` `when` this holds. The `gain`
    is how many more training tokens were then right."""
    if not isinstance(tagger.method, BrillTagger):
        raise InputError("only a brill tagger has rules")
    table = tagger.method.rules
    named = [tagger.tags.gather(table[name]).alias(name) for name in ("old", "new")]
    return table.select(*named, "when", "gain")


def _hmm(tagger: Tagger) -> HiddenMarkovTagger:
    if not isinstance(tagger.method, HiddenMarkovTagger):
        raise InputError(f"this needs an hmm tagger, and this one is {tagger.settings['method']}")
    return tagger.method


def probabilities(tagger: Tagger, corpus: Corpus) -> pl.DataFrame:
    """By an HMM's forward-backward algorithm, the `probability` of each `tag` that the `word` at
    each `position` may have, given its whole sentence."""
    hmm, words, bounds = _hmm(tagger), corpus.layers["word"], corpus.sentence_offsets
    entries, unused = hmm.lexicon.entries(words)[words.ids], np.zeros_like(hmm.moves.table)
    found = [np.zeros(0)]
    for first, last in blocks(bounds, _TOKENS_AT_ONCE):
        lattice, _ = hmm.lattice(entries[bounds[first] : bounds[last]], bounds[first : last + 1])
        labels = lattice.labels[lattice.places()]
        found.append(forward_backward(lattice, hmm.moves, unused)[0][labels < tagger.tags.len()])
    positions = np.repeat(np.arange(entries.size), hmm.entries.sizes[entries])
    return pl.DataFrame(
        {
            "position": positions,
            "word": words.values().gather(positions),
            "tag": tagger.tags.gather(hmm.lexicon.tags[hmm.lexicon.places(entries)]),
            "probability": np.concatenate(found),
        }
    )


def transducer(tagger: Tagger, output: PathLike, *, corpus: Corpus | None = None) -> None:
    """Write an HMM as a transducer from words to tags, in OpenFst's text form, with its symbol
    tables beside it as `.isyms` and `.osyms`. Its shortest path is the Viterbi path.

    Args:
        corpus: Take this text's words too; otherwise it accepts only those of the training data.
    """
    hmm, path = _hmm(tagger), Path(output)
    extra = [] if corpus is None else [corpus.layers["word"].vocabulary]
    words = pl.concat([tagger.known_words, *extra]).unique().sort()
    if (tagger.tags.len() + 1) ** 3 > MOST_ARCS:
        raise InputError(f"so many tags would make a transducer of over {MOST_ARCS:,} arcs")
    names = [_symbols(strings) for strings in (words, tagger.tags)]
    files = {path: _arcs(hmm, words, *names)}
    for ending, symbols in zip((".isyms", ".osyms"), names, strict=True):
        lines = (f"{symbol}\t{k}\n" for k, symbol in enumerate(["<eps>", *symbols]))
        files[path.with_name(path.name + ending)] = lines
    for target, text in files.items():
        with writing_bytes(target) as file:
            file.writelines(map(str.encode, text))


def _symbols(strings: pl.Series) -> list[str]:
    """Percent-escaped where the text form could not hold them."""
    signs = {"%": "%25", " ": "%20", "\t": "%09", "\n": "%0A", "<eps>": "%3Ceps>"}
    return strings.str.replace_many(signs).to_list()


def _arcs(
    hmm: HiddenMarkovTagger, words: pl.Series, word_names: list[str], tag_names: list[str]
) -> Iterator[str]:
    """From the state of two tags, an arc writes the next tag; from there, one reads its word."""
    n = hmm.priors.size
    entries = hmm.lexicon.entries(Layer(np.arange(words.len()), words))
    places, owners = hmm.lexicon.places(entries), np.repeat(word_names, hmm.entries.sizes[entries])
    if places.size * n > MOST_ARCS:
        raise InputError(f"so many words would make a transducer of over {MOST_ARCS:,} arcs")
    emissions = hmm.entries.emissions[places]
    # Scaling every emission alike keeps weights positive, as shortest-path searches want.
    costs = np.log(emissions.max() / emissions)
    pairs = [(n - 1, n - 1), *((a, b) for a in range(n) for b in range(n - 1))]
    state = {pair: 2 * k for k, pair in enumerate(pairs)}
    for (a, b), here in state.items():
        *moves, end = -np.log(hmm.moves.table[hmm.moves.rows[a, b]])
        for c, cost in enumerate(moves):
            yield f"{here}\t{state[b, c] - 1}\t<eps>\t{tag_names[c]}\t{cost:.7g}\n"
        yield f"{here}\t{end:.7g}\n"
        own = hmm.lexicon.tags[places] == b
        for word, cost in zip(owners[own], costs[own], strict=True):
            yield f"{here - 1}\t{here}\t{word}\t<eps>\t{cost:.7g}\n"
