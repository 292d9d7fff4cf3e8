"""Saves a document's pictures as PNG."""

import io
from pathlib import Path
from typing import Protocol, TypeAlias

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")  # others would run outside programs
_LONGEST_SIDE = 4096
_MOST_PIXELS = 100_000_000


class PictureStore(Protocol):
    def read(self, name: str, /) -> bytes: ...


Picture: TypeAlias = tuple[PictureStore, str]


def as_png(store: PictureStore, name: str) -> bytes | None:
    """None for a damaged picture and for vector formats, which costs the document nothing else."""
    from PIL import Image, ImageOps

    try:
        data = store.read(name)
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > _MOST_PIXELS:
                return None
            if image.format == "PNG" and max(image.size) <= _LONGEST_SIDE:
                image.verify()
                return data
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGBA" if image.has_transparency_data else "RGB")
        png = io.BytesIO()
        upright.save(png, "PNG", compress_level=1, icc_profile=None)
        return png.getvalue()
    except Exception:  # Pillow's decoders raise a dozen unrelated types
        return None


def save_picture(png: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png)
