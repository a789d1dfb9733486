"""PCRE's syntax, as CQP and `grep -P` read it with Unicode on, put into that of our two engines.

Polars's engine takes linear time, and the `regex` module has look-around and back-references. Each
gives some of PCRE's signs another meaning. So nothing is left to them: flags are applied here, and
every class and literal is spelt out in a form that both read alike. See pcre2pattern(3).
"""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

_HORIZONTAL, _VERTICAL = r"\t\p{Zs}\u180e", r"\n-\r\x85\u2028\u2029"
_SPACE = _HORIZONTAL + _VERTICAL
_WORD = r"\p{L}\p{N}\p{M}\p{Pc}\u200c\u200d"
"""Wider than PCRE's, which lacks the vowel signs of Hindi and the joiners of Persian."""
_GRAPH = r"[^\p{Z}\p{Cc}\p{Cn}\p{Co}\u061c\u180e\u2066-\u2069]"
_POSIX = {  # with Unicode, and under the flag `a`
    "alnum": (r"\p{L}\p{N}", "0-9A-Za-z"),
    "alpha": (r"\p{L}", "A-Za-z"),
    "ascii": (r"\x00-\x7f", r"\x00-\x7f"),
    "blank": (_HORIZONTAL, r"\t\x20"),
    "cntrl": (r"\p{Cc}", r"\x00-\x1f\x7f"),
    "digit": (r"\p{Nd}", "0-9"),
    "graph": (_GRAPH, r"\x21-\x7e"),
    "lower": (r"\p{Ll}", "a-z"),
    "print": (_GRAPH + r"\p{Zs}\u180e", r"\x20-\x7e"),
    "punct": (r"\p{P}\x24\x2b\x3c-\x3e\x5e\x60\x7c\x7e", r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e"),
    "space": (_SPACE, r"\t-\r\x20"),
    "upper": (r"\p{Lu}", "A-Z"),
    "word": (_WORD, "0-9A-Za-z_"),
    "xdigit": (r"0-9A-Fa-f\uff10-\uff19\uff21-\uff26\uff41-\uff46", "0-9A-Fa-f"),
}
_CASED = r"\p{Lu}\p{Ll}\p{Lt}"
_PROPERTIES = {
    **{"any": r"\x00-\U0010ffff", "l&": _CASED, "lc": _CASED, "xan": r"\p{L}\p{N}"},
    **{"xps": _SPACE, "xsp": _SPACE, "xwd": _WORD},
}
_SHORTHANDS = {"d": "digit", "s": "space", "w": "word"}
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_ANY = r"[\x00-\U0010ffff]"

_ENDS_IN_BREAK = r"\n\z"
_DISPUTED_LETTERS = r"[\p{No}[\p{So}&&\p{Alphabetic}]]"
_QUANTIFIER = r"[*+?]|\{[ \t]*(?=,?[ \t]*[0-9])([0-9]*)[ \t]*(?:(,)[ \t]*([0-9]*)[ \t]*)?\}"
_CHARACTER_CODE = (
    r"\\(?:[xuU]\{\s*([0-9a-fA-F]+)\s*\}|N\{U\+([0-9a-fA-F]+)\}|x([0-9a-fA-F]{1,2})"
    r"|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8}))"
)
_SET_OPERATION = r"(&&|--)\[(?=[^][:][^][]*\]\])"
"""As in `[a-z&&[^aeiou]]`, which to PCRE is a class and a bracket, as nobody means it."""
_MOST_NESTING, _MOST_REPEATS = 200, 65535


class InvalidPattern(ValueError):
    """The message is the cause."""


class Translation(NamedTuple):
    backtracking: str
    """For the `regex` module."""
    linear: str | None
    """For Polars, if that can express it."""
    exceptions: str
    """Finds the strings, if there can be any, on which `linear` is not exact."""


def translated(pattern: str, flags: str = "") -> Translation:
    r"""A pattern for both engines. The flags are PCRE's letters, such as `i` and `s`.

    >>> print(translated(r"[[:upper:]]\Q.\E{,2}").linear)
    [[\p{Lu}]]\x2e{0,2}
    """
    translator = _Translator(pattern, frozenset(flags))
    backtracking, linear = translator.alternatives(0)
    if translator.at < len(pattern):
        raise InvalidPattern("a closing bracket has no opening one")
    return Translation(f"(?V1){backtracking}", linear, "|".join(sorted(translator.exceptions)))


@cache
def _other_cases() -> dict[str, str]:
    """For each letter that has cases, all those with its simple case folding."""
    codes = np.concatenate([np.arange(0xD800), np.arange(0xE000, 0x1F000)])
    characters = codes.astype("<u4").tobytes().decode("utf-32-le")
    families: dict[str, str] = {}
    for start in range(0, len(characters), 128):
        block = characters[start : start + 128]
        for letter in block if block.casefold() != block else "":
            folded = next((f for f in (letter.casefold(), letter.lower()) if len(f) == 1), letter)
            if folded != letter:
                families[folded] = families.get(folded, folded) + letter
    return {letter: family for family in families.values() for letter in family}


def _spelt(character: str) -> str:
    is_plain = character.isalnum() or not character.isascii()
    return character if is_plain else f"\\x{ord(character):02x}"


class _Piece(NamedTuple):
    backtracking: str
    linear: str | None

    def inside(self, before: str, after: str) -> "_Piece":
        linear = None if self.linear is None else before + self.linear + after
        return _Piece(before + self.backtracking + after, linear)


def _alike(text: str) -> _Piece:
    return _Piece(text, text)


def _joined(pieces: list[_Piece], separator: str = "") -> _Piece:
    linear = [piece.linear for piece in pieces if piece.linear is not None]
    return _Piece(
        separator.join(piece.backtracking for piece in pieces),
        separator.join(linear) if len(linear) == len(pieces) else None,
    )


@dataclass
class _Translator:
    """A recursive descent through the pattern."""

    pattern: str
    flags: frozenset[str]
    at: int = 0
    groups: int = 0
    is_quoting: bool = False
    exceptions: set[str] = field(default_factory=set)

    def take(self, syntax: str) -> re.Match[str] | None:
        if found := re.compile(syntax, re.DOTALL).match(self.pattern, self.at):
            self.at = found.end()
        return found

    def syntax(self, syntax: str) -> re.Match[str] | None:
        """`take`, except between \\Q and \\E."""
        return None if self.is_quoting else self.take(syntax)

    def skip(self, ignored: str = r"\\E") -> None:
        """Go past what stands for nothing, and in and out of quotation."""
        while found := self.take(r"\\E" if self.is_quoting else rf"\\[QE]|{ignored}"):
            self.is_quoting = found[0] == r"\Q"

    def skip_comments(self) -> None:
        spacing = r"|[ \t-\r\x85\u200e\u200f\u2028\u2029]|#[^\n]*" * ("x" in self.flags)
        self.skip(rf"\(\?#[^)]*\)|\(\*(?:UCP|UTF8?)\){spacing}")

    def alternatives(self, depth: int, *, resets_numbers: bool = False) -> _Piece:
        if depth > _MOST_NESTING:
            raise InvalidPattern(f"it is nested more than {_MOST_NESTING} deep")
        branches: list[list[_Piece]] = [[]]
        first_group = last_group = self.groups
        while True:
            self.skip_comments()
            if self.at == len(self.pattern) or self.syntax(r"(?=\))"):
                self.groups = max(self.groups, last_group)
                return _joined([_joined(branch) for branch in branches], "|")
            if self.syntax(r"\|"):
                branches.append([])
                last_group = max(self.groups, last_group)
                self.groups = first_group if resets_numbers else self.groups
            elif found := self.syntax(r"\(\?(\^?[imsxnUJau]*)(?:-([imsxnUJau]*))?\)"):
                self.set_flags(found[1], found[2] or "")
            elif self.syntax(_QUANTIFIER):
                raise InvalidPattern(
                    "nothing to repeat; write .* for any letters, or \\ before a sign itself"
                )
            else:
                branches[-1].append(self.repeated(self.atom(depth)))

    def set_flags(self, on: str, off: str) -> None:
        kept = self.flags - {*"imnsx", "xx"} if "^" in on else self.flags
        kept -= {"xx"} if "x" in on + off else set()
        self.flags = (kept | {*on, *["xx"] * ("xx" in on), *"a" * ("u" in off)}) - {*off}

    def repeated(self, piece: _Piece) -> _Piece:
        self.skip_comments()
        while found := self.syntax(_QUANTIFIER):
            bounds = found[0]
            if bounds[0] == "{":
                least, most = int(found[1][:9] or 0), found[3] and int(found[3][:9])
                if max(least, most or 0) > _MOST_REPEATS:
                    raise InvalidPattern("it repeats too much")
                if found[3] and int(found[3]) < least:
                    raise InvalidPattern(f"{bounds} has its bounds the wrong way round")
                bounds = f"{{{least}{found[2] or ''}{found[3] or ''}}}"
            self.skip_comments()
            if self.syntax(r"\+"):
                piece = _Piece(f"(?>{piece.backtracking}{bounds})", None)
            else:
                is_lazy = bool(self.syntax(r"\?")) != ("U" in self.flags)
                piece = piece.inside("", bounds + "?" * is_lazy)
            self.skip_comments()
            if self.syntax(f"(?={_QUANTIFIER})"):
                piece = piece.inside("(?:", ")")
        return piece

    def atom(self, depth: int) -> _Piece:
        if self.is_quoting or self.pattern[self.at] not in r".^$([\\":
            return self.literal(self.character())
        if self.take(r"\."):
            return _alike(_ANY if "s" in self.flags else r"[^\n]")
        if found := self.take(r"[$^]|\\[AGZz]"):
            return self.anchor(found[0])
        if found := self.take(r"\\[bB]|\[\[:[<>]:\]\]"):
            return self.word_edge(found[0])
        if self.take(r"\[:\^?[a-z]+:\]"):
            raise InvalidPattern("a class such as [:upper:] goes in more brackets: [[:upper:]]")
        if self.take(r"\["):
            return _alike(self.character_class())
        if reference := self.reference():
            return _Piece(reference, None)
        if self.take(r"\("):
            return self.group(depth)
        if members := self.named_set():
            return _alike(f"[{members}]")
        if self.take(rf"\\N(?:(?!\{{)|(?={_QUANTIFIER}))"):
            return _alike(r"[^\n]")
        if self.take(r"\\R"):
            return _Piece(rf"(?>\r\n|[{_VERTICAL}])", None)
        if found := self.take(r"\\[XKmM]"):
            return _Piece(found[0], None)
        return self.literal(self.character())

    def anchor(self, sign: str) -> _Piece:
        if sign in (r"\A", r"\G") or (sign == "^" and "m" not in self.flags):
            return _alike(r"(?:\A)")
        if sign == r"\z":
            return _Piece(r"(?:\Z)", r"(?:\z)")
        self.exceptions.add(_ENDS_IN_BREAK)
        if sign == "^":
            return _Piece(r"(?:\A|(?<=\n)(?!\Z))", "(?m:^)")
        if sign == "$" and "m" in self.flags:
            return _Piece(r"(?=\n|\Z)", "(?m:$)")
        return _Piece(r"(?=\n?\Z)", r"(?:\z)")

    def word_edge(self, sign: str) -> _Piece:
        word = f"[{self.posix('word')}]"
        start, end = f"(?<!{word})(?={word})", f"(?<={word})(?!{word})"
        backtracking, linear = {
            r"\b": (f"(?:{start}|{end})", r"(?:\b)"),
            r"\B": (f"(?!{start}|{end})", r"(?:\B)"),
            "[[:<:]]": (f"(?:{start})", r"(?:\b{start})"),
            "[[:>:]]": (f"(?:{end})", r"(?:\b{end})"),
        }[sign]
        self.exceptions.add(_DISPUTED_LETTERS)
        return _Piece(backtracking, None if "a" in self.flags else linear)

    def reference(self) -> str | None:
        """To what a group matched, or to its pattern."""
        if found := self.take(r"\(\?(R|[-+]?[0-9]+)\)|\(\?(?:&|P>)(\w+)\)|\\g[<']([-+]?\w+)[>']"):
            name = self.group_named(found[found.lastindex or 0])
            return f"(?{name})" if name.isdecimal() or name == "R" else f"(?&{name})"
        number = re.compile(r"\\([1-9][0-9]{0,4})").match(self.pattern, self.at)
        if number and (int(number[1]) < max(10, self.groups + 1) or number[1][0] in "89"):
            found, self.at = number, number.end()
        else:
            found = self.take(r"\(\?P=(\w+)\)|\\k[<'{](\w+)[>'}]|\\g\{([-+]?\w+)\}|\\g(-?[0-9]+)")
        if found is None:
            return None
        name = self.group_named(found[found.lastindex or 0])
        return f"(?{'i-f' * ('i' in self.flags)}:\\g<{name}>)"

    def group_named(self, name: str) -> str:
        """A group's name or number, where that may count from here."""
        if re.fullmatch("[-+][0-9]{1,5}", name):
            return str(self.groups + int(name) + (name[0] == "-"))
        return name

    def group(self, depth: int) -> _Piece:
        if found := self.take(r"\*(F|FAIL|PRUNE|SKIP)\)"):
            return _Piece(f"(*{found[1]})", None)
        outer_flags, opening, is_linear = self.flags, "(?:", True
        if found := self.take(r"\?(\^?[imsxnUJau]*)(?:-([imsxnUJau]*))?:"):
            self.set_flags(found[1], found[2] or "")
        elif found := self.take(r"\?(?:P?<(\w+)>|'(\w+)')"):
            opening, self.groups = f"(?P<{found[1] or found[2]}>", self.groups + 1
        elif found := self.take(r"\?(?:<?[=!]|[>|])"):
            opening, is_linear = f"({found[0]}", False
        elif found := self.take(r"\?\([<']?([-+]?\w+)[>']?\)"):
            opening, is_linear = f"(?({self.group_named(found[1])})", False
        elif self.take(r"\?\((?=\?<?[=!])"):
            opening, is_linear = f"(?{self.group(depth + 1).backtracking}", False
        elif found := self.take(r"[?*].?"):
            raise InvalidPattern(f"no group that is known here starts with ({found[0]}")
        elif "n" not in self.flags:
            opening, self.groups = "(", self.groups + 1
        inner = self.alternatives(depth + 1, resets_numbers=opening == "(?|")
        if not self.take(r"\)"):
            raise InvalidPattern("missing )")
        if opening in ("(?<=", "(?<!") and "(?>" in inner.backtracking:
            # The `regex` module goes through it backwards, and would give up other matches.
            raise InvalidPattern("a look-behind cannot have a possessive repeat or an atomic group")
        self.flags = outer_flags
        linear = inner.inside("(?:", ")").linear if is_linear else None
        return _Piece(f"{opening}{inner.backtracking})", linear)

    def character_class(self) -> str:
        ignored = r"[ \t]" if "xx" in self.flags else r"\\E"
        self.skip(ignored)
        negation, members = "^" * bool(self.syntax(r"\^")), ""
        while True:
            self.skip(ignored)
            if self.at == len(self.pattern):
                raise InvalidPattern("missing ]")
            if members and self.syntax(r"\]"):
                return f"[{negation}{members}]"
            if found := self.syntax(r"\[:(\^?)([A-Za-z]+):\]"):
                members += f"[{found[1]}{self.posix(found[2])}]"
            elif members and (found := self.syntax(_SET_OPERATION)):
                members += found[1] + self.character_class()
            elif self.syntax(r"\[([.=])[^]]+\1\]"):
                raise InvalidPattern("[.a.] and [=a=] are not known; list the letters")
            else:
                members += self.named_set() or self.range(ignored)

    def range(self, ignored: str) -> str:
        first = last = self.character()
        self.skip(ignored)
        if self.syntax(rf"-(?!(?:{ignored})*\]|\Z|\\[dDhHpPsSvVwW]|\[:\^?[a-z]+:\])"):
            self.skip(ignored)
            if (last := self.character()) < first:
                raise InvalidPattern(f"the range {first}-{last} runs backwards")
        return self.between(first, last)

    def between(self, first: str, last: str) -> str:
        """The members of a class for a range, with their other cases if those count."""
        members = _spelt(first) if first == last else f"{_spelt(first)}-{_spelt(last)}"
        if "i" not in self.flags:
            return members
        cases = _other_cases()
        letters = [first] if first == last else [c for c in cases if first <= c <= last]
        others = {other for c in letters for other in cases.get(c, "")}
        return members + "".join(sorted(c for c in others if not first <= c <= last))

    def literal(self, character: str) -> _Piece:
        members = self.between(character, character)
        return _alike(members if members == _spelt(character) else f"[{members}]")

    def posix(self, name: str) -> str:
        if name not in _POSIX:
            raise InvalidPattern(f"there is no class [:{name}:]; they are {', '.join(_POSIX)}")
        if name in ("lower", "upper") and {"a", "i"} <= self.flags:
            name = "alpha"
        return _POSIX[name]["a" in self.flags]

    def named_set(self) -> str | None:
        """The members of a class for an escape such as \\d or \\p{Lu}."""
        if found := self.syntax(r"\\([dswhvDSWHV])"):
            letter, is_negated = found[1].lower(), found[1].isupper()
            members = {"h": _HORIZONTAL, "v": _VERTICAL}.get(letter)
            members = members or self.posix(_SHORTHANDS[letter])
        elif found := self.syntax(r"\\([pP])(?:\{(\^?)([\w &:=.-]+)\}|([A-Za-z]))"):
            name = re.sub("[ _-]", "", found[3] or found[4]).lower()
            name = "lc" if name in ("lu", "ll", "lt") and "i" in self.flags else name
            members = _PROPERTIES.get(name, rf"\p{{{name}}}")
            is_negated = (found[1] == "P") != bool(found[2])
        else:
            return None
        return f"[^{members}]" if is_negated else members

    def character(self) -> str:
        """One that is written as itself or by an escape."""
        if found := self.take("." if self.is_quoting else r"[^\\]"):
            return found[0]
        if found := self.take(_CHARACTER_CODE):
            return _with_code(int(found[found.lastindex or 0], 16))
        if found := self.take(r"\\(?:([0-7]{1,3})|o\{([0-7]+)\})"):
            return _with_code(int(found[1] or found[2], 8))
        if found := self.take(r"\\c([ -~])"):
            return chr(ord(found[1].upper()) ^ 64)
        if found := self.take(r"\\N\{([^}]+)\}"):
            try:
                return unicodedata.lookup(found[1])[0]
            except KeyError:
                raise InvalidPattern(f"no character is called {found[1]}") from None
        if (found := self.take(r"\\(.)")) is None:
            raise InvalidPattern("it ends too soon")
        if found[1].isascii() and found[1].isalpha() and found[1] not in {*_CONTROLS, "b"}:
            raise InvalidPattern(f"bad escape {found[0]}")
        return {**_CONTROLS, "b": "\b"}.get(found[1], found[1])


def _with_code(code: int) -> str:
    if code > 0x10FFFF or 0xD800 <= code < 0xE000:
        raise InvalidPattern(f"no character has the code {code:X}")
    return chr(code)
