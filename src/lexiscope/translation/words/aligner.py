"""A trained model of word alignment, which can be stored and can align new pairs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Folding
from lexiscope.errors import InputError, ParameterError, require_within
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Ids, Positions, blocks, offsets_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted
from lexiscope.runtime.ranking import row_limit
from lexiscope.translation.bitext import LONGEST, Bitext, Links, Side, folded
from lexiscope.translation.words.em import Counted, Estimation
from lexiscope.translation.words.grid import DIRECTIONS, FORWARD, REVERSE, Grid, directions_for
from lexiscope.translation.words.hmm import FERTILITIES, STAY
from lexiscope.translation.words.lexicon import Lexicon
from lexiscope.translation.words.methods import METHODS, Settings
from lexiscope.translation.words.positions import Places

ALIGNER = store.Kind("word aligner", 1, "train it again with `align words --save`")
_CHUNK_CELLS = 1 << 24


@dataclass(frozen=True, repr=False)
class Aligner:
    """Get one from `train_aligner` or `load_aligner`, and give it to `align_words` as `model`."""

    settings: Settings
    _lexicon: Lexicon
    _counted: dict[int, Counted]
    _history: list[Any]

    def __repr__(self) -> str:
        sizes = " and ".join(counted(words.len(), "word") for words in self._lexicon.words)
        return f"<Aligner, {self.settings.method}: {sizes}>"

    def rounds(self) -> pl.DataFrame:
        """The perplexity of the training text at the start of each round of EM."""
        rows = [(model, DIRECTIONS[direction], value) for model, direction, value in self._history]
        table = pl.DataFrame(rows, schema=["model", "direction", "perplexity"], orient="row")
        return table.select(
            pl.int_range(1, pl.len() + 1).over("direction").alias("round"), pl.all()
        )

    def probabilities(
        self,
        word: str | None = None,
        *,
        reverse: bool = False,
        min_probability: float = 0.001,
        top: int | None = None,
    ) -> pl.DataFrame:
        """t(translation | word): `word`, `translation`, `probability`, and the expected `count`.

        Args:
            word: Only this word's translations. The empty word is "".
            reverse: Translate the target's words.
        """
        require_within(0, 1, min_probability=min_probability)
        self._require((direction := int(reverse),))
        lexicon, own = self._lexicon, self._counted[direction]
        given, others = lexicon.words[direction], lexicon.words[1 - direction]
        values = getattr(lexicon, METHODS[self.settings.method].estimator)(own.entries, direction)
        kept = np.flatnonzero((values >= min_probability) & (own.entries > 0))
        # The empty word is numbered 0, so that it sorts first.
        table = pl.DataFrame(
            {
                "word": np.append(lexicon.entries[direction][kept] + 1, [0] * others.len()),
                "translation": np.append(lexicon.entries[1 - direction][kept], range(others.len())),
                "probability": np.append(values[kept], own.empty / max(own.empty.sum(), 1e-300)),
                "count": np.append(own.entries[kept], own.empty),
            }
        ).filter(pl.col("probability") >= min_probability, pl.col("count") > 0)
        given = pl.concat([pl.Series([""]), given])
        if word is not None:
            spelt = word if self.settings.case_sensitive else folded(pl.Series([word])).item()
            if (number := given.index_of(spelt)) is None:
                raise InputError(f"the model has not met the word {word!r} on that side")
            table = table.filter(word=number)
        table = table.sort("word", "probability", "translation", descending=[False, True, False])
        table = table.head(row_limit(top, table.height, "rows"))
        return table.with_columns(
            word=given.gather(table["word"]), translation=others.gather(table["translation"])
        )

    def save(self, path: PathLike) -> None:
        """Store the model as a folder."""
        lexicon = self._lexicon
        kept = self._counted_entries()
        parts: dict[str, store.Part] = {"entries": np.array([e[kept] for e in lexicon.entries])}
        for name, words, seen in zip(
            ("source", "target"), lexicon.words, lexicon.frequencies, strict=True
        ):
            parts[name] = pl.DataFrame({"word": words, "count": seen})
        for direction, own in self._counted.items():
            arrays = {
                "entries": own.entries[kept],
                "empty": own.empty,
                "jumps": own.jumps,
                "fertilities": own.fertilities,
            }
            if own.places:
                arrays |= {f"places.{k}": v for k, v in own.places._asdict().items()}
            parts |= {f"{DIRECTIONS[direction]}.{k}": v for k, v in arrays.items() if v is not None}
        tensions = {DIRECTIONS[direction]: own.tension for direction, own in self._counted.items()}
        facts = {"settings": self.settings._asdict(), "tensions": tensions, "rounds": self._history}
        store.save(path, ALIGNER, facts, parts)

    def _counted_entries(self) -> Positions:
        return np.flatnonzero(sum(own.entries > 0 for own in self._counted.values()))

    def _require(self, directions: tuple[int, ...]) -> None:
        if not set(directions) <= set(self._counted):
            name = DIRECTIONS[min(self._counted)]
            raise ParameterError(f"the model was trained in the {name} direction only")


def trained(bitext: Bitext, settings: Settings, symmetrize: str) -> tuple[Aligner, Estimation]:
    """`bitext` has the words as they are written, and only pairs that can be aligned."""
    if not bitext.source.ids.size:
        raise InputError("there is no pair with words on both sides to learn from")
    method = METHODS[settings.method]
    grid = Grid(bitext := bitext.folded(case_sensitive=settings.case_sensitive))
    source, target = (np.bincount(s.ids, minlength=s.words.len()).astype(float) for s in bitext)
    lexicon = Lexicon(grid.entries, (bitext.source.words, bitext.target.words), (source, target))
    directions = (FORWARD, REVERSE) if method.agrees else directions_for(symmetrize)
    counts_all = settings.count_repeats or not settings.method.startswith("ibm")
    estimation = Estimation(grid, lexicon, method, directions, counts_all)
    estimation.train(settings.stages)
    return Aligner(settings, lexicon, estimation.counted, estimation.history), estimation


def new_links(model: Aligner, bitext: Bitext, symmetrize: str, threshold: float) -> Links:
    """Any number of pairs by a model that stays as it is, so each pair's links are its own."""
    model._require(directions := directions_for(symmetrize))
    bitext, parts = bitext.folded(case_sensitive=model.settings.case_sensitive), []
    cells = offsets_of(bitext.source.lengths * bitext.target.lengths)
    for first, last in blocks(cells, _CHUNK_CELLS) if cells[-1] else ():
        estimation = _extended(model, bitext.select(np.arange(first, last)), directions)
        links = estimation.links(symmetrize, threshold)
        parts.append(links._replace(pair=links.pair + np.int32(first)))
    return Links.joined(parts)


