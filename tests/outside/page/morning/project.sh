#!/bin/sh
# The small project that plan.md is about.
set -eu

mkdir tests
touch tests/__init__.py
cat >search.py <<'END'
"""Finds notes by the words in them."""


def matches(note, query):
    return query.lower() in note["text"].lower()


def search(notes, query):
    found = [note for note in notes if matches(note, query)]
    return sorted(found, key=lambda note: note["title"])
END
cat >tests/test_search.py <<'END'
import unittest

from search import search

NOTES = [
    {"title": "Bread", "text": "rye flour", "day": 3},
    {"title": "Pancakes", "text": "flour, milk", "day": 9},
]


def titles(query):
    return [note["title"] for note in search(NOTES, query)]


class Search(unittest.TestCase):
    def test_case_does_not_matter(self):
        self.assertEqual(titles("RYE"), ["Bread"])

    def test_order(self):
        self.assertEqual(titles("flour"), ["Bread", "Pancakes"])
END

# one_test NAME IMPORT ASSERTION
one_test() {
    printf 'import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_%s(self):\n        %s\n        self.%s\n' \
        "$1" "$2" "$3" >"tests/test_$1.py"
}
one_test tags 'from tags import tags' 'assertEqual(tags("a #b"), ["b"])'
one_test accents 'from search import matches' 'assertTrue(matches({"text": "Łódź"}, "lodz"))'
one_test highlight 'from highlight import marked' 'assertEqual(marked("rye", "y"), "r<mark>y</mark>e")'
one_test typos 'from typos import is_near' 'assertTrue(is_near("flour", "fluor"))'
git add -A
git commit -qm 'Find notes'
