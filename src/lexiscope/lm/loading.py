"""Opening a model of either kind, from our own format or from ARPA."""

from collections.abc import Sequence
from pathlib import Path

from lexiscope.errors import InputError, ParameterError
from lexiscope.lm.model import MODEL, LanguageModel, is_arpa
from lexiscope.lm.ngram_model import NgramModel, opened_trie
from lexiscope.lm.preparation import Preparation
from lexiscope.lm.vocabulary import Vocabulary
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike, as_path, check_writable

type Steps = str | Sequence[str]


def load(path: PathLike, *, prepare: Steps = ()) -> LanguageModel:
    """Open a model: a folder that `save` wrote, or an ARPA file, which may be compressed.

    Args:
        prepare: What was done to the model's text before training, and is to be done to all that
            it scores: `lower`, `upper`, `split` (into our tokens and sentences) or
            `no-punctuation`. `as-is` scores a text even if it plainly does not fit the model.
    """
    steps = tuple(prepare.replace(",", " ").split() if isinstance(prepare, str) else prepare)
    Preparation().with_steps(steps)  # a mistyped one is refused before a long wait
    path = as_path(path)
    if path.exists() and not path.is_dir():
        from lexiscope.lm.arpa_reading import read_arpa

        return _prepared(read_arpa(path), steps)
    stored = store.Store(path.resolve() if path.exists() else path, MODEL)
    try:
        model = _opened(stored, steps)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise stored.damaged(f"{store.HEADER} is incomplete") from error
    model.stored, model.steps = stored, steps
    return model


def _prepared(model: NgramModel, steps: Sequence[str]) -> NgramModel:
    settings = {**model.settings, "as_is": True} if "as-is" in steps else model.settings
    return NgramModel(model.ngrams, model.vocabulary, model.preparation.with_steps(steps), settings)


def _opened(stored: store.Store, steps: Sequence[str]) -> LanguageModel:
    slots, text, offsets = (stored.array(f"vocabulary.{a}") for a in ("slots", "text", "offsets"))
    shapes = [(array.dtype.str[1:], array.ndim) for array in (slots, text, offsets)]
    if shapes != [("u8", 1), ("u1", 1), ("i8", 1)] or slots.size.bit_count() != 1 or slots.size < 2:
        raise stored.damaged("its vocabulary is not one")
    vocabulary, facts = Vocabulary.from_table(slots, text, offsets), stored.facts
    ngrams = opened_trie(stored, "ngrams", facts["levels"], vocabulary.size)
    model = NgramModel(ngrams, vocabulary, Preparation(**facts["preparation"]), facts["settings"])
    model = _prepared(model, steps)
    if "adaptive" not in facts:
        return model
    from lexiscope.lm.adaptive import AdaptiveModel

    return AdaptiveModel.opened(model, stored)


def is_current(stored: store.Store) -> bool:
    """Whether another process would find the same model in this folder."""
    return any(stored.path.glob(f"{stored.generation}*"))


def reopen(path: Path, generation: str, steps: Sequence[str] = ()) -> LanguageModel:
    """The model that another process has open."""
    model = load(path, prepare=steps)
    if model.stored is None or model.stored.generation != generation:
        raise InputError(f"the model {path} was replaced while it was in use")
    return model


def as_model(model: LanguageModel | PathLike, prepare: Steps = ()) -> LanguageModel:
    if not isinstance(model, LanguageModel):
        return load(model, prepare=prepare)
    if prepare:
        raise ParameterError("prepare goes with a model's path; give it to lm.load")
    return model


def as_ngram_model(model: LanguageModel | PathLike, action: str) -> NgramModel:
    """A model whose every n-gram is about to be read."""
    model = as_model(model)
    if not isinstance(model, NgramModel):
        raise InputError(f"a model with a cache or word classes cannot be {action}")
    model.require_distribution(f"way to be {action}")
    model.verify()
    return model


def check_target(path: PathLike) -> None:
    """Refuse a place where a model cannot be saved, before the work of making it."""
    if is_arpa(path):
        check_writable(path)
    else:
        store.check_target(path, MODEL)


def convert(model: LanguageModel | PathLike, output: PathLike, *, prepare: Steps = ()) -> None:
    """Save a model in the format that the name `output` asks for. It keeps `prepare`."""
    check_target(output)
    as_model(model, prepare).save(output)
