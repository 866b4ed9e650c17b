import json
from collections import Counter

import attrs
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import linernotes as ln
from linernotes.testing import check_classifier, check_extractor
from linernotes_plugins.extractors.deep.fusion import Fusion
from linernotes_plugins.extractors.deep.head import FusionHead, Head
from linernotes_plugins.extractors.deep.vae import MfccVae

pytestmark = pytest.mark.usefixtures("torch")

QUICK = {"epochs": 1, "vae_epochs": 1, "folds": 2, "encoder_layers": 1}


def test_contracts(image_folder, speech_folder):
    check_extractor(MfccVae(epochs=2))
    check_extractor(Fusion(weights=str(image_folder), wav2vec_weights=str(speech_folder), **QUICK))


@pytest.mark.parametrize(
    ("preset", "body", "widths"),
    [
        ("cnn14-bert", "BertModel", [256, 128, 128, 128]),
        ("cnn14-roberta", "RobertaModel", [256, 128, 128, 128]),
        ("resnet50-roberta", "RobertaModel", [256, 128, 128, 256, 128]),
        ("mobilenet-xlnet", "XLNetModel", [256, 128, 128, 256, 128]),
    ],
)
def test_the_four_systems(preset, body, widths, heard, checkpoint, image_folder, speech_folder, tmp_path):
    pipeline = ln.Pipeline(preset)
    assert (pipeline.weighter.name, [o.name for o in pipeline.optimizers]) == (
        "shap-bounded",
        ["ga", "pso", "es"],
    )
    weights = checkpoint if "cnn14" in preset else image_folder
    fusion = pipeline.extractors[0].configure(weights=weights, wav2vec_weights=speech_folder, **QUICK)
    train = heard(fusion)
    encoder, columns = fusion.fit_encode(train, ln.Context())
    assert columns.shape == (12, 640 if "cnn14" in preset else 896)
    assert list(Counter(feature.family for feature in encoder.features()).values()) == widths
    assert all(feature.opaque for feature in encoder.features())
    assert type(encoder.network.readers["symbolic"].body).__name__ == body
    encoder.save(tmp_path)
    # The first clip has one chunk, and is padded only beside the others.
    assert fusion.load(tmp_path).encode(train.items[:1]) == pytest.approx(
        encoder.encode(train.items)[:1], abs=1e-4
    )


def test_the_vae_learns_a_code_that_keeps_what_varies(rows):
    random = np.random.default_rng(0)
    causes = random.normal(size=(80, 3))
    cepstra = (causes @ random.normal(size=(3, 200)))[:, None] + 0.3 * random.normal(size=(80, 4, 200))
    items = [{"chunks.cepstra": track.astype(np.float32)} for track in cepstra]
    encoder = MfccVae(latent=3).fit(rows(items[:60], [0, 1] * 30), ln.Context())
    losses = encoder.analysis["losses"]
    assert losses[-1] < 0.3 * losses[0] and encoder.analysis["rebuilt"] > 0.85
    codes = np.c_[encoder.encode(items[60:]), np.ones(20)]
    assert np.linalg.lstsq(codes, causes[60:])[1].max() < 0.2 * 20
    assert len(MfccVae(epochs=1).fit(rows(items[:2], [0, 1]), ln.Context()).features()) == 128


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlnet"])
def test_the_encoder_learns_what_only_the_order_tells(rows, kind):
    random = np.random.default_rng(0)
    centres, classes = random.normal(size=(3, 131)), np.arange(90) % 2
    orders = np.array([[0, 0, 1, 1, 2, 2], [2, 2, 1, 1, 0, 0]])[classes]
    items = [{"chunks.vectors": centres[order] + 0.05 * random.normal(size=(6, 131))} for order in orders]
    settings = {"states": [3], "folds": 1, "encoder_layers": 1, "batch_size": 8, "dropout": 0}
    fusion = Fusion(
        branches=["symbolic"], encoder=kind, epochs=15, patience=15, learning_rate=2e-3, **settings
    )
    encoder = fusion.fit(rows(items[:70], classes[:70]), ln.Context())
    assert encoder.analysis["losses"][-1] < 0.6 * encoder.analysis["losses"][0]
    assert encoder.head()(encoder.encode(items[70:])).argmax(axis=1).tolist() == classes[70:].tolist()
    backwards = [{"chunks.vectors": item["chunks.vectors"][::-1]} for item in items[70:]]
    assert encoder.head()(encoder.encode(backwards)).argmax(axis=1).tolist() == (1 - classes[70:]).tolist()


