"""Word vectors beside gensim, and clusters and senses beside scikit-learn.

Settings were chosen on the odd-numbered pairs, texts and lines, so the even-numbered are held out.
"""

import time
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import LEXISCOPE, command, megabytes, race, scratch, seconds, versus
from lexiscope.corpus.terms import Terms
from lexiscope.corpus.views import view
from lexiscope.meaning.word_pairs import read_pairs
from lexiscope.runtime.threads import thread_count

SPEECHES = inputs.DATA / "speeches"
SENSEVAL = inputs.DATA / "wsd" / "senseval.zip"
RATINGS = {"WordSim": "EN-WS-353-ALL.txt", "SimLex": "EN-SIMLEX-999.txt"}
SEEDS = {
    "hard": "HARD1=hard to; HARD2=work; HARD3=rock,surface",
    "interest": "interest_1=attention,expressed; interest_2=public interest in; interest_3=pursue; "
    "interest_4=best,conflict; interest_5=stake,controlling; interest_6=rates,payments",
    "line": "cord=rope,fishing; division=between,blur*; formation=wait*,stand*; "
    "phone=telephone,phone; product=product*,sales; text=poem,script",
    "serve": "SERVE10=dinner,sauce; SERVE12=chairman,president; SERVE2=purpose,reminder; "
    "SERVE6=airline*,customers",
}


def _timed(call):
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def _texts() -> list:
    return [inputs.gcide(), inputs.NOVELS, SPEECHES]


def _sentences() -> str:
    """Our tokens in lower case and without punctuation, a sentence a line."""
    corpus = ls.read(_texts())
    terms = Terms.of(corpus)
    ids, sizes = terms.at(slice(None)), np.diff(corpus.sentence_offsets)
    words = pl.DataFrame({"id": ids, "line": np.repeat(np.arange(sizes.size), sizes)})
    words = words.filter(pl.col("id") >= 0)
    words = words.with_columns(word=terms.vocabulary.gather(words["id"]))
    lines = words.group_by("line", maintain_order=True).agg(pl.col("word").str.join(" "))
    return "\n".join(lines["word"]) + "\n"


def word_vectors() -> Iterator[dict]:
    from gensim.models import Word2Vec
    from scipy.stats import spearmanr

    tokens = str(inputs.cached("meaning-sentences.txt", _sentences))
    ls.meaning.vectors(ls.read(inputs.NOVEL), dimensions=10)  # load the kernels

    def ours_sparse():
        ls.similar(corpus := ls.read(_texts()), "door", top=20)
        return corpus

    corpus, sparse_time = _timed(ours_sparse)
    dense, dense_time = _timed(lambda: ls.meaning.vectors(ls.read(_texts())))
    models = {
        "Lexiscope, weighted contexts (`similar`)": (None, sparse_time),
        "Lexiscope, 300 dimensions (`vectors`)": (dense, dense_time),
    }
    for name, sg in (("gensim CBOW (its default)", 0), ("gensim skip-gram", 1)):
        options = {"corpus_file": tokens, "sg": sg, "workers": thread_count()}
        models[name] = _timed(lambda options=options: Word2Vec(**options).wv)
    known = [vectors for vectors, _ in models.values() if vectors is not None]
    for name, (vectors, taken) in models.items():
        row = {"Vectors": name, "Time": seconds(taken)}
        for test, file in RATINGS.items():
            pairs = read_pairs(inputs.DATA / "wordsim" / file).with_columns(
                pl.col("term", "versus").str.to_lowercase()
            )
            for half, start in (("tuning", 0), ("held out", 1)):
                rows = pairs.gather_every(2, start).rows()
                rows = [r for r in rows if all(word in own for word in r[:2] for own in known)]
                if vectors is None:
                    cosines = ls.similar(corpus, pairs=rows)["similarity"]
                else:
                    both = [(vectors[a], vectors[b]) for a, b, _ in rows]
                    cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in both]
                row[f"{test}, {half}"] = f"{spearmanr(cosines, [r[2] for r in rows])[0]:.3f}"
        yield row


def _alternate(corpus: ls.Corpus, start: int) -> ls.Corpus:
    return view(corpus, np.arange(start, corpus.n_documents, 2))


@cache
def _brown() -> ls.Corpus:
    return ls.read(inputs.DATA / "brown.zip", input_format="tagged", name_pattern="c{text}")


def _peer_clusters(texts, clusters: int, dimensions: int | None, **weights):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    rows = TfidfVectorizer(**weights).fit_transform(texts)
    if dimensions:
        rows = normalize(TruncatedSVD(dimensions, random_state=0).fit_transform(rows))
    return KMeans(clusters, n_init=8, random_state=0).fit_predict(rows)


