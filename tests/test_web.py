import io
import json
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import polars as pl
import pytest
from lxml import html
from starlette.testclient import TestClient
from web_support import MARKUP, served, write_texts

import lexiscope as ls
from lexiscope.web import uploads
from lexiscope.web.app import application
from lexiscope.web.serving import shelf_of
from lexiscope.web.views import VIEWS

ASKED = {
    "overview": "",
    "documents": "where=place=sea",
    "words": "n=2&min_count=3&where=year>1910",
    "concordance": "query=strong *&sort=right&context=3&where=year<1915",
    "dispersion": "query=door",
    "trends": "query=whale&by=year/10",
    "collocations": "node=door&window=2",
    "keywords": "target=place=sea",
    "sketch": "lemma=open",
    "predict": "context=The old",
    "surprisal": "texts=He opened the whale.",
    "document": "document=01.txt&query=door",
    "collocation-lines": "term=heavy&node=door&window=2",
    "keyword-lines": "term=captain&target=place=sea",
    "sketch-lines": "lemma=open&relation=object&term=door&where=year<1930",
    "collocation-working": "term=strong tea",
    "keyword-working": "term=whale&target=place=sea",
    "topics": "topics=3&sweeps=50&by=place",
    "topic-passages": "topics=3&sweeps=50&topic=2",
    "topic-documents": "topics=3&sweeps=50&topic=2",
    "topic-words": "topics=3&sweeps=50",
    "map": "clusters=2",
    "clusters": "clusters=2&only=1",
    "alike": "document=01.txt",
    "thesaurus": "word=captain&window=3",
    "contexts": "word=captain&versus=whale",
    "senses": "word=the&seeds=a=captain;b=farmer&sample=60",
    "sense-lines": "word=door&clusters=2&only=1",
}


def client_of(source, home=None, **options):
    app = application(shelf_of(source, home, {}), **options)
    return TestClient(app, base_url="http://localhost:8000")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = write_texts(tmp_path_factory.mktemp("web"))
    ls.read(folder / "texts", metadata=folder / "fields.csv").save(folder / "c.lsx")
    return folder / "c.lsx"


@pytest.fixture(scope="module")
def client(stored):
    return client_of(stored)


def page_of(client, address):
    response = client.get(address)
    assert response.status_code == 200, response.text
    return html.fromstring(response.text)


def rows_of(client, address):
    """Of a page's address, all its rows by the API."""
    parts = urlsplit(address)
    answer = client.get(f"/api{parts.path.removeprefix('/c')}?{parts.query}&limit=10000").json()
    assert "rows" in answer, answer
    return answer["rows"]


def test_every_view_is_tried():
    assert ASKED.keys() | {"parallel", "dictionary"} == VIEWS.keys()  # see test_parallel_texts.py


@pytest.mark.parametrize("view", ASKED)
def test_the_python_and_the_command_give_the_views_rows(view, client, cli):
    address = f"/c/c/{view}?{ASKED[view]}"
    page, rows, names = page_of(client, address), rows_of(client, address), {}
    *before, last = page.get_element_by_id("python").text.splitlines()
    exec("\n".join(before), names)
    result = eval(last, names)
    if view.endswith("working"):
        assert page.find_class("working")[0].text == str(result)
        assert cli(*shlex.split(page.get_element_by_id("command").text)[1:]).status == 0
        return
    assert result.height
    assert json.loads(result.write_json()) == rows[: result.height]
    if VIEWS[view].command:
        *before, last = page.get_element_by_id("command").text.splitlines()
        assert all(cli(*shlex.split(line)[1:]).status == 0 for line in before)
        words = shlex.split(last)
        if words[0] == "echo":
            Path("piped.txt").write_text(words[1])
            words = [*words[3:-1], "piped.txt"]
        printed = pl.DataFrame(cli(*words[1:], "--format", "json").rows).drop(
            "document" if view == "surprisal" else [], strict=False
        )
        assert printed.to_dicts() == pl.DataFrame(rows)[printed.columns][: len(printed)].to_dicts()