def _extended(model: Aligner, bitext: Bitext, directions: tuple[int, ...]) -> Estimation:
    """The model's counts over its own words and entries and those of some new pairs, which come
    first among the entries."""
    known, sides, new_ids = model._lexicon, [], list[Ids]()
    for words, side in zip(known.words, bitext, strict=True):
        new_id, both = Folding.of(pl.concat([words, side.words]))
        new_ids.append(new_id[: words.len()])
        sides.append(Side(new_id[words.len() :].take(side.ids), side.offsets, both))
    grid = Grid(Bitext(*sides))
    kept = model._counted_entries()
    old = pl.DataFrame({str(k): new_ids[k].take(known.entries[k][kept]) for k in (0, 1)})
    met = pl.DataFrame({str(k): grid.entries[k] for k in (0, 1)})
    table = met.join(
        old.with_columns(old=kept), on=["0", "1"], how="full", coalesce=True, maintain_order="left"
    )
    origins = table["old"].fill_null(-1).to_numpy()

    def spread(values: Floats, side: int) -> Floats:
        out = np.zeros((sides[side].words.len(), *values.shape[1:]))
        out[new_ids[side]] = values
        return out

    lexicon = Lexicon(
        (table["0"].to_numpy(writable=True), table["1"].to_numpy(writable=True)),
        (sides[0].words, sides[1].words),
        (spread(known.frequencies[0], 0), spread(known.frequencies[1], 1)),
    )
    counts = {
        direction: replace(
            own,
            entries=np.append(own.entries, 0).take(origins),
            empty=spread(own.empty, 1 - direction),
            fertilities=None if own.fertilities is None else spread(own.fertilities, direction),
        )
        for direction, own in model._counted.items()
    }
    return Estimation(grid, lexicon, METHODS[model.settings.method], directions, counted=counts)


def load_aligner(path: PathLike) -> Aligner:
    """Open a model that `Aligner.save` or `align words --save` stored."""
    stored = store.Store(path, ALIGNER)
    try:
        return _checked(stored)
    except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise stored.damaged("its parts do not agree with its header") from error


def _checked(stored: store.Store) -> Aligner:
    settings, entries = Settings(**stored.facts["settings"]), stored.array("entries")
    source, target = stored.table("source"), stored.table("target")
    sizes, last = (source.height, target.height), settings.stages[-1]
    if entries.shape[:-1] != (2,) or entries.min() < 0 or (entries.max(axis=1) >= sizes).any():
        raise ValueError

    def counts(name: str, *shape: int) -> Floats:
        values = np.array(stored.array(name), dtype=np.float64)
        if values.shape != shape or not (np.isfinite(values) & (values >= 0)).all():
            raise ValueError
        return values

    found = {}
    for name, tension in stored.facts["tensions"].items():
        direction = DIRECTIONS.index(name)
        own = found[direction] = Counted(
            counts(f"{name}.entries", entries.shape[1]),
            counts(f"{name}.empty", sizes[1 - direction]),
            tension=float(np.clip(tension, 0, 100)),
        )
        if last in ("hmm", "fertility"):
            own.jumps = counts(f"{name}.jumps", 2 * STAY + 1)
        if last == "fertility":
            own.fertilities = counts(f"{name}.fertilities", sizes[direction], FERTILITIES)
        if last == "ibm2":
            rows, columns = np.divmod(shapes := stored.array(f"{name}.places.shapes"), LONGEST + 1)
            words = counts(f"{name}.places.words", int(rows @ columns))
            own.places = Places(shapes, words, counts(f"{name}.places.empty", rows.sum()))
    lexicon = Lexicon(
        (entries[0].astype(np.int32), entries[1].astype(np.int32)),
        (source["word"], target["word"]),
        (source["count"].to_numpy(), target["count"].to_numpy()),
    )
    return Aligner(settings, lexicon, found, list(stored.facts["rounds"]))


def as_aligner(model: Aligner | PathLike) -> Aligner:
    return model if isinstance(model, Aligner) else load_aligner(model)
