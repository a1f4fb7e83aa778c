"""The local files that a document shows or links to, beyond those that the build has staged."""

import mimetypes
import posixpath
import shutil
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from lossreel.animation.settings import DeliveryLimits
from lossreel.errors import InputError
from lossreel.publishing.document import Document
from lossreel.publishing.images import fit_image, get_narrow_name
from lossreel.publishing.markdown.links import is_local_url
from lossreel.publishing.syntax import SourceError
from lossreel.storage import manifest, paths

_PUBLISHED_FILES = ("index.html", "report.md")


@dataclass(frozen=True)
class AttachmentOptions:
    limits: DeliveryLimits
    is_flat: bool  # whether all files are published in one directory, where their names must differ
    edited_lines: Container[int]


def resolve_attachments(
    document: Document, staging_directory: Path, output_directory: Path, options: AttachmentOptions
) -> dict[str, str]:
    """Return the files in `output_directory` that only the writer's text needs, each with its published name.

    A file that is over the budget, or whose name is taken, gets a staged copy, and `document` then refers to that.
    The writer's file is only read.

    Raises:
        SourceError: An image is missing, is invalid, or cannot meet the budget.
    """
    attachments: dict[str, str] = {}
    generated_files = manifest.read_manifest(output_directory)
    # Images come first, so that a file that is also linked is still validated and budgeted.
    for node in (*document.find_nodes("image"), *document.find_nodes("link")):
        attribute, line = "src" if node.type == "image" else "href", node.meta["line"]
        url, separator, fragment = str(node.attrs[attribute]).partition("#")
        name = posixpath.normpath(unquote(url.partition("?")[0]))
        if not is_local_url(url) or "\0" in name:
            # An absolute path is a URL on the writer's site, unless it names a file on this computer.
            is_outside = name.startswith(".") or (Path(name).is_absolute() and Path(name).is_file())
            if node.type == "image" and (is_outside or not url or url.endswith("/")):
                raise SourceError(
                    line, f"the image {unquote(url)!r} is not a file in {output_directory}; move it there"
                )
            continue
        path = output_directory / name
        is_generated = name in generated_files and paths.hash_file(output_directory, name) == generated_files[name]
        if node.type == "image" and not (mimetypes.guess_file_type(name)[0] or "image/").startswith("image/"):
            raise SourceError(line, f"{name} is not a readable PNG, JPEG, GIF, WebP or SVG image")
        if name in attachments or name in _PUBLISHED_FILES or (staging_directory / name).is_file():
            pass
        elif is_generated and line in options.edited_lines:
            # The writer's paragraph refers to a file of an earlier build, which this build would remove.
            attachments |= _retain_figure(name, generated_files, staging_directory, output_directory)
        elif path.is_file() and not is_generated:
            try:
                content = fit_image(path, options.limits) if node.type == "image" else None
            except InputError as error:
                raise SourceError(line, str(error)) from error
            used_names = {
                PurePosixPath(each).name for each in (*paths.list_files(staging_directory), *attachments.values())
            }
            if content is None and options.is_flat and path.name in used_names:
                content = path.read_bytes()
            attachments[name] = name if content is None else _stage_copy(path, content, staging_directory, used_names)
        elif node.type == "image":
            raise SourceError(line, f"the image {name} does not exist in {output_directory}")
        else:
            continue
        node.attrs[attribute] = quote(attachments.get(name, name)) + separator + fragment
    return attachments


def retain_mentioned_figures(text: str, staging_directory: Path, output_directory: Path) -> dict[str, str]:
    """Stage the figures of an earlier build that `text` mentions and this build would remove, as attachments."""
    attachments: dict[str, str] = {}
    generated_files = manifest.read_manifest(output_directory)
    for name, digest in generated_files.items():
        is_needed = name.startswith("figures/") and name in text and not (staging_directory / name).exists()
        if is_needed and paths.hash_file(output_directory, name) == digest:
            attachments |= _retain_figure(name, generated_files, staging_directory, output_directory)
    return attachments


def _retain_figure(
    name: str, generated_files: Container[str], staging_directory: Path, output_directory: Path
) -> dict[str, str]:
    attachments = {}
    for rendition in (name, get_narrow_name(name)):
        if rendition in generated_files and (output_directory / rendition).is_file():
            (staging_directory / rendition).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(output_directory / rendition, staging_directory / rendition)
            attachments[rendition] = rendition
    return attachments


def _stage_copy(path: Path, content: bytes, staging_directory: Path, used_names: set[str]) -> str:
    number = 1
    while (file_name := f"{path.stem}-copy{number}{path.suffix}") in used_names:
        number += 1
    (staging_directory / "figures").mkdir(exist_ok=True)
    (staging_directory / "figures" / file_name).write_bytes(content)
    return f"figures/{file_name}"
