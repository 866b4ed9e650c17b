"""The networks' 100 tags, and how to speak of them."""

from functools import cache
from typing import NamedTuple

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.concepts.schema import NETWORKS, UNITS

# In the order of each network's outputs.
_LISTS = {
    "msd": "rock, pop, alternative, indie, electronic, female vocalists, dance, 00s, alternative rock, jazz, "
    "beautiful, metal, chillout, male vocalists, classic rock, soul, indie rock, mellow, electronica, 80s, "
    "folk, 90s, chill, instrumental, punk, oldies, blues, hard rock, ambient, acoustic, experimental, "
    "female vocalist, guitar, hip-hop, 70s, party, country, easy listening, sexy, catchy, funk, electro, "
    "heavy metal, progressive rock, 60s, rnb, indie pop, sad, house, happy",
    "mtt": "guitar, classical, slow, techno, strings, drums, electronic, rock, fast, piano, ambient, beat, "
    "violin, vocal, synth, female, indian, opera, male, singing, vocals, no vocals, harpsichord, loud, "
    "quiet, flute, woman, male vocal, no vocal, pop, soft, sitar, solo, man, classic, choir, voice, "
    "new age, dance, male voice, female vocal, beats, harp, cello, no voice, weird, country, metal, "
    "female voice, choral",
}
# Each output's network and tag.
OUTPUTS = tuple((network, tag) for network in NETWORKS for tag in _LISTS[network].split(", "))
SOURCES = {"msd": "the Million Song Dataset", "mtt": "MagnaTagATune"}
HIDDEN_FAMILY = "overall sound"


class Idea(NamedTuple):
    """What several tags say. By default its one tag is its name; `opposites` are high where it is low."""

    name: str
    high: str
    low: str
    tags: tuple[str, ...] = ()
    opposites: tuple[str, ...] = ()


SINGING = Idea(
    "vocals",
    "singing",
    "no singing to speak of",
    ("vocal", "vocals", "voice", "singing"),
    ("no vocal", "no vocals", "no voice", "instrumental"),
)
FAMILIES = {
    "instruments": (
        Idea("guitar", "guitar", "no guitar to speak of"),
        Idea("piano", "piano", "no piano to speak of"),
        Idea("drums", "drums", "no drums to speak of"),
        Idea("synth", "synthesizers", "no synthesizers to speak of"),
        Idea("strings", "strings", "no strings to speak of"),
        Idea("violin", "violin", "no violin to speak of"),
        Idea("cello", "cello", "no cello to speak of"),
        Idea("harp", "harp", "no harp to speak of"),
        Idea("harpsichord", "harpsichord", "no harpsichord to speak of"),
        Idea("flute", "flute", "no flute to speak of"),
        Idea("sitar", "sitar", "no sitar to speak of"),
        Idea("acoustic", "acoustic instruments", "little that is acoustic"),
        Idea("solo", "a solo performer", "a full ensemble"),
    ),
    "voices": (
        SINGING,
        Idea(
            "female voice",
            "a woman's voice",
            "no sign of a woman's voice",
            ("female", "woman", "female vocal", "female voice", "female vocalist", "female vocalists"),
        ),
        Idea(
            "male voice",
            "a man's voice",
            "no sign of a man's voice",
            ("male", "man", "male vocal", "male voice", "male vocalists"),
        ),
        Idea("choir", "a choir", "no sign of a choir", ("choir", "choral")),
        Idea("opera", "operatic singing", "no operatic singing"),
    ),
    "styles": (
        Idea("rock", "a rock sound", "little of rock"),
        Idea("classic rock", "a classic rock sound", "little of classic rock"),
        Idea("hard rock", "a hard rock sound", "little of hard rock"),
        Idea("progressive rock", "a progressive rock sound", "little of progressive rock"),
        Idea(
            "alternative",
            "an alternative sound",
            "little of alternative rock",
            ("alternative", "alternative rock"),
        ),
        Idea("indie", "an indie sound", "little of indie", ("indie", "indie rock", "indie pop")),
        Idea("metal", "a metal sound", "little of metal", ("metal", "heavy metal")),
        Idea("punk", "a punk sound", "little of punk"),
        Idea("pop", "a pop sound", "little of pop"),
        Idea(
            "electronic",
            "an electronic sound",
            "little that is electronic",
            ("electronic", "electronica", "electro"),
        ),
        Idea("dance", "a dance-floor sound", "little of dance music"),
        Idea("techno", "a techno sound", "little of techno"),
        Idea("house", "a house sound", "little of house"),
        Idea("ambient", "an ambient sound", "little of ambient music"),
        Idea("new age", "a new age sound", "little of new age music"),
        Idea("classical", "a classical sound", "little of classical music", ("classical", "classic")),
        Idea("jazz", "a jazz sound", "little of jazz"),
        Idea("blues", "a blues sound", "little of the blues"),
        Idea("soul", "a soul sound", "little of soul"),
        Idea("rnb", "an R&B sound", "little of R&B"),
        Idea("funk", "a funk sound", "little of funk"),
        Idea("hip-hop", "a hip-hop sound", "little of hip-hop"),
        Idea("folk", "a folk sound", "little of folk"),
        Idea("country", "a country sound", "little of country"),
        Idea("indian", "the sound of Indian music", "little of Indian music"),
        Idea("easy listening", "an easy-listening sound", "little of easy listening"),
    ),
    "moods": (
        Idea("mellow", "a mellow, relaxed feel", "little that is mellow", ("mellow", "chill", "chillout")),
        Idea("happy", "a happy mood", "little cheer"),
        Idea("sad", "a sad mood", "little sadness"),
        Idea("beautiful", "a lyrical beauty", "little that is lyrical"),
        Idea("party", "a party mood", "no party mood"),
        Idea("sexy", "a sultry mood", "little that is sultry"),
        Idea("catchy", "a catchy feel", "little that is catchy"),
        Idea(
            "experimental", "a strange, experimental feel", "a conventional feel", ("experimental", "weird")
        ),
    ),
    "feel": (
        Idea("pace", "a fast pace", "a slow pace", ("fast",), ("slow",)),
        Idea("intensity", "a loud, forceful feel", "a soft, quiet feel", ("loud",), ("quiet", "soft")),
        Idea("beat", "a strong beat", "no beat to speak of", ("beat", "beats")),
    ),
    "eras": (
        Idea("60s", "the sound of the 60s or before", "little of the 60s", ("60s", "oldies")),
        Idea("70s", "a 70s sound", "little of the 70s"),
        Idea("80s", "an 80s sound", "little of the 80s"),
        Idea("90s", "a 90s sound", "little of the 90s"),
        Idea("00s", "a 2000s sound", "little of the 2000s"),
    ),
}

