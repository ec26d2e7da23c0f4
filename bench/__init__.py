"""Benchmarks. Each figure is a ratio within one run, as times on a shared machine mean little."""
