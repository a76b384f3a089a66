"""What a prompt says changes, and how; and the same as an instruction for an editor. No models."""

import re
from dataclasses import dataclass

from engine.errors import UserError
from engine.language import lexicon
from engine.language.colours import colour_named
from engine.text import one_line

LONGEST_PROMPT = 1000
LONGEST_PHRASE = 200


@dataclass(frozen=True)
class Phrases:
    object: str  # "bus"
    edit: str  # "purple"


def _verbs(stems: str) -> str:
    """A pattern for every regular form."""
    forms = (f"{stem[:-1]}(?:e|es|ed|ing)" if stem[-1] == "e" else _regular(stem) for stem in stems.split())
    return f"(?:{'|'.join(forms)})"


def _regular(stem: str) -> str:
    return f"{stem}(?:e?s|{stem[-1]}?(?:ed|ing))?"


_BECOME = _verbs("turn change become transition transform morph shift fade ripen darken go get")
_VANISH = rf"(?:{_verbs('vanish disappear remove erase delete')}|{_verbs('fade go')} (?:away|out))"
_APPEAR = rf"(?:{_verbs('appear emerge materialise materialize add')}|{_verbs('fade')} in|{_verbs('show pop')} up)"
_MOVE = _verbs("move slide drive walk run roll drift glide travel swim go")
_GROW, _SHRINK = _verbs("grow expand swell enlarge"), _verbs("shrink")
_HANDLE = _verbs("move roll pass pick place put take throw drop grab push pull lift fold open close pour kick")
_OTHER = _verbs("jump fall rise fly melt bloom pop explode break sit stand")
_KNOWN_VERB = f"(?:{'|'.join((_VANISH, _APPEAR, _BECOME, _MOVE, _GROW, _SHRINK))})"
_ORDER = "make|turn|paint|colou?r|recolou?r|change|replace|remove|erase|delete|add|move|enlarge|shrink|mask|let|have"
_ARTICLE = f"(?:{'|'.join(sorted(lexicon.ARTICLES))})"
_ADVERB = r"(?:(?:is|are|will|should|slowly|gradually|quickly|suddenly|rapidly|smoothly|completely) )*"
_DIRECTION = r"(?:(?:to |towards? )?the )?(?:left|right|up|down|top|bottom)(?:wards?)?"
_PREPOSITION = "(?:from|to|into|onto|in|on|over|through|across|up|down|off|out|away)"
_FOLLOWS_VERB = f"(?:{_ARTICLE}|(?!in |on ){_PREPOSITION}|its|his|her|their)"
# With no verb that we know, the first word that looks like one.
_LIKELY_VERB = rf"(?:{_HANDLE}|{_OTHER}|\w{{3,}}ing|\w+(?:[^\Ws]s|ed)(?= {_FOLLOWS_VERB}\b|$))"
_FRAMING = rf"^(?:please |(?:{_ARTICLE} )?(?:\w+ )?(?:video|clip|cartoon|time-?lapse) (?:of|showing) )"
_NEXT_CLAUSE = r"(?:[.;!]|,? (?:and then|and|while|then)\b|,) "
_CIRCUMSTANCE = r",? (?:as|when|after|before|because|until)\b.*"


def tidy_prompt(prompt: str) -> str:
    prompt = one_line(prompt)
    if not any(character.isalpha() for character in prompt):
        raise UserError('Say what should happen, such as "the bus turns purple".')
    if len(prompt) > LONGEST_PROMPT:
        raise UserError(f"The prompt is longer than {LONGEST_PROMPT:,} characters.")
    return prompt


def phrases_of(prompt: str, object: str = "", edit: str = "") -> Phrases:
    """Those of the prompt's first change. `object` and `edit` are corrections, which stand where they are given."""
    found = _changes(tidy_prompt(prompt))[0]
    if max(len(object), len(edit)) > LONGEST_PHRASE:
        raise UserError(f"A phrase is longer than {LONGEST_PHRASE} characters.")
    return Phrases(_bare(one_line(object)) or found.object, one_line(edit) or found.edit)


def plain_instruction(prompt: str, phrases: Phrases) -> str | None:
    """For editors that do a few kinds of edit. None unless every change in the prompt is of such a kind."""
    orders = [_order(change) for change in (phrases, *_changes(prompt)[1:])]
    return " and ".join(filter(None, orders)) if all(orders) else None


def free_form_instruction(prompt: str, phrases: Phrases) -> tuple[str, list[range]]:
    """For editors that read any words, and where each phrase stands in it."""
    opening = "Show the moment after this has completely finished: "
    text = f"{opening}{prompt.rstrip('.!')}."
    if not (span_of(phrases.object, prompt) and span_of(phrases.edit, prompt)):
        text += f" {phrases.object}: {phrases.edit}."
    spans = [span_of(phrase, text, len(opening)) for phrase in (phrases.object, phrases.edit)]
    return f"{text} Keep the viewpoint and everything else as they are.", spans


def span_of(phrase: str, text: str, start: int = 0) -> range:
    """The characters of its first whole occurrence. Empty if there is none."""
    found = re.compile(rf"(?<!\w){re.escape(phrase.rstrip('.!'))}(?!\w)", re.IGNORECASE).search(text, start)
    return range(*found.span()) if found else range(0)


