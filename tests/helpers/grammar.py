"""Writing seeded random Python from templates, and trying many seeds from the command line."""

import random
import re
import sys
from collections import Counter
from typing import NamedTuple

DEEPEST_BLOCK = 3


def options(text):
    """The alternatives in a text, which has semicolons between them."""
    return [each.strip() for each in text.split(";")]


class Grammar(NamedTuple):
    """In its templates, a lone capital stands for an expression of that kind. I is an index."""

    expressions: dict[str, tuple[str, str]]
    """For each capital, its plain forms and then its compound ones."""
    statements: str
    headers: str
    """The first lines of blocks."""

    def body(self, seed, fewest, most):
        """The text of some statements, indented for a function."""
        dice = random.Random(seed)
        return "".join(line + "\n" for line in self._lines(dice, 1, dice.randint(fewest, most)))

    def _lines(self, dice, indent, count):
        margin = "    " * indent
        for _ in range(count):
            if indent < DEEPEST_BLOCK and dice.random() < 0.3:
                header = dice.choice(options(self.headers))
                yield margin + self._expanded(header, dice, 1)
                yield from self._lines(dice, indent + 1, dice.randint(1, 3))
                if header.startswith("if") and dice.random() < 0.4:
                    yield margin + "else:"
                    yield from self._lines(dice, indent + 1, 1)
            else:
                yield margin + self._expanded(dice.choice(options(self.statements)), dice, 2)

    def _expanded(self, template, dice, depth):
        def expression(match):
            plain, compound = map(options, self.expressions[match[0]])
            is_plain = depth <= 0 or dice.random() < (0.8 if match[0] == "I" else 0.35)
            return self._expanded(dice.choice(plain if is_plain else compound), dice, depth - 1)

        return re.sub(rf"\b[{''.join(self.expressions)}]\b", expression, template)


def try_seeds(verdict_of):
    """Print a tally for the command line's FIRST_SEED and COUNT. A verdict of several lines is a fault."""
    first, count = map(int, sys.argv[1:])
    tally = Counter()
    for seed in range(first, first + count):
        verdict = verdict_of(seed)
        if "\n" in verdict:
            print(f"# seed {seed}\n{verdict}", flush=True)
        tally["wrong" if "\n" in verdict else verdict] += 1
    print(dict(tally))
