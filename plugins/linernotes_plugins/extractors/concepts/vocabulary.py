"""The networks' 100 tags, and how to speak of them."""

import math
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
    """What several tags say. By default its one tag is its name; `opposites` are high where it is low.

    It is `heard` from that probability on. The networks' are low: a plain voice gets about 0.1.
    """

    name: str
    high: str
    low: str
    tags: tuple[str, ...] = ()
    opposites: tuple[str, ...] = ()
    heard: float = 0.1


SINGING = Idea(
    "vocals",
    "singing",
    "no singing",
    ("vocal", "vocals", "voice", "singing"),
    ("no vocal", "no vocals", "no voice", "instrumental"),
    heard=0.07,
)
FAMILIES = {
    "instruments": (
        Idea("guitar", "guitar", "no guitar to speak of", heard=0.2),
        Idea("piano", "piano", "no piano to speak of", heard=0.15),
        Idea("drums", "drums", "no drums to speak of", heard=0.12),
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
        Idea("rock", "a rock sound", "little that sounds like rock"),
        Idea("classic rock", "a classic rock sound", "little that sounds like classic rock"),
        Idea("hard rock", "a hard rock sound", "little that sounds like hard rock"),
        Idea("progressive rock", "a progressive rock sound", "little that sounds like progressive rock"),
        Idea(
            "alternative",
            "an alternative sound",
            "little that sounds like alternative rock",
            ("alternative", "alternative rock"),
        ),
        Idea(
            "indie", "an indie sound", "little that sounds like indie", ("indie", "indie rock", "indie pop")
        ),
        Idea("metal", "a metal sound", "little that sounds like metal", ("metal", "heavy metal")),
        Idea("punk", "a punk sound", "little that sounds like punk"),
        Idea("pop", "a pop sound", "little that sounds like pop"),
        Idea(
            "electronic",
            "an electronic sound",
            "little that is electronic",
            ("electronic", "electronica", "electro"),
        ),
        Idea("dance", "a dance-floor sound", "little that sounds like dance music"),
        Idea("techno", "a techno sound", "little that sounds like techno"),
        Idea("house", "a house sound", "little that sounds like house"),
        Idea("ambient", "an ambient sound", "little that sounds like ambient music"),
        Idea("new age", "a new age sound", "little that sounds like new age music"),
        Idea(
            "classical",
            "a classical sound",
            "little that sounds like classical music",
            ("classical", "classic"),
        ),
        Idea("jazz", "a jazz sound", "little that sounds like jazz"),
        Idea("blues", "a blues sound", "little that sounds like the blues"),
        Idea("soul", "a soul sound", "little that sounds like soul"),
        Idea("rnb", "an R&B sound", "little that sounds like R&B"),
        Idea("funk", "a funk sound", "little that sounds like funk"),
        Idea("hip-hop", "a hip-hop sound", "little that sounds like hip-hop"),
        Idea("folk", "a folk sound", "little that sounds like folk"),
        Idea("country", "a country sound", "little that sounds like country"),
        Idea("indian", "the sound of Indian music", "little that sounds like Indian music"),
        Idea("easy listening", "an easy-listening sound", "little that sounds like easy listening"),
    ),
    "moods": (
        Idea(
            "mellow",
            "a mellow, relaxed feel",
            "little that is mellow",
            ("mellow", "chill", "chillout"),
            heard=0.05,
        ),
        Idea("happy", "a happy mood", "little cheer", heard=0.007),
        Idea("sad", "a sad mood", "little sadness", heard=0.012),
        Idea("beautiful", "a lyrical beauty", "little that is lyrical", heard=0.03),
        Idea("party", "a party mood", "no party mood", heard=0.015),
        Idea("sexy", "a sultry mood", "little that is sultry", heard=0.01),
        Idea("catchy", "a catchy feel", "little that is catchy", heard=0.008),
        Idea(
            "experimental", "a strange, experimental feel", "a conventional feel", ("experimental", "weird")
        ),
    ),
    "feel": (
        Idea("tempo", "a fast tempo", "a slow tempo", ("fast",), ("slow",), heard=0.15),
        Idea(
            "intensity",
            "a loud, forceful feel",
            "a soft, quiet feel",
            ("loud",),
            ("quiet", "soft"),
            heard=0.05,
        ),
        Idea("beat", "a strong beat", "no beat to speak of", ("beat", "beats")),
    ),
    "eras": (
        Idea("60s", "the sound of the 60s or before", "little that sounds like the 60s", ("60s", "oldies")),
        Idea("70s", "a 70s sound", "little that sounds like the 70s"),
        Idea("80s", "an 80s sound", "little that sounds like the 80s"),
        Idea("90s", "a 90s sound", "little that sounds like the 90s"),
        Idea("00s", "a 2000s sound", "little that sounds like the 2000s"),
    ),
}
# What makes one reason together, so that "singing" and "a man's voice" are never two. The signal extractors
# add their own features to "drums", "beat" and "tempo".
JOINED = {
    "strings": ("violin", "cello"),
    **{
        name: tuple(idea.name for idea in FAMILIES[family])
        for name, family in (("vocals", "voices"), ("style", "styles"), ("mood", "moods"), ("era", "eras"))
    },
}
SALIENCE = {"instruments": 3, "voices": 3, "feel": 3, "moods": 1.5, "styles": 1, "eras": 1}
VERDICTS = ("styles", "eras")
# A tag is absent under this share of the probability at which it is heard.
ABSENT = 0.2
# Lacking one of these is no claim to the opposite: what is not fast need not be slow.
ONE_SIDED = ("tempo", "intensity", "female voice", "male voice", "experimental")
# A logit under any that the networks give.
NEVER = -1000.0

VOCALS = ln.Feature(
    "vocals",
    "Vocal or instrumental: the mean logit of the tags for singing, less that of 'instrumental'",
    family="voices",
    idea=SINGING.name,
    high=SINGING.high,
    low=SINGING.low,
    salience=SALIENCE["voices"],
)


@cache
def tag_features() -> tuple[ln.Feature, ...]:
    """A feature for each of `OUTPUTS`."""
    meanings = {
        tag: (family, idea)
        for family, ideas in FAMILIES.items()
        for idea in ideas
        for tag in (*(idea.tags or [idea.name]), *idea.opposites)
    }
    return tuple(_feature(network, tag, *meanings[tag]) for network, tag in OUTPUTS)


def _feature(network: str, tag: str, family: str, idea: Idea) -> ln.Feature:
    opposite = tag in idea.opposites
    absent, heard = (math.log(p / (1 - p)) for p in (idea.heard * ABSENT, idea.heard))
    return ln.Feature(
        ln.snake_case(f"{network} {tag}"),
        f"Mean logit of the tag '{tag}', as musicnn learnt it from {SOURCES[network]}",
        family,
        idea=next((name for name, parts in JOINED.items() if idea.name in parts), idea.name),
        high=idea.low if opposite else idea.high,
        low=idea.high if opposite else idea.low,
        neutral=(NEVER if opposite or idea.name in ONE_SIDED else absent, heard),
        salience=SALIENCE[family],
        verdict=family in VERDICTS,
    )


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
