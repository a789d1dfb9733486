"""Brown's and Penn's tags as the twelve coarse classes of Petrov, Das and McDonald (2012), "A
universal part-of-speech tagset". UD's tags map to the same classes."""

import re
from collections.abc import Collection
from typing import Literal

Tagset = Literal["brown", "penn", "ud"]

UD_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)

# A pattern for each class; the first that matches the whole tag decides, and the rest are X.
_CLASSES = {
    "brown": {
        "PRT": r"AB[LN]|EX|RP|TO|UH|AP\$|RB\$",
        "DET": r"ABX|AT|DT[ISX]?\$?|PP\$|WDT|WP\$",
        "NOUN": r"(NN|NP|NR)S?\$?|PN\$?|CD\$",
        "VERB": r"(BE|DO|HV|VB)[A-Z]*|MD",
        "ADJ": r"JJ[RST]?\$?|AP|OD",
        "ADV": r"RB[RT]?|RN|QLP?|WQL|WRB|\*",
        "PRON": r"PP(\$\$|LS?|O|SS?)|WP[OS]",
        "ADP": "IN|CS",
        "CONJ": "CC",
        "NUM": "CD",
        ".": r"\W+",
    },
    "penn": {
        "NOUN": "NNP?S?",
        "VERB": "VB[DGNPZ]?|MD",
        "ADJ": "JJ[RS]?|AFX",
        "ADV": "RB[RS]?|WRB",
        "PRON": r"(PRP|WP)\$?",
        "DET": "DT|EX|PDT|WDT",
        "ADP": "IN",
        "CONJ": "CC",
        "NUM": "CD",
        "PRT": "POS|RP|TO",
        ".": r"\W+|-[LR].B-|HYPH|NFP",
    },
    "ud": {
        **{name: name for name in ("ADJ", "ADV", "DET", "NUM", "PRON")},
        "NOUN": "NOUN|PROPN",
        "VERB": "VERB|AUX",
        "ADP": "ADP|SCONJ",
        "CONJ": "CCONJ",
        "PRT": "PART",
        ".": "PUNCT",
    },
}


def coarse_class(tag: str, tagset: Tagset) -> str:
    """The class of a tag. A contraction in Brown, such as `pps+bez`, has that of its first part.

    >>> [coarse_class(tag, "brown") for tag in ("nn-tl", "md*", "---hl", "fw-nn")]
    ['NOUN', 'VERB', '.', 'X']
    """
    tag = _bare(tag, tagset)
    return next((name for name, tags in _CLASSES[tagset].items() if re.fullmatch(tags, tag)), "X")


def term_class(tag: str, tagset: Tagset) -> str:
    """`A` for an adjective, `N` for a noun, `P` for a preposition, and otherwise nothing.

    These are narrower than the coarse classes, which take in "other", "anyone" and "because".
    """
    kinds = {"A": "JJ[RST]?|ADJ", "N": "NNP?S?|NPS?|NOUN|PROPN", "P": "IN|ADP"}
    return next(
        (name for name, tags in kinds.items() if re.fullmatch(tags, _bare(tag, tagset))), ""
    )


def _bare(tag: str, tagset: Tagset) -> str:
    tag = tag.upper()
    if tagset == "brown":
        tag = re.sub(r"(?<=.)(-(TL|HL|NC|N|T))+$", "", tag).partition("+")[0]
        tag = tag.rstrip("*") or tag
    elif tagset == "penn":
        tag = tag.partition("|")[0]
    return tag


def tagset_of(tags: Collection[str]) -> Tagset | None:
    """The tagset that has the most of these tags, if it has four in five of them."""
    tagsets: tuple[Tagset, ...] = ("penn", "brown", "ud")
    plain = [tag for tag in tags if re.search("[A-Za-z]", tag) and not tag.upper().startswith("FW")]
    known = {name: sum(coarse_class(tag, name) != "X" for tag in plain) for name in tagsets}
    best = max(tagsets, key=known.__getitem__)
    return best if plain and known[best] >= 0.8 * len(plain) - 1 and known[best] else None
