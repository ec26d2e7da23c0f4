needs python312
python312_tool openhands openhands==1.16.0 openhands
