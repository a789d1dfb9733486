"""Reading many files in parts, each of which is stored when it is done.

So an interrupted run goes on from the last part, and the workers of a cluster take one each.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from lexiscope import __version__
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.joining import concatenated
from lexiscope.corpus.storage import open_corpus, save_corpus
from lexiscope.formats.from_files import Part, read_part
from lexiscope.formats.options import ReadOptions
from lexiscope.formats.sources.listing import Listed
from lexiscope.formats.sources.omissions import Omissions
from lexiscope.runtime.arrays import blocks, offsets_of
from lexiscope.runtime.cluster import cluster_threads, spread
from lexiscope.runtime.files import writing_errors
from lexiscope.runtime.memory import current_budget
from lexiscope.runtime.notes import log, progress

PART_BYTES = 128 << 20


def read_in_parts(folder: Path, options: ReadOptions, files: list[Listed]) -> Part:
    """As `read_part`, keeping the parts in `folder`."""
    groups = _groups(files)
    if len(groups) < 2:
        return read_part(options, files)
    jobs = [(folder.absolute() / _name(group, options), group) for group in groups]
    waiting = [job for job in jobs if not job[0].is_dir()]
    if len(waiting) < len(jobs):
        log.info("Resuming: %d of %d parts were read before.", len(jobs) - len(waiting), len(jobs))
    with writing_errors(folder):
        folder.mkdir(exist_ok=True)
    with progress("Reading", len(waiting)) as advance:
        for _ in spread(partial(_store_part, options), waiting, threads=False):
            advance(1)
    left_out, formats = Omissions(), set()

    def opened() -> Iterator[Corpus]:
        with progress("Joining", len(jobs)) as advance:
            for path, _ in jobs:
                corpus = open_corpus(path)
                left_out.take_in(corpus.settings["omissions"])
                formats.update(corpus.settings["formats"])
                yield corpus
                advance(1)

    return Part(concatenated(opened()), left_out, formats)


def _groups(files: list[Listed]) -> list[list[Listed]]:
    if not files or any(file.is_stream for file in files):
        return [files]
    offsets = offsets_of(np.array([file.size for file in files]))
    size = min(PART_BYTES, current_budget().limit // 8)
    if workers := cluster_threads():
        size = min(size, 1 << (int(offsets[-1]) // (4 * workers)).bit_length())
    return [files[first:last] for first, last in blocks(offsets, size)]


def _name(files: list[Listed], options: ReadOptions) -> str:
    """Changes with anything that would change the part. Of a user's own code we cannot tell."""
    own_code = os.urandom(8).hex() if options.tokenizer else None
    facts = [__version__, own_code, options.given(), options.running_text, files]
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:32]


def _store_part(options: ReadOptions, job: tuple[Path, list[Listed]]) -> None:
    path, files = job
    corpus, omissions, formats = read_part(options, files)
    settings = {"omissions": omissions.as_json(), "formats": sorted(formats)}
    save_corpus(replace(corpus, settings=settings), path, is_searched=False)
