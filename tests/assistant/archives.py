"""Looking into a bundle or a backup, and altering it."""

import zipfile


def members(path):
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def repack(path, changes):
    changed = members(path) | changes
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in changed.items():
            if content is not None:
                packed.writestr(name, content)
