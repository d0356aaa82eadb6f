"""The saved form of each tab's state and layout. A missing entry gets its default."""

from dataclasses import replace
from typing import Annotated, Self

from msgspec import UNSET, Meta, UnsetType, field

from descentlab.core.dataset import Dataset
from descentlab.core.descent.config import PreprocessingConfig, RunConfig, TrainingConfig
from descentlab.core.evaluation.config import EvaluationConfig, SplitConfig
from descentlab.core.evaluation.decision_config import DecisionConfig
from descentlab.core.evaluation.model_settings import set_model_value
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.core.evaluation.summary_config import SummaryConfig
from descentlab.data.datasets.builtin import BUILTINS, load_builtin
from descentlab.data.experiments.arrangement import Arrangement, PanelCell, PanelRow
from descentlab.data.experiments.comparison_state import ComparisonState
from descentlab.data.experiments.data_pool import DataPool
from descentlab.data.experiments.descent_state import (
    MAX_PINNED_RUNS,
    DataSource,
    DescentState,
    GeneratedData,
    PaintedData,
    TableData,
    ViewConfig,
    load_iris_source,
)
from descentlab.data.experiments.experiment import MAX_SCENES, MAX_TITLE_LENGTH, Experiment, Scene
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.experiments.serialization import (
    ConfigSchema,
    FiniteFloat,
    Schema,
    Text,
    add_settings,
)
from descentlab.data.experiments.tab_layout import Camera, TabLayout
from descentlab.data.experiments.table_schemas import DatasetSchema, SelectionSchema, TableSchema
from descentlab.data.table import Table

_MAX_PANEL_COUNT = 32
# A table, an index into the `DataPool`, or the key of a built-in table.
_TableOrKey = TableSchema | int | Annotated[str, Meta(pattern=rf"\A({'|'.join(BUILTINS)})\Z")]


def _encode_table(table: Table, pool: DataPool) -> _TableOrKey:
    return table.builtin or pool.encode(table, TableSchema.encode)


def _decode_table(table: _TableOrKey, pool: DataPool) -> Table:
    return load_builtin(table) if isinstance(table, str) else pool.decode(table, Table)


class TableDataSchema(Schema, tag_field="kind", tag="from_table"):
    table: _TableOrKey
    selection: SelectionSchema

    def decode(self, pool: DataPool) -> TableData:
        return TableData(_decode_table(self.table, pool), self.selection.decode())


@add_settings(GeneratedData)
class GeneratedDataSchema(
    ConfigSchema, tag_field="kind", tag="generated", rename={"data_seed": "seed"}
):
    def decode(self, _pool: DataPool) -> GeneratedData:
        return self.decode_settings(GeneratedData())


class PaintedDataSchema(Schema, tag_field="kind", tag="painted"):
    dataset: DatasetSchema | int

    def decode(self, pool: DataPool) -> PaintedData:
        return PaintedData(pool.decode(self.dataset, Dataset))


class FunctionSchema(Schema, tag_field="kind", tag="function"):
    function: Text

    def decode(self, _pool: DataPool) -> FunctionSource:
        return FunctionSource(self.function)


_SourceSchema = TableDataSchema | GeneratedDataSchema | PaintedDataSchema | FunctionSchema


def _encode_source(source: DataSource, pool: DataPool) -> _SourceSchema:
    if isinstance(source, GeneratedData):
        return GeneratedDataSchema().encode_settings(source)
    if isinstance(source, FunctionSource):
        return FunctionSchema(source.text)
    if isinstance(source, PaintedData):
        return PaintedDataSchema(pool.encode(source.dataset, DatasetSchema.encode))
    return TableDataSchema(
        _encode_table(source.table, pool), SelectionSchema.encode(source.selection)
    )


@add_settings(PreprocessingConfig)
class PreprocessingSchema(ConfigSchema): ...


@add_settings(TrainingConfig)
class TrainingSchema(ConfigSchema): ...


@add_settings(ViewConfig)
class ViewSchema(ConfigSchema): ...


class RunSchema(Schema):
    preparation: PreprocessingSchema = field(default_factory=PreprocessingSchema)
    settings: TrainingSchema = field(default_factory=TrainingSchema)

    @classmethod
    def encode(cls, config: RunConfig) -> Self:
        preparation = PreprocessingSchema().encode_settings(config.preprocessing)
        return cls(preparation, TrainingSchema().encode_settings(config.training))

    def decode(self) -> RunConfig:
        preprocessing = self.preparation.decode_settings(PreprocessingConfig())
        return RunConfig(preprocessing, self.settings.decode_settings(TrainingConfig()))


