"""From a table or a corpus to the samples, columns or counts that a test takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import as_list, column_named, grouping_column
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.tables.columns import plain_heading
from lexiscope.formats.tables.field_types import MISSING
from lexiscope.formats.tables.figures import Figures, is_sequence, read_figures
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.stats.count_tables import Counts, counts_in, tallied
from lexiscope.stats.labels import (
    GROUPING,
    IDENTIFIER,
    SCALE,
    SURE_IDENTIFIER,
    complete,
    is_coded,
    labels_of,
    may_number_rows,
)

MOST_GROUPS = 1000


class Sample(NamedTuple):
    name: str
    values: Floats


def _of_corpus(corpus: Corpus, by: str | None, **what: Any) -> tuple[Figures, str | None]:
    """With dates as years and their fractions; and the name of the groups' column."""
    from lexiscope.stats.documents import by_document  # a table needs no query engine

    table = by_document(corpus, **what)
    if by is not None:
        groups = grouping_column(corpus, by)
        if groups.name not in corpus.documents:
            raise ParameterError("a test goes by documents, so it cannot be by speaker")
        table, by = table.with_columns(groups.filter(corpus.document_words > 0)), groups.name
    dates = (pl.selectors.date() | pl.selectors.datetime()).exclude(by or []).dt
    table = table.with_columns(dates.year() + (dates.ordinal_day() - 1) / 366)
    return Figures(table, "the corpus", True, {}), by


