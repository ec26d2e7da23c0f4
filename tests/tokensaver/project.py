"""A project with what trips RTK up: a merge, a message body, ignored and hidden files, and Latin-1 text."""

BUILD = r"""
set -e
export GIT_AUTHOR_NAME=n GIT_AUTHOR_EMAIL=n@example.invalid GIT_AUTHOR_DATE=2020-01-01T00:00:00Z
export GIT_COMMITTER_NAME=n GIT_COMMITTER_EMAIL=n@example.invalid GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
git init -q -b main
mkdir -p src build ignored secrets .hidden
printf 'ignored\n.claude\n' > .gitignore
for folder in src build ignored .hidden; do echo "x = '$folder'" > $folder/a.py; done
echo KEY=1 > .env
echo key > secrets/key
seq 300 | sed 's/^/line /' > big.txt
printf 'caf\351\n' > latin.txt
printf 'ok:\n\t@echo made\nbad:\n\t@exit 3\n' > Makefile
git add .
git commit -qm First -m 'The body.'
git checkout -qb side
git commit -q --allow-empty -m Side
git checkout -q main
git merge -q --no-ff side -m Merge
git commit -q --allow-empty -m Last
echo "y = 1" >> src/a.py
echo outside > ../outside.txt
"""