def _changes(prompt: str) -> list[Phrases]:
    """One for each clause that has a verb of its own."""
    text = re.sub(_FRAMING, "", prompt, flags=re.IGNORECASE).rstrip(".! ")
    clauses, start = [], 0
    joins = list(re.finditer(_NEXT_CLAUSE, text, re.IGNORECASE))
    for join, end in zip(joins, [*(later.start() for later in joins[1:]), len(text)], strict=False):
        if _has_verb(text[start : join.start()]) and _has_verb(text[join.end() : end]):
            clauses.append(text[start : join.start()])
            start = join.end()
    changes: list[Phrases] = []
    for clause in [*clauses, text[start:]]:
        clause = re.sub(_CIRCUMSTANCE, "", clause, flags=re.IGNORECASE)
        changes.append(_change(clause, changes[-1].object if changes else ""))
    return changes


def _has_verb(words: str) -> bool:
    return bool(re.search(rf"^(?:{_ORDER}) |\b(?:{_KNOWN_VERB}|{_LIKELY_VERB})\b", words, re.IGNORECASE))


def _change(clause: str, earlier: str) -> Phrases:
    if order := _match(rf"({_ORDER}) ({_ARTICLE} .+|it .+)", clause):
        thing, edit = _ordered(*order.groups())
    elif earlier and (said := _match(rf"(?:it |they )?{_ADVERB}({_KNOWN_VERB}\b.*)", clause)):
        thing, edit = earlier, _outcome(said[1])
    else:
        thing, edit = _described(clause)
    return Phrases(earlier if earlier and thing.lower() in lexicon.PRONOUNS else _bare(thing), edit)


def _described(clause: str) -> tuple[str, str]:
    """As in "the bus turns purple"."""
    for verb in (_KNOWN_VERB, _LIKELY_VERB):
        for said in re.finditer(rf" {_ADVERB}(?=({verb}\b.*))", clause, re.IGNORECASE):
            subject = clause[: said.start()]
            if subject.rpartition(" ")[2].lower() not in lexicon.ARTICLES:
                # In "a hand puts a cup on the table" it is the cup that ends up elsewhere.
                handled = _match(rf"{_HANDLE}(?: up| down)? ({_ARTICLE} .+?)(?: {_PREPOSITION}\b.*)?", said[1])
                return handled[1] if handled else subject, _outcome(said[1])
    return clause, clause


def _ordered(verb: str, rest: str) -> tuple[str, str]:
    """As in "make the bus purple"."""
    if _match(f"{_VANISH}|{_APPEAR}|{_GROW}|{_SHRINK}", verb):
        return rest, verb
    if parts := _match(r"(.+?) (?:from .+ )?(?:to|into|with) (.+)", rest):
        return parts[1], parts[2]
    words = rest.split()
    for cut in range(1 if words[0].lower() == "it" else 2, len(words)):
        ending = " ".join(words[cut:])
        if _colour(ending.removeprefix("in ")) or _match(rf"{_DIRECTION}|{_KNOWN_VERB}\b.*", ending):
            return " ".join(words[:cut]), _outcome(ending)
    return (rest, verb) if len(words) < 3 else (" ".join(words[:-1]), words[-1])


def _outcome(predicate: str) -> str:
    """How things end: "purple", of "changes from white to purple". Any other kind of change keeps its verb."""
    if _match(rf"(?:{_VANISH}|{_APPEAR})\b.*|\w+ (?:from .+ )?{_DIRECTION}", predicate):
        return predicate
    if ends := _match(rf"{_BECOME} (?:(?:its )?colou?r )?(?:from .+? (?:in)?to |(?:in)?to )?(.+)", predicate):
        return ends[1]
    return predicate


def _order(change: Phrases) -> str | None:
    thing, edit = f"the {change.object}", change.edit
    outcome = _outcome(edit)
    if colour := _colour(outcome):
        return f"make {thing} {colour}"
    if _match(rf"{_VANISH}(?: (?:completely|slowly|gradually|from (?:view|sight|the \w+)))?", edit):
        return f"remove {thing}"
    if appears := _match(rf"{_APPEAR}( .+)?", edit):
        return f"add a {change.object}{appears[1] or ''}"
    if moves := _match(rf"(?:{_MOVE} )?(?:from .+ (?=to ))?((?:slightly |far )?{_DIRECTION})", edit):
        return f"move {thing} {'to ' * moves[1].lower().startswith('the ')}{moves[1]}"
    if _match(rf"{_GROW}|(?:{_GROW} )?(?:bigger|larger)", outcome):
        return f"make {thing} bigger"
    if _match(rf"{_SHRINK}|(?:{_GROW} )?smaller", outcome):
        return f"make {thing} smaller"
    return f"replace {thing} with {outcome}" if _match(r"an?(?: [\w-]+){1,3}", outcome) else None


def _colour(words: str) -> str | None:
    colour = colour_named(words)
    return colour.name if colour else None


def _bare(thing: str) -> str:
    return re.sub(r"^(?:the|an?) ", "", thing, flags=re.IGNORECASE)


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE)
