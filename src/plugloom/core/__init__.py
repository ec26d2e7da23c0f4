"""What happens to an event between a CLI and the plugins. No sockets, files or CLI names."""
