if adopt zsh; then
    :
elif has apt-get; then
    debian_tool zsh /bin/zsh
else
    conda_tool zsh zsh zsh
fi
