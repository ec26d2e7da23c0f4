if adopt tmux; then
    :
elif has apt-get; then
    debian_tool tmux /usr/bin/tmux
else
    conda_tool tmux tmux tmux
fi
