"""What an extractor finds in one piece of text. Offsets count from the start of that piece."""

from msgspec import Struct
from msgspec.structs import replace

from docbeam.schemas.graph import EntityType

Span = tuple[int, int]


class Name(Struct, frozen=True, array_like=True):
    start: int
    end: int
    type: EntityType

    def moved(self, by: int) -> "Name":
        return Name(self.start + by, self.end + by, self.type)

    def overlaps(self, other: "Name") -> bool:
        return self.start < other.end and other.start < self.end

    def spelling(self, text: str) -> str:
        return " ".join(text[self.start : self.end].split())


class Statement(Struct, frozen=True, array_like=True):
    subject: Name
    predicate: str
    object: Name
    start: int  # of its evidence
    end: int

    def moved(self, by: int) -> "Statement":
        ends = {"subject": self.subject.moved(by), "object": self.object.moved(by)}
        return replace(self, start=self.start + by, end=self.end + by, **ends)


class Definition(Struct, frozen=True, array_like=True):
    """Two names that the text gives to one thing."""

    name: Name
    alias: Name

    def moved(self, by: int) -> "Definition":
        return Definition(self.name.moved(by), self.alias.moved(by))


class Findings(Struct):
    names: list[Name] = []
    statements: list[Statement] = []
    definitions: list[Definition] = []
    guesses: list[Name] = []  # names whose type only a model or a dictionary vouches for
    phrases: list[Name] = []  # noun phrases, any of which may be a concept

    def add(self, other: "Findings", at: int) -> None:
        """`other` is about the text from `at` on."""
        for field in self.__struct_fields__:
            getattr(self, field).extend(each.moved(at) for each in getattr(other, field))
