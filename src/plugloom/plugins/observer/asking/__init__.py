"""Put a question about the conversation to a model, and read its answer."""
