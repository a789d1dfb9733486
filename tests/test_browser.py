"""The workbench in Chromium, as a user goes through it."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from web_support import served, write_texts

import lexiscope as ls

CHROMIUM = shutil.which("chromium")


@pytest.fixture
def page():
    if CHROMIUM is None:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(90_000)
        yield page


def test_from_files_to_a_download(page, tmp_path):
    texts, fields = write_texts(tmp_path) / "texts", tmp_path / "fields.csv"
    corpus, asked, failures = ls.read(texts, metadata=fields), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: failures.append(error))

    def follow(name):
        with page.expect_navigation():
            page.get_by_role("link", name=name, exact=True).first.click()

    def enter(label, text):
        page.get_by_label(label, exact=True).fill(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    def column(name):
        return [text.strip() for text in page.locator(f"td.{name}").all_text_contents()]

    with served("--home", tmp_path / "home") as address:
        page.goto(address)
        page.set_input_files("[name=files]", sorted(texts.iterdir()))
        page.set_input_files("[name=metadata]", fields)
        page.get_by_label("Its name", exact=True).fill("tales")
        page.get_by_role("button", name="Read them").click()
        page.wait_for_url("**/c/tales/overview")
        expect(page.locator("header")).to_contain_text(f"12 documents, {corpus.n_tokens:,} tokens")

        follow("Concordance")
        enter("Query", "opened")
        assert column("right") == ls.concordance(corpus, "opened", top=50)["right"].to_list()
        page.select_option("[name=sort]", "right")
        enter("Context", "3")
        lines = ls.concordance(corpus, "opened", sort="right", context=3, top=50)
        assert column("right") == lines["right"].to_list()

        follow("Collocations")
        follow("farmer")
        assert len(column("match")) == 50
        assert all("farmer" in line for line in page.locator("tbody tr").all_text_contents())

        follow("Keywords")
        enter("These documents", "place=sea")
        keywords = ls.keywords(corpus, target="place=sea")
        assert "whale" in column("term")
        assert column("term") == keywords["term"].to_list()
        page.wait_for_function("() => document.querySelector('figure img').naturalWidth > 0")
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert pl.read_csv(download.value.path())["count"].to_list() == keywords["count"].to_list()

        follow("Word list")
        enter("A condition on the documents", "place=farm")
        assert "whale" not in column("term")
        follow("Documents")
        assert len(column("document")) == 6
    assert not failures
    assert all(own.startswith(address) for own in asked)
    assert ls.read(tmp_path / "home" / "tales.lsx").n_tokens == corpus.n_tokens