@add_settings(DescentState)
class DescentSchema(ConfigSchema):
    source: _SourceSchema = field(
        default_factory=lambda: _encode_source(load_iris_source(), DataPool())
    )
    preparation: PreprocessingSchema = field(default_factory=PreprocessingSchema)
    settings: TrainingSchema = field(default_factory=TrainingSchema)
    pinned: Annotated[tuple[RunSchema, ...], Meta(max_length=MAX_PINNED_RUNS)] = ()
    view: ViewSchema = field(default_factory=ViewSchema)

    @classmethod
    def encode(cls, state: DescentState, pool: DataPool) -> Self:
        run = RunSchema.encode(state.run_config)
        pinned = tuple(map(RunSchema.encode, state.pinned_runs))
        view = ViewSchema().encode_settings(state.view)
        source = _encode_source(state.source, pool)
        schema = cls(source, run.preparation, run.settings, pinned, view)
        return schema.encode_settings(state)

    def decode(self, pool: DataPool) -> DescentState:
        state = DescentState(
            source=self.source.decode(pool),
            preprocessing=self.preparation.decode_settings(PreprocessingConfig()),
            training=self.settings.decode_settings(TrainingConfig()),
            pinned_runs=tuple(run.decode() for run in self.pinned),
            view=self.view.decode_settings(ViewConfig()),
        )
        return self.decode_settings(state)


@add_settings(LogRange)
class LogRangeSchema(ConfigSchema): ...


@add_settings(SearchGrid)
class GridSchema(ConfigSchema):
    costs: LogRangeSchema = field(default_factory=LogRangeSchema)
    gammas: LogRangeSchema = field(default_factory=LogRangeSchema)

    @classmethod
    def encode(cls, grid: SearchGrid) -> Self:
        costs = LogRangeSchema().encode_settings(grid.c_range)
        return cls(costs, LogRangeSchema().encode_settings(grid.gamma_range)).encode_settings(grid)

    def decode(self) -> SearchGrid:
        c_range = self.costs.decode_settings(SearchGrid().c_range)
        gamma_range = self.gammas.decode_settings(SearchGrid().gamma_range)
        return self.decode_settings(SearchGrid(c_range, gamma_range))


@add_settings(SplitConfig)
class SplitSchema(ConfigSchema): ...


@add_settings(DecisionConfig)
class DecisionSchema(ConfigSchema): ...


@add_settings(SummaryConfig)
class SummarySchema(ConfigSchema): ...


@add_settings(EvaluationConfig)
class EvaluationSchema(ConfigSchema):
    split: SplitSchema = field(default_factory=SplitSchema)
    grid: GridSchema = field(default_factory=GridSchema)
    models: tuple[Text, ...] = field(default_factory=lambda: EvaluationConfig().models)
    model_settings: dict[Text, FiniteFloat | Text | None] = field(default_factory=dict)
    decision: DecisionSchema = field(default_factory=DecisionSchema)
    summary: SummarySchema = field(default_factory=SummarySchema)

    @classmethod
    def encode(cls, config: EvaluationConfig) -> Self:
        return cls(
            SplitSchema().encode_settings(config.split),
            GridSchema.encode(config.grid),
            config.models,
            dict(config.model_values),
            DecisionSchema().encode_settings(config.decision),
            SummarySchema().encode_settings(config.summary),
        ).encode_settings(config)

    def decode(self) -> EvaluationConfig:
        config = EvaluationConfig(
            split=self.split.decode_settings(SplitConfig()),
            grid=self.grid.decode(),
            models=self.models,
            decision=self.decision.decode_settings(DecisionConfig()),
            summary=self.summary.decode_settings(SummaryConfig()),
        )
        for name, value in self.model_settings.items():
            config = set_model_value(config, name, value)
        return self.decode_settings(config)


class ComparisonSchema(Schema):
    table: _TableOrKey
    selection: SelectionSchema
    protocol: EvaluationSchema = field(default_factory=EvaluationSchema)
    focus: Text = "logistic"
    threshold: FiniteFloat | None = None
    pair: tuple[Text, Text] | None = None
    test_table: TableSchema | None = None

    @classmethod
    def encode(cls, state: ComparisonState, pool: DataPool) -> Self:
        table, selection = _encode_table(state.table, pool), SelectionSchema.encode(state.selection)
        config = EvaluationSchema.encode(state.config)
        test_table = None if state.test_table is None else TableSchema.encode(state.test_table)
        view = state.focused_model, state.threshold, state.feature_pair
        return cls(table, selection, config, *view, test_table)

    def decode(self, pool: DataPool) -> ComparisonState:
        table, selection = _decode_table(self.table, pool), self.selection.decode()
        config = self.protocol.decode()
        test_table = None if self.test_table is None else self.test_table.decode()
        view = self.focus, self.threshold, self.pair
        return ComparisonState(table, selection, config, *view, test_table)


