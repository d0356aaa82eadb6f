"""The saved form of tables, selections, painted datasets and reading options."""

import base64
import math
from dataclasses import astuple, replace
from typing import Annotated, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta

from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.dataset import MAX_CLASS_COUNT, Dataset, Feature, Task
from descentlab.data.experiments.serialization import (
    FiniteFloat,
    Schema,
    Text,
    check_field,
    convert,
)
from descentlab.data.omissions import OmissionCause, OmittedRows
from descentlab.data.read_options import ColumnRole, ReadOptions
from descentlab.data.selection.config import OPERATORS, MissingPolicy, Selection, ThresholdRule
from descentlab.data.table import ApgarScores, Column, ColumnKind, ExclusionReason, Table

_MAX_UNPACKED_ROWS = 20_000  # Longer columns are packed as Base64: printing floats is slow.
_PACKED_DTYPE = "<f8"
_Count = Annotated[int, Meta(ge=0, lt=2**31)]


def to_json(schema: Schema) -> dict[str, object]:
    """Return `schema` as strict JSON values."""
    values: dict[str, object] = msgspec.to_builtins(schema, enc_hook=_encode_numpy)
    return values


def from_json[S: Schema](value: object, schema: type[S]) -> S:
    """Invert `to_json`. Raises `InvalidEntryError`."""
    return convert(value, schema, _decode_array)


def _encode_numpy(values: FloatArray | np.generic) -> object:
    if isinstance(values, np.generic):
        return values.item()
    if len(values) > _MAX_UNPACKED_ROWS:
        return base64.b64encode(values.astype(_PACKED_DTYPE).tobytes()).decode("ascii")
    items = values.tolist()
    for row in np.flatnonzero(~np.isfinite(values)):
        items[row] = None if math.isnan(items[row]) else str(items[row])
    return items


def _decode_array(_array_type: type, value: object) -> FloatArray:
    if isinstance(value, str):
        return np.frombuffer(base64.b64decode(value, validate=True), _PACKED_DTYPE).astype(float)
    try:
        return np.array(msgspec.convert(value, list[float | Literal["inf", "-inf"] | None]), float)
    except msgspec.ValidationError as error:  # msgspec adds the column's path to a ValueError only.
        raise ValueError(error) from None


class ColumnSchema(Schema, kw_only=True):
    name: Text
    kind: ColumnKind
    left_out: ExclusionReason | None = None
    unit: Text = ""
    missing_codes: tuple[Text, ...] = ()
    labels: tuple[Text, ...] = ()
    values: FloatArray

    def __post_init__(self) -> None:
        labels = self.labels
        if self.kind is ColumnKind.NUMBER:
            check_field("labels", not labels)
            return
        if self.kind is ColumnKind.CATEGORY:
            check_field("labels", len(set(labels)) == len(labels))
        codes = self.values[~np.isnan(self.values)]
        is_label_index = (codes >= 0) & (codes < len(labels)) & (codes == codes.round())
        check_field("values", is_label_index.all())

    @classmethod
    def encode(cls, column: Column) -> Self:
        return cls(
            name=column.name,
            kind=column.kind,
            left_out=column.exclusion_reason,
            unit=column.unit,
            missing_codes=column.missing_codes,
            labels=column.labels,
            values=column.values,
        )

    def decode(self) -> Column:
        return Column(
            self.name,
            self.kind,
            self.values,
            self.labels,
            self.left_out,
            self.unit,
            self.missing_codes,
        )


class ClassCountSchema(Schema):
    name: Text
    count: _Count


class OmittedRowsSchema(Schema):
    cause: OmissionCause
    count: _Count
    column: Text = ""
    classes: tuple[ClassCountSchema, ...] = ()

    @classmethod
    def encode(cls, rows: OmittedRows) -> Self:
        classes = tuple(ClassCountSchema(*item) for item in rows.class_counts)
        return cls(rows.cause, rows.count, rows.column, classes)

    def decode(self) -> OmittedRows:
        class_counts = tuple((item.name, item.count) for item in self.classes)
        return OmittedRows(self.cause, self.count, self.column, class_counts)


class OmittedColumnSchema(Schema):
    name: Text
    reason: ExclusionReason


