"""Front matter for documents whose opening lines only look like a list of authors."""

from docbeam.transforms.parse.draft import Draft, FrontMatter
from docbeam.transforms.parse.metadata.opening import front_matter_of, opening_blocks
from docbeam.transforms.parse.wording import ABSTRACT_LABEL


def without_byline(draft: Draft) -> Draft:
    """Set the draft's front matter so that authors come from the file's properties alone."""
    titled = (at for at, part in enumerate(draft.segments, 1) if any(b.role == "title" for b in part.blocks))
    opening = opening_blocks(draft)
    draft.front = FrontMatter([], front_matter_of(opening).imprint if opening else [], next(titled, 1))
    return draft


def with_byline_if_paper(draft: Draft) -> Draft:
    """A paper, known by its abstract, names its authors under its title. A notice has addresses there."""
    is_paper = any(ABSTRACT_LABEL.match(block.text) for block in opening_blocks(draft))
    return draft if is_paper else without_byline(draft)
