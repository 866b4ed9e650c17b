"""Who a credit names, and which song a file is a piece of."""

import os
import re
import unicodedata
from functools import lru_cache

from linernotes.audio.files import has_audio_suffix
from linernotes.data.labels import folded, not_known

# What rippers and players write where no one artist, or no album, is known. As `name_key` spells it.
NOBODY = re.compile(
    r"(various|unknown|no|untitled)(artists?|album|performers?)?(\d{6,}[ap]?m?)?|va|none|null|nan|anon(ymous)?"
    r"|(artist|album)unknown|verschiedene(interpreten)?|diverse|unbekannt(erinterpret|erkunstler|esalbum)?"
    r"|artistes(divers|varies)|(artiste|album)inconnu|variosartistas|(artista|album)desconocido|artistivari"
)
# "Count Basie and his Orchestra" shares no one with "Duke Ellington and his Orchestra".
BACKING = re.compile(
    r"(his|her|their|su|son|sein|seine|ihr) .*|(the )?(friends|sons|co|company|band|orchestra|choir|chorus"
    r"|ensemble|trio|quartet|quintet|strings|guests|others|more|jr|sr|ii|iii|inc|ltd)\.?"
)
BETWEEN = re.compile(
    r"\s*(?:[;,、&+×|()\[\]]|(?<=\w{3})/|\s/\s?|(?:(?<=[\s(\[])|^)(?:feat|ft|vs|pres)(?:\.|\s)"
    r"|(?<=[\s(\[])(?:featuring|with|and|und|et|x|versus|meets|presents|w/|f/)\s)\s*"
)
PIECE = re.compile(
    r"(?P<song>.+?)(?:[\s._,(\[-]+(?:part|pt|piece|seg|segment|chunk|slice|excerpt)[\s._-]*\d+[)\]]?"
    r"|(?P<dotted>\.(?:0|[1-9]\d{0,2}))|(?<=\d{3})\.\d{1,3})"
)
# Before a number, these make a title or a count, and no piece.
COUNTED = re.compile(
    r"(.*[\W_])?(no|nr|op|vol|bwv|kv?)|track|audio|clip|file|sample|take|untitled|[\W\d_]{0,3}"
)


@lru_cache(2**16)
def name_key(name: str) -> str:
    """A name without its case, accents, punctuation, "the" and "and"; empty if it names nobody."""
    text = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", folded(name)))
    text = text.translate(str.maketrans("øłđı$", "oldis"))
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
    key = "".join(word for word in words if word not in ("the", "and")) or text
    return "" if not_known(name) or NOBODY.fullmatch(key) else key


@lru_cache(2**16)
def credited(credit: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The keys of a credit's main artist, and those of the others that it names."""
    if not (whole := name_key(credit)):
        return (), ()
    text = folded(credit)
    parts = [part for part in BETWEEN.split(text) if re.search(r"[^\W\d]", part)]
    keys = [
        key for part in parts if not BACKING.fullmatch(part) and part != "the" and (key := name_key(part))
    ]
    last, comma, first = text.partition(",")
    if comma and len(parts) == 2 and len(last.split()) == 1:
        # "Davis, Miles" may be one person or two, so the second name counts only where it stands alone.
        return (whole, name_key(f"{first} {last}"), *keys[:1]), tuple(f"?{key}" for key in keys[1:])
    return (whole, *keys[:1]), tuple(keys[1:])


def credit_keys(credit: str) -> set[str]:
    """The keys of everyone whom a credit surely names."""
    return {key for keys in credited(credit) for key in keys if not key.startswith("?")}


def song_of(name: str) -> tuple[str, bool]:
    """The song that a file is a piece of, if any; and whether only a dot and a number say so."""
    folder, _, file = folded(name).replace("\\", "/").rpartition("/")
    found = PIECE.fullmatch(os.path.splitext(file)[0] if has_audio_suffix(file) else file)
    if not found or COUNTED.fullmatch(found["song"]):
        return "", False
    return f"{folder}/{found['song']}".lstrip("/"), bool(found["dotted"]) and not found["song"][-1].isdigit()
