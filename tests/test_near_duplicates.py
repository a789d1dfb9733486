"""The grouping of near-duplicates, against all pairs of texts compared one by one."""

import math
import random
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from copy_support import COPYINGS, made_up_texts

import lexiscope as ls
from lexiscope.corpus import duplicates, shingles
from lexiscope.corpus.shingles import Wording
from lexiscope.learn.fingerprints import Fingerprints


def wording(texts):
    return Wording.of(ls.from_texts(texts))


def groups(texts):
    return duplicates.near_duplicates(wording(texts)).tolist()


def naive_groups(texts, width):
    distinct = list(dict.fromkeys(tuple(text.split()) for text in texts))
    runs = {t: [t[k : k + width] for k in range(len(t) - width + 1)] for t in distinct}
    sets = {t: set(runs[t]) for t in distinct}
    spread = Counter(run for t in distinct for run in sets[t])
    most = min(max(len(distinct) // 4, 3), 20)
    common = {t: {run for run in sets[t] if spread[run] > most} for t in distinct}
    edits = {
        t: {t, *(t[:k] + t[k + 1 :] for k in range(len(t)))} for t in distinct if 6 <= len(t) <= 20
    }
    edits |= {t: {t} for t in distinct if len(t) == 5}
    links = [(a, b) for a, b in combinations(edits, 2) if edits[a] & edits[b]]
    for a, b in permutations(distinct, 2):
        rare = sets[a] - common[a]
        shared = len(rare & sets[b])
        if shared >= max(len(rare) / 2, 3) and (
            shared >= 10
            or (
                shared >= math.log2(len(sets[b] - common[b]))
                and 2 * len(sets[a] & sets[b]) >= len(sets[a])
            )
        ):
            links.append((a, b))
    ranked = [t for t in distinct if len(t) >= 6 and 5 * len(common[t]) >= max(len(sets[t]), 1)]
    ranked.sort(key=lambda t: (-sum(spread[run] > 1 for run in sets[t]), len(sets[t])))
    for a in ranked:
        votes = Counter()
        for run in common[a]:
            rarity = (len(distinct) // spread[run]).bit_length()
            votes[next(b for b in ranked if run in common[b])] += rarity**2
        b = max(ranked, key=votes.__getitem__)
        covered = {k + n for k, run in enumerate(runs[a]) if run in sets[b] for n in range(width)}
        marks = "".join("x "[k in covered] for k in range(len(a)))
        total, longest = marks.count("x"), max(map(len, marks.split()), default=0)
        is_scattered = longest <= max(3, min((total - 1) / 2, 12), len(a) / 50)
        if 3 * total <= len(a) and is_scattered:
            links.append((a, b))
    group = {t: {t} for t in distinct}
    for a, b in links:
        group |= dict.fromkeys(both := group[a] | group[b], both)
    numbers = {}
    return [numbers.setdefault(min(group[tuple(text.split())]), len(numbers)) for text in texts]


@pytest.mark.parametrize("seed", range(12))
def test_against_all_pairs(seed, monkeypatch):
    for module in (shingles, duplicates):
        monkeypatch.setattr(module, "BLOCK_WORDS", [300, 1 << 18][seed % 2])
    rng = random.Random(seed)
    footer = made_up_texts(seed + 100, 1, 25)[0]
    texts = [
        text
        for length in (2, 5, 7, 12, 30, 90)
        for text in made_up_texts(seed + length, 15, length)
    ]
    texts = [f"{text} {footer}" if rng.random() < 0.3 else text for text in texts]
    for original in [*rng.choices(texts, k=40), *[texts[65]] * 25]:
        words = original.split()
        for _ in range(rng.randrange(5)):
            at = rng.randrange(len(words) + 1)
            words[at : at + rng.choice([0, 1, 1, 2, 9])] = rng.choice(texts).split()[
                : rng.randint(1, 3)
            ]
        texts.append(" ".join(words))
    rng.shuffle(texts)
    width = wording(list(dict.fromkeys(texts))).shingle_width()
    found = groups(texts)
    assert found == naive_groups(texts, width)
    assert 60 < max(found) < len(set(texts)) - 20


@pytest.mark.parametrize("copying", COPYINGS)
@pytest.mark.parametrize("length", [9, 20, 400])
@pytest.mark.parametrize("copies", [1, 18, 45])
def test_each_sort_of_copy_stays_with_its_original(copying, length, copies):
    rng, texts = random.Random(0), made_up_texts(1, 8, length)
    copied = [COPYINGS[copying](text, rng) for _ in range(copies) for text in texts]
    others = made_up_texts(2, 60, length)
    assert groups(texts + copied + others) == [*range(8)] * (copies + 1) + [*range(8, 68)]


@pytest.mark.parametrize("size", [6, 40, 2000])
@pytest.mark.parametrize("length", [6, 40])
def test_boilerplate_joins_nothing(size, length):
    header, footer = made_up_texts(0, 2, 60)
    bodies = made_up_texts(1, size, length)
    texts = [f"{header} {body} {footer}" for body in [*bodies, bodies[0] + " more"]]
    found = groups([*texts, f"{header} {footer}"])
    assert found[:-1] == [*range(size), 0]


def test_a_text_that_is_copied_often_is_told_from_boilerplate():
    footer, texts = made_up_texts(0, 1, 60)[0], made_up_texts(1, 400, 18)
    copies = [f"{texts[k % 2]} {tail}" for k, tail in enumerate(made_up_texts(2, 80, 2))]
    assert groups([f"{text} {footer}" for text in texts + copies]) == [*range(400), *[0, 1] * 40]


def test_a_form_that_all_texts_fill_in_is_boilerplate():
    texts = [
        f"we thought that film number {k} was {'good' if k % 2 else 'not any good at all'}"
        for k in range(60)
    ]
    assert groups([*texts, f"RT {texts[3]}"]) == [*range(60), 3]


FORMS = [
    "your parcel {} has left our depot and will come soon",
    "please change the password of account {} before the weekend",
    "nobody has yet paid the bill with the number {}",
    "{} people signed the letter to the town council today",
    "turn the heating in room {} down for the night",
    "the train that stands at platform {} ends here tonight",
]


@pytest.mark.parametrize(("forms", "each"), [(1, 30), (2, 12), (4, 100), (6, 8), (6, 300)])
def test_the_texts_that_fill_in_forms_are_distinct(forms, each):
    texts = [form.format(k) for form in FORMS[:forms] for k in range(each)]
    assert groups([*texts, f"RT {texts[3]}"]) == [*range(len(texts)), 3]
    fingerprints = Fingerprints.of(wording(texts))
    assert fingerprints.seen(wording([texts[0], FORMS[0].format(999)])).tolist() == [True, False]


def test_a_form_among_many_other_texts_is_one_text_unless_it_is_a_class():
    texts = wording([*(FORMS[0].format(k) for k in range(25)), *made_up_texts(0, 500, 12)])
    assert duplicates.near_duplicates(texts).max() == 500
    assert duplicates.Copies.among(texts, np.repeat([0, 1], [25, 500])).groups.max() == 524


def test_editions_are_no_form_although_none_is_the_original():
    rng, works = random.Random(0), made_up_texts(0, 3, 300)
    editions = [COPYINGS["word"](work, rng) for _ in range(5) for work in works]
    assert groups(editions) == [0, 1, 2] * 5


def test_short_texts_are_not_chained():
    words, texts = made_up_texts(0, 1, 7)[0].split(), []
    for k in range(60):
        words[k % 7] = f"word{k}"
        texts.append(" ".join(words))
    assert np.bincount(groups(texts + made_up_texts(1, 1000, 7))).max() < 4


def test_marks_in_words_do_not_count():
    assert groups(["Don't e-mail the #Mayor", "dont email the mayor", "#1", "1.5", "15"]) == [
        *(0, 0, 1, 2, 3)
    ]


def test_texts_of_few_types_are_not_alike_by_chance():
    rng = random.Random(0)
    assert groups([" ".join(rng.choices("acgt", k=3000)) for _ in range(3)]) == [0, 1, 2]


def test_odd_texts():
    assert groups(["", "", "?!", "?!", "@ann", "@bob", "Yes", "RT @ann: yes!"]) == [
        0,
        1,
        2,
        2,
        3,
        4,
        5,
        5,
    ]
    assert groups([""]) == [0]
    first = "他昨天下午在图书馆里看完了那本很长的历史小说，然后回家吃饭。"
    assert groups([first, "今天天气很好，我们一起去公园散步吧。", f"转发：{first}太好了"]) == [
        0,
        1,
        0,
    ]


@pytest.mark.parametrize("copying", COPYINGS)
@pytest.mark.parametrize("length", [9, 25, 400])
def test_fingerprints_know_copies_and_nothing_else(copying, length):
    rng, footer = random.Random(0), " " + made_up_texts(0, 1, 80)[0] if length > 9 else ""
    trained, new = made_up_texts(1, 100, length), made_up_texts(2, 100, length)
    fingerprints = Fingerprints.of(wording([text + footer for text in trained]))
    copies = [COPYINGS[copying](text, rng) + footer for text in trained]
    assert fingerprints.seen(wording(copies)).mean() > 0.95
    assert not fingerprints.seen(wording([text + footer for text in new])).any()


def test_the_hashes_that_models_store_do_not_change():
    texts = wording(["The old Mill, ²."])
    assert texts.whole().tolist() == [2872280714233500244]
    assert texts.shingles(3)[0].tolist() == [7617454102429940681, 3369039607437026570]


def test_real_texts_are_not_chained(tom):
    sentences = Wording.of(tom, tom.sentence_offsets)
    distinct = np.unique(duplicates.same_words(sentences))
    assert np.bincount(duplicates.near_duplicates(sentences)[distinct]).max() < 10
