"""A chart's points as the browser reads them: for each series, its first day and one value a day."""

from typing import TYPE_CHECKING, Any

from publish.dashboards.model import Card, Kind
from publish.report import units
from publish.report.reader import CHOSEN_INSTANCES, Reader, Row, sql_for

if TYPE_CHECKING:
    from numpy.typing import NDArray


def card_series(reader: Reader, card: Card) -> list[Row]:
    """Each has its `column`, its `label` if the card splits by a column, and whose it is."""
    axis, *others = card.columns
    values = {column.name: column.kind for column in others if column.name != card.by}
    return _series(reader, sql_for(card), axis.name, values, card.by, card.weight)


def database_time(reader: Reader, card: Card) -> list[Row]:
    """Each instance's time in all its queries, as the values of this card."""
    name = card.columns[-1].name
    sql = (
        f"select latest_instance_id as instance_id, dt, delta_total_time_ms as {name} "
        f"from fct_query_daily join {CHOSEN_INSTANCES} using (instance_id) where {reader.within('dt')}"
    )
    return _series(reader, sql, "dt", {name: Kind.DURATION})


def _series(
    reader: Reader,
    sql: str,
    axis: str,
    values: dict[str, Kind],
    by: str | None = None,
    weight: str | None = None,
) -> list[Row]:
    import numpy

    selected = {row["column_name"] for row in reader.rows(f"describe from ({sql})")}
    owners = {"instance": "instance_id", "query": "query_id", "label": by}
    keys = {key: column for key, column in owners.items() if column in selected}
    daily = [
        *(f'"{column}" as "{key}"' for key, column in keys.items()),
        f"cast(\"{axis}\" as date) - date '1970-01-01' as day",
        *(f"{_combined(name, kind, weight)} as value_{name}" for name, kind in values.items()),
        f'sum(cast("{weight}" as double)) as weights' if weight else "",
    ]
    # A year of a large fleet has millions of points, so they never become Python rows.
    points = reader.execute(
        f'select {", ".join(daily)} from ({sql}) where "{axis}" is not null group by all order by all'
    ).to_arrow_table()
    ends = _ends_of_series(points.select(list(keys)), len(points))
    days = points["day"].to_numpy()
    found = []
    for name, kind in values.items():
        rounded = _rounded(points[f"value_{name}"].to_numpy(), kind)
        for start, end in zip([0, *ends], ends, strict=False):
            if numpy.isnan(rounded[start:end]).all():
                continue
            series = _owner({key: points[key][start].as_py() for key in keys}, by)
            series |= {"column": name, "first": int(days[start])}
            series["values"] = _one_a_day(days[start:end], rounded[start:end])
            if weight:
                series["weights"] = _one_a_day(days[start:end], points["weights"][start:end].to_numpy())
            found.append(series)
    return found


def _ends_of_series(keys: Any, rows: int) -> list[int]:
    """Where the sorted keys change."""
    import numpy

    changes = numpy.zeros(max(rows - 1, 0), bool)
    for column in keys.columns:
        codes = column.combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
        changes |= codes[1:] != codes[:-1]
    return [*(numpy.flatnonzero(changes) + 1).tolist(), rows]


def _owner(keys: Row, by: str | None) -> Row:
    owner = {key: value for key, value in keys.items() if value is not None}
    if "label" in owner and by == "engine":
        return owner | {
            "engine": owner["label"].lower(),
            "label": units.in_words(owner["label"], Kind.ENGINE),
        }
    return owner | {"label": units.text(owner["label"])} if "label" in owner else owner


def _combined(name: str, kind: Kind, weight: str | None) -> str:
    """A day may have two rows, as when an instance is registered again. Amounts add up, and levels do not."""
    value = f'if(isfinite(cast("{name}" as double)), cast("{name}" as double), null)'
    if weight:
        return f'weighted_avg({value}, "{weight}")'
    return f"sum({value})" if kind in (Kind.COUNT, Kind.DURATION, Kind.MINUTES) else f"avg({value})"


def _rounded(values: "NDArray[Any]", kind: Kind) -> "NDArray[Any]":
    """Digits that nobody is shown would double the file. A whole count stays exact."""
    import numpy

    if kind in (Kind.UPTIME, Kind.PERCENT):
        return numpy.asarray(numpy.floor(numpy.round(values * 1000, 4)) / 1000)
    sizes = numpy.floor(numpy.log10(numpy.fmax(numpy.abs(values), 1e-12)))
    decimals = (2 if kind is Kind.LATENCY else 3) - sizes
    # A tenth has no exact form, so only whole powers of ten are used.
    up, down = 10 ** numpy.maximum(decimals, 0), 10 ** numpy.maximum(-decimals, 0)
    short = numpy.round(values * up / down) * down / up
    return numpy.where((kind is Kind.COUNT) & (values == numpy.round(values)), values, short)


def _one_a_day(days: "NDArray[Any]", values: "NDArray[Any]") -> list[float | None]:
    """None for a day without a value, which is unknown and not zero. A whole number needs no point."""
    import numpy

    spread = numpy.full(days[-1] - days[0] + 1, None, object)
    is_known = numpy.isfinite(values)
    is_whole = (values == numpy.round(values)) & (numpy.abs(values) < 2**53)
    spread[days[is_known] - days[0]] = values[is_known].tolist()
    spread[days[is_whole] - days[0]] = values[is_whole].astype(numpy.int64).tolist()
    return list(spread)
