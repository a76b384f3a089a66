"""A small generative grammar whose sentences come with their tags.

The grammar is data, in assets/prompts/instructions*.toml. `[words]` holds comma-separated lists, and `[rules]` holds
lists of templates in this notation:

    3* ...          the template is three times as likely as one without a weight
    (a|b|)          one of the choices, which may be empty
    {name}          a rule or a word list; {name:plural} puts its last word in the plural
    {@name}         something made up on the spot: hex, noise or quote
    [label ...]     tags the words inside: a kind (which opens a clause), a role, or "adjective"
"""

import random
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from string import ascii_lowercase

from assets import ASSETS
from engine.language.inflection import plural
from engine.language.steps import Kind
from engine.language.tags import Role
from engine.language.words import QUOTATION, split_words

_PIECE = re.compile(r"\[\w+|[\]()|]|\{[^}]+\}|[^\s\[\](){}|]+")
_MADE_UP: dict[str, Callable[[random.Random], str]] = {
    "hex": lambda rng: f"#{rng.getrandbits(24):06x}",
    "noise": lambda rng: "".join(rng.choices(ascii_lowercase, k=rng.randint(2, 9))),
    "quote": lambda rng: QUOTATION,
}


@dataclass(frozen=True)
class Token:
    text: str
    kind: Kind = Kind.NOTHING
    role: Role = Role.FRAME
    adjective: bool = False
    opens_clause: bool = False


@dataclass(frozen=True)
class _Choice:
    options: list[list["_Node"]]
    cumulative_weights: list[int] | None = None


@dataclass(frozen=True)
class _Reference:
    name: str
    plural: bool


@dataclass(frozen=True)
class _Labelled:
    label: str
    inside: _Choice


_Node = str | _Choice | _Reference | _Labelled


def _parse(pieces: Iterator[str]) -> _Choice:
    """Reads up to the bracket that closes the present group."""
    options: list[list[_Node]] = [[]]
    for piece in pieces:
        if piece in ")]":
            break
        if piece == "|":
            options.append([])
        elif piece == "(":
            options[-1].append(_parse(pieces))
        elif piece[0] == "[":
            options[-1].append(_Labelled(piece[1:], _parse(pieces)))
        elif piece[0] == "{":
            name, _, form = piece[1:-1].partition(":")
            options[-1].append(_Reference(name, form == "plural"))
        else:
            options[-1].append(piece)
    return _Choice(options)


def _rule(templates: list[str]) -> _Choice:
    weights, options = [], []
    for template in templates:
        if template.count("(") != template.count(")") or template.count("[") != template.count("]"):
            raise ValueError(f"Unbalanced brackets in the template: {template}")
        weight, star, body = template.rpartition("*")
        weights.append(int(weight) if star else 1)
        options.append([_parse(iter(_PIECE.findall(body)))])
    return _Choice([list(option) for option in options], list(accumulate(weights)))


@cache
def rules() -> dict[str, _Choice]:
    found: dict[str, _Choice] = {}
    for path in sorted((ASSETS / "prompts").glob("instructions*.toml")):
        tables = tomllib.loads(path.read_text(encoding="utf-8"))
        for name, entries in tables.get("words", {}).items():
            found[name] = _Choice([[word.text for word in split_words(entry)] for entry in entries.split(",")])
        found |= {name: _rule(templates) for name, templates in tables.get("rules", {}).items()}
    return found


def _literals(node: _Node) -> Iterator[str]:
    match node:
        case str():
            yield node
        case _Choice(options):
            yield from (word for option in options for part in option for word in _literals(part))
        case _Labelled(_, inside):
            yield from _literals(inside)


def vocabulary() -> frozenset[str]:
    """Every word that the grammar spells out."""
    return frozenset(word for rule in rules().values() for word in _literals(rule))


def _expand(node: _Node, tags: Token, rng: random.Random) -> list[Token]:
    match node:
        case str():
            return [Token(node, tags.kind, tags.role, tags.adjective)]
        case _Choice(options, weights):
            (option,) = rng.choices(options, cum_weights=weights)
            return [token for part in option for token in _expand(part, tags, rng)]
        case _Reference(name) if name.startswith("@"):
            return _expand(_MADE_UP[name[1:]](rng), tags, rng)
        case _Reference(name, in_plural):
            tokens = _expand(rules()[name], tags, rng)
            return [*tokens[:-1], replace(tokens[-1], text=plural(tokens[-1].text))] if in_plural else tokens
        case _Labelled("adjective", inside):
            return _expand(inside, replace(tags, adjective=True), rng)
        case _Labelled(label, inside) if label.upper() in Kind.__members__:
            first, *rest = _expand(inside, Token("", Kind[label.upper()]), rng)
            return [replace(first, opens_clause=True), *rest]
        case _:
            return _expand(node.inside, replace(tags, role=Role(node.label)), rng)


def sentence(rng: random.Random) -> list[Token]:
    """One instruction. Words between clauses, such as "and", count to the clause before them."""
    tokens = _expand(rules()["instruction"], Token(""), rng)
    kind = Kind.NOTHING
    for at, token in enumerate(tokens):
        if token.opens_clause:
            kind = token.kind
        elif token.kind != kind:
            tokens[at] = replace(token, kind=kind)
        if token.text == "a" and at + 1 < len(tokens) and tokens[at + 1].text[0] in "aeiou" and rng.random() < 0.9:
            tokens[at] = replace(tokens[at], text="an")
    return tokens
