conda_tool crush crush=0.46.1 crush