class CameraSchema(Schema):
    azimuth: FiniteFloat
    elevation: FiniteFloat


class CellSchema(Schema):
    panel: Text
    width: int


class RowSchema(Schema):
    panels: Annotated[tuple[CellSchema, ...], Meta(max_length=_MAX_PANEL_COUNT)]
    height: int

    @classmethod
    def encode(cls, row: PanelRow) -> Self:
        return cls(tuple(CellSchema(cell.key, cell.width) for cell in row.cells), row.height)

    def decode(self) -> PanelRow:
        cells = tuple(PanelCell(cell.panel, cell.width) for cell in self.panels)
        return PanelRow(cells, self.height)


_Rows = Annotated[tuple[RowSchema, ...], Meta(max_length=_MAX_PANEL_COUNT)]


def _encode_rows(arrangement: Arrangement | None) -> _Rows:
    return tuple(map(RowSchema.encode, arrangement.rows)) if arrangement else ()


def _decode_rows(rows: _Rows) -> Arrangement | None:
    return Arrangement(tuple(row.decode() for row in rows)) if rows else None


class LayoutSchema(Schema):
    page: Text | None = None
    maximized_panels: tuple[Text, ...] = ()
    camera: CameraSchema | None = None
    rows: _Rows = ()
    presentation_rows: _Rows = ()

    @classmethod
    def encode(cls, layout: TabLayout) -> Self:
        camera = layout.camera
        saved_camera = CameraSchema(camera.azimuth, camera.elevation) if camera else None
        rows = map(_encode_rows, (layout.arrangement, layout.presentation_arrangement))
        return cls(layout.page, layout.maximized_panels, saved_camera, *rows)

    def decode(self) -> TabLayout:
        camera = Camera(self.camera.azimuth, self.camera.elevation) if self.camera else None
        arrangements = map(_decode_rows, (self.rows, self.presentation_rows))
        return TabLayout(self.page, self.maximized_panels, camera, *arrangements)


class TabsSchema(Schema):
    descent: DescentSchema | None = None
    classifiers: ComparisonSchema | None = None
    tab: Text = "descent"
    descent_layout: LayoutSchema = field(default_factory=LayoutSchema)
    classifiers_layout: LayoutSchema = field(default_factory=LayoutSchema)

    @classmethod
    def encode_tabs(cls, experiment: Experiment, pool: DataPool) -> Self:
        descent, classifiers = experiment.descent, experiment.classifiers
        return cls(
            DescentSchema.encode(descent, pool) if descent else None,
            ComparisonSchema.encode(classifiers, pool) if classifiers else None,
            experiment.tab,
            LayoutSchema.encode(experiment.descent_layout),
            LayoutSchema.encode(experiment.classifiers_layout),
        )

    def decode_tabs(self, pool: DataPool) -> Experiment:
        return Experiment(
            self.descent.decode(pool) if self.descent else None,
            self.classifiers.decode(pool) if self.classifiers else None,
            self.tab,
            self.descent_layout.decode(),
            self.classifiers_layout.decode(),
        )


class SceneSchema(Schema):
    title: Annotated[Text, Meta(max_length=MAX_TITLE_LENGTH)]
    experiment: TabsSchema


class ExperimentSchema(TabsSchema):
    """The top-level entries of a file, other than `format` and `version`."""

    scenes: Annotated[tuple[SceneSchema, ...], Meta(max_length=MAX_SCENES)] | UnsetType = UNSET

    @classmethod
    def encode(cls, experiment: Experiment) -> Self:
        pool = DataPool()
        schema = cls.encode_tabs(experiment, pool)
        scenes = tuple(
            SceneSchema(scene.title, TabsSchema.encode_tabs(scene.experiment, pool))
            for scene in experiment.scenes
        )
        schema.scenes = scenes or UNSET
        return schema

    def decode(self) -> Experiment:
        pool = DataPool()
        experiment = self.decode_tabs(pool)
        saved_scenes = () if self.scenes is UNSET else self.scenes
        scenes = (Scene(each.title, each.experiment.decode_tabs(pool)) for each in saved_scenes)
        return replace(experiment, scenes=tuple(scenes))
