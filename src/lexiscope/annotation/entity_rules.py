"""Names, dates and amounts in tagged English, by queries and by what stands around a name."""

from importlib.resources import files

import numpy as np
import polars as pl

from lexiscope.corpus.brackets import iob_layer
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.passages import passages
from lexiscope.query.searching import search
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Positions, containing, offsets_of
from lexiscope.text.spans import LabelledSpans


def _any_of(words: str) -> str:
    return "|".join(words.split())


_MONTHS = _any_of(r"""
    January February March April May June July August September October November December
    (Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?
""")
_CURRENCIES = _any_of("dollars? cents? pounds? shillings? pence guineas? euros? francs? yen")
_UNITS = _any_of(r"""
    (kilo|centi|milli)?(met(er|re)|gram|lit(er|re))s? miles? yards? feet foot inch(es)? acres?
    tons? tonnes? ounces? gallons? barrels? bushels? fathoms? leagues? degrees? km kg cm mm lbs?\.?
""")
_ORGANISATIONS = _any_of(r"""
    Academy Administration Agency Airlines Army Assembly Association Authority Bank Board Bureau
    Cabinet Church Club Co\.? College Commission Committee Company Congress Corp\.? Corporation
    Corps Council Court Department Forces? Foundation Fund Government Group Hospital Inc\.?
    Institute League Ltd\.? Ministry Museum Nations Navy Office Organi[sz]ation Parliament Party
    Press School Senate Service Society Treasury Union University
""")
_PLACES = _any_of(r"""
    Abbey Avenue Bay Beach Bridge Canal Cape Castle City Coast County Creek Fort Gardens Gulf Hall
    Harbou?r Hill Islands? Isles? Isthmus Lake Lane Lodge Mount Mountains Ocean Park Port Republic
    River Road Sea Square Station Straits? Street Territory Valley \w+shire
""")
_TITLES = _any_of(r"""
    (Mr|Mrs|Ms|Dr|Prof|Rev|Sen|Gen|Gov|Capt|Col)\.? Admiral Aunt Captain Colonel Count Dame Doctor
    Father General Governor Inspector Judge King Lady Lieutenant Lord Madame? Major Master Miss
    Monsieur Pope President Prince Princess Professor Queen Senator Sergeant Sir Uncle Widow
""")
_SAID = ["said", "asked", "cried", "replied", "answered", "exclaimed", "whispered", "returned"]

_MONTH, _YEAR = f'[word="{_MONTHS}" & upos!="AUX|VERB"]', '"1[0-9]{3}|20[0-9]{2}"'
_WEEKDAY = '"(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"'
_DAY = (
    '"([0-2]?[0-9]|3[01])(st|nd|rd|th|d)?|first|second|third|(four|fif|six|seven|eigh|nin|ten)th"'
)
_NUMBER = '"a"? [upos="NUM"] ("-|and"? [upos="NUM"]){0,8}'
_PROPER = r'[word="\p{Lu}.*" & upos="PROPN"]'
_PART = r'([word="\p{Lu}.*" & upos="PROPN|NOUN|ADJ"] "-|&|de|van|von|al|bin"?)'
_WITH_OF = f'"{_ORGANISATIONS}|Gulf|Bay|Isle|Isthmus|District|House|Secretary" "of" "the"?'
_QUERIES = {  # of two hits that overlap, that of the earlier label stands
    "MONEY": [rf'"(US|[AC])?\p{{Sc}}" {_NUMBER}', f'{_NUMBER} "{_CURRENCIES}"'],
    "PERCENT": [rf'{_NUMBER} ("%|percent" | "per" "cent(um|\.)?")'],
    "QUANTITY": [f'{_NUMBER} "-|square|cubic"? "{_UNITS}"'],
    "TIME": [rf'{_NUMBER} "o.clock|[ap]\.?m\.?"%c', '"[0-2]?[0-9]:[0-5][0-9]"'],
    "DATE": [
        f'({_WEEKDAY} ","?)? ({_DAY} "day"? "of"?)? {_MONTH} {_DAY}? (","? {_YEAR})?',
        *(_WEEKDAY, _YEAR, '"(1[0-9]|20)[0-9]0s|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2,4}"'),
    ],
    "NAME": [
        f"{_PART}{{0,5}} {_PROPER}",
        f'{_PART}{{1,4}} "{_ORGANISATIONS}"',
        f"{_PART}{{0,4}} {_WITH_OF} {_PART}{{0,3}} {_PROPER}",
        rf'"{_TITLES}" {_PART}{{0,3}} [word="\p{{Lu}}.*" & upos="PROPN|NOUN"]',
        '"United" "States" "of" "America"',
    ],
}
_NO_NAME = f"^({_TITLES}|Secretary|Commissioner|States?|Applause|Laughter)$"
_LEAST_SHARE = 0.25
"""Of a name's mentions in a document: with a preposition for a place, with "the" for no person."""


