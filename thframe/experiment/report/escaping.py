"""A user's text as LaTeX, in ASCII and with the fonts that every installation has."""

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_CAPITAL_GREEK = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
)
_MATHS = {
    chr(first + offset): rf"\{name}" if len(name) > 1 else rf"\mathrm{{{name}}}"
    for first, names in ((ord("α"), _GREEK), (ord("Α"), _CAPITAL_GREEK))
    for offset, name in enumerate(names.split())
} | {
    **{"±": r"\pm", "×": r"\times", "·": r"\cdot", "−": "-", "≤": r"\leq", "≥": r"\geq"},
    **{"≈": r"\approx", "≠": r"\neq", "→": r"\rightarrow", "∞": r"\infty", "°": r"^\circ"},
    **{"¹": "^1", "²": "^2", "³": "^3"},
}
_SIGNS = (
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # they mean something after \\, ! or ?
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r'\texttt{"}'}
    | {"–": "{--}", "—": "{---}", "‘": "{`}", "’": "'", "“": "{``}", "”": "{''}"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}"}
    | {"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"}
    | {sign: f"${maths}$" for sign, maths in _MATHS.items()}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Return text that LaTeX prints as it stands. What its fonts lack is given as U+ and a code."""
    signs = "".join(map(_sign, unicodedata.normalize("NFC", text)))
    return re.sub(r"(?<!\{)(?<!\{-)-(?=-)", "-{}", signs)  # or hyphens would join into a dash


def _sign(sign: str) -> str:
    if sign in _SIGNS:
        return _SIGNS[sign]
    if sign.isspace() or sign.isascii():
        return sign if sign.isprintable() else " "
    plain = unicodedata.normalize("NFKD", sign)
    base, marks = plain[0], plain[1:]
    if base.isascii() and marks in _ACCENTS:
        return rf"\{_ACCENTS[marks]}{{{_sign(base)}}}"
    if plain != sign and all(part.isascii() or part in _SIGNS for part in plain):
        return "".join(map(_sign, plain))
    return _sign(base) if base in _MATHS else f"{{[}}U+{ord(sign):04X}{{]}}"
