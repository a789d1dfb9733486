"""The few words that the rules for tokens and sentences know by name.

The lists are mostly English, with the commonest abbreviations of other languages where they are
no ordinary word in English, French, German, Spanish, Italian or Russian.
"""

from functools import cache

import numpy as np

from lexiscope.runtime.arrays import Bytes, Keys
from lexiscope.runtime.kernels import i64, inline
from lexiscope.text.interning import Interner, home_slot, key_of

TITLE = 1 << 0
"""Keeps its period, and never ends a sentence."""
ABBREVIATION = 1 << 1
"""Keeps its period, and ends a sentence if a typical first word follows."""
BEFORE_NUMBER = 1 << 2
"""An abbreviation only when a number follows."""
FIRST_WORD = 1 << 3
"""With its capital, very likely the first word of a sentence."""
LEADS_ON = 1 << 4
"""Cannot be the last word of a sentence or a heading."""
MONTH = 1 << 5
"""Follows an ordinal that is written with a period."""
SAYING = 1 << 6
"""Tells who spoke the quotation before it."""
WEB = 1 << 7
"""Starts a web address."""

# (role, whether capitalised and upper-case spellings count too, words)
_WORDS = (
    (
        TITLE,
        True,
        "mr mrs messrs mme mmes mlle dr drs prof hon capt lieut sgt cpl supt cf viz vs eg",
    ),
    (TITLE, True, "vgl bzw ggf evtl inkl sra srta dra dott проф ул"),
    (
        TITLE,
        False,
        "Ms Rev Gen Col Maj Lt Adm Cmdr Gov Sen Rep Pres Pvt Insp Fr Hr Mt Ft Wm Geo Thos Chas Jas "
        "MM Mgr Sig v e.g E.g i.e I.e z.B d.h",
    ),
    (ABBREVIATION, True, "etc jr sr esq inc ltd corp bros dept approx ave blvd ibid usw"),
    (
        ABBREVIATION,
        False,
        "St ST Co Rd Univ Assn Jan Feb Apr Jun Jul Aug Sep Sept Oct Nov Dec Tue Tues Thu Thurs "
        "Fri Calif Fla lb lbs oz ft yd yds sq hr hrs yr yrs esp incl misc eds "
        "др гг руб тыс млн млрд",
    ),
    (
        BEFORE_NUMBER,
        True,
        "no nos nr fig figs vol vols pp ch chap sec sect art para eq ext tel ca op abs стр рис см",
    ),
    (BEFORE_NUMBER, False, "Mar"),
    (
        FIRST_WORD,
        False,
        "A After All Also Although An And Any Are As At Because Before But By Can Did Do Does "
        "During Each Even For From Had Have He Her Here His How However I If In Is It It's It’s "
        "Its I'm I’m I've I’ve I'll I’ll Let Many Most My Nor Not Now Of On Once One Our Please "
        "She Since So Some Still Such Thank Thanks That The Their Then There These They This Those "
        "Though Thus To Was We What When Where Which While Who Why With Yet You Your Mr. Mrs. "
        "Der Die Das Er Sie Es Wir Ich Le La Les Il Elle Nous El Los Las Он Она Они Это Но",
    ),
    (
        LEADS_ON,
        False,
        "a an and as at but by for from in into my nor of on or our than that the their to upon "
        "which with your de del der des die du el en et la le les und von y в и на と って",
    ),
    (
        MONTH,
        False,
        "Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember "
        "Jahrhundert Jahrhunderts",
    ),
    (
        SAYING,
        False,
        "said says asked asks cried replied answered exclaimed whispered shouted called added "
        "demanded inquired enquired muttered murmured gasped repeated thought yelled",
    ),
    (WEB, True, "www"),
)


@cache
def lexicon() -> Keys:
    """A table like an `Interner`'s, with each word's roles in place of its id."""
    roles: dict[str, int] = {}
    for role, any_case, words in _WORDS:
        for word in words.split():
            for spelling in {word, word.capitalize(), word.upper()} if any_case else {word}:
                roles[spelling] = roles.get(spelling, 0) | role
    slots = Interner.of(roles).slots
    slots[1::2] = np.array(list(roles.values()), dtype=np.uint64)[slots[1::2]]
    return slots


@inline
def roles_of(slots: Keys, data: Bytes, start: int, stop: int) -> int:
    """The roles of the word in these bytes; 0 for a word that is not listed."""
    key = key_of(data, start, stop)
    slot = home_slot(slots, key)
    while slots[slot] != 0:
        if slots[slot] == key:
            return i64(slots[slot + 1])
        slot = slot + 2 & slots.size - 2
    return 0