def _neighbours(corpus: Corpus, places: Positions) -> pl.Series:
    words = corpus.layers["word"]
    return words.vocabulary.gather(words.ids.take(places, mode="clip"))


def _kinds(corpus: Corpus, names: Spans) -> pl.Series:
    """`PER`, `ORG` or `LOC` where a name's words or its mentions in the document tell; else
    `NAME`."""
    places = files(__package__).joinpath("places.txt").read_text("utf-8").lower()
    table = pl.DataFrame(
        {
            "name": passages(corpus, names.starts, names.stops),
            "document": containing(corpus.document_offsets, names.starts),
            "earlier": _neighbours(corpus, names.starts - 2),
            "before": _neighbours(corpus, names.starts - 1).str.to_lowercase(),
            "after": _neighbours(corpus, names.stops),
        }
    )
    name, before, after = pl.col("name"), pl.col("before"), pl.col("after")

    def often(mentions: pl.Expr) -> pl.Expr:
        return mentions.mean().over("document", "name") >= _LEAST_SHARE

    speaks = after.is_in(_SAID) | (before.is_in(_SAID) & pl.col("earlier").str.contains(r"^\W"))
    located = before.is_in(["in", "at", "near", "into", "across"]) & ~after.str.contains("^['’]")
    is_bare = ~often(before == "the") & ~name.str.contains(" of ")
    evidence = [  # the first that holds decides
        ("LOC", name.str.to_lowercase().is_in(places.replace("\n", ", ").split(", "))),
        ("NAME", name.str.starts_with("Secretary")),
        ("ORG", name.str.contains(rf"(^| )({_ORGANISATIONS})( of |$)|^House of (Rep|Lords|Comm)")),
        ("PER", name.str.contains(f"^({_TITLES}) ") & is_bare),
        ("LOC", name.str.contains(f"(^| )({_PLACES})( of |$)|^(Cape|Fort|Lake|Mount|Port) ")),
        ("LOC", often(located)),
        ("PER", speaks.any().over("document", "name") & is_bare),
    ]
    table = table.with_columns(
        kind=pl.coalesce(pl.when(holds).then(pl.lit(kind)) for kind, holds in evidence),
        first=pl.format("{} {}", "document", name.str.extract(rf"^(?:(?:{_TITLES}) )?(\S+)")),
        last=pl.format("{} {}", "document", name.str.extract(r"(\S+)$")),
    )
    people = pl.concat(table.filter(kind="PER").select("first", "last").get_columns()).implode()
    is_person = pl.any_horizontal(pl.col("first", "last").is_in(people)) & is_bare
    other = pl.when(is_person).then(pl.lit("PER")).otherwise(pl.lit("NAME"))
    return table.select(pl.col("kind").fill_null(other)).to_series()


def entity_layer(corpus: Corpus) -> Layer:
    taken, found, labels = np.zeros(corpus.n_tokens, np.bool_), [], []
    for label, queries in _QUERIES.items():
        hits, used = search(corpus, " | ".join(queries), cql=True), offsets_of(taken)
        is_title = passages(corpus, hits.starts, hits.stops).str.contains(_NO_NAME).to_numpy()
        hits = hits[(used[hits.stops] == used[hits.starts]) & ~is_title]
        hits = hits[hits.starts >= np.append(0, hits.stops[:-1])[: len(hits)]]
        taken[hits.positions()] = True
        found.append(hits)
        labels.append(
            _kinds(corpus, hits) if label == "NAME" else pl.repeat(label, len(hits), eager=True)
        )
    spans, (ids, names) = Spans.joined(found), Folding.of(pl.concat(labels))
    order = np.argsort(spans.starts)
    return iob_layer(
        corpus, LabelledSpans(spans.starts[order], spans.stops[order], ids[order], names.to_list())
    )
