"""Tables in memory, as Polars frames."""

from typing import Any

import polars as pl
lazy import pandas as pd

from sepsis_dice.errors import InputError
from sepsis_dice.files.names import distinct_names


def to_polars(frame: Any) -> pl.DataFrame:
    """A pandas, polars or pyarrow table, or a dict of columns."""
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    is_pandas = any(kind.__module__.startswith("pandas") for kind in type(frame).__mro__)
    is_arrow = hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema")
    if not (isinstance(frame, dict) or is_arrow or (is_pandas and hasattr(frame, "columns"))):
        raise InputError(f"Expected a pandas, polars or pyarrow table, not {type(frame).__name__}.")
    try:
        return _from_pandas(frame) if is_pandas else pl.DataFrame(frame, strict=False)
    except InputError:
        raise
    except (pl.exceptions.PolarsError, TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"Cannot read the table: {str(error).splitlines()[0]}.") from None


def _from_pandas(frame: Any) -> pl.DataFrame:
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    names = distinct_names([str(name) for name in frame.columns])
    return pl.DataFrame({name: _series(frame.iloc[:, place]) for place, name in enumerate(names)})


def _series(values: Any) -> pl.Series:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        # Categories are labels, even where they are numbers.
        return pl.Series(values.astype(object).astype("string")).cast(pl.Categorical)
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    # An object column may mix numbers and text, which Arrow cannot hold.
    return pl.Series(values.astype("string") if values.dtype.kind in "OSc" else values)