@pytest.mark.parametrize("view", ASKED)
def test_a_pages_first_links_and_its_chart_all_work(view, client):
    page = page_of(client, f"/c/c/{view}?{ASKED[view]}")
    inside = page.xpath("//main//a/@href")
    for address in {*inside[:14], *inside[-4:], *page.xpath("//@src")}:
        assert address.startswith("/")
        assert client.get(address).status_code == 200, address
    assert page_of(client, f"/c/c/{view}").xpath("//form")


@pytest.mark.parametrize(
    "view", ["words", "dispersion", "trends", "collocations", "keywords", "sketch"]
)
def test_a_count_leads_to_as_many_lines(view, client):
    table = page_of(client, f"/c/c/{view}?{ASKED[view]}").xpath("//table")[0]
    heads = [head.text_content().strip() for head in table.xpath(".//th")]
    column = next(n for n, name in enumerate(heads, 1) if name in ("count", "hits"))
    links = table.xpath(f"tbody/tr/td[{column}]//a")[:6]
    assert links
    for link in links:
        assert len(rows_of(client, link.get("href"))) == int(link.text.replace(",", ""))


def test_pages_and_downloads_cover_the_rows_in_order(client, stored):
    expected = ls.concordance(ls.read(stored), "whale", sort="left", top=None)
    address, seen = "/c/c/concordance?query=whale&sort=left", []
    for ending, read in {"csv": pl.read_csv, "xlsx": pl.read_excel}.items():
        file = io.BytesIO(client.get(address.replace("?", f".{ending}?")).content)
        assert read(file)["position"].to_list() == expected["position"].to_list()
    while address:
        page = page_of(client, address)
        seen += page.xpath("//td[@class='source']/@title")
        address = next(iter(page.xpath("//a[@rel='next']/@href")), None)
    assert len(seen) > 50
    assert seen == expected["document"].to_list()


def test_a_match_leads_to_its_place(client):
    link = page_of(client, "/c/c/concordance?query=white whale").xpath("//td[@class='match']/a")[3]
    assert page_of(client, link.get("href")).get_element_by_id("here").text == "white"


def test_text_and_queries_are_never_markup():
    client = client_of(ls.from_texts({MARKUP: f"see {MARKUP} and =cmd() here"}))
    name = client.get("/api").json()["corpora"][0]
    for view in ("documents", "concordance", "document"):
        for query in ("see", MARKUP, f'"{MARKUP}'):
            response = client.get(f"/c/{name}/{view}", params={"query": query, "document": MARKUP})
            assert not html.fromstring(response.text).xpath("//body//script")
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_right_to_left_lines():
    client = client_of(ls.from_texts(["כל בני אדם נולדו בני חורין"]))
    name = client.get("/api").json()["corpora"][0]
    assert page_of(client, f"/c/{name}/concordance?query=אדם").xpath("//table/@dir") == ["rtl"]


@pytest.mark.parametrize(
    ("address", "status", "message"),
    [
        ("/api/other/words", 404, "no corpus other"),
        ("/api/c/other", 404, "no view other"),
        ("/api/c/words?n=many", 400, "whole number"),
        ("/api/c/words?limit=10001", 400, "10,000"),
        ("/api/c/words?stopwords=list.txt", 400, "stopwords"),
        ("/api/c/words?output=x", 400, "takes no output"),
        ("/api/c/words?where=colour=red", 400, "colour"),
        ("/api/c/concordance", 400, "give query"),
    ],
)
def test_errors_name_their_cause(client, address, status, message):
    response = client.get(address)
    assert response.status_code == status
    assert message in response.json()["error"]


def test_only_its_own_pages_may_ask(client):
    def status(**headers):
        return client.get("/api", headers={k.replace("_", "-"): v for k, v in headers.items()})

    assert status(origin="http://localhost:8000").status_code == 200
    assert status(host="elsewhere.test").status_code == 400
    assert status(origin="http://elsewhere.test").status_code == 403
    assert status(sec_fetch_site="cross-site", sec_fetch_dest="image").status_code == 403
    assert client.get("/static/%2e%2e/app.py").status_code == 404
    assert client.post("/", files={"files": ("a.txt", b"a")}).status_code == 404


