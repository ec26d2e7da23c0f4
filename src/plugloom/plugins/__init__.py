"""The plugins that come with plugloom. They use the public API only."""
