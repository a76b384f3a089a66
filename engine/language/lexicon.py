"""The small closed classes of words that phrases are built with."""

from typing import TypeVar

from engine.language.steps import Relation, Side, Which

T = TypeVar("T")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(table: dict[T, str]) -> dict[tuple[str, ...], T]:
    return {tuple(phrase.split()): value for value, phrases in table.items() for phrase in phrases.split(",")}


_RELATIONS: dict[Relation, str] = {
    "on": "on, onto, on to, upon, atop, on top of, on the top of, to the top of, at the top of, to, riding, across",
    "in": "in, into, inside, inside of, within, in the middle of, in the center of, in the centre of",
    "above": "above, over",
    "below": "under, below, beneath, underneath, at the bottom of",
    "beside": """next to, beside, besides, near, near to, nearby, by, close to, closer to, alongside, at, against,
        along, at the end of, on the side of, at the side of, towards, toward""",
    "in front of": "in front of, infront of",
    "behind": "behind",
    "with": "with, wearing, holding, carrying",
}
for _side in ("left", "right"):
    _ways = [f"{to} {_side} {side} of" for to in ("to the", "on the", "at the", "") for side in ("", "side")]
    _RELATIONS["left of" if _side == "left" else "right of"] = ",".join(_ways)
RELATIONS = _phrases(_RELATIONS)
OWNED_BY = _phrases({True: "of, from, off, off of, out of"})

SIDES: dict[str, Side] = {
    **dict.fromkeys(_words("left leftmost leftwards leftward left-hand"), "left"),
    **dict.fromkeys(_words("right rightmost rightwards rightward right-hand"), "right"),
    **dict.fromkeys(_words("top topmost upper up upwards upward higher raise overhead"), "top"),
    **dict.fromkeys(_words("bottom lower down downwards downward"), "bottom"),
    **dict.fromkeys(_words("middle center centre central"), "middle"),
}
FRONT = _words("front foreground nearest closest nearer")
BACK = _words("back background distance rear farthest furthest")
RANKS: dict[str, Which] = {
    **dict.fromkeys(_words("biggest largest bigger larger tallest taller"), "largest"),
    **dict.fromkeys(_words("smallest smaller tiniest shortest shorter"), "smallest"),
    **dict.fromkeys(FRONT, "front"),
    **dict.fromkeys(BACK, "back"),
    **SIDES,
}
# Ways of picking one thing out that a Subject cannot hold.
UNRANKED = _words("first second third fourth fifth last other another next same remaining half most rest between")
EXCEPTIONS = _words("except not no without but than excluding unless if or")
REGION_GLUE = _words("on at to in into near towards toward over from the a side hand corner edge far very part and of")

PICTURE = _words("picture photo image video clip scene shot frame pic photograph footage")
BACKDROP = _words("background backdrop bg foreground surroundings scenery everything anything nothing")
EMPHASIS = _words("only just whole entire")
ARTICLES = _words("the a an this that these those my our your any some")
EVERY = _words("all both every each")
SEVERAL = _words("few several many multiple lots")
OWNERS = {"his": "person", "her": "person", "their": "person"}
PRONOUNS = _words("it them him her he she they")
POINTING = _words("this that these those selection selected marked clicked")
VAGUE = _words("one thing object item area region part what i")
PEOPLE = _words("everyone everybody crowd couple")
GROUPS = _words("pair bunch group herd flock row pile stack couple set lot")
CONTAINERS = _words("glass cup mug bowl plate bottle box bag basket vase jar can pot pan tray bucket jug pitcher")
LINKS = _words("that which who is are 's")
RESTING = _words(
    """sitting standing lying laying resting parked flying floating hanging walking perched swimming growing placed
    located"""
)
RESTING_VERBS = {"sit": "sitting", "stand": "standing", "lie": "lying", "lay": "lying", "rest": "resting"}
RESTING_VERBS |= {"fly": "flying", "float": "floating", "hang": "hanging", "walk": "walking", "swim": "swimming"}
# Colours that are as likely to mean a flavour or a thing, unless the clause speaks of colouring.
FLAVOURS = _words("chocolate cherry lemon salmon plum mustard sage rose chestnut tomato wheat snow linen orchid")
COLOURING = _words("color colour colored coloured recolor recolour paint painted repaint dye dyed tint shade hue")
MATERIALS = _words("wood glass metal steel stone marble brick concrete plastic rubber paper cardboard leather tile")
ADJECTIVE_ENDINGS = ("ed", "ful", "less", "ous")
LIGHTS = _words("the traffic street stop tail brake head ceiling night flash spot porch signal")
PAINTING = _words("recolor recolour paint repaint dye tint")
MARKS = _words("mask overlay box rectangle")
HAIR = _words("hair beard mustache moustache fur mane wig ponytail eyebrow")
WORN = _words(
    """shirt t-shirt tshirt jacket coat dress skirt sweater hoodie suit tie scarf hat cap helmet beanie crown mask glove
    shoe boot sock vest apron uniform jersey blouse top belt necklace bracelet earring collar cape costume wig bandana
    wetsuit raincoat bikini headband glasses sunglasses goggles jeans pants trousers shorts clothes clothing outfit
    pajamas sneaker leggings beret tuxedo gown robe spectacle sandal"""
)
ELSE = _words("else rest")
KEEPING = _words(
    """not no never don't dont shouldn't mustn't can't cannot doesn't didn't nothing without avoid refrain stop keep
    keeping leave leaving preserve retain spare stay remain"""
)
# Words that add no requirement to any edit, and words that add none when they open a clause.
NEUTRAL = _words(
    """a an the this that it its my our your i we you me us is are was be been being to of for so as if and then also
    please just only simply now really maybe perhaps actually quickly carefully do does would could can will should
    like want wish prefer need try go ahead see show let 's 'd 'm 'll thanks thank nice good great better edit"""
)
GREETINGS = _words("hi hello hey there ok okay cheers lot much very")
OPENERS = _words("next first lastly")
CONNECTIVES = _words(", . ; ! ? & and then also but plus so")
