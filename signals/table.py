"""Numeric CSV tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hexacue.signals.conventions import Array
from hexacue.signals.exceptions import InputError
from hexacue.signals.files import read_text, replacing


def read_columns(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Array]:
    """The named columns, all finite. Optional ones that the file lacks are left out."""
    header, *rows = read_text(path).split("\n")
    names = [name.strip() for name in header.split(",")]
    if missing := [name for name in required if name not in names]:
        raise InputError(f"{path} has no column {', '.join(missing)}. Its header needs {','.join(required)}.")
    wanted = [name for name in (*required, *optional) if name in names]
    if not any(rows):
        raise InputError(f"{path} has a header but no rows.")
    try:
        table = np.loadtxt(rows, delimiter=",", usecols=[names.index(name) for name in wanted], ndmin=2)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"{path}, line {row + 2}: {wanted[column]} is not finite. Mend or remove that row.")
    return dict(zip(wanted, table.T, strict=True))


def write_columns(path: Path, columns: Mapping[str, Array], decimals: int) -> None:
    with replacing(path) as file:
        table = np.column_stack(list(columns.values()))
        np.savetxt(file, table, fmt=f"%.{decimals}f", delimiter=",", header=",".join(columns), comments="")