VOCALS = ln.Feature(
    "vocals",
    "Vocal or instrumental: the mean logit of the tags for singing, less that of 'instrumental'",
    family="voices",
    idea=SINGING.name,
    high=SINGING.high,
    low=SINGING.low,
)


@cache
def tag_features() -> tuple[ln.Feature, ...]:
    """A feature for each of `OUTPUTS`."""
    words: dict[str, tuple[str, str, str, str]] = {}
    for family, ideas in FAMILIES.items():
        for idea in ideas:
            words |= dict.fromkeys(idea.tags or [idea.name], (family, idea.name, idea.high, idea.low))
            words |= dict.fromkeys(idea.opposites, (family, idea.name, idea.low, idea.high))
    features = []
    for network, tag in OUTPUTS:
        family, name, high, low = words[tag]
        description = f"Mean logit of the tag '{tag}', as musicnn learnt it from {SOURCES[network]}"
        column = ln.snake_case(f"{network} {tag}")
        features.append(ln.Feature(column, description, family, idea=name, high=high, low=low))
    return tuple(features)


@cache
def hidden_features() -> tuple[ln.Feature, ...]:
    """A feature for each unit of each network's last hidden layer."""
    return tuple(
        ln.Feature(
            f"{network}_unit_{unit:03}",
            f"Mean of hidden unit {unit} of the musicnn that learnt from {SOURCES[network]}",
            HIDDEN_FAMILY,
            opaque=True,
        )
        for network in NETWORKS
        for unit in range(UNITS)
    )


def vocals(logits: ln.Array) -> ln.Array:
    """The feature `VOCALS` from logits whose last axis is `OUTPUTS`."""
    sung = logits[..., np.array([tag in SINGING.tags for _, tag in OUTPUTS])].mean(axis=-1)
    return sung - logits[..., OUTPUTS.index(("msd", "instrumental"))]
