"""The default features on Emotify: how far altering a recording moves them, and what clips are worth."""

import numpy as np
import pandas as pd
import soxr
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linernotes as ln
from common import parser, print_table
from extraction import NAMES
from linernotes.extraction.analysis import analyse

EXTRACTORS = tuple(ln.installed().get("extractor", name) for name in NAMES)
FEATURES = [f"{each.name}.{feature.name}" for each in EXTRACTORS for feature in each.features()]
CLIP_SECONDS = (10, 5, 2, 1)
RESPLITS = 10


def resampled(target):
    return lambda samples, rate: (soxr.resample(samples, rate, target), target)


ALTERATIONS = {
    "20 dB softer": lambda samples, rate: (samples / 10, rate),
    "20 dB softer, in 16 bits": lambda samples, rate: (np.round(samples * 3276.7) / 32767, rate),
    "Silence before and after": lambda samples, rate: (np.pad(samples, 100_003), rate),
    **{f"Sampled at {rate:,} Hz": resampled(rate) for rate in (48_000, 22_050, 16_000, 11_025, 8000)},
}


def vector(samples, rate):
    outputs = analyse(ln.Audio(samples, rate), EXTRACTORS, None).outputs
    return np.concatenate([items[0]["values"] for items in outputs])


def versions(path, altered):
    audio = ln.Audio.load(path)
    slow = audio.at(EXTRACTORS[0].sample_rate)
    samples, rate = slow.samples, slow.sample_rate
    result = {30: vector(samples, rate)}
    result |= {each: vector(samples[len(samples) // 2 :][: each * rate], rate) for each in CLIP_SECONDS}
    if altered:
        result |= {
            name: vector(*alter(audio.samples, audio.sample_rate)) for name, alter in ALTERATIONS.items()
        }
    audio.release()
    return result


def stability_rows(tracks):
    spread = np.std([each[30] for each in tracks], axis=0)
    for name in ALTERATIONS:
        moved = np.mean([np.abs(each[name] - each[30]) for each in tracks if name in each], axis=0) / spread
        yield name, float(moved.mean()), float(moved.max()), f"`{FEATURES[moved.argmax()]}`"


def scores(labels, train, test):
    """Genre accuracy and mood ROC-AUC of one fixed model, as means over folds that keep artists apart."""
    genres = pd.get_dummies(labels.genre).to_numpy()
    moods = labels.moods.str.get_dummies(";").to_numpy()
    tags, count, results = np.hstack([genres, moods]), genres.shape[1], []
    model = make_pipeline(StandardScaler(), KernelRidge(alpha=0.5, kernel="rbf", gamma=0.5 / len(FEATURES)))
    for seed in range(RESPLITS):
        for seen, held in GroupKFold(5, shuffle=True, random_state=seed).split(train, groups=labels.artist):
            # Centred, because the model has no intercept.
            guess = model.fit(train[seen], tags[seen] - tags[seen].mean(axis=0)).predict(test[held])
            both = moods[held].std(axis=0) > 0
            accuracy = np.mean(guess[:, :count].argmax(axis=1) == genres[held].argmax(axis=1))
            results.append((accuracy, roc_auc_score(moods[held][:, both], guess[:, count:][:, both])))
    return np.mean(results, axis=0).tolist()


def clip_rows(labels, tracks):
    whole = np.array([each[30] for each in tracks])
    for seconds in (30, *CLIP_SECONDS):
        clips = np.array([each[seconds] for each in tracks])
        shift = np.abs(clips.mean(axis=0) - whole.mean(axis=0)) / whole.std(axis=0)
        yield seconds, float(shift.mean()), *scores(labels, clips, clips), *scores(labels, whole, clips)


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data / "emotify"
    table = pd.read_csv(folder / "labels.csv")
    heard = [versions(folder / path, altered=k % 20 == 0) for k, path in enumerate(table.path)]
    print_table(("Alteration", "Mean shift", "Largest shift", "Which"), stability_rows(heard))
    columns = [f"{metric}, trained on {side}" for side in ("clips", "30 s") for metric in ("Genre", "Mood")]
    print_table(("Seconds", "Bias", *columns), clip_rows(table, heard))
