"""Opening a model of either kind, from our own format or from ARPA."""

from pathlib import Path

from lexiscope.errors import InputError
from lexiscope.lm.model import MODEL, LanguageModel, is_arpa
from lexiscope.lm.ngram_model import NgramModel, opened_trie
from lexiscope.lm.preparation import Preparation
from lexiscope.lm.vocabulary import Vocabulary
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike, as_path, check_writable


def load(path: PathLike) -> LanguageModel:
    """Open a model: a folder that `save` wrote, or an ARPA file, which may be compressed."""
    path = as_path(path)
    if path.exists() and not path.is_dir():
        from lexiscope.lm.arpa_reading import read_arpa

        return read_arpa(path)
    stored = store.Store(path.resolve() if path.exists() else path, MODEL)
    try:
        model = _opened(stored)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise stored.damaged(f"{store.HEADER} is incomplete") from error
    model.stored = stored
    return model


def _opened(stored: store.Store) -> LanguageModel:
    slots, text, offsets = (stored.array(f"vocabulary.{a}") for a in ("slots", "text", "offsets"))
    shapes = [(array.dtype.str[1:], array.ndim) for array in (slots, text, offsets)]
    if shapes != [("u8", 1), ("u1", 1), ("i8", 1)] or slots.size.bit_count() != 1 or slots.size < 2:
        raise stored.damaged("its vocabulary is not one")
    vocabulary, facts = Vocabulary.from_table(slots, text, offsets), stored.facts
    ngrams = opened_trie(stored, "ngrams", facts["levels"], vocabulary.size)
    model = NgramModel(ngrams, vocabulary, Preparation(**facts["preparation"]), facts["settings"])
    if "adaptive" not in facts:
        return model
    from lexiscope.lm.adaptive import AdaptiveModel

    return AdaptiveModel.opened(model, stored)


def reopen(path: Path, generation: str) -> LanguageModel:
    """The model that another process has open."""
    model = load(path)
    if model.stored is None or model.stored.generation != generation:
        raise InputError(f"the model {path} was replaced while it was in use")
    return model


def as_model(model: LanguageModel | PathLike) -> LanguageModel:
    return model if isinstance(model, LanguageModel) else load(model)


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


def convert(model: LanguageModel | PathLike, output: PathLike) -> None:
    """Save a model in the format that the name `output` asks for."""
    check_target(output)
    as_model(model).save(output)
