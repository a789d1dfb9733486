"""What kind of answer an English question wants, by rules.

The classes are those of Li and Roth (2002), "Learning Question Classifiers". The question word
decides, or after "what" and "which" the noun that it asks about, which is called the focus.
"""

import re
from typing import NamedTuple

from lexiscope.passages.content import ENGLISH, function_words

_NOUNS = {
    "ABBR:abb": "abbreviation acronym",
    "DESC:def": "definition meaning",
    "DESC:desc": """advantage benefit characteristic consequence design difference distinction
        effect fate feature history impact importance motto origin outcome relationship requirement
        result rule secret significance story""",
    "DESC:reason": "aim cause function goal motive purpose reason",
    "ENTY:animal": "animal bird breed cat creature dog fish horse insect mammal snake species",
    "ENTY:body": "bone gland muscle organ",
    "ENTY:color": "color colour",
    "ENTY:cremat": """album article book comedy comic film hymn magazine movie musical newspaper
        novel opera painting play poem program sequel series show sitcom song strip tale tune""",
    "ENTY:currency": "currency",
    "ENTY:dismed": "cancer disease disorder drug fear illness medicine phobia virus",
    "ENTY:event": "battle event festival holiday revolution war",
    "ENTY:food": "beer beverage cereal cheese cocktail dish drink food fruit vegetable wine",
    "ENTY:instru": "instrument",
    "ENTY:lang": "language tongue",
    "ENTY:letter": "letter vowel",
    "ENTY:other": "act award device document law prize theory thing treaty weapon",
    "ENTY:plant": "flower plant tree",
    "ENTY:product": "brand product",
    "ENTY:religion": "religion",
    "ENTY:sport": "game sport",
    "ENTY:substance": "chemical compound element fuel gas material metal mineral substance",
    "ENTY:symbol": "sign symbol",
    "ENTY:techmeth": "method technique way",
    "ENTY:termeq": "synonym term translation",
    "ENTY:veh": "aircraft boat car plane ship vehicle vessel",
    "ENTY:word": "word",
    "HUM:gr": """agency airline army band bank business club college committee company corporation
        council department dynasty entity firm government group institution manufacturer network
        organisation organization party school store team tribe university""",
    "HUM:ind": """actor actress admiral adviser architect artist astronaut athlete author boxer boy
        brother candidate captain ceo chairman champion character chemist coach comedian commander
        composer creator daughter detective dictator director doctor emperor engineer explorer
        father founder friend general girl god goddess governor hero heroine host husband inventor
        journalist judge king lady lawyer leader man mayor member minister monarch mother musician
        nickname novelist painter people person personality philosopher pitcher player playwright
        poet politician pope president prince princess professor prophet pseudonym quarterback
        queen researcher ruler scholar sculptor secretary senator singer sister son star surname
        teacher villain wife woman writer""",
    "HUM:title": "job occupation profession",
    "LOC:city": "capital city hamlet seaport town village",
    "LOC:country": "country nation nationality",
    "LOC:mount": "mountain peak volcano",
    "LOC:other": """address airport area bay birthplace border bridge building canal cathedral coast
        colony constellation continent county desert direction district gulf habitat hemisphere
        hotel island lake landmark location museum neighborhood neighbourhood ocean park place
        planet port region river road route sea site strait street suburb territory valley
        waterfall website""",
    "LOC:state": "province state",
    "NUM:code": "code",
    "NUM:count": "number population toll",
    "NUM:date": "birthday century date day decade era month season time year",
    "NUM:dist": """altitude circumference depth diameter distance elevation height length
        wavelength width""",
    "NUM:money": "budget cost fare fee fine income price revenue salary wage worth",
    "NUM:other": "amount density frequency latitude longitude rank rate score value",
    "NUM:perc": "chance fraction odds percent percentage probability proportion ratio",
    "NUM:period": "age duration expectancy lifespan span",
    "NUM:speed": "speed velocity",
    "NUM:temp": "temperature",
    "NUM:volsize": "capacity size volume",
    "NUM:weight": "mass weight",
}
_CLASS_OF_NOUN = {noun: name for name, nouns in _NOUNS.items() for noun in nouns.split()}
_BE, _DO = "(is|are|was|were|'s)", "(do|does|did)"
_PATTERNS = [  # the first that fits the question, from its question word on, decides
    (re.compile(pattern), name)
    for pattern, name in (
        (r"what .*\b(stands? for|full form)\b|what .* (abbreviation|acronym) .*mean", "ABBR:exp"),
        (r"(what|how) .*\babbreviated\b", "ABBR:abb"),
        (r"why\b|how come|what (causes?d?|makes|made|prompted)\b", "DESC:reason"),
        (r"what .*\b(famous|known|used) for$", "DESC:reason"),
        (r"when\b", "NUM:date"),
        (rf"where {_DO} .* (come from|originate)$", "DESC:desc"),
        (r"(where|whence)\b", "LOC:other"),
        (r"(who|whom|whose)\b", "HUM:ind"),
        (r"how many\b", "NUM:count"),
        (r"how much .*\bweigh", "NUM:weight"),
        (r"how much time\b|how (long|old)\b", "NUM:period"),
        (
            rf"how much ({_BE}|{_DO}|money|.*\b(cost|pay|paid|worth|spen[dt]|earn|charge)\b)",
            "NUM:money",
        ),
        (r"how much\b", "NUM:count"),
        (r"how (far|tall|high|deep|wide|thick)\b", "NUM:dist"),
        (r"how (big|large|small)\b", "NUM:volsize"),
        (r"how (fast|quickly)\b", "NUM:speed"),
        (r"how (hot|cold|warm)\b", "NUM:temp"),
        (r"how heavy\b", "NUM:weight"),
        (r"how (often|frequently)\b", "NUM:other"),
        (r"how do (you|i) say\b|what do (you|we) call\b", "ENTY:termeq"),
        (r"how\b", "DESC:manner"),
        (rf"what {_DO} .*\bmean\b|what {_BE} meant\b|define\b", "DESC:def"),
        (rf"what {_DO} .*\bcost$", "NUM:money"),
        (rf"what {_DO} .*\b(eat|drink)$", "ENTY:food"),
        (rf"what happen|describe\b|what {_DO} .*\b(do|say|look like|believe)\b", "DESC:desc"),
        (rf"what {_BE} .*\bmade (of|from)$", "ENTY:substance"),
        (rf"what {_BE} (another|the other) (name|word)\b", "ENTY:termeq"),
    )
]
_ASKING = {"what", "which", "who", "whom", "whose", "when", "where", "whence", "why", "how"}
_ORDERS = {"name", "define", "describe", "list", "give"}
_EMPTY_NOUNS = {
    noun + ending
    for noun in "name kind type sort form style variety example one some part".split()  # noqa: SIM905
    for ending in ("", "s")
}
_BEFORE_NOUNS = re.compile(
    "the|an?|all|of|most|least|only|other|some|th[eo]se|one|two|three|four|five"
)
_AUXILIARY = re.compile("(is|are|was|were|do|does|did|has|have|had|could|would|should)n?|can|will")
_COPULAS = {"is", "are", "was", "were", "'s"}


