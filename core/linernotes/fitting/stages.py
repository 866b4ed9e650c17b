"""Fitting a pipeline's stages, in order, on training rows."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from linernotes.base.arrays import Array, pooled
from linernotes.base.errors import LinernotesError
from linernotes.extraction.feature_set import FeatureSet
from linernotes.extraction.layout import Layout, distinct
from linernotes.fitting.acceptance import Acceptance, best_thresholds, half_widths
from linernotes.fitting.fitted import Columns, FittedPipeline
from linernotes.fitting.scaling import Scaler
from linernotes.fitting.settings import Settings
from linernotes.fitting.tuning import choose, search
from linernotes.roles.context import Context
from linernotes.roles.rows import Prepared, Reference, Rows, Table
from linernotes.roles.stages import Constructor, Weighter
from linernotes.roles.tagwise import Tagwise, best_known, learnable
from linernotes.tasks.folds import assign_parts
from linernotes.workers.runtime import Runtime


@attrs.frozen(eq=False)
class _State:
    """The fitted columns so far, and the rows as the next stage gets them."""

    columns: Columns
    train: Table
    context: Context

    def known(self) -> tuple[Table, Context]:
        """For a stage other than the classifier: as many labels as can be had without an unknown one."""
        tags, valid = best_known(self.train), self.context.valid
        return self.train.with_tags(tags), self.context.replace(
            valid=(valid and valid.with_tags(tags)) or None
        )


@attrs.define
class Memo:
    """Stages already fitted on one set of rows, for the pipelines that share them."""

    known: list[tuple[Any, Any]] = attrs.field(factory=list)

    def get(self, key: Any, compute: Callable[..., Any], *arguments: Any) -> Any:
        for other, value in self.known:
            if other == key:
                return value
        self.known.append((key, compute(*arguments)))
        return self.known[-1][1]


def fit_pipeline(
    pipeline: Settings,
    features: FeatureSet,
    labels: Rows,
    runtime: Runtime,
    *,
    validation: Array | None = None,
    fair: Array | None = None,
    memo: Memo | None = None,
    accepting: bool = True,
) -> FittedPipeline:
    """`labels`, `validation` and `fair` have a row for each track of `features`.

    `validation` marks the tracks that a `split` column sets aside, for a pipeline with a hold-out. Thresholds
    and intervals come from the `fair` ones. Without `accepting`, no fits are spent on those that only tagging
    needs.
    """
    memo, task = memo or Memo(), labels.task
    centre, spread = task.standardise(labels.y)
    y = (labels.y - centre) / spread if task.numeric else labels.y
    rows = attrs.evolve(labels, y=y, tracks=np.arange(len(y))).take(features.tracks)
    if not len(learnable(rows)):
        # Even a learned extractor has nothing to go on.
        pipeline = pipeline.replace(
            extractors=Layout(pipeline.extractors).plain,
            constructors=None,
            weighter=None,
            optimizer=None,
            validation="folds",
        )
    with threadpool_limits(runtime.cores):
        state = fit_columns(pipeline, features, rows, runtime, validation, memo)
        classifier, analysis = pipeline.classifier, dict(state.columns.analysis)
        if pipeline.optimizers:
            key = (*_key(pipeline), pipeline.weighter)
            searches = {
                each.name: memo.get((*key, each), search, each, classifier, state.train, state.context)
                for each in pipeline.optimizers
            }
            classifier, tuned = choose(classifier, searches)
            analysis |= tuned
        context = state.context.replace(classifier=classifier)
        predictor = context.fit(state.train, final=True)
        needed = bool(predictor.parts) and (accepting or not (task.exclusive or task.numeric))
        y, predicted, groups = _out_of_fold(
            predictor, state.train, context, fair if needed else np.zeros(len(y), bool)
        )
    thresholds = (
        np.full(len(centre), 0.5) if task.exclusive or task.numeric else best_thresholds(y, predicted)
    )
    chosen = task.decide(predicted, thresholds) & (not task.numeric)
    return FittedPipeline(
        columns=state.columns,
        predictor=attrs.evolve(predictor, held_out=None),
        centre=centre,
        spread=spread,
        thresholds=thresholds,
        acceptance=Acceptance.fit(task, y, predicted, chosen, groups, pipeline.precision),
        half_widths=half_widths(y, predicted) * spread * task.numeric,
        analysis=analysis | ({classifier.name: dict(predictor.analysis)} if predictor.analysis else {}),
    )


def fit_columns(
    pipeline: Settings,
    features: FeatureSet,
    rows: Rows,
    runtime: Runtime,
    validation: Array | None = None,
    memo: Memo | None = None,
) -> _State:
    """The stages up to the weighter. `rows` has the labels of each row of `features`."""
    memo, key = memo or Memo(), _key(pipeline)
    state: _State = memo.get(key[:1], _encode, pipeline, features, rows, validation, runtime)
    state = attrs.evolve(
        state, context=state.context.replace(classifier=pipeline.classifier, metric=pipeline.metric)
    )
    for count, constructor in enumerate(pipeline.constructors, 3):
        state = memo.get(key[:count], _construct, constructor, state, pipeline.scaling)
    if pipeline.weighter:
        state = memo.get((*key, pipeline.weighter), _weigh, pipeline.weighter, state)
    return state


def _key(pipeline: Settings) -> tuple[Any, ...]:
    """What the encoders depend on, then what the scorer does, then each constructor."""
    encoding = (pipeline.extractors, pipeline.segment, pipeline.scaling, pipeline.validation)
    return encoding, (pipeline.classifier, pipeline.metric), *pipeline.constructors


def _held_rows(rows: Rows, validation: Array | None, seed: int) -> Array:
    if validation is not None and validation.any():
        return validation[rows.tracks]
    groups = rows.groups if len(np.unique(rows.groups)) > 1 else rows.tracks
    return assign_parts(rows.task.strata(rows.y), groups, [70, 15], seed) == 1


def _encode(
    pipeline: Settings, found: FeatureSet, rows: Rows, validation: Array | None, runtime: Runtime
) -> _State:
    held = (
        _held_rows(rows, validation, runtime.seed)
        if pipeline.validation == "holdout"
        else np.zeros(len(rows), bool)
    )
    fitting = np.flatnonzero(~held)
    x, features, analysis, encoders = found.x, found.features, {}, []
    head: tuple[Callable[[Array], Array], slice] | None = None
    for extractor, items in zip(Layout(pipeline.extractors).learned, found.items):
        every = Prepared(**rows.labels(), items=items, paths=tuple(found.paths[i] for i in found.tracks))
        tags = best_known(rows.take(fitting))
        valid = every.take(np.flatnonzero(held)).with_tags(tags) or None
        train = attrs.evolve(every.take(fitting).with_tags(tags), valid=valid)
        encoder, own = extractor.fit_encode(train, Context(runtime=runtime))
        encoded = np.empty((len(rows), own.shape[1]), np.float32)
        encoded[learned := ~held & ~np.isnan(rows.y[:, tags]).any(axis=1)] = own
        if not learned.all():
            encoded[~learned] = encoder.encode([items[i] for i in np.flatnonzero(~learned)])
        if function := encoder.head():
            head = function, slice(x.shape[1], x.shape[1] + encoded.shape[1])
        x, features = np.hstack([x, encoded]), distinct(features + extractor.qualified(encoder.features()))
        encoders.append(encoder)
        if encoder.analysis:
            analysis[extractor.name] = dict(encoder.analysis)
    scaler = Scaler.fit(x[fitting] if held.any() else x, pipeline.scaling)
    columns = Columns(
        features=features,
        inputs=len(found.features),
        encoders=tuple(encoders),
        scaler=scaler,
        weights=np.ones(len(features)),
        analysis=analysis,
    )
    reference = head and Reference(*head, scaler.centre[head[1]], scaler.spread[head[1]])
    table = Table(
        **rows.labels(),
        x=scaler.apply(x),
        features=features,
        centre=scaler.centre,
        spread=scaler.spread,
        reference=reference,
    )
    if not held.any():
        return _State(columns, table, Context(runtime=runtime))
    return _State(
        columns, table.take(fitting), Context(runtime=runtime, valid=table.take(np.flatnonzero(held)))
    )


def _construct(constructor: Constructor, state: _State, scaling: str) -> _State:
    transform = constructor.fit(*state.known())
    features = tuple(attrs.evolve(f, family=f.family or constructor.name) for f in transform.features())
    added = transform.apply(state.train.x) if features else np.zeros((len(state.train), 0))
    if added.shape != (len(state.train), len(features)):
        raise LinernotesError(
            f"{constructor.name} declared {len(features)} columns but gave shape {added.shape}."
        )
    scaler, valid = Scaler.fit(added, scaling), state.context.valid
    train = state.train.extended(scaler.apply(added), features, scaler.centre, scaler.spread)
    if valid is not None and features:
        valid = valid.extended(scaler.apply(transform.apply(valid.x)), features, scaler.centre, scaler.spread)
    columns = attrs.evolve(
        state.columns,
        features=distinct(train.features),
        transforms=(*state.columns.transforms, (transform, scaler)),
        weights=np.ones(len(train.features)),
        analysis={**state.columns.analysis, constructor.name: dict(transform.analysis)},
    )
    return _State(columns, train, state.context.replace(valid=valid))


def _weigh(weighter: Weighter, state: _State) -> _State:
    result = weighter.fit(*state.known())
    weights = np.asarray(result.values, np.float64)
    if weights.shape != state.columns.weights.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise LinernotesError(f"{weighter.name} must give one finite weight of 0 or more for each column.")
    if not weights.any():
        raise LinernotesError(f"{weighter.name} dropped every column.")
    analysis = {**state.columns.analysis, weighter.name: dict(result.analysis)}
    valid = state.context.valid
    context = state.context.replace(valid=None if valid is None else valid.weighted(weights))
    columns = attrs.evolve(state.columns, weights=weights, analysis=analysis)
    return _State(columns, state.train.weighted(weights), context)


def _out_of_fold(
    predictor: Tagwise, train: Table, context: Context, fair: Array | None
) -> tuple[Array, Array, Array]:
    """The labels, the predictions from fits that did not see them, and the groups of the fair tracks."""
    rows = train if context.valid is None else context.valid
    usable = np.ones(len(rows), bool) if fair is None else fair[rows.tracks]
    if not usable.any():
        predicted = np.zeros(rows.y.shape)
    elif context.valid is not None:
        predicted = context.fit(train).predict_proba(rows.x)
    else:
        predicted = context.out_of_fold(train) if predictor.held_out is None else predictor.held_out
    usable &= ~np.isnan(predicted).all(axis=1)
    y, tracks = np.where(np.isnan(predicted), np.nan, rows.y)[usable], rows.tracks[usable]
    groups = rows.groups[usable][np.unique(tracks, return_index=True)[1]]
    return pooled(y, tracks), pooled(np.nan_to_num(predicted[usable]), tracks), groups
