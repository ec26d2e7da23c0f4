"""The person's own model servers: test them, save them, and route agents and plugins to them."""
