"""Parallel text whose right alignment is known: a made-up language, with adjectives after nouns."""

import random

_NOUNS = """house kasa dog pero cat miu book livro river flum tree arb girl ragaz boy nino horse kaval bird
pasar fish ryba king rex queen malka ship nav stone kamen moon luna sun sol bread pan door vrata wolf lup""".split()  # noqa: SIM905
NOUNS = dict(zip(_NOUNS[::2], _NOUNS[1::2], strict=True))
ADJECTIVES = {"old": "vek", "red": "rosu", "small": "mik", "quiet": "tiho"}
VERBS = {"sees": "vidi", "likes": "ama", "finds": "trova", "leaves": "lasa"}


def made_up(seed, size=240):
    """Source, target and links. The target has no word for `the`."""
    chance, rows = random.Random(seed), []
    for _ in range(size):
        source, target, links = [], [], []
        for k, noun in enumerate(chance.sample(list(NOUNS), 2)):
            if k:
                links.append((len(source), len(target)))
                source.append(verb := chance.choice(list(VERBS)))
                target.append(VERBS[verb])
            source.append("the")
            if chance.random() < 0.4:
                links.append((len(source), len(target) + 1))
                source.append(adjective := chance.choice(list(ADJECTIVES)))
                links.append((len(source), len(target)))
                target += [NOUNS[noun], ADJECTIVES[adjective]]
            else:
                links.append((len(source), len(target)))
                target.append(NOUNS[noun])
            source.append(noun)
        links.append((len(source), len(target)))
        rows.append((" ".join([*source, "."]), " ".join([*target, "."]), written(links)))
    return rows


def pairs_of(seed, size=240):
    return [row[:2] for row in made_up(seed, size)]


def random_pairs(seed, size=25, words=7, longest=6):
    chance = random.Random(seed)

    def side(letter):
        return " ".join(
            f"{letter}{chance.randrange(words)}" for _ in range(chance.randint(1, longest))
        )

    return [(side("s"), side("t")) for _ in range(size)]


def written(links):
    return " ".join(f"{i}-{j}" for i, j in sorted(links))


def parsed(line):
    return {tuple(map(int, link.split("-"))) for link in line.split()}


def as_lines(pairs):
    return "".join(f"{source} ||| {target}\n" for source, target, *_ in pairs)
