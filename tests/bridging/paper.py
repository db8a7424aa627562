"""The examples of the LLM-TH paper (appendix F and figure 1), as small KBs."""

ANTIBIOTICS = """
Rhodospirillaceae: bacterium
Listeria: bacterium
"purple bacteria": taxon
Sulfadiazine: antibiotic
"is a subclass of"(Rhodospirillaceae, "purple bacteria")
"is gram-negative"("purple bacteria")
"treats gram-negative bacteria"(Sulfadiazine)
"is a subclass of"(b, t) & "is gram-negative"(t) & "treats gram-negative bacteria"(d) ->
    "has no resistance to"(b, d) where b: bacterium, t: taxon, d: antibiotic
"has no resistance to"(b, d) -> "can be used to treat"(d, b) where b: bacterium, d: antibiotic
"can be used to treat"(d, b) -> "can be used to kill"(d, b) where b: bacterium, d: antibiotic
"can be used to kill"(d, b) -> disinfects(d, b) where b: bacterium, d: antibiotic
"""

ROADS = """
Biyabanak: town
"Ryam Frolovskiy": town
Hobart: town
Iran: country
Azerbaijan: country
Russia: country
Australia: country
town(x) -> location(x)
country(x) -> location(x)
"is located in"(Biyabanak, Iran)
"is located in"("Ryam Frolovskiy", Russia)
"is located in"(Hobart, Australia)
"shares a land border with"(Iran, Azerbaijan)
"shares a land border with"(Azerbaijan, Russia)
"shares a land border with"(a, b) -> "is connected by land to"(a, b) where a: country, b: country
"is connected by land to"(a, b) & "is connected by land to"(b, c) ->
    "is connected by land to"(a, c) where a: location, b: location, c: location
"is located in"(a, c) & "is located in"(b, d) & "is connected by land to"(c, d) ->
    "one can drive between _ and _"(a, b) where a: location, b: location, c: location, d: location
"""

RECIPES = """
first: recipe
second: recipe
souvlaki(first)
"has the ingredient"(first, catfish_fillet)
catfish(catfish_fillet)
paella(second)
"has the ingredient"(second, cuttlefish_rings)
cuttlefish(cuttlefish_rings)
mediterranean(r) & "has the ingredient"(r, i) & fish(i) -> "suits the request"(r) where r: recipe
"""


def without(kb, words):
    """The KB less the one line that has these words."""
    lines = kb.splitlines()
    [line] = [line for line in lines if words in line]
    lines.remove(line)
    return "\n".join(lines)