def test_training_rows_columns_promise_no_more_than_new_rows_keep(rows):
    random = np.random.default_rng(0)
    classes, x = np.arange(600) % 2, random.normal(size=(600, 140)).astype(np.float32)
    x[:, :12] += 0.4 * classes[:, None]
    items = [{"handcrafted.values": row} for row in x]
    fusion = Fusion(branches=["handcrafted"], learning_rate=1e-3, epochs=12)

    def accuracies(folds):
        encoder, own = attrs.evolve(fusion, folds=folds).fit_encode(
            rows(items[:200], classes[:200]), ln.Context()
        )
        next_stage = LogisticRegression(C=0.01).fit(own, classes[:200])
        promised = cross_val_score(next_stage, own, classes[:200]).mean()
        return promised, next_stage.score(encoder.encode(items[200:]), classes[200:])

    promised, kept = accuracies(1)
    assert promised > kept + 0.15
    promised, kept = accuracies(3)
    assert promised == pytest.approx(kept, abs=0.08) and min(promised, kept) > 0.57


@pytest.mark.parametrize("mode", ["finetune", "from_scratch"])
def test_a_trained_backbone_changes_and_is_saved(torch, mode, heard, checkpoint, tmp_path):
    weights = checkpoint if mode == "finetune" else ""
    fusion = Fusion(branches=["backbone"], backbone="cnn14", weights=str(weights), **QUICK, **{mode: True})
    train, before = heard(fusion), torch.load(checkpoint)["model"]["conv_block6.conv1.weight"]
    encoder = fusion.fit(train, ln.Context())
    moved = (encoder.network.readers["backbone"].body.conv_block6.conv1.weight - before).abs().max()
    assert 0 < moved < 1e-3 if mode == "finetune" else moved > 0.1
    checkpoint.unlink()
    encoder.save(tmp_path)
    fusion.pack(tmp_path)
    assert np.array_equal(fusion.load(tmp_path).encode(train.items[:2]), encoder.encode(train.items[:2]))


def test_no_backbone_starts_from_random_weights_unasked(heard):
    fusion = Fusion(branches=["backbone"], backbone="cnn14", finetune=True)
    with pytest.raises(ln.LinernotesError, match="CNN14 needs its pretrained weights"):
        fusion.fit(heard(fusion), ln.Context())
    with pytest.raises(ln.LinernotesError, match="stays frozen"):
        fusion.configure(backbone="embedding")


def test_a_pretrained_encoder_is_started_from_and_saved(torch, heard, tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    text = transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=30, **sizes))
    text.save_pretrained(tmp_path / "text")
    fusion = Fusion(branches=["symbolic"], encoder="bert", encoder_weights=str(tmp_path / "text"), **QUICK)
    train = heard(fusion)
    encoder = fusion.fit(train, ln.Context())
    ours, theirs = (
        m.encoder.layer[0].output.dense for m in (encoder.network.readers["symbolic"].body, text.bert)
    )
    assert 0 < (ours.weight - theirs.weight).abs().max() < 1e-3
    encoder.save(tmp_path)
    assert np.array_equal(fusion.load(tmp_path).encode(train.items), encoder.encode(train.items))
    with pytest.raises(ln.LinernotesError, match="must agree"):
        fusion.configure(encoder="xlnet").fit(train, ln.Context())

    stored = json.loads((tmp_path / "blueprint.json").read_text())
    for change in ({"layers": 10**9}, {"inner": 16_384}, {"kind": "llama"}):
        ln.save_json(tmp_path, "blueprint", stored | {"shape": stored["shape"] | change})
        with pytest.raises((ValueError, ln.ModelFileError)):
            fusion.load(tmp_path)


@pytest.mark.parametrize("branches", [["handcrafted"], ["symbolic"], ["vae", "symbolic"]])
def test_the_head_as_arrays_is_the_network_s(torch, heard, branches):
    fusion = Fusion(branches=branches, **QUICK)
    train = attrs.evolve(heard(fusion), task="multilabel")
    encoder, columns = fusion.fit_encode(train, ln.Context())
    expected = encoder.network.logits(torch.tensor(columns))[0].sigmoid().detach().numpy()
    assert encoder.head()(columns) == pytest.approx(expected, abs=1e-5)


@attrs.frozen(kw_only=True)
class WithNetwork(FusionHead):
    """The classifier behind a head in which column k, once it is unscaled, decides tag k."""

    def fit(self, train, context):
        eye, tags = np.eye(train.x.shape[1], len(train.tags)), len(train.tags)
        head = Head(train.task, np.array(train.tags), eye, np.zeros(tags), np.eye(tags), eye, np.zeros(tags))
        scaler = ln.Scaler.fit(2 * train.x + 0.5)
        reference = ln.Reference(head, slice(0, len(eye)), scaler.centre, scaler.spread)
        predictor = super().fit(attrs.evolve(train, reference=reference), context)
        assert predictor.predict_proba(train.x) == pytest.approx(reference(train.x), abs=1e-5)
        return predictor


def test_the_classifier_keeps_its_contract():
    check_classifier(WithNetwork())
    with pytest.raises(ln.LinernotesError, match="no weighter may come"):
        check_classifier(FusionHead())
