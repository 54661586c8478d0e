"""Records in a Parquet file, as Hugging Face's data sets are kept."""

import json
from collections.abc import Iterator

from dureader.errors import DuReaderError, MissingExtra


def split_parquet(path: str) -> Iterator[tuple[int, str]]:
    """Each row's number, and the row as JSON text."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise MissingExtra.of(f"{path}: reading Parquet", "parquet") from None
    try:
        batches = ParquetFile(path).iter_batches(batch_size=256)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            filled = {name: value for name, value in row.items() if value is not None}
            yield number, json.dumps(filled, ensure_ascii=False, default=str)
    except pyarrow.ArrowException as error:
        raise DuReaderError(f"{path} is damaged, or no Parquet file: {error}") from None
