"""The board at work: agents, arrows and the plugins behind them. It knows no socket, database or CLI."""
