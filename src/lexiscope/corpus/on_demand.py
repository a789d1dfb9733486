"""Annotating English text when an analysis asks for a layer that it lacks."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from lexiscope.corpus.corpus import Corpus, MissingLayer


def annotating[Analysis: Callable[..., Any]](analysis: Analysis) -> Analysis:
    """If an analysis needs lemmas, tags, trees or entities, run it again on annotated corpora."""

    @wraps(analysis)
    def run(*arguments: Any, **options: Any) -> Any:
        try:
            return analysis(*arguments, **options)
        except MissingLayer as missing:
            from lexiscope.annotation.english import with_layer  # the one import that goes up

            name, failure = missing.name, missing
        given = [*arguments, *options.values()]
        new = [with_layer(each, name) if isinstance(each, Corpus) else each for each in given]
        if not any(a is not b and name in a.layer_names for a, b in zip(new, given, strict=True)):
            raise failure
        return run(*new[: len(arguments)], **dict(zip(options, new[len(arguments) :], strict=True)))

    return cast(Analysis, run)
