needs python312
python312_tool aider aider-chat==0.86.2 aider