def test_a_token(stored, cli, monkeypatch):
    monkeypatch.delenv("LEXISCOPE_TOKEN", raising=False)
    client = client_of(stored, token=(token := "a" * 16))
    assert client.get("/api").status_code == client.get("/api?token=b").status_code == 401
    assert client.get("/api", headers={"authorization": f"Bearer {token}"}).status_code == 200
    assert token not in str(client.get(f"/api?token={token}").url)
    assert client.get("/api").status_code == 200
    assert "--token" in cli("serve", stored, "--host", "0.0.0.0").err


def test_uploads_stay_at_home_and_within_their_limit(tmp_path, monkeypatch):
    client = client_of(None, tmp_path / "home")
    for _ in range(2):
        client.post("/", data={"name": "../mine"}, files={"files": ("../../a.txt", b"One two.")})
    while client.app.state.answers.shelf.jobs:
        threading.Event().wait(0.05)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert client_of(None, tmp_path / "home").get("/api").json()["corpora"] == ["mine", "mine-2"]
    monkeypatch.setattr(uploads, "MOST_BYTES", 100)
    assert client.post("/", files={"files": ("a.txt", b"a " * 100)}).status_code == 413


def test_time_runs_out(stored):
    client = client_of(stored, time_limit=1e-9)
    answer = client.get('/api/c/concordance?cql=true&query=[]{1,50} "door" []* "whale"').json()
    assert "1e-09 s" in answer["error"]


def test_a_slow_query_does_not_hold_up_another(stored, monkeypatch):
    began, may_end, frequencies = threading.Event(), threading.Event(), ls.frequencies

    def slow(corpus, **options):
        began.set()
        assert may_end.wait(60)
        return frequencies(corpus, **options)

    monkeypatch.setattr(ls, "frequencies", slow)
    with client_of(stored) as client, ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.get, "/api/c/words")
        assert began.wait(60)
        assert client.get("/api/c/concordance?query=door").json()["rows"]
        may_end.set()
        assert waiting.result().json()["rows"]


def test_eight_clients_at_once_get_the_answers_of_one(stored, client):
    asked = [f"/api/c/{view}?{query}" for view, query in ASKED.items()] * 2
    with served(stored) as address, ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda own: httpx.get(address + own, timeout=120, trust_env=False), asked)
        )
    assert [own.json()["rows"] for own in answers] == [
        client.get(own).json()["rows"] for own in asked
    ]


@pytest.mark.parametrize("sort", ["left", "right", "match,L2", "R3"])
def test_a_page_of_sorted_lines_is_a_slice_of_them_all(stored, sort):
    corpus = ls.read(stored)
    whole = ls.concordance(corpus, "the *", sort=sort)
    for skip in (0, 7, 150, whole.height - 3, whole.height + 5):
        assert ls.concordance(corpus, "the *", sort=sort, skip=skip, top=9).equals(
            whole[skip : skip + 9]
        )


def test_the_lines_of_a_tag_leave_out_signs_as_its_count_does():
    client = client_of(ls.from_texts(["The cats & the dogs and the birds are in the house."] * 3))
    name = client.get("/api").json()["corpora"][0]
    for link in page_of(client, f"/c/{name}/words?layer=upos").xpath("//tbody/tr/td[3]//a"):
        assert len(rows_of(client, link.get("href"))) == int(link.text)


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [(b"file,year\na.txt,1", 200, "m.csv has no row"), (b"x,y\n1,2", 400, "no column of m.csv")],
)
def test_an_uploads_trouble_names_its_file(tmp_path, table, status, message):
    client = client_of(None, tmp_path)
    texts = [("files", (name, b"One two.")) for name in ("a.txt", "b.txt")]
    response = client.post("/", files=[*texts, ("metadata", ("m.csv", table))])
    while "<progress" in response.text:
        response = client.get("/c/a")
    shown = html.fromstring(response.text).xpath("string(//p[@role])")
    assert response.status_code == status
    assert message in shown
    assert "/" not in shown
