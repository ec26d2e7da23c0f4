"""A tour on real CLIs and the scripted model, in a throwaway home. It needs no account, key or network."""
