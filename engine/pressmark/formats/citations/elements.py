"""Corrections to citeproc-py's rendering elements, where they depart from the CSL 1.0.2 specification.

Without them APA prints an anonymous work's title twice, and MLA and Chicago reduce given names to initials.
They are subclasses that only our own parser uses, so a host program's citeproc-py is unchanged.
"""

# mypy: allow-subclassing-any

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from citeproc import model
from citeproc.source import VariableError
from citeproc.string import String, join
from lxml import etree

NAMESPACE = "http://purl.org/net/xbiblio/csl"

_CS = f"{{{NAMESPACE}}}"
_INITIAL = re.compile(r"\b([^\W\d_])\b(?![-'’])\.? *")
_TITLE_WORD = re.compile(r"[^\W_]+(?:['’.][^\W_]+)*")


@dataclass
class RenderState:
    """The variables that one citation has used so far. It is stored in the citation item as `state`."""

    call_count: int = 0
    rendered: list[str] = field(default_factory=list)
    suppressed: set[str] = field(default_factory=set)
    substitute_depth: int = 0

    def use_variable(self, variable: str, reference: dict[str, Any]) -> bool:
        """Record a call of `variable`. Return whether `reference` has it and it has not been substituted."""
        self.call_count += 1
        if variable in self.suppressed or variable not in reference:
            return False
        self.rendered.append(variable)
        if self.substitute_depth:
            self.suppressed.add(variable)
        return True

    @contextmanager
    def suppress_if_empty(self) -> Iterator[None]:
        """Raise VariableError if the block called variables and all of them were empty."""
        call_count, rendered_count = self.call_count, len(self.rendered)
        yield
        if self.call_count > call_count and len(self.rendered) == rendered_count:
            raise VariableError


def _require_variable(element: Any, item: Any) -> None:
    if not item.state.use_variable(element.get("variable"), item.reference):
        raise VariableError


def _render_first(elements: Iterable[Any], item: Any, context: Any) -> Any:
    """Return the first non-empty rendering among `elements`, or None."""
    for element in elements:
        with suppress(VariableError):
            if text := element.render(item, context=context):
                return text
    return None


class _Branch:
    """The children of a branch inside `substitute` are alternatives, like those of `substitute` itself."""

    def render_children(
        self: Any, item: Any, delimiter: str = "", context: Any = None, **options: Any
    ) -> Any:
        if item.state.substitute_depth and self.xpath_search("../parent::cs:substitute"):
            return _render_first(self, item, context)
        return model.Parent.render_children(self, item, delimiter, context=context, **options)


class _TextCase:
    """Changes the case of any string, and treats a term as being in the style's language."""

    def case(self: Any, text: Any, language: str | None = None) -> Any:
        if not text or self.get("text-case") is None:
            return text
        if self.get("text-case") != "title":
            return model.TextCased.case(self, String(text))
        if (language or self.get_root().get("default-locale", "en")[:2]) != "en":
            return text
        return String(_TITLE_WORD.sub(_capitalize_title_word, str(text)))


def _capitalize_title_word(match: re.Match[str]) -> str:
    word, start = match[0], match.start()
    preceding = match.string[max(start - 3, 0) : start].rstrip(" “‘\"'")
    is_first_or_last = not preceding or preceding[-1] in ":?!" or match.end() == len(match.string)
    if not word.islower() or (word in model.TextCased._stop_words and not is_first_or_last):
        return word
    return word[0].upper() + word[1:]


class Text(_TextCase, model.Text):
    """A macro is suppressed like a group, and a substituted variable is not printed again."""

    def get_macro(self, name: str) -> Any:
        return self.get_root().macros_by_name[name]

    def process(self, item: Any, context: Any = None, **options: Any) -> Any:
        if "macro" not in self.attrib:
            if self.get("variable", "year-suffix") != "year-suffix":
                _require_variable(self, item)
            return super().process(item, context, **options)
        with item.state.suppress_if_empty():
            text, language = super().process(item, context, **options)
        if text:
            item.state.rendered.append("macro")
        return text, language


class Group(model.Group):
    """Suppression depends on the variables that were called, not on those in branches not taken."""

    def process(self, item: Any, context: Any = None, **options: Any) -> Any:
        with item.state.suppress_if_empty():
            text = self.render_children(item, self.get("delimiter", ""), context=context, **options)
        if text:
            item.state.rendered.append("group")
        return text


class Number(_TextCase, model.Number):
    def process(self, item: Any, context: Any = None, **options: Any) -> Any:
        _require_variable(self, item)
        return super().process(item, context, **options)

    def format_number(self, number: str) -> Any:
        """Take all ordinal suffixes from one locale: French has no "2nd" of its own to fall back from."""
        if self.get("form") != "ordinal" or not number.isdecimal():
            return super().format_number(number)
        query = "cs:terms/cs:term[starts-with(@name, 'ordinal')]"
        terms = next(filter(None, (locale.xpath_search(query) for locale in self.get_root().locales)))
        matching = [term for term in terms if _matches_ordinal(term, int(number))]
        return number + (max(matching, key=lambda term: term.get("name")).text or "" if matching else "")


