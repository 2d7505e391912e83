"""Text as users type it, and as it is shown to them."""

import re
import unicodedata

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
ONE_LEARNER = "One learner gives no interval over learners. Set replicates, say to 10, for one."


def normal_key(key: object) -> str:
    composed = unicodedata.normalize("NFC", str(key))  # macOS may store an accent on its own
    return composed.strip().lower().replace("-", "_").replace(" ", "_")


def normal_word(word: object) -> str:
    return normal_key(word).replace("_", "-")


def percentage(text: str) -> float | None:
    """The proportion that a text such as `85 %` stands for; None if it is no percentage.

    >>> percentage("12.8%"), percentage("12.8")
    (0.128, None)
    """
    found = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)) ?%\s*", text)
    # Shifting the decimal point gives the same float as the proportion, typed out.
    return float(f"{found[1]}e-2") if found else None


def printable(text: str) -> str:
    r"""Text with its control characters spelt out, so that a terminal or an SVG takes it as text.

    >>> printable("a\x1b[31m")
    'a\\x1b[31m'
    """
    return CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "trial"), counted(3000, "trial")
    ('1 trial', '3,000 trials')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
