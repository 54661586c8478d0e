"""Cuts English text into words, much as spaCy does, which MS MARCO's scorer uses."""

import re

from dureader.data.records import Tokens

_SHORT_FORMS = "mr|mrs|ms|dr|prof|st|mt|jr|inc|ltd|corp|co|vs|jan|feb|aug|sept?|oct|nov|dec"
_TOKEN = re.compile(
    rf"""
      (?:https?://|www\.)\S*[\w/]
    | (?:[a-z]\.){{2,}} | (?:{_SHORT_FORMS})\.
    | [a-z]+(?=n['’]t\b) | n['’]t\b | (?<=\w)['’](?:s|m|d|ll|re|ve)\b
    | \w+(?:(?<=\d)[.,:/]\d\w* | (?-i:\.[a-z]\w*) | &\w+)*
    | \.{{2,}} | -{{2,}} | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)


def english_words(text: str) -> Tokens:
    """Each is a piece of the text. Punctuation is kept."""
    return _TOKEN.findall(text)
