"""Singular and plural of English nouns."""

_IRREGULAR = {
    "person": "people", "child": "children", "mouse": "mice", "goose": "geese", "foot": "feet", "tooth": "teeth",
    "ox": "oxen", "cactus": "cacti", "knife": "knives", "wife": "wives", "leaf": "leaves", "loaf": "loaves",
    "calf": "calves", "half": "halves", "wolf": "wolves", "shelf": "shelves", "bookshelf": "bookshelves",
    "scarf": "scarves", "elf": "elves", "hoof": "hooves", "tomato": "tomatoes", "potato": "potatoes",
    "mango": "mangoes", "hero": "heroes", "superhero": "superheroes", "volcano": "volcanoes", "bus": "buses",
    "lens": "lenses", "octopus": "octopuses", "walrus": "walruses", "canvas": "canvases", "ski": "skis",
    "taxi": "taxis", "kiwi": "kiwis", "bikini": "bikinis", "emu": "emus", "menu": "menus",
}  # fmt: skip
_SINGULARS = {many: one for one, many in _IRREGULAR.items()} | {"busses": "bus", "cactuses": "cactus"}
_ENDS_IN_E = {"cookie", "pie", "tie", "brownie", "hoodie", "beanie", "smoothie", "movie", "veggie", "zombie", "collie"}
_ENDS_IN_E |= {"bowtie", "necktie", "selfie", "magpie", "mustache", "moustache", "quiche", "axe"}
_NOT_MEN = {"ramen", "specimen", "abdomen"}
_SAME = {"sheep", "deer", "fish", "goldfish", "jellyfish", "moose", "food", "furniture", "luggage", "broccoli", "bread"}
_SAME |= {"water", "grass", "snow", "sand", "dirt", "mud", "dust", "smoke", "trash", "graffiti", "rice", "hair"}
# One thing, though the word ends in "s". "Glasses" are more often worn than drunk from.
_ONE_THING = {"scissors", "glasses", "sunglasses", "eyeglasses", "goggles", "jeans", "pants", "trousers", "shorts"}
_ONE_THING |= {"headphones", "clothes", "pajamas", "leggings", "binoculars", "pliers", "tongs", "lens", "canvas", "gas"}
_ONE_THING |= {"christmas", "rhinoceros", "thermos", "atlas"}


def singular(noun: str) -> str:
    """`noun` with its last word in the singular."""
    *first, last = noun.split()
    if last in _SINGULARS:
        last = _SINGULARS[last]
    elif last.endswith("men") and last not in _NOT_MEN:
        last = last[:-3] + "man"
    elif last == "glasses" and first[-1:] in (["wine"], ["beer"], ["water"], ["champagne"], ["drinking"], ["shot"]):
        last = "glass"
    elif last in _ONE_THING or len(last) < 3 or not last.endswith("s") or last.endswith(("ss", "us", "is")):
        pass
    elif last[:-1] in _ENDS_IN_E:
        last = last[:-1]
    elif last.endswith("ies"):
        last = last[:-3] + "y"
    else:
        last = last[:-2] if last.endswith(("sses", "shes", "ches", "xes")) else last[:-1]
    return " ".join([*first, last])


def plural(noun: str) -> str:
    """`noun` with its last word in the plural, or the last before "of": "glasses of milk"."""
    head, of, rest = noun.partition(" of ")
    *first, last = head.split()
    if last in _IRREGULAR:
        last = _IRREGULAR[last]
    elif last in _SAME or last in _ONE_THING:
        pass
    elif last.endswith("man") and last != "human":
        last = last[:-3] + "men"
    elif last.endswith("y") and last[-2:-1] not in "aeiou":
        last = last[:-1] + "ies"
    else:
        last += "es" if last.endswith(("s", "sh", "ch", "x")) else "s"
    return " ".join([*first, last]) + of + rest