@dataclass(frozen=True)
class Data:
    figures: Figures
    chosen: list[str]
    by: str | None
    is_corpus: bool

    @classmethod
    def of(
        cls,
        data: Any,
        *,
        column: str | Sequence[str] = (),
        by: str | None = None,
        query: str | None = None,
        cql: bool = False,
        measure: str | None = None,
        header: bool | None = None,
        decimal: str | None = None,
    ) -> "Data":
        if isinstance(data, Corpus):
            figures, by = _of_corpus(data, by, query=query, cql=cql, measure=measure)
            chosen = [*as_list(column), figures.table.columns[-1]]
        elif query is not None or measure is not None or cql:
            raise ParameterError("a query or a measure is for a corpus, not a table")
        else:
            figures, chosen = read_figures(data, header=header, decimal=decimal), as_list(column)

        def named(name: str) -> str:
            if (found := column_named(name, figures.table.columns)) is None:
                raise ParameterError(
                    f"{figures.label} has no column {name}, only "
                    f"{listed(figures.table.columns, 30)}"
                )
            return found

        return cls(
            figures,
            list(dict.fromkeys(map(named, chosen))),
            by and named(by),
            isinstance(data, Corpus),
        )

    @cached_property
    def measured(self) -> list[str]:
        """The chosen columns, or else those of numbers, less one that numbers the rows."""
        table = self.figures.table
        names = [name for name in self.figures.numeric if name != self.by]
        if self.chosen or not names:
            return self.chosen or [self.figures.numbers(table.columns[-1]).name]
        if (
            len(names) > 1
            and self.figures.has_header
            and IDENTIFIER.fullmatch(names[0])
            and table[names[0]].is_unique().all()
            and (
                SURE_IDENTIFIER.fullmatch(names[0])
                or may_number_rows(table[names[0]], is_first=True)
            )
        ):
            log.info("Took the column %s as the rows' names.", names[0])
            return names[1:]
        return names

    def _refuse_doubtful(self, names: list[str]) -> None:
        """Ask, if one of the columns that were not chosen may only name the rows or their kinds."""
        table, has_header = self.figures.table, self.figures.has_header
        if self.chosen:
            return
        # Where all the columns run through 1 to n, they are ranks.
        numbering = [n for n in names if may_number_rows(table[n], is_first=n == names[0])]
        are_ranks = numbering and all(
            table[name].sort().equals(table[numbering[0]].sort()) for name in names
        )
        for name in names:
            is_named = IDENTIFIER.fullmatch(name) or (
                GROUPING.fullmatch(name) and is_coded(table[name]) and " " not in name
            )
            if (name in numbering and not are_ranks) or (
                has_header and is_named and (table[name] % 1 == 0).all()
            ):
                others = ",".join(other for other in names if other != name)
                raise InputError(
                    f"{self.figures.label}: the column {name} may be the rows' labels or values; "
                    f"give --column {others} or --column {','.join(names)}"
                )

    def turned(self, most: int = 0) -> "Data":
        """Values that were typed along one or two rows, as columns; and so up to `most` lists."""
        table, names = self.figures.table, self.figures.numeric
        are_samples = self.figures.is_lists and table.height <= most and len(names) == table.width
        if self.figures.has_header or self.chosen or self.by:
            return self
        if not (are_samples or table.height <= 2 < len(names)):
            return self
        labels, first = [f"row{k + 1}" for k in range(table.height)], table.to_series()
        if first.name not in names and first.drop_nulls().n_unique() == table.height:
            labels = list(map(plain_heading, first.cast(pl.String)))
        turned = pl.DataFrame(map(self.figures.numbers, names)).transpose(column_names=labels)
        return Data(Figures(turned, self.figures.label, True, {}), labels, None, False)

    def _groups(self, compared: bool) -> str | None:
        """The column that gives the groups of the one other, in words or in codes."""
        table, numeric, names = self.figures.table, self.figures.numeric, self.measured
        coded = [
            name
            for name in numeric
            if self.figures.has_header and name not in self.chosen and is_coded(table[name])
        ]
        # `control group` beside `test group` is a sample.
        named = list(filter(GROUPING.fullmatch, numeric))
        named = [name for name in named if name in coded and named != names]
        words = [
            name
            for name in table.columns
            if name not in numeric and 1 < labels_of(table[name]).n_unique() <= table.height / 2
        ]
        if len(words) > 1:
            words = [own for own in words if not table[own].str.to_lowercase().is_in(MISSING).all()]
        if len(names) == 1 == len(words):
            return words[0]
        if words and compared and len(names) > 1 and not self.chosen:
            raise InputError(
                f"{self.figures.label}: the groups may be those in {words[0]}, or the columns; "
                f"give --by {words[0]} --column {names[-1]}, or --column {','.join(names)}"
            )
        if len(named) == 1 and not words and (compared or len(set(names) - {*named}) == 1):
            return named[0]
        for name in coded if compared and len(names) > 1 and not self.chosen else ():
            codes = table[name].drop_nulls().unique().sort()
            rest = pl.concat(table[own].drop_nulls() for own in names if own != name)
            is_apart = 2 * rest.is_in(codes.implode()).sum() < rest.len()
            is_likely = SCALE.fullmatch(name) or (codes.len() < 6 and is_sequence(codes.to_numpy()))
            if name in named or (is_likely and is_apart):
                raise InputError(
                    f"{self.figures.label}: the column {name} may be the groups' codes or values; "
                    f"give --by {name} or --column {','.join(names)}"
                )
        return None

    def samples(self, least: int, most: int = MOST_GROUPS, *, each: int = 2) -> list[Sample]:
        """Independent samples: columns side by side, or one column by the groups in another."""
        data = self.turned(most)
        names, by = data.measured, data.by
        may_group = by is None and most > 1 and not data.is_corpus
        if may_group and (by := data._groups(compared=least > 1 or most == 2)):
            log.info("Took the column %s as the groups.", by)
            names = [name for name in names if name != by]
        if by is None:
            is_compared = least > 1 or most == 2
            if is_compared and len(names) > 1 and not data.figures.is_literal:
                data._refuse_doubtful(names)
            samples = [Sample(name, _present(data.figures.numbers(name))) for name in names]
        elif len(names) > 1:
            raise ParameterError(
                f"choose the column to compare by {by}: one of {listed(names, 20)}"
            )
        else:
            column, labels = data.figures.numbers(names[0]), labels_of(data.figures.labels(by))
            both = complete(pl.DataFrame({"value": column, "group": labels}))
            groups = both.cast({"value": pl.Float64}).group_by("group", maintain_order=True).all()
            samples = [Sample(name, own.to_numpy()) for name, own in zip(*groups, strict=True)]
        if not least <= len(samples) <= most:
            remedy = (
                "choose with --column, or with --by and --where"
                if len(samples) > most
                else "give two columns, or --by"
            )
            wanted = (
                f"{least}{' or more' * (most > 2)}" if least > 1 or most == 1 else f"at most {most}"
            )
            raise InputError(
                f"this takes {wanted} of the groups or columns, and {data.figures.label} has "
                f"{listed([s.name for s in samples], 12) or 'none'}; {remedy}"
            )
        for name, values in samples:
            if values.size < each:
                raise InputError(
                    f"{name} has "
                    f"{counted(values.size, 'document' if data.is_corpus else 'value')}, and "
                    f"this needs {each} or more"
                )
        return samples

    def title(self) -> str:
        return (self.measured[-1] if len(self.measured) == 1 else "value").replace("_", " ")

    def columns(self, most: int = 2, *, rows: int = 3) -> list[Sample]:
        """Two or more values for each row."""
        data = self.turned(min(most, self.figures.table.width - 1))
        names = data.measured
        if data.by:
            raise ParameterError("this pairs the columns of each row, so it takes no groups")
        if not 2 <= len(names) <= most:
            found = listed(names if len(names) > most else data.figures.table.columns, 20)
            raise InputError(
                f"this takes two columns of numbers, and {data.figures.label} has {found}; "
                "choose with --column"
            )
        if len(names) > 2:
            data._refuse_doubtful(names)
        table = complete(pl.DataFrame(map(data.figures.numbers, names)))
        if table.height < rows:
            raise InputError(
                f"{data.figures.label} has {counted(table.height, 'whole row')}, and this "
                f"needs {rows} or more"
            )
        return [Sample(own.name, own.to_numpy().astype(float)) for own in table]

    def counts(self, *, whole: bool = False) -> Counts:
        """A table of counts with its rows' and columns' names. Two columns of categories are
        tallied; of a corpus, the documents of each group with a hit and without. With `whole`,
        percentages are refused."""
        table = self.figures.table
        if self.is_corpus:
            if self.by is None or "hits" not in table:
                raise ParameterError("counts from a corpus need a query and a field to go by")
            has = (
                pl.when(pl.col("hits") > 0).then(pl.lit("with a hit")).otherwise(pl.lit("without"))
            )
            return tallied(table.select(self.by, documents=has))
        return counts_in(self.figures, self.chosen, self.by, whole=whole)


def _present(column: pl.Series) -> Floats:
    """Blanks at the end only make a column shorter."""
    last = column.is_not_null().arg_true().max()
    if gaps := column[: int(last or 0)].null_count():  # type: ignore[arg-type]
        log.warning("Left out %s of %s.", counted(gaps, "missing value"), column.name)
    return column.drop_nulls().to_numpy().astype(float)