class Asked(NamedTuple):
    label: str
    """`COARSE:fine`."""
    words: list[str]
    """In lower case, without punctuation."""
    start: int
    """Which of them is the question word, or −1."""
    focus: str


def _class_of(noun: str) -> str | None:
    singulars = noun, noun[:-1], noun[:-2], noun[:-3] + "y"
    forms = singulars if noun.endswith("s") else (noun, re.sub("men$", "man", noun))
    known = next(filter(None, map(_CLASS_OF_NOUN.get, forms)), None)
    return known or ("HUM:ind" if re.search(r"\w{3}(ist|ician|man)s?$", noun) else None)


def _question_word(words: list[str]) -> int:
    """The first, unless it only opens a clause ("When he died, who ...") or is a relative."""
    found = [k for k, word in enumerate(words) if word in _ASKING]
    if words and words[0] in _ORDERS and (not found or found[0] > 2):
        return 0
    if len(found) > 1 and "what" in words:
        first, after = words[found[0]], words[found[0] + 1]
        opens_clause = first in ("when", "where") and not re.fullmatch(f"{_BE}|{_DO}|will", after)
        if opens_clause or (found[0] > 2 and first != "how"):
            return words.index("what")
    return found[0] if found else -1


def _focus(words: list[str], at: int) -> str:
    """The head of the noun phrase that starts here, past any "kind of" or "name of"."""
    stops = function_words(ENGLISH)
    is_predicate = at < len(words) and words[at] in _COPULAS
    at += is_predicate
    while True:
        while at < len(words) and _BEFORE_NOUNS.fullmatch(words[at]):
            at += 1
        run: list[str] = []
        while at < len(words) and words[at] not in stops:
            if run and re.search(r"[^e]ed$", words[at]) and (not is_predicate or len(run) > 1):
                break
            run.append(words[at])
            at += 1
        following = words[at] if at < len(words) else ""
        if run and following == "'s" and is_predicate:
            at += 1
        elif not (run and run[-1] in _EMPTY_NOUNS and following in ("of", "for")):
            break
    known = [word for word in run[:5] if _class_of(word)]
    if (
        len(known) > 1
        and not is_predicate
        and known[-1].endswith("s")
        and following not in _COPULAS
    ):
        known.pop()  # as in "what city features"
    if known and not (is_predicate and known[-1] not in run[-2:]):
        return known[-1]
    # With no verb before it, a long run has probably run on into one.
    return run[-1 if is_predicate or len(run) < 3 else 1] if run else ""