class TableSchema(Schema, kw_only=True):
    """A table without its source and its reading options."""

    name: Text
    simulated: bool = False
    target: Text | None = None
    builtin: None = None  # A built-in table is saved as its key instead.
    apgar: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=2)] | None = None
    has_lab_shape: bool = True
    row_numbers: list[tuple[_Count, _Count]] | None = None  # Inclusive ranges.
    omitted_rows: tuple[OmittedRowsSchema, ...] = ()
    omitted_columns: tuple[OmittedColumnSchema, ...] = ()
    columns: tuple[ColumnSchema, ...]

    def __post_init__(self) -> None:
        kinds = {column.name: column.kind for column in self.columns}
        row_counts = {len(column.values) for column in self.columns}
        check_field("columns", len(kinds) == len(self.columns) and len(row_counts) == 1)
        check_field("target", self.target is None or self.target in kinds)
        check_field("apgar", all(kinds.get(name) is ColumnKind.NUMBER for name in self.apgar or ()))
        if self.row_numbers is not None:
            starts, ends = np.reshape(self.row_numbers, (-1, 2)).T
            is_ordered = (starts > np.append(0, ends[:-1])).all() and (starts <= ends).all()
            check_field("row_numbers", is_ordered and (ends - starts + 1).sum() in row_counts)

    @classmethod
    def encode(cls, table: Table) -> Self:
        return cls(
            name=table.name,
            simulated=table.is_simulated,
            target=table.target,
            apgar=table.apgar.names if table.apgar else None,
            has_lab_shape=table.has_lab_shape,
            row_numbers=None if table.row_numbers is None else _encode_ranges(table.row_numbers),
            omitted_rows=tuple(map(OmittedRowsSchema.encode, table.omitted_rows)),
            omitted_columns=tuple(OmittedColumnSchema(*item) for item in table.omitted_columns),
            columns=tuple(map(ColumnSchema.encode, table.columns)),
        )

    def decode(self) -> Table:
        apgar = None
        if self.apgar:
            five_minutes = self.apgar[1] if len(self.apgar) == 2 else None
            apgar = ApgarScores(self.apgar[0], five_minutes, self.has_lab_shape)
        return Table(
            self.name,
            tuple(column.decode() for column in self.columns),
            is_simulated=self.simulated,
            apgar=apgar,
            target=self.target,
            row_numbers=None if self.row_numbers is None else _decode_ranges(self.row_numbers),
            omitted_rows=tuple(rows.decode() for rows in self.omitted_rows),
            omitted_columns=tuple((item.name, item.reason) for item in self.omitted_columns),
        )


def _encode_ranges(row_numbers: IntArray) -> list[tuple[int, int]]:
    """Return the first and last number of each run of consecutive `row_numbers`."""
    is_boundary = np.diff(row_numbers, prepend=-1, append=-1) != 1
    starts, ends = row_numbers[is_boundary[:-1]], row_numbers[is_boundary[1:]]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _decode_ranges(ranges: list[tuple[int, int]]) -> IntArray:
    starts, ends = np.array(ranges, np.int64).reshape(-1, 2).T
    lengths = ends - starts + 1
    offsets: IntArray = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


class RuleSchema(Schema):
    operator: str
    value: FiniteFloat

    def __post_init__(self) -> None:
        check_field("operator", self.operator in OPERATORS)

    @classmethod
    def encode(cls, rule: ThresholdRule) -> Self:
        return cls(rule.operator, rule.value)

    def decode(self) -> ThresholdRule:
        return ThresholdRule(self.operator, self.value)


