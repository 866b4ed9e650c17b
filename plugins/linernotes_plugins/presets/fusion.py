"""The SHAP-guided optimisation paper's four systems, and their network alone."""

import linernotes as ln

NARROW = ["backbone", "handcrafted", "vae", "symbolic"]
WIDE = ["backbone", "handcrafted", "vae", "wav2vec", "symbolic"]


def _system(backbone: str, encoder: str, branches: list[str], parts: str) -> ln.Preset:
    fusion = {"backbone": backbone, "encoder": encoder, "branches": branches}
    return ln.Preset(
        f"{backbone}-{encoder}",
        f"{parts} fused with handcrafted features and an MFCC-VAE, then SHAP weighting and a tuned MLP",
        {"base": "shap-paper", "extractors": ["fusion"], "fusion": fusion},
    )


PRESETS = (
    _system("cnn14", "bert", NARROW, "CNN14 and BERT"),
    _system("cnn14", "roberta", NARROW, "CNN14 and RoBERTa"),
    _system("resnet50", "roberta", WIDE, "ResNet50, wav2vec 2.0 and RoBERTa"),
    _system("mobilenet", "xlnet", WIDE, "MobileNetV3, wav2vec 2.0 and XLNet"),
    ln.Preset(
        "fusion",
        "The fusion network of resnet50-roberta, tagging with its own head",
        {"extractors": ["fusion"], "classifier": "fusion-head"},
    ),
)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for preset in PRESETS:
        registry.add(preset)
