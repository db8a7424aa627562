"""Bytes to text, for every file that Whyso reads."""

import math
import re

from whyso.errors import WhysoError

# The first that fits is taken: by plausibility alone, UTF-8 logic symbols pass for Windows-1252.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_WORD_BEYOND_ASCII = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")


def decode(raw: bytes, source: str) -> str:
    """Read UTF-8, UTF-16 or UTF-32 with a byte-order mark, or Windows-1252. Line ends are left as they are.

    No file says that it is Windows-1252, so that reading is logged with words by which to check it.
    """
    # Imported here: a question whose files are all in the cache decodes nothing, and starts 15 ms sooner.
    import logging

    from charset_normalizer import from_bytes

    readings = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    reading = min(readings, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if reading is None or "\0" in str(reading):
        raise WhysoError(f'{source}: this is not text in a known encoding. Save it as UTF-8 (in Excel, "CSV UTF-8").')
    text = str(reading)
    if reading.encoding == "cp1252":
        words = list(dict.fromkeys(_WORD_BEYOND_ASCII.findall(text)))[:5]
        logging.getLogger(__name__).warning(
            "%s is not UTF-8 and was read as Windows-1252. If %s looks wrong, save it as UTF-8.",
            source,
            ", ".join(map(repr, words)),
        )
    return text
