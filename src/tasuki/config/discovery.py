"""Finds and reads the files of profiles and workflows.

A broken file keeps its name, so that another file never takes its place unnoticed.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from tasuki.config import files
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import Profile, key
from tasuki.host import vendors
from tasuki.workflows.definition import Workflow

T = TypeVar("T", Profile, Workflow)


@immutable
class Entry(Generic[T]):
    """The file of one profile or workflow."""

    path: Path
    item: T | Invalid  # This is what the file holds, or why it cannot be read.
    from_repo: bool
    vendor: str | None = None  # The file was written for this tool, and not for Tasuki.
    remarks: Sequence[Text] = ()  # These say which parts of a vendor's file do not apply.


@immutable
class VendorProfiles:
    """The agent files of other tools."""

    entries: dict[str, Entry[Profile]]  # The keys are `vendor:name`. The repository's come first.
    shadowed: list[tuple[Path, Invalid]]  # An earlier file has the same name as each of these.


def find_tasuki_files(
    home: Path, repo: Path | None, subfolder: str, suffix: str, read: Callable[[Path], T]
) -> dict[str, Entry[T]]:
    """Return Tasuki's own files by name.

    The user's replace the built-in ones, and the repository's replace both.
    """
    folders = [files.BUILTIN, home]
    if repo:
        folders.append(repo / ".tasuki")

    entries: dict[str, Entry[T]] = {}
    for folder in folders:
        from_repo = folder not in (files.BUILTIN, home)
        for path in sorted((folder / subfolder).glob("[!.]*")):
            if path.suffix.lower() != suffix:
                continue
            try:
                item = read(path)
                entries[key(item.name)] = Entry(path, item, from_repo)
            except Invalid as error:
                entries[key(path.stem)] = Entry(path, error, from_repo)
    return entries


def find_vendor_profiles(repo: Path | None) -> VendorProfiles:
    entries: dict[str, Entry[Profile]] = {}
    shadowed = []
    for vendor, folder, from_repo in _vendor_folders(repo):
        for path in vendors.agent_files(vendor, folder, follow_links=not from_repo):
            name, entry = _read_vendor_file(vendor, folder, path, from_repo)
            first = entries.setdefault(f"{vendor}:{name}", entry)
            if first is not entry:
                error = Invalid("catalog.name_taken", path=path, first=first.path, name=name)
                shadowed.append((path, error))
    return VendorProfiles(entries, shadowed)


def _vendor_folders(repo: Path | None) -> Iterator[tuple[str, Path, bool]]:
    """Yield each vendor's folder once, and whether it is the repository's."""
    user_folders = {vendor: vendors.user_folder(vendor) for vendor in vendors.NAMES}
    if repo:
        for vendor in vendors.NAMES:
            folder = repo / f".{vendor}"
            # If the user's home is itself the repository, the folder is still the user's.
            is_users = folder == user_folders[vendor]
            if is_users:
                del user_folders[vendor]
            yield vendor, folder, not is_users
    for vendor, folder in user_folders.items():
        yield vendor, folder, False


def _read_vendor_file(
    vendor: str, folder: Path, path: Path, from_repo: bool
) -> tuple[str, Entry[Profile]]:
    """Return the profile's name and its entry."""
    from tasuki.config import vendor_profiles

    if from_repo and not path.resolve().is_relative_to(folder.parent):
        outside = Invalid("errors.at_place", place=path, error=Message("catalog.link_leaves_repo"))
        return key(path.stem), Entry(path, outside, from_repo, vendor)

    try:
        profile, remarks = vendor_profiles.read(vendor, path)
    except Invalid as error:
        return vendor_profiles.name_of_broken(vendor, path), Entry(path, error, from_repo, vendor)
    return profile.name, Entry(path, profile, from_repo, vendor, remarks)
