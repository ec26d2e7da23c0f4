"""Keyrings to stand in for the operating system's."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend


class MemoryKeyring(KeyringBackend):
    priority = 5

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get(username)

    def set_password(self, service, username, password):
        self.secrets[username] = password

    def delete_password(self, service, username):
        del self.secrets[username]


class SharedKeyring(KeyringBackend):
    """One secret for several processes. Its file is outside the sandbox, as the system's keyring would be."""

    priority = 5

    def get_password(self, service, username):
        return Path(os.environ["KEYRING_TEST_FILE"]).read_text()

    def set_password(self, service, username, password):
        Path(os.environ["KEYRING_TEST_FILE"]).write_text(password)

    def delete_password(self, service, username):
        Path(os.environ["KEYRING_TEST_FILE"]).unlink()