def _matches_ordinal(term: Any, number: int) -> bool:
    digits = term.get("name").removeprefix("ordinal").lstrip("-")
    if not digits:
        return True
    match = term.get("match", "last-digit" if int(digits) < 10 else "last-two-digits")
    return int(digits) == {"last-digit": number % 10, "last-two-digits": number % 100}.get(match, number)


class Date(model.Date):
    def process(self, item: Any, variable: str | None = None, *arguments: Any, **options: Any) -> Any:
        if variable is not None:
            return super().process(item, variable, *arguments, **options)
        state = item.state
        state.call_count += 1
        text = None if self.get("variable") in state.suppressed else super().process(item, **options)
        if text:
            _require_variable(self, item)
        return text


class Names(model.Names):
    """Skips substituted variables, and places the label by its position relative to `name`."""

    def process(self, item: Any, context: Any = None, **options: Any) -> Any:
        context = self if context is None else context
        roles = [
            role for role in self.get("variable").split() if item.state.use_variable(role, item.reference)
        ]
        if not roles:
            return self._render_substitute(item, context)
        if self.name.get("form") == "count":
            return str(sum(len(item.reference[role]) for role in roles))
        texts = (self._render_role(item, role, context) for role in roles)
        return self.join(texts, self.get_parent_delimiter(context))

    def _render_role(self, item: Any, role: str, context: Any) -> Any:
        names = self.name.render(item, role, context=context)
        if self.label is None:
            return names
        label = self.label.render(item, role, len(item.reference[role]) > 1) or ""
        return join((label, names) if self.index(self.label) < self.index(self.name) else (names, label))

    def _render_substitute(self, item: Any, context: Any) -> Any:
        item.state.substitute_depth += 1
        try:
            return _render_first(self.iterfind(f"{_CS}substitute/*"), item, context)
        finally:
            item.state.substitute_depth -= 1


class Name(model.Name):
    """Honours `initialize="false"`, which punctuates initials and leaves full given names."""

    def initialize(self, given: str, mark: str, context: Any) -> Any:
        scopes = (self, context.get_layout().getparent(), self.get_root())
        if next(filter(None, (scope.get("initialize") for scope in scopes)), "true") == "true":
            return super().initialize(given, mark, context)
        return _INITIAL.sub(lambda match: match[1] + mark if match[1].isupper() else match[0], given).strip()


class NamePart(_TextCase, model.Name_Part):
    def format_part(self, given: str | None, family: str | None) -> Any:
        is_absent = not (given if self.get("name") == "given" else family)
        return (given, family) if is_absent else super().format_part(given, family)


class Label(_TextCase, model.Label):
    pass


class DatePart(_TextCase, model.Date_Part):
    pass


class If(_Branch, model.If):
    """`is-numeric` also holds for a list or range of numbers."""

    re_numeric = re.compile(r"[a-z]*[0-9]+[a-z]*(?: *[-–,&] *[a-z]*[0-9]+[a-z]*)*$", re.IGNORECASE)


class Else(_Branch, model.Else):
    pass


_ELEMENT_CLASSES = {
    "text": Text, "group": Group, "number": Number, "date": Date, "names": Names, "name": Name,
    "name-part": NamePart, "label": Label, "date-part": DatePart, "if": If, "else-if": If, "else": Else,
}  # fmt: skip


def apply_corrections(style: Any) -> None:
    """Make the citeproc-py `style`, which has not rendered anything yet, use this module's elements."""
    root = style.root
    # In document order, so that a `names` element is complete before its substitutes inherit from it.
    for names in root.xpath_search(".//cs:names[not(cs:name)]"):
        inherited = names.xpath_search("ancestor::cs:names[1]/*[not(self::cs:substitute)]")
        if inherited and not len(names):
            names.extend(map(deepcopy, inherited))
        else:
            names.insert(0, root.makeelement(f"{_CS}name"))
    # The citation number, or whatever is aligned in the margin, is set off by a space in running text.
    for first_field in root.xpath_search("cs:bibliography[@second-field-align]/cs:layout/*[1]"):
        first_field.addnext(root.makeelement(f"{_CS}text", value=" "))
    lookup = etree.ElementNamespaceClassLookup()
    classes = lookup.get_namespace(NAMESPACE)
    classes[None] = model.CitationStylesElement
    for element_class in model.CitationStylesElement.__subclasses__():
        classes[element_class.__name__.replace("_", "-").lower()] = element_class
    classes.update(_ELEMENT_CLASSES)
    style.parser.set_element_class_lookup(lookup)
    root.macros_by_name = {macro.get("name"): macro for macro in root.iterfind(f"{_CS}macro")}
    # The style no longer changes, and evaluating XPath would take a third of each citation's time.
    # lxml keeps an element's attributes only while something refers to the element.
    root.elements = [element for tree in (root, *root.locales) for element in tree.iter(etree.Element)]
    for element in root.elements:
        element.xpath_search = cache(element.xpath_search)
    # This searches the whole style, for every date of every citation.
    root.has_explicit_year_suffix_element = cache(root.has_explicit_year_suffix_element)