class SelectionSchema(Schema, kw_only=True):
    """`prepare_dataset` validates the decoded selection against its table."""

    target: Text
    positive: RuleSchema | Text
    negative: Text | None = None
    features: tuple[Text, ...]
    missing: MissingPolicy = MissingPolicy.DROP
    group: Text | None = None
    time: Text | None = None
    is_time_requested: bool = False
    is_time_disabled: bool = False
    missing_labels: tuple[Text, ...] = ()
    is_target_guessed: bool = False
    default_rule: RuleSchema | None = None
    task: Task = Task.BINARY

    @classmethod
    def encode(cls, selection: Selection) -> Self:
        positive, default_rule = selection.positive, selection.default_rule
        return cls(
            target=selection.target,
            positive=positive if isinstance(positive, str) else RuleSchema.encode(positive),
            negative=selection.negative,
            features=selection.features,
            missing=selection.missing_policy,
            group=selection.group_column,
            time=selection.time_column,
            is_time_requested=selection.is_time_requested,
            is_time_disabled=selection.is_time_disabled,
            missing_labels=selection.missing_labels,
            is_target_guessed=selection.is_target_guessed,
            default_rule=RuleSchema.encode(default_rule) if default_rule else None,
            task=selection.task,
        )

    def decode(self) -> Selection:
        return Selection(
            target=self.target,
            positive=self.positive if isinstance(self.positive, str) else self.positive.decode(),
            negative=self.negative,
            features=self.features,
            missing_policy=self.missing,
            group_column=self.group,
            time_column=self.time,
            is_time_requested=self.is_time_requested,
            is_time_disabled=self.is_time_disabled,
            missing_labels=self.missing_labels,
            is_target_guessed=self.is_target_guessed,
            default_rule=self.default_rule.decode() if self.default_rule else None,
            task=self.task,
        )


class DatasetSchema(Schema, omit_defaults=True):
    """A painted dataset. Its first one or two features are the plotted ones."""

    features: TableSchema
    class_names: Annotated[tuple[Text, ...], Meta(max_length=MAX_CLASS_COUNT)]
    positive: list[bool] | None = None  # With two classes.
    y: list[FiniteFloat] | None = None  # Otherwise: class indices, or the values of the target.
    target: Text = "y"

    def __post_init__(self) -> None:
        columns, class_count = self.features.columns, len(self.class_names)
        key, targets = ("positive", self.positive) if class_count == 2 else ("y", self.y)
        check_field("class_names", class_count != 1)
        check_field("features", columns[0].kind is ColumnKind.NUMBER)
        check_field("features", not any(np.isinf(column.values).any() for column in columns))
        check_field(key, len(targets or ()) == len(columns[0].values) >= 2)

    @classmethod
    def encode(cls, dataset: Dataset) -> Self:
        columns = []
        for feature, values in zip(dataset.features, dataset.X.T, strict=True):
            kind = ColumnKind.CATEGORY if feature.categories else ColumnKind.NUMBER
            columns.append(Column(feature.name, kind, values, feature.categories))
        table = Table(dataset.name, tuple(columns), is_simulated=dataset.is_simulated)
        features, names = TableSchema.encode(table), dataset.class_names
        if dataset.task is Task.BINARY:
            return cls(features, names, dataset.is_positive.tolist(), target=dataset.target_name)
        return cls(features, names, y=dataset.y.tolist(), target=dataset.target_name)

    def decode(self) -> Dataset:
        table = self.features
        y = np.array(self.positive if len(self.class_names) == 2 else self.y, float)
        dataset = Dataset(
            table.name,
            np.column_stack([column.values for column in table.columns]),
            tuple(Feature(column.name, column.labels) for column in table.columns),
            y,
            self.class_names,
            table.simulated,
            target_name=self.target,
        )
        return replace(dataset, y=y.astype(np.int64)) if self.class_names else dataset


class ReadOptionsSchema(Schema):
    separator: Text | None = None
    decimal: Text | None = None
    encoding: Text | None = None
    header: _Count | None = None
    sheet: Text | None = None
    roles: tuple[tuple[Text, ColumnRole], ...] = ()
    missing_values: tuple[Text, ...] | None = None
    categorical: tuple[Text, ...] = ()
    numeric: tuple[Text, ...] = ()
    case_sensitive: bool | None = None

    @classmethod
    def encode(cls, options: ReadOptions) -> Self:
        return cls(*astuple(options))  # The fields correspond by position.

    def decode(self) -> ReadOptions:
        return ReadOptions(*msgspec.structs.astuple(self))


class LastTableSchema(Schema):
    """The preference `last_table`."""

    path: Text
    options: ReadOptionsSchema  # Only those that the user confirmed in the preview.
