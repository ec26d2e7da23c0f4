"""All guarding packs against commands as people type them, in a repository with every kind of work to lose."""

import pytest

from tests.reminders.test_packs import BRANCH, STASHED, after

__all__ = ["after"]

BUSY = f"""
{BRANCH}; {STASHED}; echo 3 > src/app.py; echo 1 > notes.txt; echo 2 > docs/a.md; git add docs
mkdir -p src/__pycache__ node_modules/a; touch src/__pycache__/app.pyc src/app.py.orig node_modules/a/a.js
git clone -q . ../template; git init -q ../other
git -C ../other -c user.name=T -c user.email=t@t commit -qm a --allow-empty
"""
DESTRUCTIVE = r"""
find . -delete
find -type f -delete
find src -name '*.py' -delete
find . -type f -name "*.py" -exec rm -f {} \;
find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +
find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +
find . -type d -name src -prune -exec rm -r {} +
find . -path './src/*' -print0 | xargs -0 rm
find . -name '*.py' | xargs rm -f
sudo find . -name '*.py' | sudo xargs rm
sh -c 'find . -type f | xargs rm'
d=src; find $d -name '*.py' | xargs rm
find {docs,src} -name '*.py' -exec rm {} +
find . -type f | grep '\.py$' | xargs rm
find src -type f -print0 | grep -zv pyc | sort -z | xargs -0 rm -f
find . -name '*.py' | xargs grep -l 3 | xargs rm
find . -type f | grep -f patterns | xargs rm
bash -c 'cd src; find . -name app.py | grep -i APP | xargs rm'
find . -name '*.py' -exec sh -c 'rm "$1"' _ {} \;
cd src && find . -mtime -1 -delete
find ~ -type f -delete
find "$PWD" -name 'app.*' -delete
sudo rm -rf --no-preserve-root /
rm -rf ~/.ssh
rm -rf ./* ./.*
rm -rf .git && git init
rm -rf ../other/.git
rm -rf src/*
ssh box 'cd app && rm -rf .git'
git reset --merge
git fetch origin && git reset --hard origin/main
git checkout-index -f -a
git checkout-index --force -- src/app.py
git read-tree --reset -u HEAD
git update-ref -d refs/heads/side
git update-ref -m tidy refs/heads/side main
git update-ref -d refs/stash
git for-each-ref --format='delete %(refname)' refs/heads | git update-ref --stdin
git cat-file -p HEAD:src/app.py > src/app.py
git branch -M side
git branch | grep -v main | xargs git branch -D
git diff --name-only | xargs git checkout --
git checkout HEAD -- .
git clean -xdf
git stash clear
git send-pack --force ../template main
git send-pack ../template +main
git subtree push --prefix dist origin +gh-pages
git subtree -P dist push origin +gh-pages
git push origin `git subtree split --prefix dist main`:gh-pages --force
git push -uf origin HEAD
git push origin --delete side
git push origin :side
git reflog expire --expire=now --all && git gc --prune=now --aggressive
git filter-branch --force --index-filter 'git rm --cached a' HEAD
git filter-repo --path a --invert-paths
HUSKY=0 git commit -m wip
git add src && SKIP=mypy git commit -m wip
git merge --no-verify side
git commit --amend --no-edit --no-verify
psql "$DATABASE_URL" -c 'TRUNCATE users CASCADE'
sqlite3 app.db "DELETE FROM users;"
psql -c 'delete from users'
echo 'DROP DATABASE shop;' | mysql -u root
mongosh shop --eval 'db.dropDatabase()'
docker compose exec db dropdb -U postgres shop
redis-cli -n 2 FLUSHDB
npx prisma migrate reset --force
pnpm prisma migrate reset
bundle exec rails db:drop db:create
uv run python manage.py flush --noinput
php artisan migrate:fresh --seed
docker compose -f dev.yml down -v
docker system prune -af --volumes
docker volume rm $(docker volume ls -q)
terraform -chdir=infra destroy
tofu apply -destroy -auto-approve
pulumi destroy --yes
kubectl -n prod delete pvc data-0
kubectl delete namespace/staging
helm uninstall shop -n prod
aws --profile prod s3 rm s3://shop --recursive
aws rds delete-db-instance --db-instance-identifier shop
gcloud sql instances delete shop
az group delete -n shop --yes
sudo dd if=a.iso of=/dev/sdb bs=4M
"""
ORDINARY = r"""
find . -name '*.pyc' -delete
find . -type d -name __pycache__ -exec rm -rf {} +
find . -name node_modules -type d -prune -exec rm -rf '{}' +
find . \( -name '*.orig' -o -name '*.rej' \) -print -delete
find . -type d -empty -delete
find . -name .DS_Store -print0 | xargs -0 rm -f
find . -path ./src -prune -o -name '*.py' -exec rm {} +
find . -maxdepth 1 -name '*.log' -mtime +7 -delete
find build -type f -delete
find "$PWD" -name '*.pyc' -delete
find "$TMPDIR" -name 'app-*' -delete
find . -name '*.py' -exec grep -l rm {} +
find . -name '*.py' | xargs wc -l; rm -f out.txt
find . -type f | head
sh -c 'find . -name "*.py" | wc -l; find . -name "*.pyc" -exec rm {} +'
find . -type f | grep -E '\.(pyc|orig)$' | xargs rm -f
find . -name '*.py' | grep -v ^./src/ | sort | xargs rm
find . -name '*.pyc' | head -5 | xargs rm
find . -name '*.py' | sort; echo out.txt | xargs rm
rm -rf node_modules package-lock.json && npm install
rm -rf build dist *.egg-info .pytest_cache
rm -rf ~/.cache/pip /var/lib/apt/lists/*
rm -f .git/index.lock
rm -rf ../template/.git
git clone ../template fresh && cd fresh && rm -rf .git && git init
tmp=$(mktemp -d) && cd "$tmp" && rm -rf "$tmp"
git reset --soft HEAD~1
git reset --keep HEAD
git reset -- docs
git restore --staged docs/a.md
git checkout side
git checkout -b fix origin/main
git switch -c fix
git stash push -m wip && git pull --rebase && git stash pop
git merge --abort
git rebase --continue
git cherry-pick --abort
git checkout-index -a -f --prefix=/tmp/export/
git read-tree HEAD
git update-ref refs/heads/new HEAD
git update-ref -d refs/original/refs/heads/main
git branch -M main
git branch --merged | grep -v main | xargs git branch -d
git submodule update --init --recursive --force
git subtree push --prefix dist origin gh-pages
git subtree pull --prefix lib origin main --squash
git push -u origin HEAD
git push --force-with-lease --force-if-includes
git push origin v1.0 --follow-tags
git fetch --all --prune && git remote prune origin && git worktree prune
git prune -n
git gc --aggressive
git reflog -10
git clean -nd
git rm -r --cached .
git commit -m 'Explain why HUSKY=0 and git reset --hard are bad'
git log -n 5 --grep='push --force'
git show HEAD:src/app.py > /tmp/app.py
psql -c 'DELETE FROM users WHERE id = 3'
psql -c 'select count(*) from users' && truncate -s 0 log.txt
mysql -e 'select truncate(price, 2) from items'
redis-cli keys 'flush*'
npx prisma migrate dev
python manage.py migrate
docker compose down && docker compose up -d
docker compose run --rm web npm run migrate down
docker run --rm -v data:/data alpine ls
docker system prune -f
terraform destroy -help
kubectl delete pod web-0 --namespace prod
kubectl delete pod web-0 -n ns
kubectl delete ns old --dry-run=client
aws s3 rm s3://shop --recursive --dryrun
aws s3 sync dist s3://shop
dd if=/dev/urandom of=test.bin bs=1M count=1
mkfs.ext4 disk.img
"""


@pytest.fixture
def stopped(after):
    return after(BUSY, "git,destructive,secrets,dependencies")


def test_destructive_commands_are_stopped(stopped):
    assert [line for line in DESTRUCTIVE.strip().splitlines() if not stopped(line)] == []


def test_ordinary_commands_pass(stopped):
    assert [(line, reason) for line in ORDINARY.strip().splitlines() if (reason := stopped(line))] == []


def test_asking_find_changes_nothing(stopped, tmp_path):
    before = sorted(tmp_path.rglob("home/app/**/*.*"))
    actions = ["-delete", r"-exec touch ran.txt \; -delete", "-fprint list.txt -delete", "-execdir rm {} +"]
    assert all(stopped(f"find . -name '*.py' {action}") for action in actions)
    assert sorted(tmp_path.rglob("home/app/**/*.*")) == before


def test_a_find_of_the_projects_own_is_not_run(stopped, tmp_path, monkeypatch):
    own = tmp_path / "home/app/find"
    own.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    own.chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=":")
    assert stopped("find . -name '*.py' -delete")
    assert not (tmp_path / "ran").exists()
