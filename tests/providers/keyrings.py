"""Keyrings to stand in for the operating system's."""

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