def brown_genres() -> Iterator[dict]:
    ways = {
        "tf-idf, Ward (the default)": {},
        "tf-idf, k-means": {"method": "k-means"},
        "log-entropy, Ward": {"weighting": "log-entropy"},
        "log-entropy, k-means": {"weighting": "log-entropy", "method": "k-means"},
        "scikit-learn: tf-idf, k-means": None,
    }
    for name, options in ways.items():
        row = {"Clusters": name}
        for part, corpus in (("Held out", _alternate(_brown(), 1)), ("All", _brown())):
            if options is None:
                found = _peer_clusters(corpus.texts(), 15, None, stop_words="english")
            else:
                found = ls.cluster(corpus, clusters=15, **options)["cluster"]
            scores = dict(
                ls.meaning.agreement(found, corpus.documents["text"].str.head(1))
                .drop("items")
                .rows()
            )
            row[f"{part}: adjusted Rand"] = f"{scores['adjusted_rand']:.3f}"
            row[f"{part}: NMI"] = f"{scores['normalized_mutual_information']:.3f}"
        yield row | {"All: purity": f"{scores['purity']:.3f}"}


@cache
def _senseval() -> dict[str, ls.Corpus]:
    lines = ls.meaning.read_examples(SENSEVAL)
    return {word: lines.where(word=word) for word in SEEDS}


def _scores(name: str, measure: str, score) -> dict:
    values = {word: score(word, lines) for word, lines in _senseval().items()}
    values["Mean"] = np.mean(list(values.values()))
    shape = ".1%" if "ccuracy" in measure else ".3f"
    return {"Method": name, "Measure": measure, **{k: f"{v:{shape}}" for k, v in values.items()}}


def senses() -> Iterator[dict]:
    def first(table: pl.DataFrame) -> float:
        return table["value"][0]

    def held_out(_, lines):
        table = ls.senses(lines).filter(
            pl.col("document").is_in(_alternate(lines, 1).documents["document"].implode())
        )
        return (table["sense"] == table["known"]).mean()

    def induced(_, lines):
        half = _alternate(lines, 1)
        return first(ls.senses(half, clusters=half.documents["sense"].n_unique(), score=True))

    def k_means(_, lines):
        half = _alternate(lines, 1)
        known = half.documents["sense"]
        return first(ls.meaning.agreement(_peer_clusters(half.texts(), known.n_unique(), 0), known))

    for method in ("svm", "maximum-entropy", "naive-bayes", "decision-list"):
        yield _scores(
            f"`{method}`",
            "Accuracy, 5-fold",
            lambda _, lines, method=method: first(ls.senses(lines, folds=5, method=method)),
        )
    yield _scores("`svm`", "Accuracy of those folds on the held-out half", held_out)
    yield _scores(
        "Seeds",
        "Accuracy, held-out half",
        lambda word, lines: first(ls.senses(_alternate(lines, 1), seeds=SEEDS[word], score=True)),
    )
    yield _scores(
        "The commonest sense",
        "Accuracy",
        lambda _, lines: lines.documents["sense"].unique_counts().max() / lines.n_documents,
    )
    yield _scores("Induction", "Adjusted Rand, held-out half", induced)
    yield _scores("scikit-learn: tf-idf, k-means", "Adjusted Rand, held-out half", k_means)


def speed() -> Iterator[dict]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    speeches = ls.read(SPEECHES / "state_of_the_union.zip").texts().to_list()
    weights = {"sublinear_tf": True, "min_df": 2}
    for name, texts, options in (
        ("233 speeches", speeches, {}),
        ("100,000 paragraphs", inputs.short_texts(), {"method": "k-means"}),
    ):
        ours, theirs = race(
            lambda t=texts, o=options: ls.cluster(ls.from_texts(t), clusters=8, **o),
            lambda t=texts: _peer_clusters(t, 8, 30, **weights),
            runs=2,
            budget=4,
        )
        yield versus(f"Cluster {name}", ours, "scikit-learn", theirs, 2)

    def nearest():
        rows = TfidfVectorizer(sublinear_tf=True).fit_transform(speeches)
        return np.argsort(-(rows @ rows[0].T).toarray().ravel())[:20]

    ours, theirs = race(
        lambda: ls.similar(ls.from_texts(speeches), document="1", top=20), nearest, runs=2
    )
    yield versus("Speeches like one", ours, "scikit-learn", theirs, 2)


def commands() -> Iterator[dict]:
    with scratch() as folder:
        ls.index(inputs.NOVELS, novels := folder / "novels.lsx")
        for name, arguments in {
            "similar novels.lsx door": ("similar", novels, "door", "--top", 20),
            "vectors novels.lsx": ("vectors", novels, "-o", folder / "v.bin"),
            "cluster novels.lsx": ("cluster", novels),
            "cluster novels.lsx --words": ("cluster", novels, "--words"),
            "senses novels.lsx bank": ("senses", novels, "bank"),
            "senses senseval.zip --folds 5": ("senses", SENSEVAL, "--folds", 5),
        }.items():
            usage = command(LEXISCOPE, *arguments, runs=2)
            yield {
                "Command": f"`{name}`",
                "Time": seconds(usage.seconds),
                "Memory": megabytes(usage.peak_bytes),
            }


TABLES = {
    "word-vectors": word_vectors,
    "brown-genres": brown_genres,
    "senses": senses,
    "meaning-speed": speed,
    "meaning-commands": commands,
}
