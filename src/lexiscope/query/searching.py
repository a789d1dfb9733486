"""The one way in to both query languages."""

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import ParameterError, require_choice
from lexiscope.query.matching import STRATEGIES, find
from lexiscope.query.plain import PlainParser
from lexiscope.query.spans import Spans

MAX_QUERY_CHARACTERS = 10_000


def search(
    corpus: Corpus,
    query: str,
    *,
    cql: bool = False,
    strategy: str = "longest",
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> Spans:
    """A query's hits in corpus order.

    Hits may overlap, as n-grams do, so those of a phrase are as many as its count in a word list.
    """
    require_choice("strategy", strategy, STRATEGIES)
    if len(query) > MAX_QUERY_CHARACTERS:
        raise ParameterError(f"a query may have {MAX_QUERY_CHARACTERS:,} characters at most")
    query = query.encode(errors="replace").decode()
    if not query.strip(" \t\r\n"):
        raise ParameterError('the query is empty; give a word or a phrase, such as "knock* at"')
    if cql:
        from lexiscope.query.cql import cql_hits

        return cql_hits(corpus, query, layer, strategy)
    return find(
        corpus,
        PlainParser(corpus, layer, case_sensitive, punctuation).pattern(query),
        strategy=strategy,
    )
