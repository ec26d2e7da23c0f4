needs python312
python312_tool vibe mistral-vibe==3.0.2 vibe
