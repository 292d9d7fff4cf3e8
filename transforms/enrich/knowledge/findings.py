"""What an extractor finds in one piece of text. Offsets count from the start of that piece."""

from msgspec import Struct

from docbeam.schemas.graph import EntityType


class Name(Struct, frozen=True, array_like=True):
    start: int
    end: int
    type: EntityType

    def moved(self, by: int) -> "Name":
        return Name(self.start + by, self.end + by, self.type)


class Statement(Struct, frozen=True, array_like=True):
    subject: Name
    predicate: str
    object: Name
    start: int  # of its evidence
    end: int


class Findings(Struct):
    names: list[Name] = []
    statements: list[Statement] = []
    synonyms: list[tuple[Name, Name]] = []

    def add(self, other: "Findings", at: int) -> None:
        """`other` is about the text from `at` on."""
        self.names += [name.moved(at) for name in other.names]
        self.statements += [
            Statement(
                each.subject.moved(at), each.predicate, each.object.moved(at), each.start + at, each.end + at
            )
            for each in other.statements
        ]
        self.synonyms += [(first.moved(at), second.moved(at)) for first, second in other.synonyms]
