"""A keyring that several processes share. Its folder is outside the sandbox, as the system's keyring would be."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend


class FolderKeyring(KeyringBackend):
    priority = 5

    def get_password(self, service, username):
        return _file(username).read_text() if _file(username).exists() else None

    def set_password(self, service, username, password):
        _file(username).write_text(password)

    def delete_password(self, service, username):
        _file(username).unlink()


def _file(username):
    return Path(os.environ["KEYRING_TEST_VAULT"], username.replace("/", "-"))
