needs python312
python312_tool kimi kimi-cli==1.50.0 kimi
