"""Stop lists by language."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Counts

_ENGLISH = """
    a an the this that these those some any each every either neither no all both such another
    other others much many more most few fewer less least several own same
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves one oneself
    thou thee thy thine ye who whom whose which what whatever whoever whichever
    anybody anyone anything everybody everyone everything nobody none nothing somebody someone
    something
    about above across after against along among amongst around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into like near
    of off on onto out outside over per since than through throughout till to toward towards under
    until unto up upon via with within without
    and or but nor so yet if unless because although though while whilst whereas whether when
    whenever where wherever why how
    be am is are was were been being have has had having hath do does did doing done doth
    can cannot could may might must ought shall should will would
    not very too also just only even quite rather then there here now again ever never still thus
    therefore however hence else
    i'm i've i'd i'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'd it'll
    we're we've we'd we'll they're they've they'd they'll that's there's here's what's who's
    where's let's ain't isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't
    can't couldn't mightn't mustn't shan't shouldn't won't wouldn't
    's 're 've 'd 'll 'm n't
"""


def stop_languages() -> dict[str, str]:
    """The language for each name or ISO code that has a list."""
    from stop_words import LANGUAGE_MAPPING

    return {**LANGUAGE_MAPPING, **{name: name for name in LANGUAGE_MAPPING.values()}}


def stop_list(language: str) -> list[str]:
    """A language's stop words.

    The English list is ours and has function words only, as the `stop-words` package, which
    supplies the others, also has content words such as "home" and "world" in its English list.
    """
    from stop_words import get_stop_words

    return _ENGLISH.split() if language == "english" else get_stop_words(language)


@cache
def _languages_of() -> dict[str, list[str]]:
    """For each stop word, the languages that have it."""
    found = defaultdict(list)
    for language in set(stop_languages().values()):
        for word in set(stop_list(language)):
            found[word].append(language)
    return dict(found)


def stop_language(terms: pl.Series, counts: Counts, most: int | None = 300) -> str | None:
    """The language whose stop words cover most of a text, if they cover a fifth of it; judging by
    its `most` commonest terms."""
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:most]
    covered, languages_of = Counter[str](), _languages_of()
    for term, count in zip(terms.gather(common), counts[common].tolist(), strict=True):
        for language in languages_of.get(term, ()):
            covered[language] += count
    best = max(sorted(covered), key=covered.__getitem__, default=None)
    return best if best and 5 * covered[best] >= counts.sum() else None