def wants_yes_or_no(question: str) -> bool:
    """As "Is it red?" does, and "Is it red or blue?" and "Can you say why?" do not."""
    words = re.findall(r"\w+", question.lower())
    opens = bool(words) and bool(_AUXILIARY.fullmatch(words[0]))
    return opens and {*_ASKING, *_ORDERS, "or"}.isdisjoint(words)


def analyse(question: str) -> Asked:
    """A question's class by the rules, and the words that decide it.

    >>> asked = analyse("What is the name of Europe's longest river?")
    >>> asked.label, asked.focus
    ('LOC:other', 'river')
    """
    cased = re.findall(r"'s\b|\w+(?:[-.]\w+)*", question.replace("’", "'"))
    words = [word.lower() for word in cased]
    start = _question_word(words)
    rest = words[max(start, 0) :]
    text = re.sub(r"^which\b", "what", " ".join(rest))
    has_focus = start >= 0 and rest[0] in ("what", "which", "name", "list", "give")
    counts = rest[:2] in (["how", "many"], ["how", "much"])
    focus = _focus(words, start + 1 + counts) if has_focus or counts else ""
    label = next((name for pattern, name in _PATTERNS if pattern.match(text)), None)
    is_predicate = len(rest) > 2 and rest[1] in _COPULAS
    if label == "HUM:ind" and is_predicate and start == 0 and len(rest) < 6:
        is_name = all(word[0].isupper() for word in cased[2:])
        label = "HUM:desc" if is_name else label
    if label is None and is_predicate and rest[0] == "what":
        term = rest[2 + (rest[2] in ("a", "an", "the")) :]
        is_bare = not function_words(ENGLISH).intersection(term) and len(term) <= 3
        is_bare &= not (len(term) > 1 and term[0].endswith("est"))
        if len(term) == 1 and len(cased[-1]) > 1 and cased[-1].isupper() and not question.isupper():
            label = "ABBR:exp"
        elif is_bare and not (rest[2] == "the" and _class_of(focus)) and rest[-1] != "called":
            label = "DESC:def"
    if label is None and focus in ("name", "names"):
        label = "HUM:ind"
    return Asked(label or _class_of(focus) or "ENTY:other", words, start, focus)
