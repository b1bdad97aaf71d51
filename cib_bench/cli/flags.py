"""Flags that several commands share."""

from argparse import ArgumentParser


def add_design(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--split", metavar="NAME", help="a published split: smoke, core, challenge or diagnostic")
    choice.add_argument("--design", metavar="FILE", help="a design file")
    parser.add_argument("--suite", metavar="NAME", default="routing", help="the split's suite (default: routing)")
    add_release(parser)


def add_release(parser: ArgumentParser) -> None:
    parser.add_argument("--release", metavar="DIR", help="a downloaded release (default: the installed one)")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
