"""Containers that have no border or padding to draw, so Textual need not style their lines."""

from textual.containers import Container, Vertical


class Group(Container):
    BLANK = True


class Column(Vertical):
    BLANK = True
