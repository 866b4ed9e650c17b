"""Fitting a pipeline's stages, in order, on training rows."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from linernotes.data.folds import assign_parts
from linernotes.errors import LinernotesError
from linernotes.evaluation.metrics import best_thresholds, pooled
from linernotes.interfaces.extractor import Encoder
from linernotes.interfaces.rows import Array, Table
from linernotes.interfaces.stages import Constructor, Weighter
from linernotes.pipeline.context import Context
from linernotes.pipeline.material import Layout, Material, distinct
from linernotes.pipeline.partial import Partial, learnable, with_tags
from linernotes.pipeline.pipeline import Pipeline
from linernotes.pipeline.reference import Reference
from linernotes.pipeline.scaling import Scaler
from linernotes.pipeline.stages import Columns, Stages
from linernotes.pipeline.tuning import choose, search
from linernotes.workers.runtime import Runtime


@attrs.frozen(eq=False)
class _State:
    """The fitted columns so far, and the rows as the next stage gets them."""

    columns: Columns
    train: Table
    context: Context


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


def fit_stages(
    pipeline: Pipeline,
    rows: Material,
    runtime: Runtime,
    validation: Array | None = None,
    memo: Memo | None = None,
) -> Stages:
    """`validation` marks the rows that a `split` column sets aside, for a pipeline with a hold-out."""
    memo = memo or Memo()
    kept = learnable(rows)
    shares = rows.y.mean(axis=0)
    if not kept.any():
        columns = Columns(
            features=rows.features, inputs=rows.x.shape[1], encoders=(), scaler=Scaler.fit(rows.x),
            weights=np.ones(rows.x.shape[1]),
        )  # fmt: skip
        constant = Partial(None, kept, shares, rows.task)
        return Stages(columns=columns, predictor=constant, thresholds=np.full(len(kept), 0.5), analysis={})
    with threadpool_limits(runtime.cores):
        state = fit_columns(pipeline, with_tags(rows, kept), runtime, validation, memo)
        classifier, analysis = pipeline.classifier, dict(state.columns.analysis)
        if pipeline.optimizers:
            histories = {
                each.name: memo.get(
                    (*_key(pipeline), pipeline.weighter, each), search, each, state.train, state.context
                )
                for each in pipeline.optimizers
            }
            classifier, tuned = choose(classifier, histories)
            analysis |= tuned
        context = state.context.replace(classifier=classifier)
        predictor = context.fit(state.train, final=True)
        thresholds = np.full(len(kept), 0.5)
        if rows.task == "multilabel":
            thresholds[kept] = _thresholds(predictor, state.train, context)
    if predictor.inner and predictor.inner.analysis:
        analysis[classifier.name] = dict(predictor.inner.analysis)
    learned = kept.copy()
    learned[kept], shares[kept] = predictor.learned, predictor.shares
    whole = Partial(predictor.inner, learned, shares, rows.task)
    return Stages(columns=state.columns, predictor=whole, thresholds=thresholds, analysis=analysis)


def fit_columns(
    pipeline: Pipeline,
    rows: Material,
    runtime: Runtime,
    validation: Array | None = None,
    memo: Memo | None = None,
) -> _State:
    """The stages up to the weighter."""
    memo, key = memo or Memo(), _key(pipeline)
    state: _State = memo.get(key[:1], _encode, pipeline, rows, validation, runtime)
    context = state.context.replace(classifier=pipeline.classifier, metric=pipeline.metric)
    state = attrs.evolve(state, context=context)
    for count, constructor in enumerate(pipeline.constructors, 3):
        state = memo.get(key[:count], _construct, constructor, state, pipeline.scaling)
    if pipeline.weighter:
        state = memo.get((*key, pipeline.weighter), _weigh, pipeline.weighter, state)
    return state


def _key(pipeline: Pipeline) -> tuple[Any, ...]:
    """What the encoders depend on, then what the scorer does, then each constructor."""
    encoding = (pipeline.extractors, pipeline.segment, pipeline.scaling, pipeline.validation)
    return encoding, (pipeline.classifier, pipeline.metric), *pipeline.constructors


def _hold_out(rows: Material, validation: Array | None, seed: int) -> tuple[Material, Material]:
    if validation is None or not validation.any():
        groups = rows.groups if len(np.unique(rows.groups)) > 1 else rows.tracks
        validation = assign_parts(rows.y, groups, [70, 15], seed) == 1
    return rows.take(np.flatnonzero(~validation)), rows.take(np.flatnonzero(validation))


def _encode(pipeline: Pipeline, rows: Material, validation: Array | None, runtime: Runtime) -> _State:
    held = None
    if pipeline.validation == "holdout":
        rows, held = _hold_out(rows, validation, runtime.seed)
    x, features, analysis = rows.x, rows.features, {}
    encoders: list[Encoder] = []
    head: tuple[Callable[[Array], Array], slice] | None = None
    for position, extractor in enumerate(Layout(pipeline.extractors).learned):
        context = Context(runtime=runtime, valid_items=None if held is None else held.prepared(position))
        encoder, encoded = extractor.fit_encode(rows.prepared(position), context)
        if function := encoder.head():
            head = function, slice(x.shape[1], x.shape[1] + encoded.shape[1])
        x, features = np.hstack([x, encoded]), distinct(features + extractor.qualified(encoder.features()))
        encoders.append(encoder)
        if encoder.analysis:
            analysis[extractor.name] = dict(encoder.analysis)
    scaler = Scaler.fit(x, pipeline.scaling)
    columns = Columns(
        features=features,
        inputs=len(rows.features),
        encoders=tuple(encoders),
        scaler=scaler,
        weights=np.ones(len(features)),
        analysis=analysis,
    )
    valid = None
    if held is not None:
        valid = Table(**held.labels(), x=columns.compute(held.x, held.items)[1], features=features)
    context = Context(runtime=runtime, valid=valid, reference=head and Reference(*head, scaler))
    return _State(columns, Table(**rows.labels(), x=scaler.apply(x), features=features), context)


def _construct(constructor: Constructor, state: _State, scaling: str) -> _State:
    scalers = (state.columns.scaler, *(scaler for _, scaler in state.columns.transforms))
    transform = constructor.fit(state.train, state.context.replace(scalers=scalers))
    features = tuple(attrs.evolve(f, family=f.family or constructor.name) for f in transform.features())
    added = transform.apply(state.train.x) if features else np.zeros((len(state.train), 0))
    if added.shape != (len(state.train), len(features)):
        raise LinernotesError(
            f"{constructor.name} declared {len(features)} columns but gave shape {added.shape}."
        )
    scaler = Scaler.fit(added, scaling)
    train, valid = state.train.extended(scaler.apply(added), features), state.context.valid
    if valid is not None and features:
        valid = valid.extended(scaler.apply(transform.apply(valid.x)), features)
    columns = attrs.evolve(
        state.columns,
        features=distinct(train.features),
        transforms=(*state.columns.transforms, (transform, scaler)),
        weights=np.ones(len(train.features)),
        analysis={**state.columns.analysis, constructor.name: dict(transform.analysis)},
    )
    return _State(columns, train, state.context.replace(valid=valid))


def _weigh(weighter: Weighter, state: _State) -> _State:
    result = weighter.fit(state.train, state.context)
    weights = np.asarray(result.values, np.float64)
    if weights.shape != state.columns.weights.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise LinernotesError(f"{weighter.name} must give one finite weight of 0 or more for each column.")
    if not weights.any():
        raise LinernotesError(f"{weighter.name} dropped every column.")
    analysis = {**state.columns.analysis, weighter.name: dict(result.analysis)}
    valid = state.context.valid
    context = state.context.replace(valid=None if valid is None else valid.weighted(weights), reference=None)
    columns = attrs.evolve(state.columns, weights=weights, analysis=analysis)
    return _State(columns, state.train.weighted(weights), context)


def _thresholds(predictor: Partial, train: Table, context: Context) -> Array:
    own = predictor.inner.held_out if predictor.inner else None
    if context.valid is not None:
        rows, proba = context.valid, context.fit(train).predict_proba(context.valid.x)
    else:
        rows, proba = train, context.out_of_fold(train) if own is None else predictor.widen(own)
    scored = ~np.isnan(proba).any(axis=1)
    tracks = rows.tracks[scored]
    return best_thresholds(pooled(rows.y[scored], tracks), pooled(proba[scored], tracks))
